// Draws the lanes of a timeline.
import { titleOf } from "./describe.js";
import { timeLabel } from "./labels.js";
import { color, paintNamed, paintOfRgb, tintOf } from "./palette.js";
import { INCOMPLETE, LATE, lengthOf, nameOf, WAITS } from "./source.js";
import { trace } from "./state.js";

/** @import { Entry, Lane, Span } from "./source.js" */
/** @import { Paint } from "./palette.js" */

/** @typedef {{lane: Lane, y: number, height: number, entries: Entry[]}} Band */

/**
 * @typedef {object} Scene
 * @property {CanvasRenderingContext2D} context
 * @property {number} width
 * @property {number} height
 * @property {number} from
 * @property {number} scale Pixels for each nanosecond.
 */

/** Narrower items are blended into a row of pixels, which costs far less than a rectangle each. */
const NARROWEST_RECTANGLE = 4;
const NARROWEST_LABEL = 26;
const CHARACTER_WIDTH = 6.1;
const FAINTEST = 0.5;
/** @type {Record<string, string>} */
const MOMENT_PAINTS = { vblanks: "vblank", flips: "flip", messages: "message" };

/**
 * @param {Scene} scene
 * @param {number} time
 */
export function xOf(scene, time) {
	return Math.min(Math.max((time - scene.from) * scene.scale, -8), scene.width + 8);
}

/**
 * @param {Lane} lane
 * @param {Entry} entry
 * @returns {?Paint} Null for what leaves its lane empty.
 */
function paintOf({ kind, depth }, entry) {
	if (entry.more?.["color"] !== undefined) return paintOfRgb(entry.more["color"]);
	switch (kind) {
		case "states":
			return entry.flags & WAITS || (entry.count && !entry.busy)
				? null
				: paintNamed(nameOf(entry.name));
		case "frames":
			return paintNamed(
				entry.flags & LATE ? "late" : entry.value % 2 ? "frame" : "frame-even",
			);
		case "verdicts":
			return paintNamed(`cause-${nameOf(entry.name)}`);
		case "locks":
			return paintNamed(entry.flags & WAITS ? "lock-wait" : "lock-hold");
		case "stalls":
		case "gaps":
			return paintNamed("lock-wait");
		case "samples":
			return trace.overview.sample_events[depth]?.is_wait
				? paintNamed("waiting")
				: tintOf(entry.name);
		default:
			return MOMENT_PAINTS[kind] ? paintNamed(MOMENT_PAINTS[kind]) : tintOf(entry.name);
	}
}

/** @param {Paint} paint */
function inkOn({ pixel }) {
	const brightness = 0.3 * (pixel & 0xff) + 0.59 * ((pixel >> 8) & 0xff) + 0.11 * (pixel >> 16);
	return brightness > 140 ? "#14181f" : "#ffffff";
}

/**
 * @param {string} text
 * @param {number} room
 */
function cutToFit(text, room) {
	const most = Math.floor(room / CHARACTER_WIDTH);
	return text.length <= most ? text : `${text.slice(0, Math.max(most - 1, 0))}…`;
}

/**
 * @param {Scene} scene
 * @param {Band} band
 * @param {Entry} entry
 * @param {Paint} paint
 */
function paintRectangle(scene, { lane, y, height }, entry, paint) {
	const { context } = scene;
	const left = Math.round(xOf(scene, entry.start));
	const width = Math.round(xOf(scene, entry.end)) - left - (lane.kind === "states" ? 0 : 1);
	const isBox = entry.count > 1;

	context.fillStyle = paint.css;
	context.globalAlpha = isBox
		? FAINTEST
		: entry.flags & INCOMPLETE && lane.kind !== "samples"
			? 0.65
			: 1;
	context.fillRect(left, y, width, height);
	context.globalAlpha = 1;
	if (width < NARROWEST_LABEL || height < 13) return;

	const start = Math.max(left, 0) + 4;
	const room = Math.min(left + width, scene.width) - start - 3;
	const whole =
		lane.kind === "verdicts" ? `${titleOf(entry)}: ${nameOf(entry.name)}` : titleOf(entry);
	const isCramped = lane.track.kind === "frames" && whole.length * CHARACTER_WIDTH > room;
	const title = isCramped && !entry.count ? String(entry.value) : whole;
	const length = isBox ? "" : `  ${timeLabel(lengthOf(entry))}`;
	const fits = (title.length + length.length) * CHARACTER_WIDTH <= room;
	context.fillStyle = isBox ? color("ink") : inkOn(paint);
	if (room > 12)
		context.fillText(
			fits ? title + length : cutToFit(title, room),
			start,
			y + height / 2 + 0.5,
			room,
		);
}

