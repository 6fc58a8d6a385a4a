// Lays a timeline's tracks out as lanes of items that do not overlap.
import { nameAt } from "./data.js";
import { tintOf } from "./elements.js";

/** @import { LateFrame, Timeline, Track } from "./data.js" */

/**
 * @typedef {object} Item
 * @property {number} start From the frame's start.
 * @property {number} end
 * @property {string} label
 * @property {string} detail
 * @property {string} style
 */

/** @typedef {{title: string, owner: string, startsGroup: boolean, items: Item[]}} Lane */

/** In the order of `enum thread_state`. */
export const STATES = ["", "running", "runnable", "sleeping", "uninterruptible"];

/** @param {Track} track */
function trackTitle(track) {
	const name = nameAt(track.name);
	if (track.tid !== undefined) return `${name || "thread"} (${track.tid})`;
	if (track.kind === "queue") return `GPU ${name} ${nameAt(track.device)}`.trim();
	return track.kind === "gaps" ? "lost events" : `${track.kind}, display ${name}`;
}

/**
 * @param {Track} track
 * @param {string} name
 * @param {string} state
 */
function itemLook(track, name, state) {
	switch (track.kind) {
		case "states":
			return {
				label: state,
				detail: name && `, woken by "${name}"`,
				style: `state ${state}`,
			};
		case "queue":
			return { label: name || "job", detail: "", style: tintOf(name) };
		case "vblanks":
		case "flips":
			return { label: track.kind.slice(0, -1), detail: "", style: "instant" };
		case "gaps":
			return { label: "lost", detail: "", style: "state runnable" };
		default:
			return { label: name, detail: "", style: tintOf(name) };
	}
}

/**
 * Parents come before their children, so the first free lane is a zone's depth.
 * @param {Track} track
 * @param {number} shift
 */
function stackItems(track, shift) {
	const size = track.kind === "states" ? 4 : 3;
	/** @type {Item[][]} */
	const stacks = [];
	for (let i = 0; i < track.rows.length; i += size) {
		const [offset = 0, length = 0, name, state = 0] = track.rows.slice(i, i + size);
		const start = offset + shift;
		const item = {
			start,
			end: start + length,
			...itemLook(track, nameAt(name), STATES[state] ?? ""),
		};
		const free = stacks.find((stack) => (stack.at(-1)?.end ?? start) <= start);
		if (free) free.push(item);
		else stacks.push([item]);
	}
	return stacks;
}

/**
 * @param {LateFrame} frame
 * @param {Timeline} timeline
 * @returns {Lane[]}
 */
export function lanesOf(frame, timeline) {
	return timeline.tracks.flatMap((track, place) => {
		const owner = trackTitle(track);
		const isSameThread =
			track.tid !== undefined && timeline.tracks[place - 1]?.tid === track.tid;
		return stackItems(track, timeline.from - frame.start).map((items, depth) => {
			const startsGroup = depth === 0 && !isSameThread;
			return { title: startsGroup ? owner : "", owner, startsGroup, items };
		});
	});
}
