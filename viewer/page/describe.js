// What an item is called, wherever it shows.
import { countOf, realLabel, sizeLabel, timeLabel } from "./labels.js";
import { INCOMPLETE, LATE, lengthOf, nameOf, UNFINISHED, visible, WAITS } from "./source.js";
import { laneOf, trackName } from "./state.js";

/** @import { Entry, Track } from "./source.js" */

/** @type {Record<string, string>} */
const ITEM_NOUNS = {
	frames: "frame",
	verdicts: "late frame",
	states: "thread state",
	zones: "zone",
	overlaps: "zone",
	stalls: "stall",
	locks: "lock",
	samples: "sample",
	messages: "message",
	stays: "time slice",
	jobs: "GPU job",
	gpu_zones: "GPU zone",
	vblanks: "vblank",
	flips: "flip",
	plot: "value",
	gaps: "gap",
};

/** @param {Entry} entry */
export function nounOf(entry) {
	return ITEM_NOUNS[laneOf(entry).kind] ?? "item";
}

/**
 * @param {Track} plot
 * @param {number} value
 */
export function valueLabel(plot, value) {
	const unit = nameOf(plot.note);
	return unit === "bytes" ? sizeLabel(value) : `${realLabel(value)} ${unit}`.trimEnd();
}

/** @param {Entry} entry */
export function titleOf(entry) {
	const { kind, track } = laneOf(entry);
	const name = nameOf(entry.name);

	if (entry.count > 1) return countOf(entry.count, nounOf(entry));
	if (entry.count) return name || nounOf(entry);
	switch (kind) {
		case "frames":
		case "verdicts":
			return `Frame ${entry.value}`;
		case "locks":
			return `${entry.flags & WAITS ? "waits for" : "holds"} ${name}`;
		case "vblanks":
			return `vblank ${entry.value}`;
		case "plot":
			return valueLabel(track, entry.value);
		default:
			return [name, visible(entry.text)].filter(Boolean).join(" ") || nounOf(entry);
	}
}

/** @param {Entry} entry */
export function flawOf(entry) {
	const { kind } = laneOf(entry);
	if (entry.flags & UNFINISHED) return "it had not ended";
	if (!(entry.flags & INCOMPLETE)) return "";
	return kind === "samples" ? "its stack is truncated" : "part of it was not recorded";
}

/**
 * The lines of a tooltip.
 * @param {Entry} entry
 */
export function summaryOf(entry) {
	const { kind, track } = laneOf(entry);
	const where = `${nounOf(entry)} on ${trackName(track.id)}`;

	if (entry.count && kind === "plot")
		return [
			`${valueLabel(track, entry.busy)} to ${valueLabel(track, entry.peak)}`,
			nameOf(track.title),
		];
	if (entry.count > 1) {
		const longest = entry.peak
			? `the longest: ${nameOf(entry.name)} ${timeLabel(entry.peak)}`
			: "";
		return [titleOf(entry), longest, trackName(track.id)].filter(Boolean);
	}
	const length = lengthOf(entry) && kind !== "plot" ? timeLabel(lengthOf(entry)) : "";
	const self =
		kind.endsWith("zones") && entry.value
			? `self ${timeLabel(lengthOf(entry) - entry.value)}`
			: "";
	const facts = [length, self, entry.flags & LATE ? "late" : "", flawOf(entry)]
		.filter(Boolean)
		.join(", ");
	const verdict = kind === "verdicts" ? visible(entry.text) : "";
	return [titleOf(entry), facts, verdict || where].filter(Boolean);
}
