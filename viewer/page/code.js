// A source file around one line, with the samples that fell on each of its lines.
import { card, html, remark } from "./elements.js";
import { countLabel, timeLabel } from "./labels.js";
import { nameOf, visible } from "./source.js";
import { state, trace } from "./state.js";

/** @import { Flame } from "./source.js" */

const LINES_BEFORE = 6;
const LINES_AFTER = 40;

/** @param {number} label */
function splitPlace(label) {
	const [, file = "", line = "0"] = /^(.*):(\d+)$/.exec(nameOf(label)) ?? [];
	return { file, line: Number(line) };
}

/**
 * A line's total has what it called; one that recurses counts once.
 * @param {Flame} flame
 * @param {string} file
 */
function weightsByLine({ nodes }, file) {
	/** @type {Map<number, {self: number, total: number}>} */
	const lines = new Map();
	for (const [parent, , label, , self, total] of nodes) {
		if (!nameOf(label).startsWith(`${file}:`)) continue;
		const { line } = splitPlace(label);
		const before = lines.get(line) ?? { self: 0, total: 0 };
		let above = nodes[parent - 1];
		while (above && above[2] !== label) above = nodes[above[0] - 1];
		lines.set(line, { self: before.self + self, total: before.total + (above ? 0 : total) });
	}
	return lines;
}

/**
 * @param {number} label It reads FILE:LINE.
 * @param {number} [event] Whose samples are shown; by default those of CPU time.
 */
export async function codeCard(label, event) {
	const { file, line } = splitPlace(label);
	const { has_folder, path, text } = await trace.source.file(label);
	if (!text) {
		const why = has_folder
			? "That file is not in the folder that --source names."
			: "tracemark view --source FOLDER shows the lines.";
		return card(nameOf(label), remark(why));
	}
	const events = trace.overview.sample_events;
	event ??= events.findIndex(({ is_count, is_wait }) => !is_count && !is_wait);
	const flame = events[event] ? await trace.source.flame({ event, ...state.range }) : null;
	const weights = flame ? weightsByLine(flame, file) : new Map();
	const heaviest = Math.max(...[...weights.values()].map(({ total }) => total), 1);
	const weightLabel = events[event]?.is_count ? countLabel : timeLabel;
	const first = Math.max(line - LINES_BEFORE, 1);

	const rows = text
		.split(/\r?\n/)
		.slice(first - 1, line + LINES_AFTER)
		.map((words, i) => {
			const { self = 0, total = 0 } = weights.get(first + i) ?? {};
			const cells = [total, self].map((weight) =>
				html("td", { class: "number" }, weight ? weightLabel(weight) : ""),
			);
			const spelled = words.split("\t").map(visible).join("\t");
			const row = html(
				"tr",
				{ class: first + i === line ? "own" : "" },
				...(flame ? cells : []),
				html("td", { class: "number quiet" }, String(first + i)),
				html("td", { class: "line" }, spelled),
			);
			row.style.setProperty("--share", `${(45 * total) / heaviest}%`);
			return row;
		});
	const titles = [...(flame ? ["total", "self"] : []), "line"].map((title) =>
		html("th", { class: "number" }, title),
	);
	const table = html(
		"table",
		{ class: "code", "aria-label": "Source" },
		html("tr", {}, ...titles, html("td")),
		...rows,
	);
	return card(`${visible(path ?? "")}:${line}`, html("div", { class: "table" }, table));
}
