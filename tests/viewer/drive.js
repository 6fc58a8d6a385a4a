// Usage: node drive.js BROWSER SCENE TRACE; test_viewer.c writes the traces.
import assert from "node:assert/strict";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { timeLabel } from "../../viewer/page/labels.js";
import { launchBrowser, settle, withPage, withServer } from "./browser.js";
import { subjectOf, TASKS, tracemark } from "./tasks.js";
import { User } from "./user.js";

const [browserName = "", scene = "", path = ""] = process.argv.slice(2);
const SOURCES = join(fileURLToPath(import.meta.url), "../../..");
const DESKTOP = { width: 1280, height: 1000 };
const browser = await launchBrowser(browserName);
const subject = subjectOf(path);

/** @param {(user: User) => Promise<void>} use */
function served(use) {
	return withServer(["tracemark", "view", path, "--no-open", "--source", SOURCES], (address) =>
		withPage(browser, address, DESKTOP, (page) => use(new User(page))),
	);
}

/**
 * @param {(user: User) => Promise<void>} use
 * @param {import("puppeteer-core").Viewport} viewport
 */
function embedded(use, viewport = DESKTOP) {
	tracemark("report", path, "--html", "page.html");
	return withPage(browser, "page.html", viewport, (page) => use(new User(page)));
}

/**
 * @param {User} user
 * @param {string[]} names
 */
async function perform(user, names = Object.keys(TASKS)) {
	for (const name of names)
		await /** @type {(typeof TASKS)[string]} */ (TASKS[name])(user, subject);
}

/**
 * Chooses the longest zone of a name.
 * @param {User} user
 * @param {string} name
 */
async function chooseZone(user, name) {
	await user.goTo({ tab: "statistics" });
	await user.click("table[aria-label=Zones]", name);
}

