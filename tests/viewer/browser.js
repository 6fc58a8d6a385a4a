// Opens a page in the Chromium on PATH, and notes whatever a report must never do.
import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

function findBrowser() {
	const folders = (process.env["PATH"] ?? "").split(delimiter);
	const path = folders.map((folder) => join(folder, "chromium")).find(existsSync);
	if (!path) throw new Error("chromium is not on PATH");
	return path;
}

/**
 * Fails if the page throws, complains on the console, opens a dialog or asks for anything.
 * @param {string} file
 * @param {import("playwright-core").BrowserContextOptions} options
 * @param {(page: import("playwright-core").Page) => Promise<unknown>} use
 */
export async function withPage(file, options, use) {
	const address = pathToFileURL(resolve(file)).href;
	const browser = await chromium.launch({
		executablePath: findBrowser(),
		args: ["--disable-gpu", "--disable-quic"],
	});
	/** @type {string[]} */
	const faults = [];
	try {
		const page = await browser.newPage({
			viewport: { width: 1200, height: 900 },
			offline: true,
			...options,
		});
		page.on("pageerror", (error) => faults.push(String(error.stack)));
		page.on("console", (message) => faults.push(message.text()));
		page.on("request", (request) => request.url() !== address && faults.push(request.url()));
		page.on("dialog", (dialog) => {
			faults.push(`dialog: ${dialog.message()}`);
			void dialog.dismiss();
		});
		await page.goto(address);
		if (!faults.length) await use(page);
	} finally {
		await browser.close();
	}
	if (faults.length) throw new Error(faults.join("\n"));
}
