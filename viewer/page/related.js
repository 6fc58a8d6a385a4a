// What an item has to do with others: who woke it, and which GPU jobs it submitted.
import { BY_INTERRUPT, nameOf } from "./source.js";
import { change, laneIds, laneOf, oneAtATime, state, trace, watch } from "./state.js";

/** @import { Entry } from "./source.js" */
/** @import { Arrow } from "./state.js" */

/** A job that starts later than this after its submission is not looked for. */
const LONGEST_QUEUE_WAIT = 5e9;
const MOST_JOBS = 20;

/** @param {Entry} stretch */
export function wakeTime(stretch) {
	return nameOf(stretch.name) === "runnable" ? stretch.start : stretch.end;
}

/** @param {Entry} stretch */
function hasWaker(stretch) {
	return (
		nameOf(stretch.name) !== "running" &&
		(stretch.other !== 0 || (stretch.flags & BY_INTERRUPT) !== 0)
	);
}

/**
 * The stretch whose wakeup matters to the item: a zone's longest sleep, or what led to a run.
 * @param {Entry} item
 */
export async function wakeupOf(item) {
	const { kind, track } = laneOf(item);
	const lanes = laneIds(kind === "stays" ? item.other : track.id, "states");
	if (!lanes.length) return undefined;
	if (kind === "zones" || kind === "overlaps") {
		const inside = await trace.source.items({
			lanes,
			from: item.start,
			to: item.end,
			order: "longest",
			limit: 20,
		});
		return inside.find(
			(each) => hasWaker(each) && each.start >= item.start && each.end <= item.end,
		);
	}
	if (kind === "states" && nameOf(item.name) !== "running")
		return hasWaker(item) ? item : undefined;
	if (kind !== "states" && kind !== "stays") return undefined;
	const [before] = await trace.source.items({
		lanes,
		order: "previous",
		after: [item.start, 0, 0],
	});
	return before && hasWaker(before) && before.end === item.start ? before : undefined;
}

/** @param {Entry} item */
export async function jobsOf(item) {
	const { kind, track } = laneOf(item);
	if (track.kind !== "thread" || !["zones", "overlaps", "states"].includes(kind)) return [];
	const submitted = { other: track.id, least_value: item.start, most_value: item.end };
	return trace.source.items({
		kinds: ["jobs"],
		from: item.start,
		to: item.end + LONGEST_QUEUE_WAIT,
		...submitted,
		limit: MOST_JOBS,
	});
}

/**
 * @param {number} source A track.
 * @param {number} left
 * @param {Entry} target
 * @param {number} arrived
 * @returns {Arrow}
 */
function arrowTo(source, left, target, arrived) {
	return {
		from: { track: source, time: left },
		to: { track: laneOf(target).track.id, time: arrived },
	};
}

/** @param {Entry} item */
async function arrowsOf(item) {
	const { kind } = laneOf(item);
	const wakeup = await wakeupOf(item);
	const arrows = (await jobsOf(item)).map((job) => arrowTo(job.other, job.value, job, job.start));

	if (wakeup?.other && !(wakeup.flags & BY_INTERRUPT))
		arrows.push(arrowTo(wakeup.other, wakeTime(wakeup), wakeup, wakeup.end));
	if (item.other && (kind === "jobs" || kind === "flips"))
		arrows.push(arrowTo(item.other, item.value, item, item.start));
	if (item.other && kind === "locks") arrows.push(arrowTo(item.other, item.end, item, item.end));
	return arrows;
}

export function keepArrows() {
	const find = oneAtATime(async () =>
		change({ arrows: state.item ? await arrowsOf(state.item) : [] }),
	);
	watch(["item"], find);
	find();
}
