// All of `report --json`. A key's ending says what its numbers are, so a new table needs no change here.
import { goToItem } from "./actions.js";
import { card, factList, html, link, remark } from "./elements.js";
import { countLabel, momentLabel, realLabel, shareLabel, sizeLabel, timeLabel } from "./labels.js";
import { nameOf, visible } from "./source.js";
import { trace } from "./state.js";
import { sortableTable, textColumn, timeColumn } from "./table.js";

/** @import { Entry } from "./source.js" */
/** @typedef {Record<string, any>} Members */

/** @type {Record<string, string>} Where the key alone would not do. */
const REPORT_TITLES = {
	worst_frames: "The longest late frames",
	frame_sets: "Frames",
	gpu_owners: "Who held each queue",
	program_facts: "What programs say of themselves",
	host_facts: "The host",
	calls: "Counted calls",
	profiles: "Samples",
};
/** @type {Record<string, string[]>} The columns of a table whose rows have many more. */
const REPORT_COLUMNS = { worst_frames: ["index", "dur_ns", "set", "verdict"] };

/** @param {string} key */
function keyTitle(key) {
	const words = key
		.replace(/_(ns|bytes)$/, "")
		.replace(/^dur$/, "length")
		.replaceAll("_", " ");
	return visible(words.replace(/\b([cg]pu|fps)(?=s?\b)/g, (letters) => letters.toUpperCase()));
}

/** @param {string} key */
function sectionTitle(key) {
	return REPORT_TITLES[key] ?? keyTitle(key).replace(/^./, (letter) => letter.toUpperCase());
}

/** @param {unknown} value */
function isTable(value) {
	return Array.isArray(value) && typeof value[0] === "object";
}

/**
 * @typedef {object} Reading How numbers are read in a part of the report.
 * @property {number} origin The trace's start.
 * @property {boolean} weighsTime
 * @property {boolean} timeIsMoment What "time_ns" is, if not a length.
 */

/**
 * @param {string} key
 * @param {unknown} value
 * @param {Reading} reading
 * @returns {string}
 */
function figureLabel(key, value, reading) {
	if (value === null || value === undefined) return "–";
	if (typeof value === "boolean") return value ? "yes" : "no";
	if (Array.isArray(value))
		return value.map((each) => figureLabel(key, each, reading)).join(", ");
	if (typeof value === "object") {
		const members = Object.entries(value).filter(([, each]) => each);
		return members
			.map(([name, each]) => `${keyTitle(name)} ${figureLabel(name, each, reading)}`)
			.join(", ");
	}
	if (typeof value !== "number") return visible(String(value));
	if (/^(start|end|ts)_ns$/.test(key) || (key === "time_ns" && reading.timeIsMoment))
		return momentLabel(value - reading.origin);
	if (key.endsWith("_ns") || (reading.weighsTime && /^(self|total|weight)$/.test(key)))
		return timeLabel(value);
	if (key.endsWith("bytes")) return sizeLabel(value);
	if (key.endsWith("share")) return shareLabel(value);
	return /^(pid|tid|index)$/.test(key) ? String(value) : realLabel(value);
}

/**
 * @param {string} title
 * @param {Members[]} rows
 * @param {string[] | undefined} chosen
 * @param {Reading} reading
 */
function reportTable(title, rows, chosen, reading) {
	const keys =
		chosen ??
		[...new Set(rows.flatMap(Object.keys))].filter((key) =>
			rows.some((row) => row[key] !== null && row[key] !== undefined),
		);
	const columns = keys.map((key) => ({
		title: keyTitle(key),
		isText: rows.some((row) => typeof row[key] === "string"),
		value: (/** @type {Members} */ row) =>
			typeof row[key] === "number" ? row[key] : figureLabel(key, row[key], reading),
		show: (/** @type {Members} */ row) => figureLabel(key, row[key], reading),
	}));
	return sortableTable(title, columns, rows);
}

