// The causes of late frames, ranked by the time that they cost, and those frames.
import { chooseFrame, findFrame, fit, spanOfEntry } from "./actions.js";
import { causeBadge } from "./causes.js";
import { button, card, html, link, remark } from "./elements.js";
import { countLabel, countOf, momentLabel, timeLabel } from "./labels.js";
import { lengthOf, nameOf, visible } from "./source.js";
import { change, chosenSet, laneIds, perform, state, trace } from "./state.js";
import { sortableTable, textColumn, timeColumn } from "./table.js";

/** @import { Entry, FrameSet } from "./source.js" */

const LISTED_FRAMES = 1000;

/**
 * A verdict opens with its cause, which the badge beside it says already.
 * @param {Entry} verdict
 */
export function restOfSentence({ name, text }) {
	return visible(
		text.startsWith(`${nameOf(name)} `) ? text.slice(nameOf(name).length + 1) : text,
	);
}

/**
 * Shows its worst frame, and stays on the list.
 * @param {number} cause
 */
async function chooseCause(cause) {
	const frame = cause
		? await findFrame({ place: cause, order: "longest" }, "verdicts")
		: undefined;
	if (frame) fit(spanOfEntry(frame));
	change({ cause, frame: frame ?? state.frame });
}

/** @param {FrameSet} set */
function causeList({ causes, cause_count }) {
	const most = causes[0]?.cost || 1;
	const rows = causes.map(({ place, sentence, cause, count, cost, from, to }) => {
		const bar = html("span", { class: "cost" }, timeLabel(cost));
		bar.style.setProperty("--share", `${(100 * cost) / most}%`);
		return button(
			{ class: "cause", "aria-pressed": String(place > 0 && state.cause === place) },
			() =>
				place ? perform(chooseCause(state.cause === place ? 0 : place)) : fit({ from, to }),
			bar,
			html("span", { class: "quiet" }, countOf(count, "frame")),
			causeBadge(nameOf(cause)),
			html("span", {}, nameOf(sentence)),
		);
	});
	const more = cause_count - causes.length;
	const rest = more
		? remark(`And ${countOf(more, "lesser cause")}, which tracemark frames lists.`)
		: "";
	return html("div", {}, html("div", { class: "causes" }, ...rows), rest);
}

/** @param {Entry[]} verdicts */
function lateTable(verdicts) {
	return sortableTable(
		"Late frames",
		[
			{
				title: "frame",
				value: ({ value }) => value,
				show: (row) => link(String(row.value), () => perform(chooseFrame(row))),
			},
			{
				title: "at",
				value: ({ start }) => start,
				show: ({ start }) => momentLabel(start, 3),
			},
			timeColumn("length", lengthOf),
			{
				...textColumn("cause", ({ name }) => nameOf(name)),
				show: ({ name }) => causeBadge(nameOf(name)),
			},
			textColumn("why", restOfSentence),
		],
		verdicts,
		"length",
	);
}

export async function causesPanel() {
	const set = chosenSet();
	if (!set)
		return [
			remark(
				"This trace has no frames. TRACEMARK_FRAME() marks them, and --frames can make them of a zone or a message.",
			),
		];
	if (!set.late && !set.causes.length)
		return [
			remark(
				`None of the ${countOf(set.count, "frame")} was late. Click one in the plot to look at it.`,
			),
		];

	const question = {
		lanes: laneIds(set.track, "verdicts"),
		limit: LISTED_FRAMES,
		...(state.cause ? { place: state.cause } : {}),
	};
	const verdicts = await trace.source.items({ ...question, order: "longest" });
	if (!trace.overview.has_verdicts) return [remark("Working out why each late frame was late…")];
	const title = `${countLabel(set.late)} of ${countOf(set.count, "frame")} ${set.late === 1 ? "was" : "were"} late, and cost ${timeLabel(set.cost)}`;
	const cut =
		verdicts.length === LISTED_FRAMES
			? [remark(`These are the longest ${countLabel(LISTED_FRAMES)}.`)]
			: [];
	return [
		...(set.causes.length ? [card(title, causeList(set))] : []),
		card(state.cause ? "The frames of that cause" : "Late frames", lateTable(verdicts), ...cut),
	];
}