/**
 * Gives each pixel the colour of its longest item, the stronger the more of it is covered.
 * @param {Scene} scene
 * @param {Band} band
 * @param {{pixels: Uint32Array, cover: Float32Array, peaks: Float64Array}} strip
 */
function paintItems(scene, band, { pixels, cover, peaks }) {
	const { from, scale } = scene;
	const last = pixels.length - 1;
	const isFaint =
		!MOMENT_PAINTS[band.lane.kind] && !["verdicts", "samples"].includes(band.lane.kind);

	cover.fill(0);
	peaks.fill(-1);
	for (const entry of band.entries) {
		const left = (entry.start - from) * scale;
		const right = (entry.end - from) * scale;
		const paint = right >= 0 && left <= last + 1 ? paintOf(band.lane, entry) : null;
		if (!paint) continue;
		if (right - left >= NARROWEST_RECTANGLE) {
			paintRectangle(scene, band, entry, paint);
			continue;
		}
		const first = Math.max(Math.floor(left), 0);
		const final = Math.min(Math.max(Math.round(right) - 1, first), last);
		const share = isFaint ? (entry.busy * scale) / (final - first + 1) : 1;
		for (let x = first; x <= final; x++) {
			const covered = (cover[x] = Math.min((cover[x] ?? 0) + share, 1));
			const isLongest = entry.peak > (peaks[x] ?? 0);
			const rgb = isLongest ? paint.thinPixel : (pixels[x] ?? 0) & 0xffffff;
			if (isLongest) peaks[x] = entry.peak;
			pixels[x] = rgb | ((255 * (FAINTEST + (1 - FAINTEST) * covered)) << 24);
		}
	}
}

/**
 * A flag for each moment that has room for one, and a message's text up to the next.
 * @param {Scene} scene
 * @param {Band} band
 */
function paintFlags(scene, { lane, y, height, entries }) {
	const { context } = scene;
	entries.forEach((entry, i) => {
		const x = Math.floor(xOf(scene, entry.start));
		const room = xOf(scene, entries[i + 1]?.start ?? Infinity) - x - 12;
		if (room < -4 || x < 0 || x > scene.width || lengthOf(entry) * scene.scale > 2) return;
		context.fillStyle = paintOf(lane, entry)?.css ?? "";
		context.fill(new Path2D(`M${x} ${y}l6 3.5l-6 3.5z`));
		context.fillStyle = color("ink");
		if (lane.kind === "messages" && !entry.count && room > NARROWEST_LABEL)
			context.fillText(cutToFit(titleOf(entry), room), x + 8, y + height / 2 + 0.5, room);
	});
}

/**
 * A box reaches from its least value to its greatest, so that no spike is lost.
 * @param {Scene} scene
 * @param {Band} band
 */
function paintPlot(scene, { lane, y, height, entries }) {
	const { context, width } = scene;
	const { low = 0, high = 0 } = lane.track;
	const floor = low > 0 && low < high / 2 ? 0 : low;
	const lows = new Float64Array(width).fill(Infinity);
	const highs = new Float64Array(width).fill(-Infinity);
	/** @param {number} value */
	const yOf = (value) =>
		Math.round(
			y +
				(height - 2) *
					(high > floor ? (high / 2 - value / 2) / (high / 2 - floor / 2) : 0.5),
		);

	for (const entry of entries) {
		const last = Math.min(Math.floor(xOf(scene, entry.end)), width - 1);
		for (let x = Math.max(Math.floor(xOf(scene, entry.start)), 0); x <= last; x++) {
			lows[x] = Math.min(lows[x] ?? 0, entry.count ? entry.busy : entry.value);
			highs[x] = Math.max(highs[x] ?? 0, entry.count ? entry.peak : entry.value);
		}
	}
	const [line, area] = [new Path2D(), new Path2D()];
	for (let x = 0, next = 1; x < width; x = next++) {
		const [least = 0, most = 0] = [lows[x], highs[x]];
		while (next < width && lows[next] === least && highs[next] === most) next++;
		if (least > most) continue;
		area.rect(x, yOf(least), next - x, y + height - yOf(least));
		line.rect(x, yOf(most), next - x, yOf(least) - yOf(most) + 1.5);
	}
	context.fillStyle = `${color("plot")}30`;
	context.fill(area);
	context.fillStyle = color("plot");
	context.fill(line);
}

