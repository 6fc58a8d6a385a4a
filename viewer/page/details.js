// All that is known of the chosen item.
import { goToItem, spanOfEntry } from "./actions.js";
import { codeCard } from "./code.js";
import { flawOf, nounOf, titleOf } from "./describe.js";
import { card, factList, html, link, remark } from "./elements.js";
import { histogramCards } from "./histogram.js";
import { countLabel, momentLabel, timeLabel } from "./labels.js";
import { itemTable } from "./lists.js";
import { jobsOf, wakeTime, wakeupOf } from "./related.js";
import { BY_INTERRUPT, calls, lengthOf, nameOf, visible, ZONE_KINDS } from "./source.js";
import { laneOf, perform, state, trace, trackName } from "./state.js";

/** @import { Entry } from "./source.js" */
/** @typedef {[string, Node | string | false | undefined]} Fact */

const LISTED_CHILDREN = 100;
/** @type {Record<string, string>} What an item's `other` is to it. */
const OTHER_ROLES = {
	locks: "held by",
	stays: "thread",
	jobs: "submitted by",
	flips: "asked for by",
	gpu_zones: "reported by",
};

/**
 * Leads to what a thread was doing at some time: its innermost zone, or else its state.
 * @param {number} track
 * @param {number} time
 */
function threadLink(track, time) {
	const go = async () => {
		const items = await trace.source.items({
			track,
			kinds: ["zones", "states"],
			from: time,
			to: time,
			limit: 200,
		});
		const rank = (/** @type {Entry} */ item) =>
			laneOf(item).kind === "zones" ? laneOf(item).depth : -1;
		goToItem(items.sort((a, b) => rank(b) - rank(a))[0]);
	};
	return link(trackName(track), () => perform(go()));
}

/**
 * @param {Entry} item
 * @returns {Fact[]}
 */
function ownFacts(item) {
	const { kind, depth } = laneOf(item);
	const { value, place, other } = item;
	const isZone = kind.endsWith("zones") || kind === "overlaps";
	const event = trace.overview.sample_events[depth];
	const role = OTHER_ROLES[kind];
	const since = kind === "jobs" || kind === "flips" ? value : item.start;

	return [
		["at", momentLabel(item.start, 9)],
		["length", lengthOf(item) > 0 && timeLabel(lengthOf(item))],
		["self", isZone && timeLabel(lengthOf(item) - value)],
		["incomplete", flawOf(item)],
		["source", (isZone || kind === "locks") && nameOf(place)],
		["CPU", (kind === "states" || kind === "gaps") && place > 0 && String(place - 1)],
		["events lost", kind === "gaps" && value > 0 && countLabel(value)],
		[
			nameOf(event?.name),
			kind === "samples" && (event?.is_count ? countLabel(value) : timeLabel(value)),
		],
		[role ?? "", role && other > 0 && threadLink(other, since)],
		["waited", since < item.start && timeLabel(item.start - since)],
		["note", isZone && visible(item.text)],
	];
}

/**
 * @param {Entry} item
 * @returns {Fact[]}
 */
function statedFacts({ more = {} }) {
	const stated = Object.entries(more).filter(
		([key]) => !["stack", "lines", "color", "path", "parts", "threads"].includes(key),
	);
	return stated.map(([key, value]) => [
		key.replaceAll("_", " "),
		key.endsWith("_wait") ? timeLabel(value) : visible(String(value)),
	]);
}

/**
 * @param {Entry} item
 * @returns {Promise<Fact[]>}
 */
async function relatedFacts(item) {
	const wakeup = await wakeupOf(item);
	const jobs = await jobsOf(item);
	const waker =
		wakeup &&
		(wakeup.flags & BY_INTERRUPT ? "an interrupt" : threadLink(wakeup.other, wakeTime(wakeup)));
	const jobLinks = jobs.map((job) =>
		html(
			"div",
			{},
			link(`${titleOf(job)}, ${timeLabel(lengthOf(job))}`, () => goToItem(job)),
		),
	);
	return [
		["woken by", waker],
		["GPU jobs", jobs.length > 0 && html("div", {}, ...jobLinks)],
	];
}

