// For bench/view. Usage: node measure.js TRACEMARK TRACE SMALL_TRACE.
// Prints "NAME VALUE" lines, times in ms.
import { readFileSync } from "node:fs";
import { launchBrowser, settle, withServer } from "./browser.js";

const [tracemark = "", trace = "", smallTrace = ""] = process.argv.slice(2);
const SCREEN = { width: 1920, height: 1080 };
const browser = await launchBrowser("chromium");

/**
 * @param {string} name
 * @param {number[]} times
 */
function printSpread(name, times) {
	times.sort((a, b) => a - b);
	console.log(`${name}_median ${times[times.length >> 1]}\n${name}_worst ${times.at(-1)}`);
}

/** Zooms in to single items and out again, panning at each level. */
async function measureMoves() {
	/** @type {import("puppeteer-core").KeyInput[]} */
	const keys = [...Array(36).fill(["w", "d"]), ...Array(36).fill(["s", "a"])].flat();
	const draws = [];

	await page.evaluate(() => performance.clearResourceTimings());
	for (const key of keys) {
		await page.keyboard.press(key);
		await settle(page);
		draws.push(
			await page.evaluate(() => performance.getEntriesByName("draw")[0]?.duration ?? NaN),
		);
	}
	printSpread("draw", draws);
	printSpread(
		"answer",
		await page.evaluate(() =>
			performance.getEntriesByType("resource").map(({ duration }) => duration),
		),
	);
}

// A user's browser is running already, and has long finished starting.
const page = await browser.newPage();
await page.setViewport(SCREEN);
await withServer([tracemark, "view", smallTrace, "--no-open"], async (address) => {
	await page.goto(address);
	await settle(page);
	await new Promise((done) => setTimeout(done, 3000));
});

const began = performance.now();
await withServer([tracemark, "view", trace, "--no-open"], async (address, pid) => {
	console.log(`address ${performance.now() - began}`);
	await page.goto(address);
	await settle(page);
	console.log(`complete ${performance.now() - began}`);
	const shown = await page.evaluate(
		() => (performance.getEntriesByName("shown")[0]?.startTime ?? NaN) + performance.timeOrigin,
	);
	console.log(`shown ${shown - performance.timeOrigin - began}`);
	await measureMoves();
	await page.keyboard.press("0");
	await page.keyboard.press("m");
	await settle(page);
	console.log(`kib ${/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]}`);
}).finally(() => browser.close());