/** @param {User} user */
async function inspectGame(user) {
	await user.goTo({ frame: "205" });
	await user.press("f");
	const { from, length } = await user.span();
	await user.clickAt(await user.pointAt(from + 0.45 * length, "game (4100)", 38));
	await user.sees(
		/^load_mesh .*self 41\.6 ms woken by streamer \(4101\) Parents 46\.5 ms update/,
	);
	assert.ok(
		(await user.pixelsOf("ink", [
			...(await user.pointAt(from + 0.65 * length, "streamer", -12)),
			120,
			8,
		])) > 0,
	);
	await user.click("#panel", "update");
	await user.sees(/Children 41\.6 ms load_mesh/);

	await user.page.focus(".timeline canvas");
	await user.press("ArrowRight");
	await user.sees(/^render .*GPU jobs game #206/);
	await user.click("#panel", "game #206");
	await user.sees(/GPU job on gfx.*submitted by game \(4100\)/);
	await user.press("Escape", "Escape");
	await user.page.focus(".timeline canvas");
	await user.press("ArrowDown", "ArrowDown");
	await user.sees(/thread state on game/, "#spoken");

	// Before the trace, nothing was recorded.
	await user.press("0");
	assert.ok(
		(await user.pixelsOf("ground", [...(await user.pointAt(-9e7, "CPU 1", 4)), 8, 8])) < 64,
	);
	assert.equal(
		await user.pixelsOf("ground", [...(await user.pointAt(1e8, "CPU 1", 4)), 8, 8]),
		64,
	);
	await user.click("[aria-label='Light or dark']");
	assert.equal(await user.page.$eval("html", (root) => root.dataset["theme"]), "dark");
	assert.equal(
		await user.pixelsOf("ground", [...(await user.pointAt(1e8, "CPU 1", 4)), 8, 8]),
		64,
	);
}

/** @param {User} user */
async function usePhone(user) {
	await user.press("l");
	const before = await user.span();
	const { x, y } = await user.boxOf(".timeline canvas");
	const first = await user.page.touchscreen.touchStart(x + 100, y + 60);
	const second = await user.page.touchscreen.touchStart(x + 150, y + 60);
	await second.move(x + 250, y + 60);
	await second.end();
	await first.end();
	assert.ok(Math.abs(before.length / (await user.span()).length - 3) < 0.1);
	const isCutOff = () =>
		[...document.querySelectorAll("header *, [role=tab], .sentence, .plot *")].some(
			(each) => each.getBoundingClientRect().right > innerWidth,
		);
	assert.equal(await user.page.evaluate(isCutOff), false);
	// What tells two titles apart is at their end.
	const endings = await user.page.$$eval(".track > span:not(.start)", (all) =>
		all.map((each) => each.scrollWidth <= each.clientWidth),
	);
	assert.ok(endings.length > 0 && endings.every(Boolean));
}

/** @param {User} user */
async function inspectRecording(user) {
	const titles = await user.page.$$eval(".timeline .heading", (all) =>
		all.map((each) => each.textContent),
	);
	assert.equal(titles[1], "game (156)");
	await user.sees(/locks.*cpu-clock.*messages.*heap.*memory: arena/, ".titles");
	await chooseZone(user, "load mesh");
	await user.sees(/note 1200 triangles value -5/);
	await user.goTo({ search: "assets", tab: "matches" });
	await user.sees(/waits for assets/);
	await user.goTo({ search: "spin", tab: "flame" });
	await user.fill("Find", "spin");
	const spin = subject.report.profiles[0].functions.find(
		(/** @type {any} */ row) => row.name === "spin",
	);
	assert.equal(
		(await user.rowsOf("Functions")).find(({ name }) => name === "spin")?.["total"],
		timeLabel(spin.total),
	);
	await user.fill("Find", "");
	await user.goTo({ search: "strcmp" });
	await user.page.focus(".timeline canvas");
	await user.press("n");
	await user.sees(/sample on .* Stack .*strcmp/);
}

/** @param {User} user */
async function showsHostileNames(user) {
	const zone =
		"</script><!--<script>alert(1)</script><img src=x onerror=alert(2)>\"'&amp;{{data}}\\u202e\\u202c\\u001b\\xff";
	assert.equal(await user.textOf("h1"), "<i>&.dat");
	await user.goTo({ frame: "205", tab: "frame", usual: "1", search: "</script>" });
	assert.ok((await user.tracks()).includes("</svg><b>x (4101)"));
	await user.press("n");
	assert.equal(await user.textOf("#panel > :first-child > h3"), zone);
	for (const tab of ["Causes", "Frame", "Statistics", "Flame graph", "Matches", "Report"]) {
		await user.openTab(tab);
		assert.ok((await user.textOf("#panel")).includes("</script><!--"), tab);
		assert.equal(await user.page.$$eval("img, b, i, main script", (all) => all.length), 0);
	}
	await user.goTo({
		view: "x_9e99",
		set: "-1",
		frame: "1e9",
		item: "1_2_3_4",
		tab: "<b>",
		pinned: "99999",
		cause: "5",
	});
	await user.sees(/late/, ".plot");
}

/** @param {User} user */
async function readCrowdedPage(user) {
	const [zone] = subject.report.zones;
	await user.openTab("Left out");
	await user.sees(
		/Single items that lie closer together .* rows of the report's zones.*past \d+ bytes/,
	);
	await user.goTo({ tab: "statistics" });
	assert.equal((await user.rowsOf("Zones"))[0]?.["total"], timeLabel(zone.total_ns));
	await user.goTo({ tab: "flame" });
	await user.fill("Find", zone.name);
	assert.equal((await user.rowsOf("Functions"))[0]?.["total"], timeLabel(zone.total_ns));
	await user.goTo({ tab: "statistics", range: `0_${subject.report.duration_ns - 1}` });
	await user.sees(/left out the detail of that time.*--from 0\.000000s/);
	await user.goTo({ tab: "frame", frame: String(subject.report.worst_frames[0].index) });
	await user.sees(/took .* growth/);
	await user.goTo({ tab: "report" });
	await user.sees(/the gaps table says where Gaps at length CPU lost reason .* 77 /);
}

/** @type {Record<string, () => Promise<void>>} */
const SCENES = {
	async game() {
		await served(async (user) => {
			await perform(user);
			await inspectGame(user);
		});
		await embedded((user) => usePhone(user), {
			width: 360,
			height: 740,
			hasTouch: true,
			isMobile: true,
		});
	},
	async recording() {
		await served(async (user) => {
			await inspectRecording(user);
			await chooseZone(user, "inflate");
			await user.sees(/[\d.]+ ms \d+ spin\(60\);/, ".code");
			await perform(user, ["dragRange"]);
		});
		await embedded(async (user) => {
			await inspectRecording(user);
			await perform(user, [
				"chooseFrames",
				"search",
				"followHistogram",
				"dragRange",
				"readReport",
				"returnByAddress",
			]);
		});
	},
	async main() {
		await served((user) => perform(user, ["zoom", "chooseFrames", "search", "dragRange"]));
		await embedded((user) => perform(user, ["returnByAddress"]));
	},
	async foreign() {
		await served(async (user) => {
			await perform(user);
			await user.goTo({ filter: "gpu", search: "#" });
			await user.press("n");
			await user.sees(/^(?!job)\S.* #\d+ GPU job on/);
		});
	},
	async hostile() {
		await served(showsHostileNames);
		await embedded(showsHostileNames);
	},
	crowded: () => embedded(readCrowdedPage),
	empty: () =>
		embedded(async (user) => {
			await user.press("w", "f", "l", "m", "u");
			await user.sees(/Nothing here/);
			await user.openTab("Flame graph");
			await settle(user.page);
			await user.sees(/no zones/);
		}),
};

await (SCENES[scene] ?? assert.fail(`there is no scene ${scene}`))().finally(() => browser.close());
