// A 60 Hz loop with a hitch in every 20th frame. V8's own profiler tells its collections.
import { pbkdf2Sync } from "node:crypto";
import { openSync, writeSync } from "node:fs";
import { GCProfiler, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { deflateSync, inflateSync } from "node:zlib";

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc");
const marker = openSync("/sys/kernel/tracing/trace_marker", "w");
const world = Array.from({ length: 1500000 }, (_, id) => ({ id, next: null }));
const level = deflateSync(world.map(({ id }) => (id * 7919) % 100003).join(","));
const never = new Int32Array(new SharedArrayBuffer(4));

/** @param {number} ms */
function sleep(ms) {
	Atomics.wait(never, 0, 0, Math.max(ms, 0));
}

/** @param {number} steps */
function simulate(steps) {
	let sum = 0;
	for (let i = 1; i < steps; i++) sum += Math.sqrt(i + (sum % 7));
	return sum;
}

/** @param {number} steps */
function pathfind(steps) {
	let state = 1;
	for (let i = 0; i < steps; i++) state = (Math.imul(state, 48271) + (state % (i | 1))) | 0;
	return state;
}

/** @type {[() => unknown, string][]} */
const hitches = [
	[() => pathfind(8000000), "cpu pathfind"],
	[() => inflateSync(level, { chunkSize: 1 << 24 }), "cpu ^decoding$"],
	[
		() => pbkdf2Sync("player", "salt", 200000, 32, "sha256"),
		"cpu PBKDF2|pbkdf2|HMAC|SHA256|EVP_",
	],
	[() => sleep(60), "sleep [Ww]ait"],
	[() => collect(), ""],
];

const truths = [];
collect();
let deadline = performance.now();
for (let frame = 0; frame < 420; frame++) {
	writeSync(marker, "frame\t[tm f]");
	simulate(100000);
	if (frame % 20 === 19 && frame < 410) {
		const [hitch, planted] = hitches[Math.floor(frame / 20) % hitches.length] ?? [collect, ""];
		const profiler = new GCProfiler();
		profiler.start();
		hitch();
		const collected = profiler.stop().statistics.reduce((sum, { cost }) => sum + cost, 0);
		const truth = collected > 30000 ? "cpu|blocked ^garbage-collection$" : planted;
		if (truth) truths.push(`truth ${frame} ${truth}`);
	}
	deadline = Math.max(deadline + 1000 / 60, performance.now());
	sleep(deadline - performance.now());
}
console.log(truths.join("\n"), `\n${world.length} objects`);
