// The chosen frame: why it was late, and how it differs from a usual one.
import { spanOfEntry, stepFrame, toggleComparison, usualFrame } from "./actions.js";
import { causeBadge } from "./causes.js";
import { flawOf } from "./describe.js";
import { button, card, factList, html, remark } from "./elements.js";
import { framePicture } from "./images.js";
import { momentLabel, timeLabel } from "./labels.js";
import { threadsOfFrame } from "./layout.js";
import { lacksDetail } from "./lists.js";
import { restOfSentence } from "./ranking.js";
import { LATE, lengthOf, nameOf, visible } from "./source.js";
import { change, chosenSet, perform, state, trace, trackName } from "./state.js";
import { sortableTable, textColumn, timeColumn } from "./table.js";

/** @import { Entry, Flame, Question } from "./source.js" */
/** @typedef {{track: number, name: number, here: number, usual: number}} Difference */

const SHARE_OF_ONE_CALLEE = 0.85;

/** @param {Entry} frame */
function partsBar(frame) {
	/** @type {[string, number][]} */
	const parts = Object.entries(frame.more?.["parts"] ?? {});
	const pieces = parts.map(([name, time]) => {
		const piece = html(
			"span",
			{ class: `part-${name}` },
			time > lengthOf(frame) / 8 ? name : "",
		);
		piece.style.flexGrow = String(time / lengthOf(frame));
		return piece;
	});
	const list = parts.map(([name, time]) => `${name} ${timeLabel(time)}`).join(" · ");
	return [html("div", { class: "parts", "aria-hidden": "true" }, ...pieces), remark(list)];
}

/** @param {Entry} frame */
function verdictParts(frame) {
	if (!frame.text) {
		const lacking = trace.source.leftOut
			? "This page left its verdict out."
			: "Its verdict is being worked out.";
		return [
			remark(
				frame.flags & LATE
					? lacking
					: flawOf(frame)
						? `It is not judged: ${flawOf(frame)}.`
						: "It was on time.",
			),
		];
	}
	const named = ["zone", "function", "caller", "activity", "lock"];
	return [
		html(
			"p",
			{ class: "sentence" },
			causeBadge(nameOf(frame.name)),
			" ",
			restOfSentence(frame),
		),
		...partsBar(frame),
		factList([
			...named.map(
				(key) => /** @type {[string, string]} */ ([key, visible(frame.more?.[key] ?? "")]),
			),
			["path", threadsOfFrame().length > 1 && threadsOfFrame().map(trackName).join(" → ")],
		]),
	];
}

/** @param {Difference} row */
function growthOf({ here, usual }) {
	return here - usual;
}

/**
 * Leaves out each function whose growth is nearly all that of one callee, which says more.
 * @param {Map<number, Difference>} rows
 * @param {Flame} flame
 */
function dropMereCallers(rows, { nodes }) {
	/** @type {Map<string, number>} */
	const times = new Map();
	const callers = nodes.flatMap(([parent, name, , , , total]) => {
		const [caller, callee] = [rows.get(nodes[parent - 1]?.[1] ?? -1), rows.get(name)];
		if (!caller || !callee || caller === callee) return [];
		const time = (times.get(`${caller.name} ${name}`) ?? 0) + total;
		times.set(`${caller.name} ${name}`, time);
		return Math.min(time, growthOf(callee)) >= SHARE_OF_ONE_CALLEE * growthOf(caller)
			? [caller]
			: [];
	});
	for (const { name } of callers) rows.delete(name);
}

/**
 * Zones' self times or functions' totals in both frames, on the chosen frame's threads. Null if one
 * of the frames is left out.
 * @param {Entry} frame
 * @param {Entry} usual
 * @param {Question} question
 */
async function differences(frame, usual, question) {
	const areZones = question.event === undefined;
	const all = [];

	for (const track of threadsOfFrame()) {
		const here = await trace.source.flame({ ...question, track, ...spanOfEntry(frame) });
		const there = await trace.source.flame({ ...question, track, ...spanOfEntry(usual) });
		if (!here || !there) return null;
		/** @type {Map<number, Difference>} */
		const rows = new Map();
		for (const [side, flame] of Object.entries({ here, usual: there }))
			for (const [name, self, total] of flame.functions)
				rows.set(name, {
					track,
					name,
					here: 0,
					usual: 0,
					...rows.get(name),
					[side]: areZones ? self : total,
				});
		if (!areZones) dropMereCallers(rows, here);
		for (const row of rows.values()) all.push(row);
	}
	return all.sort((a, b) => growthOf(b) - growthOf(a));
}

/**
 * @param {Entry} frame
 * @param {Entry} usual
 * @param {string} noun
 * @param {Question} question
 */
async function differenceCards(frame, usual, noun, question) {
	const rows = await differences(frame, usual, question);
	const title = `${noun === "zone" ? "Self time of zones" : "Total time of functions"}, beside usual frame ${usual.value}`;
	if (!rows) return noun === "zone" ? [card(title, lacksDetail())] : [];
	const columns = [
		{
			title: "growth",
			value: growthOf,
			show: (/** @type {Difference} */ row) =>
				`${growthOf(row) > 0 ? "+" : ""}${timeLabel(growthOf(row))}`,
		},
		timeColumn("here", (/** @type {Difference} */ { here }) => here),
		timeColumn("usual", (/** @type {Difference} */ { usual }) => usual),
		textColumn(
			noun,
			(/** @type {Difference} */ { name }) => nameOf(name),
			({ name }) => change({ search: nameOf(name) }),
		),
		textColumn("thread", (/** @type {Difference} */ { track }) =>
			nameOf(trace.tracks.get(track)?.title),
		),
	];
	return rows.length
		? [
				card(
					title,
					sortableTable(
						title,
						threadsOfFrame().length > 1 ? columns : columns.slice(0, -1),
						rows,
						"growth",
					),
				),
			]
		: [];
}

export async function framePanel() {
	const { frame } = state;
	if (!frame) return [remark("Click a frame in the plot, or press L for the next late one.")];
	const usual = await usualFrame();
	const event = trace.overview.sample_events.findIndex(
		({ is_count, is_wait }) => !is_count && !is_wait,
	);
	const tools = html(
		"div",
		{ class: "toolbar" },
		button({}, () => perform(stepFrame("previous", false)), "Previous"),
		button({}, () => perform(stepFrame("next", false)), "Next"),
		usual
			? button(
					{ "aria-pressed": String(state.usual !== null) },
					() => perform(toggleComparison()),
					"Beside a usual frame",
				)
			: "",
		button({}, () => change({ range: spanOfEntry(frame), tab: "flame" }), "Flame graph"),
	);
	const facts = `at ${momentLabel(frame.start, 3)}, budget ${timeLabel(frame.more?.["budget"] ?? chosenSet()?.budget)}`;
	const title = `Frame ${frame.value} ${flawOf(frame) === "it had not ended" ? "had not ended after" : "took"} ${timeLabel(lengthOf(frame))}`;
	const verdict = card(title, ...verdictParts(frame));

	verdict.children[1]?.after(tools);
	tools.after(...(await framePicture(frame)));
	verdict.querySelector("h3")?.append(" ", html("span", { class: "quiet" }, facts));
	return [
		verdict,
		...(usual ? await differenceCards(frame, usual, "zone", {}) : []),
		...(usual && event >= 0 ? await differenceCards(frame, usual, "function", { event }) : []),
	];
}
