// The style sheet's colours, for drawing on a canvas.
import { nameOf } from "./source.js";
import { change } from "./state.js";

/**
 * @typedef {object} Paint
 * @property {string} css
 * @property {number} pixel As ImageData has it, with no alpha.
 * @property {number} thinPixel The same for a thin line, which a calm fill would not show.
 */

const TINT_COUNT = 12;

/** @type {Map<string, Paint>} */
const paintsByName = new Map();
/** @type {Paint[]} */
let tintsByLabel = [];

/**
 * @param {number} rgb 0xRRGGBB
 * @returns {Paint}
 */
export function paintOfRgb(rgb) {
	const pixel = ((rgb & 0xff) << 16) | (rgb & 0xff00) | ((rgb >> 16) & 0xff);
	return { css: `#${rgb.toString(16).padStart(6, "0")}`, pixel, thinPixel: pixel };
}

/** @param {string} name Of a custom property, whose value has six hexadecimal digits. */
export function paintNamed(name) {
	let paint = paintsByName.get(name);
	if (!paint) {
		const style = getComputedStyle(document.documentElement);
		const value =
			style.getPropertyValue(`--${name}`) || style.getPropertyValue("--cause-unknown");
		paintsByName.set(name, (paint = paintOfRgb(parseInt(value.trim().slice(1), 16))));
	}
	return paint;
}

/** @param {string} name */
export function color(name) {
	return paintNamed(name).css;
}

/**
 * One of a few calm fills, the same for a name wherever it shows. It carries no meaning.
 * @param {string} name
 */
export function tintName(name) {
	let hash = 0;
	for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 65521;
	return `tint-${hash % TINT_COUNT}`;
}

/** @param {Paint} paint */
function strengthened(paint) {
	const ground = paintNamed("ground").pixel;
	const channels = [0, 8, 16].map((shift) => {
		const [own, behind] = [(paint.pixel >> shift) & 0xff, (ground >> shift) & 0xff];
		return Math.min(Math.max(own + 0.5 * (own - behind), 0), 0xff) << shift;
	});
	return { ...paint, thinPixel: channels.reduce((sum, channel) => sum | channel) };
}

/** @param {number} label */
export function tintOf(label) {
	return (tintsByLabel[label] ??= strengthened(paintNamed(tintName(nameOf(label)))));
}

/** @param {string} theme */
export function setTheme(theme) {
	document.documentElement.dataset["theme"] = theme;
	paintsByName.clear();
	tintsByLabel = [];
	change({ theme });
}

/**
 * Sizes a canvas to its box on the screen, clears it, and returns its context in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function prepareCanvas(canvas) {
	const { clientWidth: width, clientHeight: height } = canvas;
	const [across, down] = [
		Math.round(width * devicePixelRatio),
		Math.round(height * devicePixelRatio),
	];
	const context = /** @type {CanvasRenderingContext2D} */ (
		canvas.getContext("2d", { alpha: false })
	);

	if (canvas.width !== across || canvas.height !== down)
		[canvas.width, canvas.height] = [across, down];
	context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
	context.fillStyle = color("ground");
	context.fillRect(0, 0, width, height);
	context.font = "11px system-ui, sans-serif";
	context.textBaseline = "middle";
	context.imageSmoothingEnabled = false;
	return { context, width, height };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} stroke
 */
export function hatching(context, stroke) {
	const tile = new OffscreenCanvas(8, 8);
	const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (tile.getContext("2d"));
	pen.strokeStyle = stroke;
	pen.stroke(new Path2D("M-2 10l12-12M-2 2l4-4M6 10l4-4"));
	return context.createPattern(tile, "repeat") ?? stroke;
}
