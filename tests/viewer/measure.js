// For bench/view. Usage: node measure.js TRACEMARK TRACE. Prints "NAME VALUE" lines, times in ms.
import { readFileSync } from "node:fs";
import { launchBrowser, settle, withPage, withServer } from "./browser.js";

const [tracemark = "", trace = ""] = process.argv.slice(2);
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

/**
 * Zooms in to single items and out again, panning at each level.
 * @param {import("puppeteer-core").Page} page
 */
async function measureMoves(page) {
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

const began = performance.now();
await withServer([tracemark, "view", trace, "--no-open"], async (address, pid) => {
	console.log(`address ${performance.now() - began}`);
	await withPage(browser, address, SCREEN, async (page) => {
		console.log(`complete ${performance.now() - began}`);
		const shown = await page.evaluate(
			() =>
				(performance.getEntriesByName("shown")[0]?.startTime ?? NaN) +
				performance.timeOrigin,
		);
		console.log(`shown ${shown - performance.timeOrigin - began}`);
		await measureMoves(page);
		await page.keyboard.press("0");
		await page.keyboard.press("m");
		await settle(page);
	});
	console.log(`kib ${/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]}`);
}).finally(() => browser.close());
