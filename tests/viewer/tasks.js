// The things that a user can do, each on any trace that has zones and frames. What the page shows is
// held against what the command prints.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { timeLabel } from "../../viewer/page/labels.js";
import { settle } from "./browser.js";

/** @import { User } from "./user.js" */
/** @typedef {{path: string, report: any}} Subject */

/** @param {string[]} words */
export function tracemark(...words) {
	return execFileSync("tracemark", words, {
		encoding: "utf8",
		maxBuffer: 1 << 28,
		stdio: "pipe",
	});
}

/**
 * @param {string} path
 * @returns {Subject}
 */
export function subjectOf(path) {
	return { path, report: JSON.parse(tracemark("report", path, "--json")) };
}

/**
 * @param {number} actual
 * @param {number} expected
 * @param {number} slack
 */
function assertNear(actual, expected, slack) {
	assert.ok(
		Math.abs(actual - expected) <= slack,
		`${actual} is not within ${slack} of ${expected}`,
	);
}

/** @param {Subject} subject The zone that ran most often. */
function commonZone({ report }) {
	return report.zones.reduce((/** @type {any} */ most, /** @type {any} */ zone) =>
		zone.count > most.count ? zone : most,
	);
}

/** @type {Record<string, (user: User, subject: Subject) => Promise<void>>} */
export const TASKS = {
	async zoom(user, { report }) {
		await user.press("0");
		const whole = await user.span();
		const pixel = whole.length / 1000;
		const third = report.duration_ns / 3;
		const point = await user.pointAt(third, "", 60);
		assert.ok(whole.from < 0 && whole.to > report.duration_ns);

		await user.page.mouse.move(...point);
		await user.page.mouse.wheel({ deltaY: -400 });
		await user.page.waitForFunction(
			(before) => !location.hash.includes(before),
			{},
			`${whole.from}_`,
		);
		const near = await user.span();
		assert.ok(near.length < whole.length / 2);
		assertNear((await user.pointAt(third))[0], point[0], 4);
		await user.drag([point[0] + 100, point[1]], point);
		assertNear(
			(await user.span()).from,
			near.from + (100 * near.length) / (await user.boxOf(".timeline canvas")).width,
			pixel,
		);

		await user.press("d", "a", "w", "s");
		assertNear((await user.span()).length, near.length, 2);
		await user.goTo({ view: `${Math.round(third)}_${Math.round(third) + 30}` });
		await user.press("w", "w");
		assert.equal((await user.span()).length, 20);
		await user.press("f");
		assert.deepEqual(await user.span(), whole);
	},

	async chooseFrames(user, { report }) {
		const worst = report.worst_frames.find(
			(/** @type {any} */ frame) => frame.set === report.frame_sets[0].set,
		);
		await user.sees(
			new RegExp(
				`${report.frame_sets[0].late} late of ${report.frame_sets[0].frames} frames`,
			),
			".plot",
		);
		await user.fill("Go to frame", "2");
		await user.press("Enter");
		await user.sees(/Frame 2 took/);
		await user.page.focus(".plot canvas");
		await user.press("ArrowRight");
		await user.sees(/Frame 3 took/);
		if (!worst) return;

		const plot = await user.boxOf(".plot canvas");
		const middle = (worst.start_ns - report.start_ns + worst.dur_ns / 2) / report.duration_ns;
		await user.clickAt([plot.x + (plot.width * (0.02 + middle)) / 1.04, plot.y + 40]);
		await user.sees(new RegExp(`Frame ${worst.index} took ${timeLabel(worst.dur_ns)}`));
		assert.ok((await user.textOf(".sentence")).includes(worst.verdict.slice(-20)));
		for (const { tid } of worst.threads) {
			const { y } = await user.boxOf(`.track[title*="(${tid})\\a"]`);
			const canvas = await user.boxOf(".timeline canvas");
			assert.ok((await user.pixelsOf("path", [canvas.x, y + 1, canvas.width, 1])) > 10);
		}
		await user.press("u");
		await user.sees(/A usual frame.*In this frame/, ".usual");
		assert.equal(
			(await user.rowsOf(await user.textOf("#panel > .card:nth-child(2) > h3")))[0]?.[
				"growth"
			]?.[0],
			"+",
		);
		await user.press("u");

		const [cause] = report.causes;
		await user.openTab("Causes");
		await user.sees(
			new RegExp(`^${timeLabel(cause.cost_ns)} ${cause.frames} frames? ${cause.cause}`),
			".cause",
		);
		await user.click(".cause");
		assert.equal((await user.rowsOf("Late frames")).length, cause.frames);
		await user.click(".cause");
	},

	async search(user, subject) {
		const { name, count } = commonZone(subject);
		await user.goTo({});
		assert.equal(await user.pixelsOf("match"), 0);
		await user.press("/");
		await user.fill("Search", name.toUpperCase());
		assert.ok(parseInt((await user.textOf("output")).replace(",", "")) >= count);
		await user.press("Enter");
		const first = (await user.address()).get("item");
		assert.ok((await user.textOf("#panel h3")).toLowerCase().includes(name.toLowerCase()));
		await user.press("Escape", "0");
		assert.ok((await user.pixelsOf("match")) > 0);
		await user.press("n");
		assert.ok(parseInt((await user.address()).get("item") ?? "") >= parseInt(first ?? ""));
		assert.notEqual((await user.address()).get("item"), first);
		await user.click("[aria-label='Previous match']");
		assert.equal((await user.address()).get("item"), first);
	},

	async followHistogram(user, { report }) {
		const zone = report.zones.find(
			(/** @type {any} */ each) => each.count > 2 && !each.incomplete,
		);
		await user.goTo({ tab: "statistics" });
		await user.click("table[aria-label=Zones]", zone.name);
		const figures = `All ${zone.count.toLocaleString("en")} of “${zone.name}” median ${timeLabel(zone.median_ns)}, 99% ${timeLabel(zone.p99_ns)}`;
		assert.ok((await user.textOf("#panel")).includes(figures), figures);
		await user.click(".histogram button:first-child");
		await user.click("table[aria-label=Instances] .link");
		await user.click(".histogram button:last-child");
		await user.click("table[aria-label=Instances] .link");
		await user.sees(new RegExp(`length ${timeLabel(zone.max_ns)}`), "#panel dl");
	},

	async dragRange(user, { path, report }) {
		await user.goTo({ tab: "keys" });
		await user.drag(
			await user.pointAt(0.55 * report.duration_ns),
			await user.pointAt(0.9 * report.duration_ns),
		);
		const { from, to } = await user.span("range");
		const part = JSON.parse(
			tracemark("report", path, "--json", "--from", `${from}ns`, "--to", `${to}ns`),
		);
		const zones = await user.rowsOf("Zones");

		assertNear(from, 0.55 * report.duration_ns, report.duration_ns / 500);
		for (const zone of part.zones.slice(0, 10)) {
			const row = zones.find(({ name }) => name === zone.name);
			const figures = [
				zone.count.toLocaleString("en"),
				timeLabel(zone.total_ns),
				timeLabel(zone.self_ns),
			];
			assert.deepEqual([row?.["count"], row?.["total"], row?.["self"]], figures, zone.name);
		}
		if (part.threads[0].running_ns !== null) {
			const { tid, running_ns, asleep_ns } = part.threads[0];
			const row = (await user.rowsOf("Threads")).find(({ thread }) =>
				thread?.endsWith(`(${tid})`),
			);
			assert.deepEqual(
				[row?.["running"], row?.["asleep"]],
				[timeLabel(running_ns), timeLabel(asleep_ns)],
			);
		}

		await user.openTab("Flame graph");
		const functions = await user.rowsOf("Functions");
		for (const { name, self, total } of part.profiles[0]?.functions.slice(0, 3) ?? []) {
			const row = functions.find((each) => each["name"] === name);
			assert.deepEqual(
				[row?.["self"], row?.["total"]],
				[timeLabel(self), timeLabel(total)],
				name,
			);
		}
		await user.click("#panel", "Bottom-up");
		const widest = await user.page.$eval(
			".flame button:nth-child(2)",
			(box) => box.ariaLabel ?? "",
		);
		assert.ok(
			widest.startsWith(`${functions[0]?.["name"]}: ${functions[0]?.["self"]}`),
			widest,
		);
		await user.click("#panel", "Bottom-up");
		await user.page.focus(".flame button");
		await user.press("ArrowDown", "ArrowDown", "Enter");
		assert.equal(
			await user.textOf("#tooltip :first-child"),
			await user.textOf(".flame button:nth-child(3)"),
		);
	},

	async arrangeTracks(user) {
		await user.goTo({ pinned: "none" });
		const before = await user.tracks();
		const name = before[2] ?? "";
		/** @param {string} verb */
		const use = async (verb) => {
			await user.page.focus(`button[aria-label="${verb} ${name}"]`);
			await user.press("Enter");
		};

		await use("Pin");
		await user.page.$eval(".timeline", (timeline) => timeline.scrollBy(0, 1e6));
		await settle(user.page);
		assert.equal((await user.tracks())[0], name);
		await use("Unpin");
		await user.fill("Filter tracks", name);
		assert.ok(
			(await user.tracks()).includes(name) && (await user.tracks()).length < before.length,
		);
		await user.fill("Filter tracks", "");
		await use("Hide");
		assert.ok(!(await user.tracks()).includes(name));
		await user.click("header", "Show 1 hidden");
		assert.deepEqual(await user.tracks(), before);
	},

	async readReport(user, { path, report }) {
		await user.goTo({ tab: "report" });
		await user.page.$$eval("details", (folds) => folds.forEach((fold) => (fold.open = true)));
		const shown = (await user.textOf("#panel")).replaceAll("µ", "u");
		const zones = await user.rowsOf("Zones");
		assert.equal(zones.length, Math.min(report.zones.length, 25));
		assert.equal(zones[0]?.["p99"], timeLabel(report.zones[0].p99_ns));
		// The first row of each of the text's tables.
		for (const table of tracemark("report", path).split("\n\n").slice(1)) {
			const [title = "", , row = ""] = table.split("\n");
			if (/^Functions (of|in) /.test(title)) continue;
			for (const figure of row.match(/[\d.]+ ([num]?s|[kMG]?B)\b|\d+\.\d%/g) ?? [])
				assert.ok(shown.includes(figure), `${title}: ${figure}`);
		}
	},

	async returnByAddress(user, subject) {
		await user.goTo({ search: commonZone(subject).name });
		await user.press("]", "]", "m", "n");
		const timeline = ".timeline:not(.usual)";
		const shown = async () => {
			// The address does not say how far the tracks are scrolled.
			await user.page.$eval(timeline, (element) => element.scrollTo(0, 0));
			await settle(user.page);
			return Promise.all(["#panel", timeline, "header"].map((part) => user.textOf(part)));
		};
		const [address, before] = [await user.address(), await shown()];
		for (const key of ["view", "frame", "range", "item"]) assert.ok(address.has(key), key);

		await user.page.reload();
		await settle(user.page);
		assert.deepEqual(await shown(), before);
		await user.press("w", "s");
		for (const key of ["frame", "range", "item"])
			assert.equal((await user.address()).get(key), address.get(key));
	},
};
