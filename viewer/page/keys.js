// The keys that work anywhere on the page, and the list of them.
import {
	fit,
	fitChosen,
	panned,
	setView,
	spanOfEntry,
	stepFrame,
	stepMatch,
	toggleComparison,
	zoomed,
} from "./actions.js";
import { card, dispatchKey, factList, html } from "./elements.js";
import { pointerPlace } from "./gestures.js";
import { change, perform, state, trace } from "./state.js";

const KEY_ZOOM = 1.4;
const KEY_PAN = 0.12;

function markRange() {
	const entry = state.item ?? state.frame;
	const { from, to } = entry && entry.end > entry.start ? spanOfEntry(entry) : state.view;
	change({ range: { from: Math.round(from), to: Math.round(to) }, tab: "statistics" });
}

/** One thing at a time, the most recent kind first. */
function clearChoice() {
	if (state.range) change({ range: null });
	else if (state.item) change({ item: null });
	else if (state.search) change({ search: "" });
	else change({ frame: null, usual: null, cause: 0 });
}

/** @param {HTMLInputElement} search */
export function listenForKeys(search) {
	const zoomIn = () => setView(zoomed(state.view, 1 / KEY_ZOOM, pointerPlace.share));
	const zoomOut = () => setView(zoomed(state.view, KEY_ZOOM, pointerPlace.share));
	/** @type {Record<string, () => void>} */
	const actions = {
		w: zoomIn,
		"+": zoomIn,
		s: zoomOut,
		"-": zoomOut,
		a: () => setView(panned(state.view, -KEY_PAN)),
		d: () => setView(panned(state.view, KEY_PAN)),
		f: fitChosen,
		0: () => fit(trace.overview),
		m: markRange,
		"[": () => perform(stepFrame("previous", false)),
		"]": () => perform(stepFrame("next", false)),
		l: () => perform(stepFrame("next", true)),
		L: () => perform(stepFrame("previous", true)),
		u: () => perform(toggleComparison()),
		n: () => perform(stepMatch("next")),
		N: () => perform(stepMatch("previous")),
		"/": () => search.select(),
		"?": () => change({ tab: "keys" }),
		Escape: clearChoice,
	};
	addEventListener("keydown", (event) => {
		if (!(event.target instanceof Element && event.target.matches("input, select")))
			dispatchKey(event, actions);
	});
}

export async function keysPanel() {
	/** @param {string} name */
	const swatch = (name) => html("span", { class: `swatch part-${name}` }, name);
	return [
		card(
			"Moving",
			factList([
				["wheel, pinch, W S", "zoom"],
				["drag, A D", "pan"],
				["Shift and wheel", "scroll the tracks, as the wheel does over their titles"],
				["F, double click", "fit the range, the item or the frame"],
				["0", "fit the whole trace"],
				["Space", "pause and resume a live recording"],
				["drag in the plot", "show that time"],
			]),
		),
		card(
			"Choosing",
			factList([
				["click, arrows", "choose an item; P pins its track"],
				["drag on the ruler", "mark a range, as a drag with Shift does"],
				["M", "make the item, the frame or the view the range"],
				["[ ]", "the previous and the next frame"],
				["L, Shift L", "the next and the previous late frame"],
				["U", "set the frame beside a usual one"],
				["/, N, Shift N", "search; the next and the previous match"],
				["Escape", "let go of what is chosen"],
			]),
		),
		card(
			"A thread's states",
			html(
				"div",
				{ class: "toolbar" },
				...["running", "runnable", "uninterruptible"].map(swatch),
				"Asleep is blank, and unrecorded time is hatched.",
			),
		),
	];
}
