// Usage: node drive_live.js BROWSER live|stream GAME, where GAME is the recorder's tests' `hitches`.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { launchBrowser, withPage, withServer } from "./browser.js";
import { tracemark } from "./tasks.js";
import { User } from "./user.js";

const [browserName = "", way = "", program = ""] = process.argv.slice(2);
const HOSTILE = "<img src=x onerror=alert(1)>";
const HITCH_MS = 800;
const record = ["--no-top-markers", "-b", "4096", "-d", "300s"];
// A virtual machine's pause is shorter than the budget. With the whole history, a saved file numbers
// its frames as the page does.
const budget = ["--budget", "500ms"];
const view = ["--no-open", ...budget, "--history", "1h", "-o", "saved.dat"];
// The game waits for a file before each step.
const game = [
	...[
		program,
		"pace",
		"5",
		"until",
		"first",
		"say",
		HOSTILE,
		"plot",
		"42",
		"hitch",
		`${HITCH_MS}`,
	],
	...["until", "second", "hang", "third", "until", "last"],
];
const pipeline = `mkfifo stream; tracemark record --stream ${record.join(" ")} -- "$@" >stream &
	exec tracemark view - ${view.join(" ")} <stream`;
const command =
	way === "live"
		? ["tracemark", "view", "--live", ...record, ...view, "--", ...game]
		: ["sh", "-c", pipeline, "sh", ...game];

/** @param {string} step */
const letGameGoOn = (step) => writeFileSync(step, "");

/**
 * A page that follows a recording is never still, so this waits for the words themselves.
 * @param {User} user
 * @param {string} selector
 * @param {RegExp} pattern
 */
function awaitText({ page }, selector, pattern) {
	return page.waitForFunction(
		(wanted, source) =>
			[...document.querySelectorAll(wanted)].some((each) =>
				new RegExp(source).test(each.textContent ?? ""),
			),
		{ polling: 50 },
		selector,
		pattern.source,
	);
}

/** @param {User} user */
async function watchesAndPauses(user) {
	await awaitText(user, ".figures", /^0 late of [\d,]{2,} frames/);
	await user.sees(/^Live$/, "#live");
	letGameGoOn("first");
	await awaitText(user, "table[aria-label='Late frames']", /"load level"/);
	await user.click("#tools", "Pause");
	await awaitText(user, "#live", /^Paused$/);
	await user.sees(/^1 of [\d,]+ frames was late/);
	assert.ok((await user.tracks()).some((title) => title?.startsWith("enemies")));
	await user.openTab("Messages");
	assert.deepEqual(
		(await user.rowsOf("Messages")).map(({ name }) => name),
		[HOSTILE],
	);

	// What comes during the pause changes nothing that is shown or saved.
	const [before, figures] = [await user.span(), await user.textOf(".figures")];
	letGameGoOn("second");
	await user.click("#tools", "Save");
	await awaitText(user, "#saved", /^Saved as saved-001\.dat$/);
	const frames = JSON.parse(tracemark("frames", "saved-001.dat", ...budget, "--json"));
	assert.deepEqual(await user.span(), before);
	assert.equal(await user.textOf(".figures"), figures);
	await user.press("0", "l");
	assert.equal(frames.late_frames[0].culprit, "load level");
	assert.equal((await user.address()).get("frame"), String(frames.late_frames[0].index));
	await user.sees(/sleep .*"load level"/);
}

/** @param {User} user */
async function seesHang(user) {
	await user.click("#tools", "Resume");
	await awaitText(user, "#live", /^Live$/);
	const { x, width } = await user.boxOf(".timeline canvas");
	for (let isSeen = false, step = 0; !isSeen; step++) {
		const { y } = await user.boxOf(".track[title^='hitches']");
		await user.page.mouse.move(x + 0.9 * width + (step % 2), y + 19);
		isSeen = /^stuck/.test(await user.textOf("#tooltip"));
		assert.ok(step < 2000, "the zone that is still open never showed");
	}
	await pause(HITCH_MS); // the frame that hangs must be late too
	letGameGoOn("third");
	await user.openTab("Causes");
	await awaitText(user, "table[aria-label='Late frames']", /"stuck"/);
}

/** @param {User} user */
async function looksBackAfterEnd(user) {
	// The table is built anew all the time, so it is found and clicked at once.
	await user.page.evaluate(() =>
		document
			.querySelector("table[aria-label='Late frames'] tbody button")
			?.dispatchEvent(new MouseEvent("click")),
	);
	await awaitText(user, "#live", /^Paused$/);
	letGameGoOn("last");
	await awaitText(user, "#live", /^The recording has ended$/);
	await user.click("#tools", "Save");
	await awaitText(user, "#saved", /saved-002\.dat$/);
	assert.match(tracemark("frames", "saved-002.dat", ...budget), /"stuck"/);
}

const browser = await launchBrowser(browserName);
await withServer(command, (address) =>
	withPage(browser, address, { width: 1280, height: 1000 }, async (page) => {
		for (const task of [watchesAndPauses, seesHang, looksBackAfterEnd])
			await task(new User(page));
	}),
).finally(() => {
	for (const step of ["first", "second", "third", "last"]) letGameGoOn(step);
	return browser.close();
});
