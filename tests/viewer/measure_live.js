// Usage: node measure_live.js TRACEMARK MARKER_MODE SECONDS GAME...; for bench/live. With the page
// open in Chromium, it measures for ten times SECONDS, and then stops the game now and then.
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { launchBrowser, withPage, withServer } from "./browser.js";

const [tracemark = "", mode = "", seconds = "", ...game] = process.argv.slice(2);
const HITCHES = 9;
const HITCH_MS = 300;

/** @type {(pid: number, file: string) => string} */
const readProcess = (pid, file) => readFileSync(`/proc/${pid}/${file}`, "utf8");
/** @param {number} pid */
const childOf = (pid) => parseInt(readProcess(pid, `task/${pid}/children`));

/** @param {number} pid */
function usageOf(pid) {
	const times = readdirSync(`/proc/${pid}/task`).map((tid) =>
		parseInt(readProcess(pid, `task/${tid}/schedstat`)),
	);
	const kib = Number(/VmRSS:\s*(\d+)/.exec(readProcess(pid, "status"))?.[1]);
	return { ms: times.reduce((sum, ns) => sum + ns / 1e6, 0), mib: kib / 1024 };
}

/** @param {number} server */
async function measureUsage(server) {
	const pids = { server, recorder: childOf(server) };
	await sleep(1000 * Number(seconds));
	const [began, early] = [performance.now(), Object.values(pids).map(usageOf)];
	await sleep(9000 * Number(seconds));
	Object.entries(pids).forEach(([name, pid], i) => {
		const [{ ms = 0, mib = 0 } = {}, late] = [early[i], usageOf(pid)];
		const share = (100 * (late.ms - ms)) / (performance.now() - began);
		console.log(
			`  ${name}: ${share.toFixed(1)}% of a core; ${mib.toFixed(1)} MiB, and ${late.mib.toFixed(1)} after ten times as long`,
		);
	});
}

/**
 * @param {import("puppeteer-core").Page} page
 * @param {number} pid Of the game.
 */
async function measureVerdicts(page, pid) {
	const delays = [];
	for (let i = 0; i < HITCHES; i++) {
		const last = await page.$$eval("table[aria-label='Late frames'] td:nth-child(2)", (cells) =>
			Math.max(0, ...cells.map((cell) => parseFloat(cell.textContent ?? ""))),
		);
		process.kill(pid, "SIGSTOP");
		await sleep(HITCH_MS);
		process.kill(pid, "SIGCONT");
		const began = performance.now();
		await page.waitForFunction(
			(known) =>
				[
					...document.querySelectorAll("table[aria-label='Late frames'] td:nth-child(2)"),
				].some((cell) => parseFloat(cell.textContent ?? "") > known),
			{ polling: "mutation" },
			last,
		);
		delays.push(Math.round(performance.now() - began));
	}
	delays.sort((a, b) => a - b);
	console.log(
		`  a verdict is on the page after ${delays[HITCHES >> 1]} ms, at worst ${delays.at(-1)} (target: 1000)`,
	);
}

const options = ["--no-open", "--as-root", "--markers", mode, "--budget", "100ms"];
const history = ["--history", `${0.75 * Number(seconds)}s`];
const browser = await launchBrowser("chromium");
await withServer(
	[tracemark, "view", "--live", ...options, ...history, "--", ...game],
	(address, pid) =>
		withPage(browser, address, { width: 1920, height: 1080 }, async (page) => {
			await measureUsage(pid);
			await measureVerdicts(page, childOf(childOf(pid)));
		}),
).finally(() => browser.close());
