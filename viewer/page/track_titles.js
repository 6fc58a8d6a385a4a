// The column of titles beside a timeline, with the buttons that pin, hide and fold.
import { toggled } from "./actions.js";
import { valueLabel } from "./describe.js";
import { button, html, svg } from "./elements.js";
import { groupOf } from "./layout.js";
import { nameOf } from "./source.js";
import { change, state, trace, trackName } from "./state.js";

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
	const picture = svg(
		"svg",
		{ viewBox: "0 0 16 16", "aria-hidden": "true" },
		svg("path", { d: icon }),
	);
	return button({ class: "icon", "aria-label": label, title: label }, action, picture);
}

/**
 * What the lanes hold that do not say so themselves.
 * @param {Row} row
 */
function laneCaptions({ bands }) {
	return bands.flatMap(({ lane: { kind, depth, track }, top, height }) => {
		const { low = 0, high = 0 } = track;
		/** @type {Record<string, string>} */
		const captions = {
			samples: nameOf(trace.overview.sample_events[depth]?.name),
			plot: `${valueLabel(track, low)} to ${valueLabel(track, high)}`,
			locks: depth ? "" : "locks",
			messages: "messages",
			flips: "flips",
		};
		const caption = html("small", { class: "quiet" }, captions[kind] ?? "");
		caption.style.top = `${top + height - 12}px`;
		return caption.textContent && top + height > 26 ? [caption] : [];
	});
}

/**
 * @param {Track} track
 * @param {Row} row
 */
function trackTitle(track, row) {
	const { isPinned } = row;
	const name = trackName(track.id);
	const pin = () => change({ pinned: toggled(state.pinned, track.id) });
	const hide = () => change({ hidden: toggled(state.hidden, track.id) });
	const isMainSet = track.id === trace.overview.sets[0]?.track;
	const title = isMainSet ? "Frames" : nameOf(track.title);

	return html(
		"div",
		{
			class: isPinned ? "track pinned" : "track",
			title: `${name}\n${groupOf(track)}`,
			"data-track": track.id,
		},
		...cutInTheMiddle(title),
		html("span", { class: "note quiet" }, nameOf(track.note)),
		iconButton(`${isPinned ? "Unpin" : "Pin"} ${name}`, PIN_ICON, pin),
		iconButton(`Hide ${name}`, HIDE_ICON, hide),
		...laneCaptions(row),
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
			const key = [
				row.key,
				row.height,
				row.track?.title,
				row.track?.low,
				row.track?.high,
			].join();
			const title =
				before.get(key) ??
				(row.track ? trackTitle(row.track, row) : groupHeading(row.group));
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
