// Usage: node screenshot.js ADDRESS|PAGE.html OUT.png light|dark WIDTH HEIGHT [KEY]...
import { launchBrowser, settle, withPage } from "./browser.js";

const [address = "", path = "", scheme = "light", width, height, ...keys] = process.argv.slice(2);
const browser = await launchBrowser("chromium");

await withPage(browser, address, { width: Number(width), height: Number(height) }, async (page) => {
	await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: scheme }]);
	for (const key of keys) {
		await page.keyboard.press(/** @type {import("puppeteer-core").KeyInput} */ (key));
		await settle(page);
	}
	await settle(page);
	await page.screenshot({ path });
}).finally(() => browser.close());
