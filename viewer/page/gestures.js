// The wheel, drags, pinches and clicks on a drawing whose width stands for a span of time.
import { panned, zoomed } from "./actions.js";
import { showTooltip } from "./elements.js";

/** @import { Span } from "./source.js" */
/** @typedef {{x: number, y: number}} Point Within the drawing. */

/**
 * @typedef {object} Surface
 * @property {() => Span} span
 * @property {(span: Span) => void} setSpan
 * @property {(point: Point, event: PointerEvent) => boolean} selects Whether this drag marks a span.
 * @property {(span: Span, isDone: boolean) => void} select
 * @property {(point: Point) => void} click
 * @property {(point: Point) => string[]} describe
 * @property {(pixels: number) => void} [scroll]
 */

const CLICK_SLACK = 4;
const ZOOM_PER_WHEEL_PIXEL = 0.0025;
const WHEEL_LINE = 33;

/** Where the pointer is across the drawing that it was last on, from 0 to 1; keys zoom there. */
export const pointerPlace = { share: 0.5 };

/**
 * @param {HTMLElement} element
 * @param {Surface} surface
 */
export function listenForGestures(element, surface) {
	/** @type {Map<number, Point>} */
	const touches = new Map();
	let drag = { origin: { x: 0, y: 0 }, selects: false, hasMoved: false };

	/** @param {MouseEvent} event */
	function pointOf({ clientX, clientY }) {
		const { left, top } = element.getBoundingClientRect();
		return { x: clientX - left, y: clientY - top };
	}

	/** @param {Point} point */
	function draggedSpan(point) {
		const { from, to } = surface.span();
		const [a = 0, b = 0] = [drag.origin, point].map(({ x }) =>
			Math.round(from + ((to - from) * x) / element.clientWidth),
		);
		return { from: Math.min(a, b), to: Math.max(a, b, Math.min(a, b) + 1) };
	}

	/**
	 * @param {Point} before
	 * @param {Point} point
	 * @param {Point | undefined} other The finger that has not moved.
	 */
	function move(before, point, other) {
		const width = element.clientWidth;
		if (other) {
			const apart = (/** @type {Point} */ { x }) => Math.max(Math.abs(x - other.x), 20);
			surface.setSpan(zoomed(surface.span(), apart(before) / apart(point), other.x / width));
		} else if (drag.selects) {
			surface.select(draggedSpan(point), false);
		} else {
			surface.setSpan(panned(surface.span(), (before.x - point.x) / width));
			surface.scroll?.(before.y - point.y);
		}
	}

	element.addEventListener("pointerdown", (event) => {
		const origin = pointOf(event);
		touches.set(event.pointerId, origin);
		element.setPointerCapture(event.pointerId);
		const isPinch = touches.size > 1;
		drag = { origin, selects: !isPinch && surface.selects(origin, event), hasMoved: isPinch };
	});
	element.addEventListener("pointermove", (event) => {
		const point = pointOf(event);
		const before = touches.get(event.pointerId);
		pointerPlace.share = point.x / element.clientWidth;
		showTooltip(event, before ? [] : surface.describe(point));
		if (!before) return;
		drag.hasMoved ||=
			Math.hypot(point.x - drag.origin.x, point.y - drag.origin.y) > CLICK_SLACK;
		if (!drag.hasMoved) return;
		touches.set(event.pointerId, point);
		move(before, point, [...touches].find(([id]) => id !== event.pointerId)?.[1]);
	});
	element.addEventListener("pointerup", (event) => {
		if (!touches.delete(event.pointerId)) return;
		if (!drag.hasMoved) surface.click(drag.origin);
		else if (drag.selects) surface.select(draggedSpan(pointOf(event)), true);
	});
	element.addEventListener("pointercancel", (event) => touches.delete(event.pointerId));
	element.addEventListener("pointerleave", (event) => {
		pointerPlace.share = 0.5;
		showTooltip(event, []);
	});
	element.addEventListener("contextmenu", (event) => event.preventDefault());
	element.addEventListener(
		"wheel",
		(event) => {
			const unit = event.deltaMode ? WHEEL_LINE : 1;
			const [across, down] = [event.deltaX * unit, event.deltaY * unit];
			const width = element.clientWidth;
			// A touchpad's pinch comes as small turns of the wheel with Ctrl.
			const turn = event.ctrlKey && Math.abs(down) < 30 ? 4 * down : down;
			event.preventDefault();
			showTooltip(event, []);
			if (event.shiftKey) surface.scroll?.(across + down);
			else if (Math.abs(across) > Math.abs(down))
				surface.setSpan(panned(surface.span(), across / width));
			else
				surface.setSpan(
					zoomed(
						surface.span(),
						Math.exp(turn * ZOOM_PER_WHEEL_PIXEL),
						pointOf(event).x / width,
					),
				);
		},
		{ passive: false },
	);
}
