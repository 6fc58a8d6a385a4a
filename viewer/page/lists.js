// Lists of items that lead to them: the search's matches, and the messages.
import { goToItem, SEARCHED_KINDS } from "./actions.js";
import { titleOf } from "./describe.js";
import { card, html, link, remark } from "./elements.js";
import { countLabel, momentLabel } from "./labels.js";
import { lengthOf } from "./source.js";
import { laneOf, state, trace, trackName } from "./state.js";
import { sortableTable, textColumn, timeColumn } from "./table.js";

/** @import { Entry } from "./source.js" */
/** @import { Column } from "./table.js" */

const LISTED_ITEMS = 500;

/**
 * @param {string} label
 * @param {Entry[]} items
 * @param {string} tab That is shown after a jump to one.
 */
export function itemTable(label, items, tab = "selection") {
	// Beside an item's details, what is the same in every row goes without saying.
	const isBrief = tab === "selection";
	const trackOf = (/** @type {Entry} */ item) => trackName(laneOf(item).track.id);
	/** @type {Column<Entry>[]} */
	const columns = [
		{
			title: "at",
			value: ({ start }) => start,
			show: (item) => link(momentLabel(item.start), () => goToItem(item, tab)),
		},
		...(items.some(lengthOf) ? [timeColumn("length", lengthOf)] : []),
		...[textColumn("track", trackOf), textColumn("name", titleOf)].filter(
			({ value }) => !isBrief || new Set(items.map(value)).size > 1,
		),
	];
	return sortableTable(label, columns, items);
}

/** For an answer that a page of limited size lacks. */
export function lacksDetail() {
	const { from, to } = state.range ?? state.view;
	const options = `--from ${(Math.max(from, 0) / 1e9).toFixed(6)}s --to ${(to / 1e9).toFixed(6)}s`;
	return remark(
		"This page left out the detail of that time. A report with ",
		html("code", {}, options),
		" has it, and so has tracemark view.",
	);
}

/**
 * @param {number} listed
 * @param {number} count
 * @param {string} which
 */
function listingRemark(listed, count, which) {
	const kept = trace.source.detailed ? ", among the items that this page kept" : "";
	return remark(
		`${listed < count ? `The ${which} ${countLabel(listed)} of ` : ""}${countLabel(count)}${kept}.`,
	);
}

export async function matchesPanel() {
	if (!state.search)
		return [
			remark(
				"Type a name into Search. It finds zones, messages, locks, GPU jobs and sampled functions.",
			),
		];
	const question = { text: state.search, kinds: SEARCHED_KINDS };
	const items = await trace.source.items({ ...question, order: "longest", limit: LISTED_ITEMS });
	const count = await trace.source.count(question);
	return [
		card(
			"Matches",
			listingRemark(items.length, count, "longest"),
			itemTable("Matches", items, "matches"),
		),
	];
}

export async function messagesPanel() {
	const { live } = trace.overview;
	const question = { kinds: ["messages"], ...state.range };
	const items = await trace.source.items({
		...question,
		limit: LISTED_ITEMS,
		order: live ? "previous" : "next",
	});
	const count = await trace.source.count(question);
	const title = state.range ? "Messages in the range" : "Messages";
	return [
		card(
			title,
			listingRemark(items.length, count, live ? "latest" : "first"),
			itemTable("Messages", items, "messages"),
		),
	];
}
