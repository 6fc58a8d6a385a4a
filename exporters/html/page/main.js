// Puts the page together.
import { data } from "./data.js";
import { html, section } from "./elements.js";
import { flameSection } from "./flame.js";
import { framesSection } from "./frames.js";
import { countLabel, momentLabel, timeLabel } from "./labels.js";
import { gpuSection, threadsSection, zonesSection } from "./tables.js";

/** @param {string[]} sentences */
function listOf(sentences) {
	return html("ul", {}, ...sentences.map((sentence) => html("li", {}, sentence)));
}

function traceFacts() {
	const { report } = data;
	return [
		report.host,
		data.from ? `${momentLabel(data.from)} to ${momentLabel(data.to)}` : timeLabel(data.to),
		`${countLabel(report.events)} events`,
		report.lost_events && `${countLabel(report.lost_events)} lost`,
		`${report.cpus} CPU${report.cpus === 1 ? "" : "s"}`,
	]
		.filter(Boolean)
		.join(" · ");
}

function leftOutSection() {
	const sentences = [
		...data.left_out,
		...(data.text_limit ? [`The ends of names and texts past ${data.text_limit} bytes.`] : []),
		"The timeline away from late frames, and of other threads; tracemark export has it all.",
	];
	return section("left-out", "Left out", listOf(sentences));
}

function switchTheme() {
	const { style } = document.documentElement;
	const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
	style.colorScheme = (style.colorScheme || system) === "dark" ? "light" : "dark";
}

function buildPage() {
	const { warnings } = data.report;
	const sections = [
		warnings.length ? section("warnings", "Warnings", listOf(warnings)) : null,
		framesSection(),
		zonesSection(),
		gpuSection(),
		flameSection(),
		threadsSection(),
		leftOutSection(),
	].filter((each) => each !== null);
	const links = sections.map((each) =>
		html("a", { href: `#${each.id}` }, each.firstChild?.textContent ?? ""),
	);

	document.title = `${data.title} · tracemark`;
	document.getElementById("title")?.replaceChildren(data.title);
	document.getElementById("facts")?.replaceChildren(`tracemark report · ${traceFacts()}`);
	document.getElementById("contents")?.replaceChildren(...links);
	document.getElementById("sections")?.replaceChildren(...sections);
	document.getElementById("theme")?.addEventListener("click", switchTheme);
}

buildPage();
