// How long the zones of one name took. A bar lists its zones, so that the slow ones can be visited.
import { button, card, html, remark } from "./elements.js";
import { countLabel, countOf, timeLabel } from "./labels.js";
import { itemTable } from "./lists.js";
import { lengthOf, nameOf, ZONE_KINDS } from "./source.js";
import { perform, trace } from "./state.js";

/** @import { Entry, Histogram, Question } from "./source.js" */

const LISTED_INSTANCES = 50;

/** @type {?{name: number, revision: number, histogram: ?Histogram}} Stepping among zones asks for the same again. */
let lastHistogram = null;

/** @param {number} name */
async function histogramOf(name) {
	const { revision } = trace.overview;
	if (lastHistogram?.name !== name || lastHistogram.revision !== revision)
		lastHistogram = {
			name,
			revision,
			histogram: await trace.source.histogram({ name, kinds: ZONE_KINDS }),
		};
	return lastHistogram.histogram;
}

/**
 * @param {Question} question
 * @param {string} title
 */
async function instanceList(question, title) {
	const items = await trace.source.items({
		...question,
		kinds: ZONE_KINDS,
		order: "longest",
		limit: LISTED_INSTANCES,
	});
	const kept = trace.source.detailed ? ", of those that this page kept" : "";
	return [remark(`${title}${kept}:`), itemTable("Instances", items)];
}

/** @param {Entry} zone */
export async function histogramCards(zone) {
	const { name } = zone;
	const histogram = await histogramOf(name);
	if (!histogram || histogram.count < 2) return [];
	const { edges, bars, count, median, p99, longest } = histogram;
	const instances = html("div", {}, ...(await instanceList({ name }, "The longest")));
	const tallest = Math.log1p(Math.max(...bars));

	// Heights are logarithmic, so that a tail of single zones shows.
	const columns = bars.map((height, i) => {
		const [shortest = 0, past = 0] = edges.slice(i, i + 2);
		const label = `${countOf(height, "zone")} of ${timeLabel(shortest)} to ${timeLabel(past - 1)}`;
		const list = async () =>
			instances.replaceChildren(
				...(await instanceList({ name, shortest, longest: past - 1 }, label)),
			);
		const holdsZone = lengthOf(zone) >= shortest && lengthOf(zone) < past;
		const bar = button(
			{ title: label, "aria-label": label, class: holdsZone ? "own" : "" },
			() => perform(list()),
		);
		bar.disabled = !height;
		bar.style.setProperty("--share", `${(100 * Math.log1p(height)) / tallest}%`);
		return bar;
	});
	const axis = [0, bars.length >> 1, bars.length].map((i) =>
		html("span", {}, timeLabel(edges[i])),
	);
	return [
		card(
			`All ${countLabel(count)} of “${nameOf(name)}”`,
			remark(
				`median ${timeLabel(median)}, 99% ${timeLabel(p99)}, longest ${timeLabel(longest)}`,
			),
			html(
				"div",
				{ class: "histogram", role: "group", "aria-label": "Histogram" },
				...columns,
			),
			html("div", { class: "axis quiet" }, ...axis),
			instances,
		),
	];
}
