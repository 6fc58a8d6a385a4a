// Frame times over the trace, with a mark on each late frame.
import { causeShape } from "./causes.js";
import { html, svg } from "./elements.js";
import { timeLabel, timeTicks } from "./labels.js";
import { Viewport } from "./viewport.js";

/** @import { FrameSet, LateFrame } from "./data.js" */

const PLOT_TOP = 16;
const PLOT_BOTTOM = 196;
const CLICK_REACH = 14;

/**
 * Linear, unless one long frame would flatten all others.
 * @param {FrameSet} set
 */
function heightScale(set) {
	const budget = Math.max(set.budget, 1);
	const top = Math.max(set.worst ?? 0, budget * 1.5) * 1.04;
	const isLog = top > 8 * budget;
	const floor = Math.max(Math.min(budget, set.median ?? budget), 1) / 3;
	/** @param {number} ns */
	const share = (ns) =>
		isLog ? Math.log(Math.max(ns, floor) / floor) / Math.log(top / floor) : ns / top;
	const steps = top / floor > 1000 ? [1] : [1, 3];
	const logTicks = Array.from({ length: 19 }, (_, power) =>
		steps.map((step) => step * 10 ** power),
	)
		.flat()
		.filter((time) => time >= floor && time <= top)
		.map((time) => ({ time, text: timeLabel(time).replace(/\.0+ /, " ") }));
	return {
		isLog,
		ticks: isLog ? logTicks : timeTicks(0, top, 5),
		/** @param {number} ns */
		y: (ns) => PLOT_BOTTOM - Math.min(share(ns), 1) * (PLOT_BOTTOM - PLOT_TOP),
	};
}

export class FramePlot {
	/**
	 * @param {FrameSet} set
	 * @param {LateFrame[]} late
	 * @param {(frame: LateFrame) => void} choose
	 */
	constructor(set, late, choose) {
		this.set = set;
		this.late = [...late].sort((a, b) => a.start - b.start);
		this.scale = heightScale(set);
		/** @type {?LateFrame} */
		this.chosen = null;
		const help = html(
			"span",
			{ class: "quiet" },
			late.length ? "Click a late frame, or use ← and →." : "No frame was late.",
		);
		this.readout = html("p", { class: "readout" }, help);

		/** @param {number} place */
		const go = (place) => this.late[place] && choose(this.late[place]);
		const place = () => (this.chosen ? this.late.indexOf(this.chosen) : -1);
		const [lastStart = 0, lastLength = 0] = set.points.slice(-2);
		/** @type {Viewport} */
		this.view = new Viewport({
			from: (set.points[0] ?? 0) * 1000,
			to: Math.max((lastStart + lastLength) * 1000, ...late.map((f) => f.start + f.length)),
			shortest: Math.max(4 * set.budget, 1000),
			left: 58,
			height: PLOT_BOTTOM + 24,
			label: "Frame times. Left and right choose a late frame; plus and minus zoom.",
			keys: {
				ArrowLeft: () => go(place() - 1),
				ArrowRight: () => go(place() + 1),
				Home: () => go(0),
				End: () => go(this.late.length - 1),
			},
			anchor: () => (this.chosen ? this.chosen.start + this.chosen.length / 2 : null),
			draw: () => [
				...this.drawScale(),
				this.drawFrames(),
				...this.drawBudget(),
				...this.drawLate(),
			],
			point: (x, y, isClick) => {
				const frame = this.lateAt(x, y);
				this.view.element.classList.toggle("over-mark", frame !== null);
				this.readout.replaceChildren(
					frame
						? `Frame ${frame.index}: ${timeLabel(frame.length)}, ${frame.sentence}`
						: help,
				);
				if (frame && isClick) choose(frame);
			},
		});
	}

	/** @param {LateFrame} frame */
	mark(frame) {
		this.chosen = frame;
		this.view.reveal(frame.start, frame.start + frame.length);
	}

	/** @param {LateFrame} frame */
	placeOf(frame) {
		return { x: this.view.x(frame.start + frame.length / 2), y: this.scale.y(frame.length) };
	}

	/**
	 * The nearest mark, or else the nearest bar.
	 * @param {number} x
	 * @param {number} y
	 */
	lateAt(x, y) {
		let nearest = null;
		let least = Infinity;
		for (const frame of this.late) {
			const mark = this.placeOf(frame);
			const reach = Math.max(CLICK_REACH, mark.x - this.view.x(frame.start));
			const distance = Math.hypot(mark.x - x, Math.min(Math.abs(mark.y - y), CLICK_REACH));
			if (Math.abs(mark.x - x) <= reach && y >= mark.y - CLICK_REACH && distance < least)
				[nearest, least] = [frame, distance];
		}
		return nearest;
	}

	drawScale() {
		const { left, right } = this.view;
		return [
			...this.view.axis(PLOT_BOTTOM, PLOT_BOTTOM + 4, PLOT_BOTTOM + 18),
			...this.scale.ticks.flatMap(({ time, text }) => {
				const y = this.scale.y(time);
				return [
					svg("path", { class: "grid", d: `M${left} ${y}H${right}` }),
					svg(
						"text",
						{ class: "tick", x: left - 8, y: y + 4, "text-anchor": "end" },
						text,
					),
				];
			}),
		];
	}

	/** Each column of pixels shows the longest frame that touches it. */
	drawFrames() {
		const { points, stride } = this.set;
		const [left, right] = [Math.ceil(this.view.left), Math.floor(this.view.right)];
		const longest = new Float64Array(Math.max(right - left, 0));
		for (let i = 0; i < points.length; i += 2) {
			const [start = 0, length = 0, next = start + length] = points.slice(i, i + 3);
			const from = Math.floor(this.view.x(start * 1000));
			const to = Math.floor(this.view.x((stride > 1 ? next : start + length) * 1000));
			const end = Math.min(to - from > 5 ? to - 1 : Math.max(to, from + 1), right);
			for (let x = Math.max(from, left); x < end; x++)
				longest[x - left] = Math.max(longest[x - left] ?? 0, length * 1000);
		}
		const outline = Array.from(longest, (ns) => `V${this.scale.y(ns).toFixed(1)}h1`).join("");
		return svg("path", {
			class: "frames",
			d: `M${left} ${PLOT_BOTTOM}${outline}V${PLOT_BOTTOM}z`,
		});
	}

	drawBudget() {
		const { left, right } = this.view;
		return [
			svg("path", {
				class: "budget",
				d: `M${left} ${this.scale.y(this.set.budget)}H${right}`,
			}),
		];
	}

	drawLate() {
		const { view } = this;
		const visible = this.late.filter(
			(f) => f.start < view.to && f.start + f.length > view.from,
		);
		const bars = visible.map((frame) => {
			const x = Math.max(view.x(frame.start), view.left);
			const width = Math.max(
				Math.min(view.x(frame.start + frame.length), view.right) - x,
				1.5,
			);
			const y = this.scale.y(frame.length);
			return svg("rect", {
				class: `bar cause-${frame.cause}`,
				x,
				y,
				width,
				height: PLOT_BOTTOM - y,
			});
		});
		const marks = visible.map((frame) => {
			const { x, y } = this.placeOf(frame);
			const transform = `translate(${Math.min(Math.max(x, view.left), view.right)} ${y})`;
			const ring = frame === this.chosen ? [svg("circle", { class: "ring", r: 11 })] : [];
			return svg("g", { class: "mark", transform }, ...ring, causeShape(frame.cause));
		});
		return [...bars, ...marks];
	}
}
