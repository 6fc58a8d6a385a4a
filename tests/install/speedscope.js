// Usage: node speedscope.js FILE. Prints "PROFILE|ROOT;...;LEAF|TOTAL" for each node of the call
// trees that speedscope's importer makes of the file, and fails if the importer complains.
import { readdirSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { runInNewContext } from "node:vm";

/**
 * @typedef {{ frame: { name: string }, children: Call[], getTotalWeight(): number }} Call
 * @typedef {{ getName(): string, getGroupedCalltreeRoot(): Call }} Profile
 * @typedef {(name: string, bytes: ArrayBuffer) => Promise<{ profiles: Profile[] } | null>} Importer
 */

/** @param {unknown} complaint */
function fail(complaint) {
	console.error(complaint);
	process.exitCode = 1;
}

/**
 * The package is one script for browsers. This runs it up to the importer's module, and no further.
 * @returns {Importer}
 */
function loadImporter() {
	const folder = new URL("../../node_modules/speedscope/dist/release/", import.meta.url);
	const name = readdirSync(folder).find((file) => /^speedscope.*\.js$/.test(file));
	const script = readFileSync(new URL(String(name), folder), "utf8");
	const module =
		/([\w$]+),\{importFromFileSystemDirectoryEntry:.*?var ([\w$]+)=[\w$]+\(\(\)=>\{"use strict";.*?\}\);/s.exec(
			script,
		);
	if (!module) throw new Error("this version of speedscope is bundled in another way");
	const start = script.slice(0, module.index + module[0].length);
	return runInNewContext(`${start};${module[2]}();return ${module[1]}})()`, {
		console: { log() {}, warn: fail, error: fail },
		TextDecoder,
		TextEncoder,
	}).importProfilesFromArrayBuffer;
}

/**
 * @param {string} prefix
 * @param {Call} parent
 */
function printCalls(prefix, parent) {
	for (const call of parent.children) {
		console.log(`${prefix}${call.frame.name}|${Number(call.getTotalWeight().toFixed(3))}`);
		printCalls(`${prefix}${call.frame.name};`, call);
	}
}

const file = process.argv[2] ?? "";
const group = await loadImporter()(basename(file), new Uint8Array(readFileSync(file)).buffer);

if (!group) fail("speedscope does not recognise the file");
for (const profile of group?.profiles ?? [])
	printCalls(`${profile.getName()}|`, profile.getGroupedCalltreeRoot());
