// A drawing over a span of time, which the wheel, a drag, keys and buttons zoom and pan.
import { button, dispatchKey, html, svg } from "./elements.js";
import { timeTicks } from "./labels.js";

const ZOOM_STEP = 1.6;
const RIGHT_MARGIN = 12;

export class Viewport {
	/**
	 * @param {object} options
	 * @param {number} options.from
	 * @param {number} options.to
	 * @param {number} options.shortest The least span that can be shown.
	 * @param {number} options.left Pixels for labels, before time begins.
	 * @param {number} options.height
	 * @param {string} options.label
	 * @param {Record<string, () => void>} options.keys
	 * @param {() => ?number} options.anchor The time that keys and buttons zoom around.
	 * @param {() => Node[]} options.draw
	 * @param {(x: number, y: number, isClick: boolean) => void} options.point
	 */
	constructor(options) {
		this.options = options;
		this.from = options.from;
		this.to = Math.max(options.to, options.from + 1);
		this.whole = this.to - this.from;
		this.width = 0;
		this.left = options.left;
		this.drawing = svg("svg", { height: options.height, "aria-hidden": "true" });
		this.element = html(
			"div",
			{ class: "viewport", tabindex: 0, role: "application", "aria-label": options.label },
			this.drawing,
		);
		this.buttons = html(
			"span",
			{ class: "buttons" },
			button({ "aria-label": "Zoom in" }, () => this.zoom(ZOOM_STEP), "+"),
			button({ "aria-label": "Zoom out" }, () => this.zoom(1 / ZOOM_STEP), "−"),
			button({}, () => this.show(options.from, this.whole), "Fit"),
		);
		this.watchKeys();
		this.watchPointer();
		new ResizeObserver(() => this.redraw()).observe(this.element);
	}

	get span() {
		return this.to - this.from;
	}

	get right() {
		return this.width - RIGHT_MARGIN;
	}

	/** @param {number} time */
	x(time) {
		return this.left + ((time - this.from) / this.span) * (this.right - this.left);
	}

	/** @param {number} x */
	timeAt(x) {
		return this.from + ((x - this.left) / (this.right - this.left)) * this.span;
	}

	redraw() {
		this.width = this.element.clientWidth;
		this.left = Math.min(this.options.left, this.width / 3);
		if (this.width) this.drawing.replaceChildren(...this.options.draw());
	}

	/**
	 * @param {number} from
	 * @param {number} span
	 */
	show(from, span) {
		const first = this.options.from;
		this.from = Math.min(Math.max(from, first), first + this.whole - span);
		this.to = this.from + span;
		this.redraw();
	}

	/**
	 * Redraws, and pans if none of this stretch would show.
	 * @param {number} start
	 * @param {number} end
	 */
	reveal(start, end) {
		const isHidden = end < this.from || start > this.to;
		this.show(isHidden ? start - this.span / 2 : this.from, this.span);
	}

	/**
	 * @param {number} factor
	 * @param {?number} around
	 */
	zoom(factor, around = this.options.anchor()) {
		const isVisible = around !== null && around >= this.from && around <= this.to;
		const time = isVisible ? around : this.from + this.span / 2;
		const span = Math.min(Math.max(this.span / factor, this.options.shortest), this.whole);
		this.show(time - ((time - this.from) / this.span) * span, span);
	}

	/**
	 * Grid lines from `top` to `bottom`, labelled at the height `y`.
	 * @param {number} top
	 * @param {number} bottom
	 * @param {number} y
	 */
	axis(top, bottom, y) {
		return timeTicks(this.from, this.to, (this.right - this.left) / 90).flatMap((tick) => {
			const x = this.x(tick.time);
			const anchor = x > this.right - 24 ? "end" : "middle";
			return [
				svg("path", { class: "grid", d: `M${x} ${top}V${bottom}` }),
				svg("text", { class: "tick", x, y, "text-anchor": anchor }, tick.text),
			];
		});
	}

	watchKeys() {
		this.element.addEventListener("keydown", (event) =>
			dispatchKey(event, {
				"+": () => this.zoom(ZOOM_STEP),
				"=": () => this.zoom(ZOOM_STEP),
				"-": () => this.zoom(1 / ZOOM_STEP),
				0: () => this.show(this.options.from, this.whole),
				"Shift+ArrowLeft": () => this.show(this.from - this.span / 5, this.span),
				"Shift+ArrowRight": () => this.show(this.from + this.span / 5, this.span),
				...this.options.keys,
			}),
		);
	}

	watchPointer() {
		/** @param {MouseEvent} event */
		const placeOf = (event) => {
			const box = this.drawing.getBoundingClientRect();
			return { x: event.clientX - box.left, y: event.clientY - box.top };
		};
		/** @type {?{x: number, from: number, hasMoved: boolean}} */
		let drag = null;

		this.element.addEventListener("pointerdown", (event) => {
			if (event.button !== 0) return;
			drag = { x: placeOf(event).x, from: this.from, hasMoved: false };
			this.element.setPointerCapture(event.pointerId);
		});
		this.element.addEventListener("pointermove", (event) => {
			const { x, y } = placeOf(event);
			if (!drag) return this.options.point(x, y, false);
			drag.hasMoved ||= Math.abs(x - drag.x) > 3;
			if (drag.hasMoved)
				this.show(drag.from + this.timeAt(drag.x) - this.timeAt(x), this.span);
		});
		this.element.addEventListener("pointerup", (event) => {
			const { x, y } = placeOf(event);
			if (drag && !drag.hasMoved) this.options.point(x, y, true);
			drag = null;
		});
		this.element.addEventListener("pointercancel", () => (drag = null));
		// A plain wheel scrolls the page. Browsers report a pinch as a wheel with Ctrl.
		this.element.addEventListener(
			"wheel",
			(event) => {
				if (!event.ctrlKey && !event.metaKey) return;
				event.preventDefault();
				const turn = Math.min(Math.max(-event.deltaY / 40, -1), 1);
				this.zoom(ZOOM_STEP ** turn, this.timeAt(placeOf(event).x));
			},
			{ passive: false },
		);
	}
}
