// The title, the search, the filter of tracks, and the page's own switches.
import { SEARCHED_KINDS, stepMatch } from "./actions.js";
import { button, byId, dispatchKey, html, link, textField } from "./elements.js";
import { countLabel, countOf, momentLabel, timeLabel } from "./labels.js";
import { setTheme } from "./palette.js";
import { nameOf } from "./source.js";
import { change, oneAtATime, perform, state, trace, watch } from "./state.js";

function showFacts() {
	const { title, host, from, to, events, lost_events, cpus, warnings } = trace.overview;
	const facts = [
		from ? `${momentLabel(from, 3)} to ${momentLabel(to, 3)}` : timeLabel(to),
		events && countOf(events, "event"),
		lost_events && `${countLabel(lost_events)} lost`,
		countOf(cpus, "CPU"),
	];
	const warning = link(countOf(warnings.length, "warning"), () => change({ tab: "report" }));

	warning.classList.add("late");
	warning.title = warnings.map(nameOf).join("\n");
	document.title = `${nameOf(title)} · tracemark`;
	byId("title").textContent = nameOf(title);
	byId("facts").title = nameOf(host);
	byId("facts").replaceChildren(
		facts.filter(Boolean).join(" · "),
		...(warnings.length ? [" · ", warning] : []),
	);
}

function searchTools() {
	const field = textField("Search", (search) => change({ search }));
	const count = html("output", { class: "quiet" });
	/** @type {(label: string, text: string, order: "next" | "previous") => HTMLElement} */
	const stepper = (label, text, order) =>
		button({ "aria-label": label, title: label }, () => perform(stepMatch(order)), text);
	const steppers = [
		stepper("Previous match", "‹", "previous"),
		stepper("Next match", "›", "next"),
	];
	const recount = oneAtATime(async () => {
		const { search: text } = state;
		const found = text ? await trace.source.count({ text, kinds: SEARCHED_KINDS }) : 0;
		const words = `${countLabel(found)} ${trace.source.detailed ? "kept" : "found"}`;
		count.replaceChildren(text ? link(words, () => change({ tab: "matches" })) : "");
	});
	const follow = () => {
		field.value = state.search;
		for (const each of steppers) each.hidden = !state.search;
		recount();
	};

	field.addEventListener("keydown", (event) =>
		dispatchKey(event, {
			Enter: () => perform(stepMatch("next")),
			"Shift+Enter": () => perform(stepMatch("previous")),
			Escape: () => field.blur(),
		}),
	);
	watch(["search"], follow);
	follow();
	return { field, parts: [count, ...steppers, field] };
}

function trackTools() {
	const field = textField("Filter tracks", (filter) => change({ filter }));
	const unhide = button({}, () => change({ hidden: [] }));
	const follow = () => {
		field.value = state.filter;
		unhide.hidden = !state.hidden.length;
		unhide.textContent = `Show ${countLabel(state.hidden.length)} hidden`;
	};

	watch(["filter", "hidden"], follow);
	follow();
	return [field, unhide];
}

/** Returns the field of the search. */
export function fillHeader() {
	const search = searchTools();
	const theme = button(
		{ "aria-label": "Light or dark", title: "Light or dark" },
		() => setTheme(state.theme === "dark" ? "light" : "dark"),
		"◐",
	);

	byId("tools").append(...search.parts, ...trackTools(), theme);
	watch(["revision"], showFacts);
	showFacts();
	return search.field;
}
