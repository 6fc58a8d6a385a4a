// Uses a report as a reader would. Usage: node drive.js SCENE PAGE.html; test_page.c writes the pages.
import assert from "node:assert/strict";
import { withPage } from "./browser.js";

/** @import { Locator, Page } from "playwright-core" */

/**
 * The drawings follow their size a frame later.
 * @param {Page} page
 */
async function settle(page) {
	await page.evaluate(
		() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
	);
}

/**
 * @param {Locator} place
 * @param {RegExp} pattern
 */
async function assertText(place, pattern) {
	await settle(place.page());
	assert.match((await place.textContent()) ?? "", pattern);
}

/**
 * @param {Page} page
 * @param {string} selector
 */
async function tabTo(page, selector) {
	for (let presses = 0; presses < 100; presses++) {
		await page.keyboard.press("Tab");
		if (await page.evaluate((wanted) => document.activeElement?.matches(wanted), selector))
			return;
	}
	assert.fail(`Tab never reaches ${selector}`);
}

/**
 * @param {Page} page
 * @param {string[]} keys
 */
async function press(page, ...keys) {
	for (const key of keys) await page.keyboard.press(key);
}

/** @param {Page} page */
async function widthOfLateFrame(page) {
	await settle(page);
	return Number(await page.locator(".late-frame").getAttribute("width"));
}

/** @param {Page} page */
async function byMouse(page) {
	const verdict = page.locator("#verdict");
	await assertText(verdict, /Frame 205 took .*blocked.*"load_mesh".*"streamer"/);
	await assertText(
		verdict.locator(".viewport"),
		/game \(4100\).*streamer.*inflate_chunk.*GPU gfx.*vblanks/,
	);

	const shapes = await page
		.locator(".legend .shape")
		.evaluateAll((all) => all.map((each) => each.getAttribute("d")));
	assert.equal(new Set(shapes).size, 4, "each cause has a shape of its own");
	await page.locator(".mark .cause-preempted").first().click({ force: true });
	await assertText(verdict, /Frame 140 took .*preempted.*file-indexer/);

	const whole = await widthOfLateFrame(page);
	await verdict.locator(".viewport").hover();
	await page.keyboard.down("Control");
	await page.mouse.wheel(0, -100);
	await page.keyboard.up("Control");
	await page.waitForFunction(
		(least) => Number(document.querySelector(".late-frame")?.getAttribute("width")) > least,
		whole,
	);
	await verdict.getByRole("button", { name: "Fit" }).click();
	assert.equal(await widthOfLateFrame(page), whole);
	await assertText(page.locator("#gpu"), /gfx.*Who held each queue.*game.*60\.00 Hz/);
}

/** @param {Page} page */
async function byKeyboard(page) {
	const verdict = page.locator("#verdict");
	await page.reload();
	await tabTo(page, "#plot .viewport");
	await press(page, "Home");
	await assertText(verdict, /Frame 60 took .*cpu.*"physics"/);
	await press(page, "ArrowRight", "ArrowRight");
	await assertText(verdict, /Frame 205 took/);

	await tabTo(page, "#verdict .viewport");
	await press(page, "ArrowDown");
	await assertText(
		verdict.locator(".readout"),
		/^game \(4100\): sleeping for 4\d\.\d ms .*woken by "streamer"/,
	);
	await press(page, "ArrowDown", "ArrowDown", "ArrowLeft");
	await assertText(verdict.locator(".readout"), /: ai for/);
	const ticks = () => verdict.locator(".tick").allTextContents();
	const before = await ticks();
	await press(page, "+", "+", "+", "Shift+ArrowRight");
	assert.notDeepEqual(await ticks(), before);
	await press(page, "0");
	assert.deepEqual(await ticks(), before);

	await tabTo(page, '[aria-label="Frame 330"]');
	await press(page, "Enter");
	await assertText(page.locator("#verdict:focus"), /Frame 330 took .*sleep.*"poll_network"/);

	const firstZone = page.locator("#zones td").first();
	await assertText(firstZone, /^update$/);
	await tabTo(page, "#zones th button");
	await press(page, "Enter");
	await assertText(firstZone, /^ai$/);
	await press(page, "Tab", "Tab", "Tab", "Tab", "Enter");
	await assertText(page.locator('#zones [aria-sort="descending"]'), /^Mean$/);
	await assertText(firstZone, /^load_mesh$/);
}

/** @param {Page} page */
async function inBothThemes(page) {
	const isDark = () =>
		page.evaluate(
			() => parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 128,
		);
	assert.equal(await isDark(), false);
	await page.emulateMedia({ colorScheme: "dark" });
	assert.equal(await isDark(), true);
	await page.locator("#theme").press("Enter");
	assert.equal(await isDark(), false);
}

/** @param {Page} page */
async function onAPhone(page) {
	await page.setViewportSize({ width: 380, height: 700 });
	await settle(page);
	assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380);
}

/** @type {Record<string, (page: Page) => Promise<void>>} */
const scenes = {
	async game(page) {
		for (const use of [byMouse, byKeyboard, inBothThemes, onAPhone]) await use(page);
	},

	async hostile(page) {
		const zone = `</script><!--<script>alert(1)</script><img src=x onerror=alert(2)>"'&amp;{{data}}\\u202e\\u202c\\u001b\\xff`;
		const zones = await page.locator("#zones td:first-child").allTextContents();
		assert.ok(zones.includes(zone), zones.join("\n"));
		assert.ok(
			(await page.locator(".sentence").textContent())?.includes(
				"<img src=x onerror=alert(2)>",
			),
		);
		await assertText(page.locator("#verdict .viewport"), /<\/svg><b>x.*\(\d+\)/);
		assert.equal(await page.title(), "<i>&.dat · tracemark");
		assert.equal(await page.locator("img, i, svg b, td b, script[src]").count(), 0);
		assert.equal(await page.locator("script").count(), 2);
		await onAPhone(page);
	},

	async flame(page) {
		const readout = page.locator("#samples .readout");
		await tabTo(page, ".flame button");
		await assertText(readout, /^all threads: .* 100\.0%$/);
		await press(page, "ArrowDown", "Enter");
		await assertText(readout, /^engine: /);
		await page.getByRole("searchbox", { name: "Find" }).fill("WORK");
		await assertText(readout, /^Matches: .* [5-9]\d\.\d%$|100\.0%$/);
		await page.locator(".flame .match").first().click();
		await assertText(page.locator(".flame :focus"), /^work/);
		assert.match(
			(await page.locator(".flame :focus").getAttribute("style")) ?? "",
			/width: 100%/,
		);
		await press(page, "Escape");
		await assertText(page.locator(".flame :focus"), /^all threads$/);
	},

	async empty(page) {
		await assertText(page.locator("main"), /^FramesNo frames were found.*Left out/);
	},

	async crowded(page) {
		await assertText(
			page.locator("#left-out"),
			/rows of zones.*longest of each.*late frames after.*shortest items.*ends of names/,
		);
		await assertText(page.locator("#verdict"), /shortest items were left out/);
		await page
			.getByRole("table", { name: "Late frames" })
			.getByRole("button", { name: "Time" })
			.click();
		await page.locator("#frames .link").first().click();
		await assertText(page.locator("#verdict"), /timeline was left out.*--from \d+\.\d+s --to/);
	},
};

const [name = "", file = ""] = process.argv.slice(2);
await withPage(file, { colorScheme: "light" }, scenes[name] ?? assert.fail(`no scene ${name}`));
