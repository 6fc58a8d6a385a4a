// Usage: node screenshot.js PAGE.html OUT.png light|dark [WIDTH [HEIGHT]]; by default all of it.
import { withPage } from "./browser.js";

const [file = "", path = "", scheme, width = 1100, height] = process.argv.slice(2);

await withPage(
	file,
	{
		colorScheme: scheme === "dark" ? "dark" : "light",
		viewport: { width: Number(width), height: Number(height ?? 800) },
	},
	(page) => page.screenshot({ path, fullPage: !height }),
);
