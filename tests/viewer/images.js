// Usage: node images.js TRACE, for a recording of tests/interface/fibers.c.
import assert from "node:assert/strict";
import { launchBrowser, withPage, withServer } from "./browser.js";
import { tracemark } from "./tasks.js";
import { User } from "./user.js";

const path = process.argv[2] ?? "";
const VIEWPORT = { width: 1280, height: 1000 };
const browser = await launchBrowser("chromium");

/**
 * The picture's size, and its colours at the left edge, at the top and at the bottom.
 * @param {User} user
 * @param {number} frame
 */
async function pictureOf(user, frame) {
	await user.goTo({ frame: String(frame), tab: "frame" });
	await user.sees(new RegExp(`Frame ${frame} took`));
	return user.page.$$eval("canvas.thumbnail", (canvases) =>
		canvases.map((canvas) => {
			const { data = [] } =
				canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height) ?? {};
			const colorAt = (/** @type {number} */ x, /** @type {number} */ y) =>
				[0, 1, 2].map((part) => data[4 * (y * canvas.width + x) + part]).join();
			return [
				canvas.width,
				canvas.height,
				colorAt(1, 5),
				colorAt(2, 5),
				colorAt(100, 60),
			].join(" ");
		}),
	);
}

/** @param {import("puppeteer-core").Page} page */
async function inspect(page) {
	const user = new User(page);
	assert.deepEqual(await pictureOf(user, 0), ["128 64 255,255,255 255,0,0 0,0,255"]);
	assert.deepEqual(await pictureOf(user, 1), ["128 64 255,255,255 0,0,255 255,0,0"]);
	assert.deepEqual(await pictureOf(user, 2), []);
	await user.sees(/fiber job/, ".titles");
}

try {
	await withServer(["tracemark", "view", path, "--no-open"], (address) =>
		withPage(browser, address, VIEWPORT, inspect),
	);
	tracemark("report", path, "--html", "page.html");
	await withPage(browser, "page.html", VIEWPORT, inspect);
} finally {
	await browser.close();
}
