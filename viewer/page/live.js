// A recording in progress: keeps the view at its end, and lets the user pause and save it.
import { withinTrace } from "./actions.js";
import { button, byId, html } from "./elements.js";
import { askServer } from "./served.js";
import { visible } from "./source.js";
import { change, perform, state, trace, watch } from "./state.js";

const FIRST_VIEW_NS = 2e9;
/** A change of the view by more than this factor is a jump to something, and no zoom. */
const LARGEST_ZOOM_STEP = 4;

const following = {
	/** The user has paused, which the server may not know yet. */
	isPaused: false,
	isMoving: false,
	isPointerDown: false,
	length: FIRST_VIEW_NS,
	view: { from: 0, to: 1 },
	mainTrack: 0,
};

/** @param {boolean} isPaused */
function setPaused(isPaused) {
	if (trace.overview.is_final || following.isPaused === isPaused) return;
	following.isPaused = isPaused;
	if (!isPaused) change({ frame: null, usual: null, item: null, range: null, cause: 0 });
	perform(askServer(isPaused ? "pause" : "resume", {}, "POST"));
}

function togglePause() {
	setPaused(!following.isPaused);
}

/** What is under the pointer must stay there, and a slow browser must get done with what it has. */
export function holdsStill() {
	return following.isPointerDown || (trace.overview.live && document.body.ariaBusy === "true");
}

/** A zoom goes on following, and any other move is a look back. */
function heedView() {
	const [before, { from, to }] = [following.view, state.view];
	const factor = (to - from) / (before.to - before.from);
	const isZoom =
		(from - before.from) * (to - before.to) <= 0 &&
		Math.max(factor, 1 / factor) <= LARGEST_ZOOM_STEP;

	following.view = state.view;
	if (following.isMoving) return;
	if (isZoom) following.length = to - from;
	else setPaused(true);
}

function followEnd() {
	const { to, sets } = trace.overview;
	const track = sets[0]?.track ?? 0;

	if (following.isPaused) return;
	if (track !== following.mainTrack) {
		const others = state.pinned.filter((id) => id !== following.mainTrack && id !== track);
		change({ pinned: [track, ...others], tab: following.mainTrack ? state.tab : "causes" });
		following.mainTrack = track;
	}
	following.isMoving = true;
	change({ view: withinTrace({ from: to - following.length, to }) });
	following.isMoving = false;
}

function liveTools() {
	const status = html("output", { id: "live", class: "quiet" });
	const saved = html("output", { id: "saved", class: "quiet" });
	const pause = button({ title: "Space" }, togglePause);
	const save = async () => {
		const { path } = await askServer("save", {}, "POST");
		saved.textContent = `Saved as ${visible(path)}`;
	};
	const showState = () => {
		const { live, is_final, is_full } = trace.overview;
		const paused = is_full ? "Paused, and out of room for more" : "Paused";
		status.textContent = is_final
			? "The recording has ended"
			: live === "paused"
				? paused
				: "Live";
		pause.textContent = live === "paused" ? "Resume" : "Pause";
		pause.hidden = is_final;
	};

	watch(["revision"], showState);
	showState();
	return [saved, status, pause, button({}, () => perform(save()), "Save")];
}

export function followLive() {
	following.isPaused = trace.overview.live === "paused";
	following.mainTrack = trace.overview.sets[0]?.track ?? 0;
	following.view = state.view;
	byId("tools").prepend(...liveTools());
	for (const type of ["pointerdown", "pointerup", "pointercancel", "blur"])
		addEventListener(type, () => (following.isPointerDown = type === "pointerdown"));
	addEventListener("keydown", (event) => {
		if (
			event.key !== " " ||
			(event.target instanceof Element &&
				event.target.matches("input, select, button, summary"))
		)
			return;
		event.preventDefault();
		togglePause();
	});
	watch(["view"], heedView);
	watch(
		["frame", "item", "range"],
		() => (state.frame ?? state.item ?? state.range) && setPaused(true),
	);
	watch(["revision"], followEnd);
	if (!trace.overview.is_final) followEnd();
}
