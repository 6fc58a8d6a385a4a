// What is loaded and what the user has chosen. The parts of the page follow it through watch().
import { byId } from "./elements.js";
import { nameOf } from "./source.js";

/** @import { Entry, FrameSet, Lane, Overview, Source, Span, Track } from "./source.js" */

/** `start()` in main.js sets the source and the overview before anything else runs. */
export const trace = {
	source: /** @type {Source} */ ({}),
	overview: /** @type {Overview} */ ({}),
	/** @type {Map<number, Track>} */
	tracks: new Map(),
	/** @type {Map<number, Lane>} */
	lanes: new Map(),
};

/** @typedef {{from: {track: number, time: number}, to: {track: number, time: number}}} Arrow */

export const state = {
	revision: -1,
	theme: "",
	view: { from: 0, to: 1 },
	/** @type {?Span} */
	range: null,
	/** The set of frames that the plot shows. */
	set: 0,
	/** @type {?Entry} With its verdict, if it has one. */
	frame: null,
	/** @type {?Entry} The frame that is shown beside it. */
	usual: null,
	/** The place of the ranked cause whose frames are singled out, or 0. */
	cause: 0,
	/** @type {?Entry} */
	item: null,
	/** @type {Arrow[]} */
	arrows: [],
	search: "",
	tab: "",
	/** @type {number[]} */
	pinned: [],
	/** @type {number[]} */
	hidden: [],
	/** @type {string[]} The titles of groups of tracks. */
	folded: [],
	filter: "",
};

/** @type {{keys: string[], action: () => void}[]} */
const watchers = [];
let pendingWork = 0;

/**
 * @param {(keyof typeof state)[]} keys
 * @param {() => void} action
 */
export function watch(keys, action) {
	watchers.push({ keys, action });
}

/** @param {Partial<typeof state>} changes */
export function change(changes) {
	/** @type {Record<string, unknown>} */
	const before = { ...state };
	const changed = Object.entries(changes).filter(([key, value]) => before[key] !== value);
	Object.assign(state, changes);
	for (const { keys, action } of watchers)
		if (changed.some(([key]) => keys.includes(key))) action();
}

/** @param {unknown} fault */
export function showTrouble(fault) {
	byId("trouble").hidden = false;
	byId("trouble").textContent = fault instanceof Error ? fault.message : String(fault);
}

/**
 * The page counts as busy until the work is done, and says so if it fails.
 * @param {Promise<unknown>} work
 */
export function perform(work) {
	pendingWork++;
	document.body.ariaBusy = "true";
	void work.catch(showTrouble).finally(() => {
		if (!--pendingWork) document.body.ariaBusy = "false";
	});
}

/**
 * Returns a function that starts the task. If that is under way, it runs once more afterwards.
 * @param {() => Promise<unknown>} task
 */
export function oneAtATime(task) {
	let isRunning = false;
	let isWanted = false;
	const run = async () => {
		try {
			for (await null; isWanted; await task()) isWanted = false;
		} finally {
			isRunning = false;
		}
	};
	return () => {
		isWanted = true;
		if (!isRunning) perform(run());
		isRunning = true;
	};
}

/**
 * Returns a function that has `draw` called before the next picture, once however often it is asked.
 * @param {() => void} draw
 */
export function onceAFrame(draw) {
	let isWanted = false;
	return () => {
		if (isWanted) return;
		isWanted = true;
		const drawing = new Promise(requestAnimationFrame).then(() => {
			isWanted = false;
			draw();
		});
		perform(drawing);
	};
}

export async function loadOverview() {
	trace.overview = await trace.source.overview();
	for (const track of trace.overview.tracks) {
		trace.tracks.set(track.id, track);
		for (const lane of track.lanes) trace.lanes.set(lane.id, Object.assign(lane, { track }));
	}
}

/** @param {Entry} entry */
export function laneOf(entry) {
	return /** @type {Lane} */ (trace.lanes.get(entry.lane));
}

/**
 * @param {number} track
 * @param {string} kind
 */
export function laneIds(track, kind) {
	return (trace.tracks.get(track)?.lanes ?? [])
		.filter((lane) => lane.kind === kind)
		.map(({ id }) => id);
}

/** @param {number} id */
export function trackName(id) {
	const track = trace.tracks.get(id);
	if (!track) return "";
	return track.note ? `${nameOf(track.title)} (${nameOf(track.note)})` : nameOf(track.title);
}

/** @returns {FrameSet | undefined} */
export function chosenSet() {
	return trace.overview.sets[state.set];
}
