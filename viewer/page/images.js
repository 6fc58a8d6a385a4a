// The thumbnail that a program gave for a frame. docs/optional-headers.md has its format.
import { html } from "./elements.js";
import { laneIds, laneOf, trace } from "./state.js";

/** @import { Entry } from "./source.js" */
/** @typedef {{width: number, height: number, blocks: string}} Thumbnail */

const IMAGE_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
const DIGITS_OF_BLOCK = 12;
const IMAGE_ZOOM = 2;
/** An image may come this many frames after its own. */
const LONGEST_READBACK = 16;

/** @param {Thumbnail} thumbnail */
function decodeThumbnail({ width, height, blocks }) {
	const image = new ImageData(width, height);
	for (let y = 0; y < height; y++) {
		for (let x = 0; x < width; x++) {
			const block = ((y >> 2) * (width >> 2) + (x >> 2)) * DIGITS_OF_BLOCK;
			const digit = (/** @type {number} */ at) =>
				IMAGE_DIGITS.indexOf(blocks.charAt(block + at));
			const pixel = (y % 4) * 4 + (x % 4);
			const step = (digit(6 + Math.floor(pixel / 3)) >> (2 * (pixel % 3))) & 3;
			const color = [0, 1, 2].map(
				(part) => ((digit(part) * (3 - step) + digit(3 + part) * step) * 85) / 63,
			);
			image.data.set([...color, 255], 4 * (y * width + x));
		}
	}
	return image;
}

/**
 * An image's value says how many frames before the one that it lies in it shows.
 * @param {Entry} frame
 */
async function imageOfFrame(frame) {
	const process = trace.tracks.get(frame.other)?.process;
	const lanes = trace.overview.tracks
		.filter((track) => track.process === process)
		.flatMap(({ id }) => laneIds(id, "images"));
	if (!lanes.length) return undefined;
	const frames = await trace.source.items({
		lanes: laneIds(laneOf(frame).track.id, "frames"),
		from: frame.start,
		least_value: frame.value,
		limit: LONGEST_READBACK + 1,
	});
	const images = await trace.source.items({
		lanes,
		from: frame.start,
		to: frames.at(-1)?.end ?? frame.end,
		limit: 2 * LONGEST_READBACK,
	});
	return images.find(({ start, value }) =>
		frames.some(
			(later) =>
				later.value === frame.value + value && later.start <= start && start < later.end,
		),
	);
}

/**
 * Nothing if the frame has no image.
 * @param {Entry} frame
 */
export async function framePicture(frame) {
	/** @type {Thumbnail | undefined} */
	const thumbnail = (await imageOfFrame(frame))?.more?.["thumbnail"];
	if (!thumbnail) return [];
	const canvas = html("canvas", {
		class: "thumbnail",
		role: "img",
		"aria-label": `What frame ${frame.value} showed`,
	});
	canvas.width = thumbnail.width;
	canvas.height = thumbnail.height;
	canvas.style.width = `${IMAGE_ZOOM * thumbnail.width}px`;
	canvas.getContext("2d")?.putImageData(decodeThumbnail(thumbnail), 0, 0);
	return [canvas];
}
