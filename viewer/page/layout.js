// Which tracks are shown, under which headings, and how high each lane is.
import { lengthOf, nameOf } from "./source.js";
import { state, trace, trackName } from "./state.js";

/** @import { Lane, Track } from "./source.js" */
/** @typedef {{lane: Lane, top: number, height: number}} LaneBand Its top counts from its row's. */

/**
 * A track, or without one a group's heading.
 * @typedef {object} Row
 * @property {string} key
 * @property {string} group
 * @property {?Track} track
 * @property {number} top
 * @property {number} height
 * @property {boolean} isPinned
 * @property {LaneBand[]} bands
 */

export const FRAME_GROUP = "In this frame";
const LEAST_SHARE_OF_PATH = 0.02;
const HEADING_HEIGHT = 22;
const LEAST_ROW_HEIGHT = 22;
const ROW_PADDING = 3;
const USUAL_LANE_HEIGHT = 18;

/** @type {Record<string, number>} */
const LANE_HEIGHTS = {
	states: 8,
	samples: 16,
	locks: 15,
	stalls: 15,
	messages: 15,
	vblanks: 12,
	flips: 12,
	plot: 42,
};
/** @type {Record<string, string>} */
const GROUP_TITLES = {
	gaps: "Recording",
	frames: "Frames",
	queue: "GPU",
	display: "Displays",
	cpu: "CPUs",
	plot: "Plots",
};

/** @param {Track} track */
export function groupOf(track) {
	return track.process ? nameOf(track.process) : (GROUP_TITLES[track.kind] ?? "Threads");
}

/**
 * A verdict lies on its frame, and unrecorded time over everything. Images are in the frame's panel.
 * @param {Track} track
 */
function bandsOf(track) {
	const own = track.lanes.filter(
		({ kind }) => !["verdicts", "unrecorded", "images"].includes(kind),
	);
	/** @param {Lane} lane */
	const isOfWaits = ({ kind, depth }) =>
		Number(kind === "samples" && trace.overview.sample_events[depth]?.is_wait);
	own.sort((a, b) => (a.kind === b.kind ? isOfWaits(a) - isOfWaits(b) : 0));
	let bottom = ROW_PADDING;
	const bands = own.map((lane) => {
		const height =
			own.length === 1 && lane.kind !== "plot"
				? 17
				: (LANE_HEIGHTS[lane.kind] ?? USUAL_LANE_HEIGHT);
		return { lane, top: (bottom += height) - height, height: height - 1 };
	});
	return { bands, height: Math.max(bottom + ROW_PADDING, LEAST_ROW_HEIGHT) };
}

/** The threads on the path of the chosen frame's wait, its own first. */
export function threadsOfFrame() {
	const { frame } = state;
	/** @type {Map<number, number>} */
	const shares = new Map();
	if (!frame) return [];
	for (const [track, , length] of frame.more?.["path"] ?? [])
		shares.set(track, (shares.get(track) ?? 0) + length / lengthOf(frame));
	const awaited = [...shares]
		.filter(([, share]) => share >= LEAST_SHARE_OF_PATH)
		.map(([track]) => track);
	/** @type {number[]} */
	const ids = [frame.other, ...(frame.more?.["threads"] ?? []), ...awaited];
	return [...new Set(ids)].filter((id) => id);
}

function shownTracks() {
	const hidden = new Set(state.hidden);
	const words = state.filter
		.toLowerCase()
		.split(",")
		.map((word) => word.trim())
		.filter(Boolean);
	/** @param {Track} track */
	const passes = (track) => {
		if (!words.length || state.pinned.includes(track.id)) return true;
		const text = `${groupOf(track)} ${trackName(track.id)}`.toLowerCase();
		return words.some((word) => text.includes(word));
	};
	return trace.overview.tracks.filter(
		(track) =>
			!hidden.has(track.id) &&
			track.lanes.some(({ kind }) => kind !== "unrecorded" && kind !== "images") &&
			passes(track),
	);
}

/** Pinned tracks come first, then the chosen frame's threads, then the rest in the overview's order. */
export function layOutRows() {
	const tracks = new Map(shownTracks().map((track) => [track.id, track]));
	const folded = new Set(state.folded);
	/** @type {Row[]} */
	const rows = [];
	let bottom = 0;
	let heading = "";

	/**
	 * @param {number} id
	 * @param {string} [group] Empty for a pinned track.
	 */
	function add(id, group) {
		const track = tracks.get(id);
		if (!track) return;
		tracks.delete(id);
		group ??= groupOf(track);
		if (group !== heading) {
			const key = `heading ${id} ${group}`;
			rows.push({
				key,
				group,
				track: null,
				top: bottom,
				height: HEADING_HEIGHT,
				isPinned: false,
				bands: [],
			});
			bottom += HEADING_HEIGHT;
			heading = group;
		}
		if (folded.has(group)) return;
		const { bands, height } = bandsOf(track);
		rows.push({
			key: `track ${id} ${!group}`,
			group,
			track,
			top: bottom,
			height,
			isPinned: !group,
			bands,
		});
		bottom += height;
	}

	for (const id of state.pinned) add(id, "");
	const pinnedHeight = bottom;
	for (const id of threadsOfFrame()) add(id, FRAME_GROUP);
	for (const id of [...tracks.keys()]) add(id);
	return {
		rows,
		byTrack: new Map(rows.map((row) => [row.track?.id, row])),
		pinnedHeight,
		height: bottom,
	};
}
