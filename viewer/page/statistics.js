// The statistics of the range, or of the whole trace.
import { fit, goToItem } from "./actions.js";
import { button, card, html, remark } from "./elements.js";
import { countLabel, momentLabel, shareLabel, timeLabel } from "./labels.js";
import { lacksDetail } from "./lists.js";
import { nameOf, ZONE_KINDS } from "./source.js";
import { change, perform, state, trace, trackName } from "./state.js";
import { countColumn, sortableTable, textColumn, timeColumn } from "./table.js";

/** @import { Total } from "./source.js" */
/** @import { Column } from "./table.js" */

/** @param {(Node | string)[]} tools */
export function rangeBar(...tools) {
	const { range } = state;
	const parts = range
		? [
				html(
					"strong",
					{},
					`${timeLabel(range.to - range.from)} from ${momentLabel(range.from)}`,
				),
				button({}, () => fit(range), "Zoom to it"),
				button({}, () => change({ range: null }), "Clear"),
			]
		: [
				html("strong", {}, "The whole trace"),
				html("span", { class: "quiet" }, "Drag on the ruler, or with Shift, for a range."),
			];
	return html("div", { class: "toolbar wide" }, ...parts, ...tools);
}

/**
 * @param {string[]} kinds
 * @returns {Column<Total>}
 */
function nameColumn(kinds) {
	/** @param {Total} row */
	const go = async ({ name }) =>
		goToItem((await trace.source.items({ name, kinds, ...state.range, order: "longest" }))[0]);
	return textColumn(
		"name",
		({ name }) => nameOf(name),
		(row) => perform(go(row)),
	);
}

/** @returns {[string, string, Column<Total>[]][]} A kind of lane, a title and columns. */
function totalTables() {
	const { from, to } = state.range ?? trace.overview;
	/** @type {(title: string, key: "total" | "self" | "longest") => Column<Total>} */
	const time = (title, key) => timeColumn(title, (row) => row[key]);
	/** @type {(title: string, key?: "count" | "flagged") => Column<Total>} */
	const count = (title, key = "count") => countColumn(title, (row) => row[key]);
	/** @type {Column<Total>} */
	const track = textColumn("name", (row) => trackName(row.track));
	/** @type {Column<Total>} */
	const share = {
		title: "share",
		value: ({ total }) => total,
		show: ({ total }) => shareLabel(total / Math.max(to - from, 1)),
	};
	const zone = [
		count("count"),
		time("total", "total"),
		time("self", "self"),
		time("max", "longest"),
	];

	return [
		["zones", "Zones", [...zone, nameColumn(ZONE_KINDS)]],
		["gpu_zones", "GPU zones", [...zone, nameColumn(["gpu_zones"])]],
		[
			"jobs",
			"GPU queues",
			[count("jobs"), time("busy", "total"), share, time("max", "longest"), track],
		],
		[
			"locks",
			"Locks",
			[
				time("waited", "total"),
				time("max wait", "longest"),
				count("holds"),
				time("held", "self"),
				nameColumn(["locks"]),
			],
		],
		[
			"frames",
			"Frames",
			[count("frames"), count("late", "flagged"), time("max", "longest"), track],
		],
		["stays", "CPUs", [time("busy", "total"), share, count("slices"), track]],
	];
}

/** @param {Total[]} states */
function threadCards(states) {
	/** @type {Map<number, Record<string, number>>} */
	const threads = new Map();
	for (const { track, name, total } of states)
		threads.set(track, { ...threads.get(track), [nameOf(name)]: total });
	const rows = [...threads].sort(([, a], [, b]) => (b["running"] ?? 0) - (a["running"] ?? 0));
	/** @type {(title: string, ...keys: string[]) => Column<(typeof rows)[number]>} */
	const timeIn = (title, ...keys) =>
		timeColumn(title, ([, times]) => keys.reduce((sum, key) => sum + (times[key] ?? 0), 0));
	const columns = [
		timeIn("running", "running"),
		timeIn("runnable", "runnable"),
		timeIn("asleep", "sleeping", "uninterruptible"),
		textColumn("thread", (/** @type {(typeof rows)[number]} */ [track]) => trackName(track)),
	];
	return rows.length ? [card("Threads", sortableTable("Threads", columns, rows, "running"))] : [];
}

export async function statisticsPanel() {
	const answer = await trace.source.totals({ ...state.range });
	if (!answer) return [rangeBar(), lacksDetail()];
	/** @param {string} kind */
	const rowsOf = (kind) => answer.totals.filter((row) => row.kind === kind);
	const [zones = [], ...rest] = totalTables().map(([kind, title, columns]) =>
		rowsOf(kind).length ? [card(title, sortableTable(title, columns, rowsOf(kind)))] : [],
	);
	const cards = [...zones, ...threadCards(rowsOf("states")), ...rest.flat()];
	const omitted = answer.omitted
		? [remark(`${countLabel(answer.omitted)} rows with lesser totals are left out.`)]
		: [];
	return [
		rangeBar(),
		...(cards.length ? cards : [remark("Nothing here has a length.")]),
		...omitted,
	];
}