/**
 * Rows that hold tables, or very many figures, each get a fold of their own.
 * @param {string} key
 * @param {Members[]} rows
 * @param {Reading} reading
 * @returns {Node[]}
 */
function reportRows(key, rows, reading) {
	const chosen = REPORT_COLUMNS[key];
	if (
		chosen ||
		!rows.some((row) => Object.keys(row).length > 16 || Object.values(row).some(isTable))
	)
		return [reportTable(sectionTitle(key), rows, chosen, reading)];
	return rows.map((row, i) => {
		const name = ["event", "name", "set", "thread"]
			.map((each) => row[each])
			.find((each) => typeof each === "string");
		const fold = html("details", {}, html("summary", {}, visible(name ?? String(i + 1))));
		const own = {
			...reading,
			weighsTime: row["unit"] ? row["unit"] === "ns" : reading.weighsTime,
		};
		const fill = () => fold.children.length === 1 && fold.append(...reportMembers(row, own));
		fold.open = i === 0 && !reading.weighsTime;
		if (fold.open) fill();
		fold.addEventListener("toggle", fill);
		return fold;
	});
}

/**
 * @param {Members} object
 * @param {Reading} reading
 * @returns {Node[]}
 */
function reportMembers({ omitted = {}, ...object }, reading) {
	const members = Object.entries(object).filter(
		([, value]) => value !== null && value.length !== 0,
	);
	const isSection = (/** @type {[string, any]} */ [key, value]) =>
		Array.isArray(value) || key === "host_facts";
	const figures = members.filter((member) => !isSection(member));
	const sections = members.filter(isSection).map(([key, value]) => {
		const more = omitted[key]
			? [remark(`And ${countLabel(omitted[key])} more, which tracemark report lists.`)]
			: [];
		const timeIsMoment = key === "triggers";
		if (isTable(value))
			return card(
				sectionTitle(key),
				...reportRows(key, value, { ...reading, timeIsMoment }),
				...more,
			);
		if (!Array.isArray(value))
			return Object.keys(value).length
				? card(sectionTitle(key), ...reportMembers(value, reading))
				: null;
		return card(
			sectionTitle(key),
			html("ul", {}, ...value.map((each) => html("li", {}, figureLabel(key, each, reading)))),
		);
	});
	return [
		factList(figures.map(([key, value]) => [keyTitle(key), figureLabel(key, value, reading)])),
		...sections.filter((each) => each !== null),
	];
}

/** Warnings speak of this table. */
async function gapCards() {
	const gaps = await trace.source.items({ kinds: ["gaps"], limit: 1000 });
	/** @type {import("./table.js").Column<Entry>[]} */
	const columns = [
		{
			title: "at",
			value: ({ start }) => start,
			show: (gap) =>
				gap.flags ? "unknown" : link(momentLabel(gap.start), () => goToItem(gap)),
		},
		timeColumn("length", ({ start, end }) => end - start),
		{ title: "CPU", value: ({ place }) => (place ? place - 1 : null) },
		{ title: "lost", value: ({ value }) => value || null },
		textColumn("reason", ({ name }) => nameOf(name)),
	];
	return gaps.length ? [card("Gaps", sortableTable("Gaps", columns, gaps))] : [];
}

export async function reportPanel() {
	const report = await trace.source.report();

	if (!report) return [remark("The report is being worked out…"), ...(await gapCards())];
	const { warnings = [], ...rest } = report;
	const reading = { origin: report["start_ns"] ?? 0, weighsTime: false, timeIsMoment: false };
	const [, ...warned] = reportMembers({ warnings }, reading);
	const [facts = "", ...sections] = reportMembers(rest, reading);
	return [
		html(
			"div",
			{ class: "report" },
			...warned,
			...(await gapCards()),
			card("The trace", facts),
			...sections,
		),
	];
}

export async function leftOutPanel() {
	const sentences = trace.source.leftOut ?? [];
	return [
		card(
			"Left out of this page",
			html("ul", {}, ...sentences.map((sentence) => html("li", {}, sentence))),
		),
	];
}
