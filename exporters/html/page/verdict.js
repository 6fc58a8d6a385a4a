// Why one frame was late, and its timeline.
import { causeBadge } from "./causes.js";
import { html } from "./elements.js";
import { countLabel, momentLabel, timeLabel } from "./labels.js";
import { stateLegend, TimelineView } from "./timeline.js";

/** @import { FrameSet, LateFrame } from "./data.js" */

/** In the order of `enum frame_part`. */
const PARTS = ["running", "runnable", "blocked", "sleep", "io", "gpu", "unknown"];

/**
 * A verdict opens with its cause, which the badge beside it says already.
 * @param {LateFrame} frame
 */
export function restOfSentence({ cause, sentence }) {
	return sentence.startsWith(`${cause} `) ? sentence.slice(cause.length + 1) : sentence;
}

/** @param {LateFrame} frame */
function partsBar(frame) {
	const parts = PARTS.map((name, i) => ({ name, time: frame.parts[i] ?? 0 })).filter(
		(p) => p.time,
	);
	const pieces = parts.map(({ name, time }) => {
		const piece = html("span", { class: `part-${name}` }, time > frame.length / 16 ? name : "");
		piece.style.flexGrow = String(time / frame.length);
		return piece;
	});
	const list = parts.map(({ name, time }) => `${name} ${timeLabel(time)}`).join(" · ");
	return html(
		"div",
		{ class: "parts" },
		html("div", { "aria-hidden": "true" }, ...pieces),
		html("p", { class: "quiet" }, `Its time in all: ${list}`),
	);
}

/**
 * @param {LateFrame} frame
 * @param {FrameSet} set
 */
function timelineParts(frame, set) {
	const { timeline } = frame;
	if (!timeline) {
		const from = (Math.max(frame.start, 0) / 1e9).toFixed(6);
		const to = ((frame.start + frame.length) / 1e9).toFixed(6);
		const options = html("code", {}, `--from ${from}s --to ${to}s`);
		return [html("p", {}, "This timeline was left out. A report with ", options, " has it.")];
	}
	if (!timeline.tracks.length) return [html("p", {}, "Nothing was recorded around this frame.")];
	const { view, readout } = new TimelineView(frame, timeline, set.budget);
	const omitted = timeline.omitted
		? `The ${countLabel(timeline.omitted)} shortest items were left out.`
		: "";
	const note = html("p", { class: "quiet" }, omitted);
	return [
		view.element,
		readout,
		html("div", { class: "toolbar" }, ...stateLegend(), note, view.buttons),
	];
}

/**
 * @param {LateFrame} frame
 * @param {FrameSet} set
 */
export function verdictHeading(frame, set) {
	const facts = `at ${momentLabel(frame.start)}, budget ${timeLabel(set.budget)}`;
	const took = frame.is_unfinished ? "had not ended after" : "took";
	return [
		html(
			"h3",
			{},
			`Frame ${frame.index} ${took} ${timeLabel(frame.length)} `,
			html("span", { class: "quiet" }, facts),
		),
		html(
			"p",
			{ class: "sentence" },
			causeBadge(frame.cause),
			html("span", {}, restOfSentence(frame)),
		),
	];
}

/**
 * @param {LateFrame} frame
 * @param {FrameSet} set
 */
export function verdictDetails(frame, set) {
	return [partsBar(frame), ...timelineParts(frame, set)];
}
