// The moments around a late frame. Time counts from the frame's start.
import { html, svg } from "./elements.js";
import { timeLabel } from "./labels.js";
import { lanesOf, STATES } from "./lanes.js";
import { Viewport } from "./viewport.js";

/** @import { LateFrame, Timeline } from "./data.js" */
/** @import { Item, Lane } from "./lanes.js" */

const AXIS_HEIGHT = 38;
const LANE_HEIGHT = 20;
const GROUP_GAP = 9;
const CHARACTER_WIDTH = 6.6;
const TIMELINE_HELP = "Point at an item, or use the arrows. Ctrl+wheel, + and − zoom; a drag pans.";

/**
 * @param {string} text
 * @param {number} width
 */
function fitted(text, width) {
	const room = Math.floor((width - 8) / CHARACTER_WIDTH);
	if (room < 3) return "";
	const characters = [...text];
	return characters.length <= room ? text : `${characters.slice(0, room - 1).join("")}…`;
}

/**
 * States differ in height and pattern, not only in colour.
 * @param {string} style
 * @param {number} x
 * @param {number} top
 * @param {number} width
 */
function itemBox(style, x, top, width) {
	const inset = style === "state sleeping" ? 8 : style.startsWith("state") ? 4 : 1;
	const box = {
		class: `item ${style}`,
		x,
		y: top + inset,
		width,
		height: LANE_HEIGHT - 2 * inset,
	};
	return svg("rect", box);
}

export function stateLegend() {
	return STATES.slice(1).map((state) => {
		const icon = svg("svg", { viewBox: "0 0 20 20" }, itemBox(`state ${state}`, 0, 0, 20));
		return html("span", { class: "badge" }, icon, state);
	});
}

export class TimelineView {
	/**
	 * @param {LateFrame} frame
	 * @param {Timeline} timeline
	 * @param {number} budget
	 */
	constructor(frame, timeline, budget) {
		this.frame = frame;
		this.budget = budget;
		this.bottom = AXIS_HEIGHT - GROUP_GAP / 2;
		this.lanes = lanesOf(frame, timeline).map((lane) => {
			const top = this.bottom + (lane.startsGroup ? GROUP_GAP : 0);
			this.bottom = top + LANE_HEIGHT;
			return { ...lane, top };
		});
		/** @type {?{lane: Lane, item: Item}} */
		this.chosen = null;
		this.readout = html(
			"p",
			{ class: "readout", "aria-live": "polite" },
			html("span", { class: "quiet" }, TIMELINE_HELP),
		);
		/** @type {Viewport} */
		this.view = new Viewport({
			from: timeline.from - frame.start,
			to: timeline.from + timeline.length - frame.start,
			shortest: 1000,
			left: 170,
			height: this.bottom + GROUP_GAP,
			label: "Timeline. Arrows move among its items; plus and minus zoom.",
			keys: {
				ArrowLeft: () => this.step(-1),
				ArrowRight: () => this.step(1),
				ArrowUp: () => this.changeLane(-1),
				ArrowDown: () => this.changeLane(1),
			},
			anchor: () => this.anchor(),
			draw: () => [...this.drawFrame(), ...this.lanes.flatMap((lane) => this.drawLane(lane))],
			point: (x, y, isClick) => this.point(x, y, isClick),
		});
	}

	anchor() {
		if (!this.chosen) return null;
		const { start, end } = this.chosen.item;
		return (Math.max(start, this.view.from) + Math.min(end, this.view.to)) / 2;
	}

	/**
	 * @param {Lane} lane
	 * @param {Item} item
	 */
	describe(lane, { start, end, label, detail }) {
		const length = end > start ? ` for ${timeLabel(end - start)}` : "";
		this.readout.textContent = `${lane.owner}: ${label}${length} at ${timeLabel(start)}${detail}`;
	}

