// For a page without a server: what viewer/answers/totals.c and flame.c make of a range's items.
import { calls, INCOMPLETE, LATE, lengthOf, RECURSIVE, UNFINISHED, WAITS } from "./source.js";

/** @import { Entry, Flame, FlameNode, Lane, Span, Total } from "./source.js" */
/** @typedef {{lane: Lane, items: Entry[]}} LaneItems */

/**
 * @param {Entry} item
 * @param {Span} span
 */
function timeWithin(item, span) {
	return Math.min(item.end, span.to) - Math.max(item.start, span.from);
}

/**
 * @param {Total} row
 * @param {Entry} zone
 */
function addZoneLength(row, zone) {
	row.total += zone.flags & RECURSIVE ? 0 : lengthOf(zone);
	row.self += lengthOf(zone) - zone.value;
	row.longest = Math.max(row.longest, lengthOf(zone));
}

/**
 * @param {Total} row
 * @param {Entry} item
 * @param {Span} span
 */
function addStretch(row, item, span) {
	const unrecorded = row.kind === "states" ? item.value : 0;
	const within = Math.min(timeWithin(item, span), lengthOf(item) - unrecorded);
	const isHold = row.kind === "locks" && !(item.flags & WAITS);

	row.flagged += item.flags & LATE ? 1 : 0;
	row.count += row.kind !== "locks" || isHold ? 1 : 0;
	row[isHold ? "self" : "total"] += within;
	if (!isHold) row.longest = Math.max(row.longest, lengthOf(item));
}

/**
 * @param {LaneItems[]} lanes
 * @param {Span} span
 */
export function sumTotals(lanes, span) {
	/** @type {Map<string, Total>} */
	const rows = new Map();
	/** @type {[Total, Entry][]} */
	const unfinished = [];

	for (const { lane, items } of lanes) {
		const kind = lane.kind === "overlaps" ? "zones" : lane.kind;
		const areZones = kind.endsWith("zones");
		const byTrack = ["frames", "states", "stays", "jobs"].includes(kind);
		if (!areZones && !byTrack && kind !== "locks") continue;
		for (const item of items) {
			const track = byTrack ? lane.track.id : 0;
			const name = byTrack && kind !== "states" ? 0 : item.name;
			const key = `${kind} ${track} ${name}`;
			const none = { count: 0, flagged: 0, total: 0, self: 0, longest: 0 };
			const row = rows.get(key) ?? { kind, track, name, ...none };
			rows.set(key, row);
			if (!areZones) {
				addStretch(row, item, span);
			} else if (item.flags & INCOMPLETE) {
				row.flagged++;
				if (item.flags & UNFINISHED) unfinished.push([row, item]);
			} else {
				row.count++;
				addZoneLength(row, item);
			}
		}
	}
	for (const [row, zone] of unfinished.filter(([row, zone]) => lengthOf(zone) > row.longest))
		addZoneLength(row, zone);
	return { totals: [...rows.values()].sort((a, b) => b.total - a.total), omitted: 0 };
}

class FlameBuilder {
	/** @type {FlameNode[]} */
	nodes = [];
	/** @type {Map<string, number>} */
	numbers = new Map();
	count = 0;

	/**
	 * @param {number} parent
	 * @param {number} name
	 */
	call(parent, name, line = 0, passesSelf = 0) {
		const key = `${parent} ${name} ${line} ${passesSelf}`;
		const number =
			this.numbers.get(key) ?? this.nodes.push([parent, name, line, passesSelf, 0, 0]);
		this.numbers.set(key, number);
		return number;
	}

	/**
	 * @param {number} call
	 * @param {number} weight
	 */
	addSelf(call, weight) {
		const node = this.nodes[call - 1];
		if (node) node[4] = Math.max(node[4] + weight, 0);
	}

	/** @param {LaneItems} samples */
	addSamples({ lane, items }) {
		/** @type {Map<number, number>} */
		const byStack = new Map();
		for (const { place, value } of items) byStack.set(place, (byStack.get(place) ?? 0) + value);
		for (const [place, weight] of byStack) {
			const path = [];
			for (let call = calls.get(place); call; call = calls.get(call[0])) path.push(call);
			const leaf = path.reduceRight(
				(parent, [, name, line, passesSelf]) => this.call(parent, name, line, passesSelf),
				this.call(0, lane.track.title),
			);
			this.addSelf(leaf, weight);
		}
		this.count += items.length;
	}

	/**
	 * @param {LaneItems[]} lanes Of one track.
	 * @param {Span} span
	 */
	addZones(lanes, span) {
		const zones = lanes.flatMap(({ lane, items }) => items.map((zone) => ({ lane, zone })));
		/** @type {{call: number, end: number}[]} */
		const latest = [];

		zones.sort((a, b) => a.zone.start - b.zone.start || a.lane.depth - b.lane.depth);
		for (const { lane, zone } of zones) {
			let above = lane.depth - 1;
			while (above >= 0 && (latest[above]?.end ?? -Infinity) < zone.end) above--;
			const parent = latest[above]?.call ?? this.call(0, lane.track.title);
			const call = this.call(parent, zone.name, zone.place);
			latest[lane.depth] = { call, end: zone.end };
			this.addSelf(call, timeWithin(zone, span));
			if (above >= 0) this.addSelf(parent, -timeWithin(zone, span));
		}
		this.count += zones.length;
	}

	/** @returns {Flame} */
	finish() {
		/** @type {Map<number, [number, number, number]>} */
		const functions = new Map();
		let weight = 0;

		for (const stack of this.nodes.filter((node) => node[4])) {
			const counted = new Set();
			let self = stack[4];
			weight += self;
			/** @type {FlameNode | undefined} */
			let node = stack;
			for (; node; node = this.nodes[node[0] - 1]) {
				node[5] += stack[4];
				if (!node[0]) break;
				const row = functions.get(node[1]) ?? [node[1], 0, 0];
				functions.set(node[1], row);
				if (!counted.has(row)) row[2] += stack[4];
				counted.add(row);
				if (!node[3]) [row[1], self] = [row[1] + self, 0];
			}
		}
		const { count, nodes } = this;
		return { weight, count, is_cut: false, nodes, functions: [...functions.values()] };
	}
}

/**
 * @param {LaneItems[]} lanes
 * @param {Span} span
 * @param {number | undefined} event
 */
export function sumFlame(lanes, span, event) {
	const builder = new FlameBuilder();
	/** @type {Map<number, LaneItems[]>} */
	const zonesByTrack = new Map();

	for (const each of lanes) {
		const { kind, depth, track } = each.lane;
		if (kind === "samples" && depth === event) builder.addSamples(each);
		if (kind.endsWith("zones") && event === undefined)
			zonesByTrack.set(track.id, [...(zonesByTrack.get(track.id) ?? []), each]);
	}
	for (const zones of zonesByTrack.values()) builder.addZones(zones, span);
	return builder.finish();
}
