// What the user can do, by whichever key, button or click.
import { byId } from "./elements.js";
import { keyOf, LATE, lengthOf } from "./source.js";
import { change, chosenSet, laneIds, laneOf, state, trace } from "./state.js";

/** @import { Entry, Question, Span } from "./source.js" */

const NARROWEST_VIEW = 20;

export const SEARCHED_KINDS = [
	"zones",
	"overlaps",
	"stalls",
	"locks",
	"samples",
	"messages",
	"jobs",
	"gpu_zones",
];

/**
 * Moves a span so that it shows the trace, with at most a little room at either end.
 * @param {Span} span
 */
export function withinTrace({ from, to }) {
	const whole = trace.overview;
	const most = Math.max(1.04 * (whole.to - whole.from), NARROWEST_VIEW);
	const length = Math.min(Math.max(to - from, NARROWEST_VIEW), most);
	const room = Math.min(length / 4, most - (whole.to - whole.from)) / 2;
	const start = Math.max(
		Math.min((from + to - length) / 2, whole.to + room - length),
		whole.from - room,
	);
	return { from: start, to: start + length };
}

/**
 * @param {Span} span
 * @param {number} factor Below 1 it zooms in.
 * @param {number} pivot The share of the span at which the time stays where it is.
 */
export function zoomed({ from, to }, factor, pivot) {
	const length = Math.max((to - from) * factor, NARROWEST_VIEW);
	const start = from + pivot * (to - from - length);
	return withinTrace({ from: start, to: start + length });
}

/**
 * @param {Span} span
 * @param {number} share Of its length.
 */
export function panned({ from, to }, share) {
	return withinTrace({ from: from + share * (to - from), to: to + share * (to - from) });
}

/** @param {Span} view */
export function setView(view) {
	change({ view });
}

/** @param {Span} span */
export function fit({ from, to }, margin = 0.12) {
	const room = to > from ? margin * (to - from) : (state.view.to - state.view.from) / 20;
	setView(withinTrace({ from: from - room, to: to + room }));
}

/** @param {Entry} entry */
export function spanOfEntry({ start, end }) {
	return { from: start, to: end };
}

export function fitChosen() {
	const entry = state.item ?? state.frame;
	fit(state.range ?? (entry ? spanOfEntry(entry) : trace.overview));
}

/**
 * Pans to an item that is out of sight, and zooms to one that is too small or too large to make out.
 * @param {Entry} item
 */
function bringIntoView(item) {
	const { from, to } = state.view;
	const middle = (item.start + item.end) / 2;
	if (lengthOf(item) && lengthOf(item) < (to - from) / 200) fit(spanOfEntry(item), 6);
	else if (lengthOf(item) > to - from) fit(spanOfEntry(item));
	else if (item.start < from || item.end > to)
		setView(panned(state.view, (middle - from) / (to - from) - 0.5));
}

/** @param {string} text */
export function speak(text) {
	byId("spoken").textContent = text;
}

/**
 * @param {Entry | undefined} item
 * @param {string} tab
 */
export function goToItem(item, tab = "selection") {
	if (!item) return;
	const { track } = laneOf(item);
	bringIntoView(item);
	if (state.hidden.includes(track.id))
		change({ hidden: state.hidden.filter((id) => id !== track.id) });
	change({ item, tab });
}

/**
 * The item itself, or the longest of those in a box.
 * @param {Entry} entry
 */
export async function itemOf(entry) {
	const question = {
		lanes: [entry.lane],
		...spanOfEntry(entry),
		longest: lengthOf(entry),
		limit: 8,
	};
	const isInside = (/** @type {Entry} */ item) =>
		item.start >= entry.start && item.end <= entry.end;
	const near = await trace.source.items({ ...question, order: "longest" });
	return near.find((item) => item.name === entry.name && isInside(item)) ?? near.find(isInside);
}

/**
 * The same frame with its verdict, if it has one yet.
 * @param {Entry} frame
 */
export async function withVerdict(frame) {
	if (!(frame.flags & LATE)) return frame;
	const lanes = laneIds(laneOf(frame).track.id, "verdicts");
	const number = { least_value: frame.value, most_value: frame.value };
	const [verdict] = await trace.source.items({ lanes, ...spanOfEntry(frame), ...number });
	return verdict ?? frame;
}

/** @param {Entry | undefined} entry */
export async function chooseFrame(entry, zooms = true) {
	if (!entry) return;
	const frame = await withVerdict(entry);
	const set = trace.overview.sets.findIndex(({ track }) => track === laneOf(frame).track.id);
	if (zooms) fit(spanOfEntry(frame));
	change({ frame, set, usual: set === state.set ? state.usual : null, item: null, tab: "frame" });
}

/**
 * @param {Question} question
 * @param {string} kind
 */
export async function findFrame(question, kind = "frames") {
	const lanes = laneIds(chosenSet()?.track ?? 0, kind);
	return lanes.length ? (await trace.source.items({ lanes, ...question }))[0] : undefined;
}

/**
 * @param {"next" | "previous"} order
 * @param {boolean} onlyLate Those of the chosen cause, if there is one.
 */
export async function stepFrame(order, onlyLate) {
	const edge = order === "next" ? state.view.from : state.view.to;
	const start = Math.round(state.frame?.start ?? edge);
	const after = [start, order === "next" ? 2 ** 31 : 0, 0];
	if (onlyLate && state.cause)
		await chooseFrame(await findFrame({ order, after, place: state.cause }, "verdicts"));
	else await chooseFrame(await findFrame({ order, after, flags: onlyLate ? LATE : 0 }));
}

export function usualFrame() {
	const start = chosenSet()?.usual_start;
	return start === undefined ? undefined : findFrame({ after: [start, 0, 0] });
}

export async function toggleComparison() {
	change({ usual: state.usual || !state.frame ? null : ((await usualFrame()) ?? null) });
}

/**
 * Goes round at the trace's end.
 * @param {"next" | "previous"} order
 */
export async function stepMatch(order) {
	if (!state.search) return;
	const question = { text: state.search, kinds: SEARCHED_KINDS, order };
	const edge = Math.round(order === "next" ? state.view.from : state.view.to);
	const [match] = await trace.source.items({
		...question,
		after: state.item ? keyOf(state.item) : [edge, 0, 0],
	});
	goToItem(match ?? (await trace.source.items(question))[0]);
}

/**
 * @template T
 * @param {T[]} list
 * @param {T} member
 */
export function toggled(list, member) {
	return list.includes(member) ? list.filter((each) => each !== member) : [...list, member];
}