/**
 * Gives each sample of CPU time the time that it stands for, and joins those in a row that fell in
 * one function. That shows what a thread without zones was doing.
 * @param {Entry[]} samples
 * @param {number} step Samples that stand for less than this are left as they are.
 */
export function runsOfSamples(samples, step) {
	/** @type {Entry[]} */
	const runs = [];
	for (const sample of samples) {
		const last = runs.at(-1);
		const start = Math.max(sample.start - sample.value, last?.end ?? -Infinity);
		if (sample.count || sample.value < step) runs.push(sample);
		else if (
			last?.name === sample.name &&
			lengthOf(last) &&
			start - last.end < sample.value / 4
		)
			Object.assign(last, { end: sample.end, busy: sample.end - last.start });
		else runs.push({ ...sample, start: Math.min(start, sample.end), busy: sample.value });
	}
	return runs;
}

const stripCanvas = new OffscreenCanvas(1, 1);

/**
 * @param {Scene} scene
 * @param {Band[]} bands
 */
export function paintBands(scene, bands) {
	const { context, width } = scene;
	if (!width || !bands.length) return;
	const image = new ImageData(width, bands.length);
	const [cover, peaks] = [new Float32Array(width), new Float64Array(width)];

	bands.forEach((band, row) => {
		const pixels = new Uint32Array(image.data.buffer, 4 * width * row, width);
		if (band.lane.kind === "plot") paintPlot(scene, band);
		else paintItems(scene, band, { pixels, cover, peaks });
		if (band.lane.kind === "messages" || band.lane.kind === "flips") paintFlags(scene, band);
	});
	[stripCanvas.width, stripCanvas.height] = [width, bands.length];
	stripCanvas.getContext("2d", { willReadFrequently: true })?.putImageData(image, 0, 0);
	const strips = stripCanvas.transferToImageBitmap();
	bands.forEach(({ y, height }, row) =>
		context.drawImage(strips, 0, row, width, 1, 0, y, width, height),
	);
	strips.close();
}

/**
 * Veils what does not match the search, and outlines what does.
 * @param {Scene} scene
 * @param {Band} band
 * @param {number[]} marks Starts and ends.
 */
export function paintMarks(scene, { y, height }, marks) {
	const { context } = scene;
	let veiledTo = 0;
	/** @param {number} x */
	const veilTo = (x) => {
		context.fillStyle = `${color("ground")}a8`;
		if (x > veiledTo) context.fillRect(veiledTo, y, x - veiledTo, height);
	};

	context.strokeStyle = color("match");
	context.lineWidth = 2;
	for (let i = 0; i < marks.length; i += 2) {
		const left = Math.floor(xOf(scene, marks[i] ?? 0));
		const right = Math.max(Math.ceil(xOf(scene, marks[i + 1] ?? 0)), left + 2);
		if (right <= veiledTo) continue;
		veilTo(left);
		context.fillStyle = color("match");
		if (right - left < 6) context.fillRect(left, y, right - left, height);
		else context.strokeRect(left + 1, y + 1, right - left - 2, height - 2);
		veiledTo = right;
	}
	veilTo(scene.width);
}

/**
 * Fills the whole height of the scene.
 * @param {Scene} scene
 * @param {Span} span
 */
export function fillSpan(scene, { from, to }, top = 0, height = scene.height) {
	const left = Math.floor(xOf(scene, from));
	scene.context.fillRect(left, top, Math.max(Math.ceil(xOf(scene, to)) - left, 1), height);
}
