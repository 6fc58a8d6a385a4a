// The column of titles beside a timeline, with the buttons that pin, hide and fold.
import { toggled } from "./actions.js";
import { button, html, svg } from "./elements.js";
import { groupOf } from "./layout.js";
import { nameOf } from "./source.js";
import { change, state, trackName } from "./state.js";

/** @import { Row } from "./layout.js" */
/** @import { Track } from "./source.js" */

/** Titles often differ only at their ends, so a long one is cut in the middle. */
const KEPT_ENDING = 8;
const PIN_ICON = "M5 2h6M6 2v5l-2 3h8l-2-3V2M8 10v4";
const HIDE_ICON = "M4 4l8 8M12 4l-8 8";

/** @param {string} title */
function cutInTheMiddle(title) {
	const letters = [...title];
	const ending = letters.length > 2 * KEPT_ENDING ? letters.splice(-KEPT_ENDING).join("") : "";
	return [html("span", { class: "start" }, letters.join("")), html("span", {}, ending)];
}

/**
 * @param {string} label
 * @param {string} icon
 * @param {() => void} action
 */
function iconButton(label, icon, action) {
	const picture = svg("svg", { viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: icon }));
	return button({ class: "icon", "aria-label": label, title: label }, action, picture);
}

/**
 * @param {Track} track
 * @param {boolean} isPinned
 */
function trackTitle(track, isPinned) {
	const name = trackName(track.id);
	const pin = () => change({ pinned: toggled(state.pinned, track.id) });
	const hide = () => change({ hidden: toggled(state.hidden, track.id) });
	const title = track.kind === "frames" && nameOf(track.title) === "frame" ? "Frames" : nameOf(track.title);

	return html(
		"div",
		{ class: isPinned ? "track pinned" : "track", title: `${name}\n${groupOf(track)}`, "data-track": track.id },
		...cutInTheMiddle(title),
		html("span", { class: "note quiet" }, nameOf(track.note)),
		iconButton(`${isPinned ? "Unpin" : "Pin"} ${name}`, PIN_ICON, pin),
		iconButton(`Hide ${name}`, HIDE_ICON, hide),
	);
}

/** @param {string} group */
function groupHeading(group) {
	const fold = () => change({ folded: toggled(state.folded, group) });
	return button({ class: "heading", title: group }, fold, ...cutInTheMiddle(group));
}

export class TrackTitles {
	element = html("div", { class: "titles" });
	/** @type {Map<string, HTMLElement>} Only those in sight. They last, so that focus does. */
	shown = new Map();

	/** @param {{row: Row, y: number}[]} rows */
	show(rows) {
		const before = this.shown;
		this.shown = new Map();
		for (const { row, y } of rows) {
			const key = `${row.key} ${row.track?.title}`;
			const title = before.get(key) ?? (row.track ? trackTitle(row.track, row.isPinned) : groupHeading(row.group));
			if (!row.track) title.ariaExpanded = String(!state.folded.includes(row.group));
			title.style.top = `${y}px`;
			title.style.height = `${row.height}px`;
			this.shown.set(key, title);
		}
		for (const [key, title] of before) if (!this.shown.has(key)) title.remove();
		let next = this.element.firstChild;
		for (const title of this.shown.values()) {
			if (title === next) next = next.nextSibling;
			else this.element.insertBefore(title, next);
		}
	}
}
