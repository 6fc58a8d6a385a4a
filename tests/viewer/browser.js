// Opens the page in the Chromium or Firefox on PATH, and notes whatever it must never do.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

/** @import { Browser, Page } from "puppeteer-core" */

/** Long enough for a sanitized build on a busy machine. Nothing is ever tried twice. */
const PATIENCE_MS = 120000;

/** @param {string} name "chromium" or "firefox-esr" */
export function launchBrowser(name) {
	const folders = (process.env["PATH"] ?? "").split(delimiter);
	const executablePath = folders.map((folder) => join(folder, name)).find(existsSync);
	if (!executablePath) throw new Error(`${name} is not on PATH`);
	// Neither browser may call home: every name fails to resolve.
	const own =
		name === "chromium"
			? {
					args: [
						"--no-sandbox",
						"--disable-gpu",
						"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
					],
				}
			: {
					browser: /** @type {const} */ ("firefox"),
					extraPrefsFirefox: { "network.dns.disabled": true },
				};
	return puppeteer.launch({ executablePath, timeout: PATIENCE_MS, protocolTimeout: 0, ...own });
}

/**
 * Waits until the page has nothing left to fetch or draw.
 * @param {Page} page
 */
export async function settle(page) {
	await page.evaluate(async () => {
		for (let calm = 0; calm < 2; calm = document.body.ariaBusy === "false" ? calm + 1 : 0)
			await new Promise(requestAnimationFrame);
	});
}

/**
 * Fails if the page throws, complains, opens a dialog or asks anything of another place.
 * @param {Browser} browser
 * @param {string} address Or the path of a file.
 * @param {import("puppeteer-core").Viewport} viewport
 * @param {(page: Page) => Promise<unknown>} use
 */
export async function withPage(browser, address, viewport, use) {
	const [path = "", hash] = address.split("#");
	const home = path.startsWith("http") ? path : pathToFileURL(resolve(path)).href;
	const page = await browser.newPage();
	/** @type {string[]} */
	const faults = [];

	page.setDefaultTimeout(PATIENCE_MS);
	page.on("pageerror", (error) =>
		faults.push(String(error instanceof Error ? error.stack : error)),
	);
	page.on("console", (message) => faults.push(message.text()));
	page.on("request", (request) => {
		if (!request.url().startsWith(home) && !request.url().startsWith("data:"))
			faults.push(request.url());
	});
	page.on("dialog", (dialog) => {
		faults.push(`dialog: ${dialog.message()}`);
		void dialog.dismiss();
	});
	try {
		await page.setViewport(viewport);
		await page.goto(hash ? `${home}#${hash}` : home);
		if (!faults.length) await settle(page);
		if (!faults.length) await use(page);
	} catch (error) {
		faults.push(String(error instanceof Error ? error.stack : error));
	}
	faults.push(await page.$eval("#trouble", (line) => line.textContent ?? ""));
	await page.close();
	if (faults.some(Boolean)) throw new Error(faults.join("\n"));
}

/**
 * Runs a command that prints the page's address, and ends it as Ctrl-C would.
 * @param {string[]} command
 * @param {(address: string, pid: number) => Promise<unknown>} use
 */
export async function withServer([program = "", ...words], use) {
	const server = spawn(program, words, { stdio: ["ignore", "pipe", "inherit"] });
	const ending = once(server, "exit");
	try {
		const failure = ending.then(() => [""]);
		const [address] = await Promise.race([
			once(createInterface(server.stdout), "line"),
			failure,
		]);
		if (!address) throw new Error(`${program} printed no address`);
		await use(address, server.pid ?? 0);
	} finally {
		server.kill("SIGINT");
	}
	const [status] = await ending;
	if (status !== 0) throw new Error(`${program} ended with status ${status}`);
}
