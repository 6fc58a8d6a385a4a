// What is drawn over and around a timeline's lanes: the ruler, the chosen frame, paths and arrows.
import { timeLabel, timeTicks } from "./labels.js";
import { threadsOfFrame } from "./layout.js";
import { fillSpan, xOf } from "./paint.js";
import { color, hatching } from "./palette.js";
import { state, trace } from "./state.js";

/** @import { Scene } from "./paint.js" */
/** @import { Entry } from "./source.js" */
/** @typedef {(track: number) => ?{y: number, height: number}} TrackFinder */

export const RULER_HEIGHT = 22;

/** @param {Scene} scene */
export function paintRuler(scene) {
	const { context, width, from, scale } = scene;
	const { base, ticks } = timeTicks(from, from + width / scale, width / 110);

	context.fillStyle = color("panel");
	context.fillRect(0, 0, width, RULER_HEIGHT);
	context.fillStyle = color("line");
	context.fillRect(0, RULER_HEIGHT - 1, width, 1);
	context.fillStyle = color("quiet");
	for (const { time, text } of ticks) {
		const x = Math.round(xOf(scene, time));
		context.fillRect(x, 4, 1, RULER_HEIGHT - 4);
		context.fillText(text, x + 4, 11);
	}
	context.fillStyle = color("accent");
	for (const span of trace.source.detailed ?? []) fillSpan(scene, span, RULER_HEIGHT - 3, 3);
	return base;
}

/**
 * Lines through all tracks, where there are few enough.
 * @param {Scene} scene
 * @param {Entry[]} vblanks
 */
export function paintVblankLines(scene, vblanks) {
	const isCrowded = vblanks.some(
		({ count, start }, i) =>
			count > 1 || (start - (vblanks[i - 1]?.start ?? -Infinity)) * scene.scale < 24,
	);
	if (isCrowded) return;
	scene.context.fillStyle = `${color("vblank")}48`;
	for (const { start } of vblanks) fillSpan(scene, { from: start, to: start });
}

/**
 * Hatches the time before and after the trace, and that in which events were lost.
 * @param {Scene} scene
 * @param {Entry[]} unrecorded
 */
export function paintUnrecorded(scene, unrecorded) {
	const { context } = scene;
	const outside = [
		{ from: -Infinity, to: trace.overview.from },
		{ from: trace.overview.to, to: Infinity },
	];
	const inside = unrecorded.map(({ start, end }) => ({ from: start, to: end }));

	for (const fill of [`${color("ground")}50`, hatching(context, `${color("quiet")}70`)]) {
		context.fillStyle = fill;
		for (const span of [...outside, ...inside]) fillSpan(scene, span);
	}
	context.fillStyle = color("ink");
	for (const { from, to } of inside) {
		const left = Math.max(xOf(scene, from), 0);
		if (xOf(scene, to) - left > 170)
			context.fillText("not recorded on every CPU", left + 6, scene.height - 10);
	}
}

/**
 * Dims what lies outside the frame, and marks where its budget ran out.
 * @param {Scene} scene
 * @param {Entry} frame
 * @param {number} budget
 */
export function paintFrame(scene, { start, end }, budget) {
	const { context } = scene;
	const isInSight = xOf(scene, end) > 0 && xOf(scene, start) < scene.width;

	context.fillStyle = `${color("ground")}70`;
	if (isInSight && (end - start) * scene.scale > 40) {
		fillSpan(scene, { from: -Infinity, to: start });
		fillSpan(scene, { from: end, to: Infinity });
	}
	context.fillStyle = color("accent");
	for (const time of [start, end]) fillSpan(scene, { from: time, to: time });
	if (end - start <= budget || budget * scene.scale < 30) return;
	const x = Math.round(xOf(scene, start + budget));
	context.fillStyle = color("late");
	for (let y = RULER_HEIGHT; y < scene.height; y += 8) context.fillRect(x, y, 1, 4);
	context.fillText("budget", x + 4, scene.height - 10);
}

/**
 * @param {Scene} scene
 * @param {number[]} line Two points.
 */
function paintArrow({ context }, [x1 = 0, y1 = 0, x2 = 0, y2 = 0]) {
	const angle = Math.atan2(y2 - y1, x2 - x1);
	/** @param {number} turn */
	const barb = (turn) => `${x2 - 9 * Math.cos(angle + turn)} ${y2 - 9 * Math.sin(angle + turn)}`;

	context.stroke(new Path2D(`M${x1} ${y1}L${x2} ${y2}`));
	context.fill(new Path2D(`M${x2} ${y2}L${barb(0.45)}L${barb(-0.45)}z`));
	context.fillRect(x1 - 2, y1 - 2, 4, 4);
}

/**
 * @param {Scene} scene
 * @param {Entry} frame
 * @param {TrackFinder} find
 */
function pathPieces(scene, frame, find) {
	/** @type {[number, number, number][]} A track, a start within the frame, and a length. */
	const path = frame.more?.["path"] ?? [];
	const threads = threadsOfFrame();
	return path.flatMap(([track, offset, length]) => {
		const place = threads.includes(track) && find(track);
		const left = xOf(scene, frame.start + offset);
		return place
			? [{ ...place, left, width: xOf(scene, frame.start + offset + length) - left }]
			: [];
	});
}

/**
 * Goes under the items.
 * @param {Scene} scene
 * @param {Entry} frame
 * @param {TrackFinder} find
 */
export function paintPathGround(scene, frame, find) {
	scene.context.fillStyle = `${color("path")}22`;
	for (const { left, y, width, height } of pathPieces(scene, frame, find))
		scene.context.fillRect(left, y, width, height);
}

/**
 * Lights up, moment by moment, the thread that the frame was waiting on.
 * @param {Scene} scene
 * @param {Entry} frame
 * @param {TrackFinder} find
 */
export function paintPath(scene, frame, find) {
	const { context } = scene;

	context.strokeStyle = context.fillStyle = color("path");
	context.lineWidth = 2;
	pathPieces(scene, frame, find).forEach(({ left, y, width }, i, pieces) => {
		const before = pieces[i - 1];
		context.fillRect(left, y, Math.max(width, 1), 3);
		if (before && before.y !== y && (width > 6 || before.width > 6))
			paintArrow(scene, [left, before.y + 2, left, y + 2]);
	});
}

/**
 * @param {Scene} scene
 * @param {TrackFinder} find
 */
export function paintArrows(scene, find) {
	scene.context.strokeStyle = scene.context.fillStyle = color("ink");
	scene.context.lineWidth = 1.5;
	for (const { from, to } of state.arrows) {
		const line = [from, to].flatMap(({ track, time }) => {
			const place = find(track);
			return place ? [(time - scene.from) * scene.scale, place.y + 8] : [];
		});
		if (line.length === 4) paintArrow(scene, line);
	}
}

/** @param {Scene} scene */
export function paintRange(scene) {
	const { context } = scene;
	const { range } = state;
	if (!range) return;
	const text = timeLabel(range.to - range.from);
	const width = context.measureText(text).width + 12;
	const middle =
		(Math.max(xOf(scene, range.from), 0) + Math.min(xOf(scene, range.to), scene.width)) / 2;

	context.fillStyle = `${color("accent")}24`;
	fillSpan(scene, range);
	context.fillStyle = color("accent");
	for (const time of [range.from, range.to]) fillSpan(scene, { from: time, to: time });
	if (middle < 0 || middle > scene.width) return;
	context.fillRect(middle - width / 2, 2, width, RULER_HEIGHT - 5);
	context.fillStyle = color("ground");
	context.fillText(text, middle - width / 2 + 6, 11);
}
