// The source of `report --html`: the answers and items that viewer/html/ put into the page.
import { sumFlame, sumTotals } from "./range_sums.js";
import { entriesByLane, keyOf, labels, learn, lengthOf } from "./source.js";

/** @import { Entry, Flame, Histogram, Lane, Overview, Question, Source, Span, Totals } from "./source.js" */

/**
 * @typedef {object} PageData
 * @property {Overview} overview
 * @property {Record<string, any[][]>} lanes
 * @property {(Span & {step: number})[]} pieces A negative step keeps every item.
 * @property {Totals} totals
 * @property {Record<string, Histogram>} histograms
 * @property {Flame[]} flames That of zones, then one for each event.
 * @property {Record<string, any>} report
 * @property {string[]} left_out
 * @property {boolean} has_cut_text
 * @property {number} longest_text
 */

/** @param {string} base64 */
async function inflate(base64) {
	const text = atob(base64);
	const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
	const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
	return new Response(stream).json();
}

/** @param {string} text */
function asciiLower(text) {
	return text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

/**
 * @param {number[]} a
 * @param {number[]} b
 */
function compareKeys(a, b) {
	return a.map((part, i) => part - (b[i] ?? 0)).find((difference) => difference) ?? 0;
}

/** @param {Question} question */
function matcherOf(question) {
	const { name, place, other, flags = 0, shortest = 0, longest = Infinity } = question;
	const { least_value = -Infinity, most_value = Infinity } = question;
	const text = asciiLower(question.text ?? "");
	const holders = text ? [...labels].filter(([, each]) => asciiLower(each).includes(text)) : [];
	const names = new Set(holders.map(([label]) => label));

	return (/** @type {Entry} */ item) =>
		!item.count &&
		item.name === (name ?? item.name) &&
		item.place === (place ?? item.place) &&
		item.other === (other ?? item.other) &&
		(item.flags & flags) === flags &&
		lengthOf(item) >= shortest &&
		lengthOf(item) <= longest &&
		item.value >= least_value &&
		item.value <= most_value &&
		(!text ||
			names.has(item.name) ||
			(item.text !== "" && asciiLower(item.text).includes(text)));
}

class EmbeddedLanes {
	/** @param {PageData} data */
	constructor(data) {
		this.entries = entriesByLane(data.lanes);
		/** @type {Map<number, Lane>} */
		this.lanes = new Map();
		/** @type {Map<number, Float64Array>} For each entry, the latest end up to it. */
		this.reaches = new Map();
		for (const track of data.overview.tracks)
			for (const lane of track.lanes) this.lanes.set(lane.id, { ...lane, track });
		for (const [lane, entries] of this.entries) {
			let reach = -Infinity;
			entries.sort((a, b) => a.start - b.start);
			this.reaches.set(
				lane,
				Float64Array.from(entries, ({ end }) => (reach = Math.max(reach, end))),
			);
		}
	}

	/**
	 * @param {number} lane
	 * @param {Question} question
	 */
	touching(lane, { from = -Infinity, to = Infinity }) {
		const entries = this.entries.get(lane) ?? [];
		const reaches = this.reaches.get(lane) ?? [];
		const found = [];
		let first = 0;

		for (let past = entries.length; first < past;) {
			const middle = (first + past) >> 1;
			if ((reaches[middle] ?? 0) < from) first = middle + 1;
			else past = middle;
		}
		for (let entry; (entry = entries[first++]) && entry.start <= to;)
			if (entry.end >= from) found.push(entry);
		return found;
	}

	/** @param {Question} question */
	matching(question) {
		const matches = matcherOf(question);
		const asked = question.lanes?.flatMap((id) => this.lanes.get(id) ?? []) ?? [
			...this.lanes.values(),
		];
		return asked
			.filter(({ kind }) => question.kinds?.includes(kind) ?? true)
			.filter(({ track }) => track.id === (question.track ?? track.id))
			.map((lane) => ({ lane, items: this.touching(lane.id, question).filter(matches) }));
	}

	/** @param {Question} question */
	items(question) {
		const { order = "next", after, limit = 1 } = question;
		const direction = order === "previous" ? -1 : 1;
		/** @type {(a: Entry, b: Entry) => number} */
		const compare = (a, b) =>
			(order === "longest" ? lengthOf(b) - lengthOf(a) : 0) ||
			direction * (a.start - b.start || a.lane - b.lane || a.position - b.position);
		/** @param {Entry} item */
		const follows = (item) =>
			!after ||
			direction * (item.start - (after[0] ?? 0) || compareKeys(keyOf(item), after)) > 0;

		return this.matching(question)
			.flatMap(({ items }) => items.filter(follows).sort(compare).slice(0, limit))
			.sort(compare)
			.slice(0, limit);
	}
}

/**
 * The rows that the report's tables lack, at any depth, by the tables' keys.
 * @param {any} part
 * @param {Map<string, number>} counts
 */
function countOmitted(part, counts = new Map()) {
	if (typeof part !== "object" || !part) return counts;
	for (const [key, count] of Object.entries(part.omitted ?? {}))
		if (typeof count === "number") counts.set(key, (counts.get(key) ?? 0) + count);
	for (const member of Object.values(part)) countOmitted(member, counts);
	return counts;
}

/** @param {PageData} data */
function leftOutOf(data) {
	return [
		...data.left_out,
		...[...countOmitted(data.report)].map(
			([key, count]) => `${count} rows of the report's ${key}; tracemark report lists all.`,
		),
		...(data.has_cut_text
			? [`The ends of names and texts past ${data.longest_text} bytes.`]
			: []),
		"The program's source files; tracemark view --source shows them.",
	];
}

/**
 * @param {string} base64
 * @returns {Promise<Source>}
 */
export async function embeddedSource(base64) {
	/** @type {PageData} */
	const data = learn(await inflate(base64));
	const lanes = new EmbeddedLanes(data);
	const exact = data.pieces.filter(({ step }) => step < 0);
	const isWhole = exact.length === data.pieces.length;
	/** @param {Question} question */
	const spanOf = ({ from = -Infinity, to = Infinity }) => ({ from, to });
	/** @param {Question} question */
	const isOfAll = ({ from, track }) => from === undefined && track === undefined;
	/** @param {Question} question */
	const isKept = ({ from = -Infinity, to = Infinity }) =>
		isWhole || exact.some((piece) => piece.from <= from && piece.to >= to);

	data.lanes = {};
	return {
		status: async () => data.overview,
		overview: async () => data.overview,
		view: async (question) =>
			new Map(question.lanes?.map((id) => [id, lanes.touching(id, question)])),
		marks: async (question) =>
			new Map(
				lanes
					.matching(question)
					.map(({ lane, items }) => [
						lane.id,
						items.flatMap(({ start, end }) => [start, end]),
					]),
			),
		items: async (question) => lanes.items(question),
		count: async (question) =>
			lanes.matching(question).reduce((sum, { items }) => sum + items.length, 0),
		totals: async (question) => {
			if (isOfAll(question)) return data.totals;
			return isKept(question) ? sumTotals(lanes.matching(question), spanOf(question)) : null;
		},
		flame: async (question) => {
			if (isOfAll(question)) return data.flames[(question.event ?? -1) + 1] ?? null;
			return isKept(question)
				? sumFlame(lanes.matching(question), spanOf(question), question.event)
				: null;
		},
		histogram: async ({ name = 0 }) => data.histograms[name] ?? null,
		report: async () => data.report,
		file: async () => ({ has_folder: false }),
		detailed: isWhole ? null : exact,
		leftOut: leftOutOf(data),
	};
}