/** @param {Entry} zone */
async function familyCards(zone) {
	const { kind, depth, track } = laneOf(zone);
	const lanes = track.lanes.filter((lane) => lane.kind === kind);
	/** @type {(ids: {id: number}[], question: import("./source.js").Question) => Promise<Entry[]>} */
	const ask = async (some, question) =>
		some.length ? trace.source.items({ lanes: some.map(({ id }) => id), ...question }) : [];
	const around = await ask(
		lanes.filter((lane) => lane.depth < depth),
		{ from: zone.end, to: zone.end, limit: 500 },
	);
	const inside = await ask(
		lanes.filter((lane) => lane.depth === depth + 1),
		{ ...spanOfEntry(zone), order: "longest", limit: LISTED_CHILDREN },
	);
	const parents = around
		.filter(({ start }) => start <= zone.start)
		.sort((a, b) => laneOf(b).depth - laneOf(a).depth);
	const children = inside.filter(({ start, end }) => start >= zone.start && end <= zone.end);
	/** @param {Entry[]} zones */
	const list = (zones) =>
		html(
			"ol",
			{ class: "zones" },
			...zones.map((each) =>
				html(
					"li",
					{},
					html("span", { class: "quiet" }, timeLabel(lengthOf(each))),
					" ",
					link(nameOf(each.name), () => goToItem(each)),
				),
			),
		);
	const parts = [
		parents.length ? card("Parents", list(parents)) : null,
		children.length
			? card(
					inside.length === LISTED_CHILDREN ? "Longest children" : "Children",
					list(children),
				)
			: null,
	].filter((part) => part !== null);

	return parts.length ? [html("div", { class: "family" }, ...parts)] : [];
}

/**
 * The innermost call first. `label` is of FILE:LINE, where the source can be asked for.
 * @param {Entry} item
 */
function stackOf(item) {
	const frames = [];
	if (laneOf(item).kind === "samples") {
		for (let call = calls.get(item.place); call; call = calls.get(call[0]))
			frames.push({ name: nameOf(call[1]), line: nameOf(call[2]), label: call[2] });
		return frames;
	}
	/** @type {string[][]} */
	const [names = [], lines = []] = ["stack", "lines"].map(
		(key) => item.more?.[key]?.split(";") ?? [],
	);
	return names
		.map((name, i) => ({ name: visible(name), line: visible(lines[i] ?? ""), label: 0 }))
		.reverse();
}

/** @param {Entry} item */
async function codeCards(item) {
	const { kind, depth } = laneOf(item);
	const stack = stackOf(item);
	const event = kind === "samples" ? depth : undefined;
	const hasSite = kind.endsWith("zones") || kind === "overlaps" || kind === "locks";
	const places = hasSite ? [item.place] : stack.map(({ label }) => label);
	const code = html("div", { class: "code-place" });
	const show = async (/** @type {number} */ label) =>
		code.replaceChildren(await codeCard(label, event));
	const frames = stack.map(({ name, line, label }) =>
		html(
			"li",
			{},
			name,
			" ",
			label ? link(line, () => perform(show(label))) : html("span", { class: "quiet" }, line),
		),
	);

	for (const label of places.filter(Boolean)) {
		const { has_folder, text } = await trace.source.file(label);
		if (text) await show(label);
		if (text || !has_folder) break;
	}
	return [
		...(stack.length ? [card("Stack", html("ol", { class: "stack" }, ...frames))] : []),
		code,
	];
}

export async function selectionPanel() {
	const { item } = state;
	if (!item)
		return [
			remark("Click an item in the timeline, or go there with Tab and use the arrow keys."),
		];
	const { kind, track } = laneOf(item);
	const facts = factList([
		[nounOf(item), `on ${trackName(track.id)}`],
		...ownFacts(item),
		...statedFacts(item),
		...(await relatedFacts(item)),
	]);
	const samples =
		kind === "zones"
			? await trace.source.items({
					track: track.id,
					kinds: ["samples"],
					longest: 0,
					...spanOfEntry(item),
					limit: 200,
				})
			: [];

	return [
		card(titleOf(item), facts),
		...(kind.endsWith("zones") ? await familyCards(item) : []),
		...(ZONE_KINDS.includes(kind) ? await histogramCards(item) : []),
		...(await codeCards(item)),
		...(samples.length ? [card("Samples in it", itemTable("Samples in it", samples))] : []),
	];
}