	/**
	 * @param {Lane | undefined} lane
	 * @param {Item | undefined} item
	 */
	choose(lane, item) {
		if (!lane || !item) return;
		this.chosen = { lane, item };
		this.describe(lane, item);
		this.view.reveal(item.start, item.end);
	}

	/**
	 * @param {Lane | undefined} lane
	 * @param {number} time
	 */
	static nearest(lane, time) {
		/** @param {Item} item */
		const distance = (item) => Math.max(item.start - time, time - item.end, 0);
		return lane?.items.reduce((best, item) => (distance(item) < distance(best) ? item : best));
	}

	/** @param {number} by */
	step(by) {
		if (!this.chosen) return this.changeLane(1);
		const { lane, item } = this.chosen;
		this.choose(lane, lane.items[lane.items.indexOf(item) + by]);
	}

	/** @param {number} by */
	changeLane(by) {
		const place = this.lanes.findIndex((lane) => lane === this.chosen?.lane);
		const lane = this.lanes[Math.max(place + by, 0)];
		this.choose(lane, TimelineView.nearest(lane, this.anchor() ?? this.frame.length / 2));
	}

	/**
	 * @param {number} x
	 * @param {number} y
	 * @param {boolean} isClick
	 */
	point(x, y, isClick) {
		const lane = this.lanes.find(({ top }) => y >= top && y < top + LANE_HEIGHT);
		const item = TimelineView.nearest(lane, this.view.timeAt(x));
		if (!lane || !item || x < this.view.x(item.start) - 4 || x > this.view.x(item.end) + 4)
			return;
		if (isClick) this.choose(lane, item);
		else this.describe(lane, item);
	}

	/** @param {number} time */
	clampedX(time) {
		return Math.min(Math.max(this.view.x(time), this.view.left), this.view.right);
	}

	drawFrame() {
		const [start, end] = [this.clampedX(0), this.clampedX(this.frame.length)];
		const bottom = this.bottom + GROUP_GAP;
		const budget = this.view.x(this.budget);
		const showsBudget = budget > this.view.left && budget < this.view.right;
		const name = fitted(`frame ${this.frame.index}`, (showsBudget ? budget : end) - start);
		return [
			svg("rect", {
				class: "late-frame",
				x: start,
				y: 18,
				width: end - start,
				height: bottom - 18,
			}),
			...this.view.axis(18, bottom, 12),
			svg("text", { class: "heading", x: start + 5, y: 32 }, name),
			...(showsBudget
				? [
						svg("path", { class: "budget", d: `M${budget} 18V${bottom}` }),
						svg("text", { class: "tick", x: budget + 5, y: 32 }, "budget"),
					]
				: []),
		];
	}

	/** @param {Lane & {top: number}} lane */
	drawLane(lane) {
		const { view } = this;
		const y = lane.top + 14;
		/** @type {SVGElement[]} */
		const parts = [];
		let drawnTo = -Infinity;

		if (lane.startsGroup)
			parts.push(
				svg("path", { class: "grid", d: `M0 ${lane.top - GROUP_GAP / 2}H${view.right}` }),
				svg("text", { class: "heading", x: 2, y }, fitted(lane.title, view.left - 8)),
			);
		for (const item of lane.items) {
			const [x, end] = [this.clampedX(item.start), this.clampedX(item.end)];
			const isChosen = item === this.chosen?.item;
			if (item.end < view.from || item.start > view.to || (end < drawnTo && !isChosen))
				continue;
			const width = Math.max(end - x, item.style === "instant" ? 2 : 1);
			const text = item.style.startsWith("tint") ? fitted(item.label, width) : "";
			drawnTo = x + width;
			parts.push(itemBox(item.style, x, lane.top, width));
			if (text) parts.push(svg("text", { x: x + 4, y }, text));
			if (isChosen)
				parts.push(
					svg("rect", { class: "ring", x, y: lane.top, width, height: LANE_HEIGHT }),
				);
		}
		return parts;
	}
}
