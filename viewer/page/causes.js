// Each cause has a shape as well as a colour.
import { html, svg } from "./elements.js";

/** @type {Record<string, string>} */
const SHAPES = {
	cpu: "M-5.5 0a5.5 5.5 0 1 0 11 0a5.5 5.5 0 1 0-11 0z",
	preempted: "M0-6.5L6.5 5H-6.5z",
	blocked: "M-5-5H5V5H-5z",
	sleep: "M0 6.5L6.5-5H-6.5z",
	io: "M0-7L7 0 0 7-7 0z",
	memory: "M-2.2-6.5h4.4v4.3h4.3v4.4H2.2v4.3h-4.4V2.2h-4.3v-4.4h4.3z",
	gpu: "M0-7.5L2.2-2.9 7.1-2.3 3.5 1.1 4.4 6.1 0 3.7-4.4 6.1-3.5 1.1-7.1-2.3-2.2-2.9z",
	"gpu-queue": "M-6-6H6L1.5 0 6 6H-6L-1.5 0z",
	throttled: "M-6-6H-1.5V6H-6zM1.5-6H6V6H1.5z",
	interrupts: "M2-7.5L-5.5 1.5H-1L-2 7.5 5.5-1.5H1z",
	unknown: "M-6-3L-3-6 0-3 3-6 6-3 3 0 6 3 3 6 0 3-3 6-6 3-3 0z",
};

/** @param {string} cause */
export function causeShape(cause) {
	return SHAPES[cause] ?? SHAPES["unknown"] ?? "";
}

/** @param {string} cause */
export function causeBadge(cause) {
	const shape = svg("path", { d: causeShape(cause) });
	shape.style.fill = `var(--cause-${cause}, var(--cause-unknown))`;
	const icon = svg("svg", { viewBox: "-8 -8 16 16", "aria-hidden": "true" }, shape);
	return html("span", { class: "badge" }, icon, cause);
}
