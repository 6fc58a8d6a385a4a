// The section on frames: figures, the plot, the chosen late frame, and the list of all.
import { causeBadge } from "./causes.js";
import { data } from "./data.js";
import { button, chooser, html, section } from "./elements.js";
import { countLabel, momentLabel, shareLabel, timeLabel } from "./labels.js";
import { FramePlot } from "./plot.js";
import { sortableTable } from "./table.js";
import { restOfSentence, verdictDetails, verdictHeading } from "./verdict.js";

/** @import { FrameSet, LateFrame } from "./data.js" */

/** @param {FrameSet} set */
function setTitle(set) {
	const surface = set.surface > 1 ? `, surface ${set.surface}` : "";
	return `${set.source} "${set.name}"${set.process ? ` of ${set.process}` : ""}${surface}`;
}

/** @param {FrameSet} set */
function frameFigures(set) {
	const low = set.slowest_percent ? `${(1e9 / set.slowest_percent).toFixed(1)} fps` : "–";
	/** @type {[string, string][]} */
	const figures = [
		["Frames", countLabel(set.count)],
		[`Late (${shareLabel(set.late / set.count)})`, countLabel(set.late)],
		["Median", timeLabel(set.median)],
		["95th percentile", timeLabel(set.p95)],
		["99th percentile", timeLabel(set.p99)],
		["Worst", timeLabel(set.worst)],
		["1% low", low],
	];
	const tiles = figures.map(([name, value]) =>
		html("div", {}, html("dt", {}, name), html("dd", {}, value)),
	);
	return html("dl", { class: "figures" }, ...tiles);
}

/**
 * @param {FrameSet} set
 * @param {boolean} isLog
 */
function frameNotes(set, isLog) {
	/** @type {Record<string, string>} */
	const origins = {
		given: "as given",
		display: "the display's period",
		median: "from the median",
		assumed: "assumed",
	};
	const notes = [
		`Frames come from ${setTitle(set)}.`,
		`The dashed budget is ${timeLabel(set.budget)}, ${origins[set.budget_origin]};`,
		`a frame is late after ${timeLabel(set.late_after)}.`,
		isLog ? "The scale is logarithmic." : "",
		set.unjudged ? `${countLabel(set.unjudged)} frames were not wholly recorded.` : "",
		...set.recurrences.map(
			({ period, count, culprit }) =>
				`${count} hitches recur every ${timeLabel(period)}${culprit && `: ${culprit}`}.`,
		),
	];
	return html("p", { class: "quiet" }, notes.filter(Boolean).join(" "));
}

/**
 * @param {LateFrame[]} late
 * @param {(frame: LateFrame) => void} open
 */
function lateTable(late, open) {
	/** @param {LateFrame} frame */
	const opener = (frame) =>
		button(
			{ class: "link", "aria-label": `Frame ${frame.index}` },
			() => open(frame),
			String(frame.index),
		);
	return sortableTable(
		"Late frames",
		[
			{ title: "Frame", value: (f) => f.index, show: opener },
			{ title: "At", value: (f) => f.start, show: (f) => momentLabel(f.start) },
			{ title: "Time", value: (f) => f.length, show: (f) => timeLabel(f.length) },
			{
				title: "Cause",
				value: (f) => f.cause,
				show: (f) => causeBadge(f.cause),
				isText: true,
			},
			{ title: "Culprit", value: (f) => f.culprit || null, isText: true },
			{ title: "Verdict", value: restOfSentence, isText: true },
		],
		late,
		"Time",
	);
}

/** @param {FrameSet} set */
function setParts(set) {
	const late = data.late.filter((frame) => data.sets[frame.set] === set);
	const heading = html("div", { "aria-live": "polite" });
	const details = html("div");
	const card = html("div", { id: "verdict", class: "card", tabindex: -1 }, heading, details);
	const plot = new FramePlot(set, late, choose);

	/** @param {LateFrame} frame */
	function choose(frame) {
		plot.mark(frame);
		heading.replaceChildren(...verdictHeading(frame, set));
		details.replaceChildren(...verdictDetails(frame, set));
	}

	/** @param {LateFrame} frame */
	function open(frame) {
		choose(frame);
		card.focus();
	}

	const legend = Object.entries(set.late_by_cause).map(([cause, count]) =>
		html("span", { class: "legend" }, causeBadge(cause), html("b", {}, countLabel(count))),
	);
	const toolbar = html("div", { class: "toolbar" }, ...legend, plot.readout, plot.view.buttons);
	const overview = [
		frameFigures(set),
		html(
			"div",
			{ id: "plot", class: "card" },
			toolbar,
			plot.view.element,
			frameNotes(set, plot.scale.isLog),
		),
	];
	if (!late[0]) return overview;
	choose(late[0]);
	return [...overview, card, html("h3", {}, "Late frames"), lateTable(late, open)];
}

export function framesSection() {
	const body = html("div");
	/** @param {number} place */
	const show = (place) => data.sets[place] && body.replaceChildren(...setParts(data.sets[place]));

	body.append(
		html(
			"p",
			{},
			data.has_frames
				? "The trace has frames, but none in what --from, --to or --pid chose."
				: "No frames were found. Mark them with TRACEMARK_FRAME(), record with --presents, " +
						"or name a zone or message with --frames.",
		),
	);
	show(0);
	const choice = data.sets.length > 1 ? [chooser("Set", data.sets.map(setTitle), show)] : [];
	return section("frames", "Frames", ...choice, body);
}
