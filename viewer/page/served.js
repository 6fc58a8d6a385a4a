// The source of `tracemark view`: the server that the page came from.
import { entriesByLane, entryOf, learn } from "./source.js";

/** @import { Question, Source } from "./source.js" */

/**
 * @param {string} name
 * @param {Question} question
 * @param {string} method
 */
export async function askServer(name, question = {}, method = "GET") {
	const parameters = Object.entries(question)
		.filter(([, value]) => value !== undefined)
		.map(([key, value]) => [
			key,
			String(typeof value === "number" ? Math.round(value) : value),
		]);
	const response = await fetch(`${name}?${new URLSearchParams(parameters)}`, { method }).catch(
		() => {
			throw new Error("tracemark view has ended, so this page can show nothing new.");
		},
	);
	if (!response.ok) throw new Error(await response.text());
	return learn(await response.json());
}

/** @returns {Source} */
export function servedSource() {
	return {
		status: () => askServer("status"),
		overview: () => askServer("overview"),
		view: async (question) => entriesByLane((await askServer("view", question)).lanes),
		marks: async (question) => {
			const { marks } = await askServer("marks", question);
			return new Map(Object.keys(marks).map((lane) => [Number(lane), marks[lane]]));
		},
		items: async (question) => {
			/** @type {[number, number, any[]][]} */
			const items = (await askServer("items", question)).items;
			return items.map(([lane, position, row]) => entryOf(row, 0, lane, position));
		},
		count: async (question) => (await askServer("count", question)).count,
		totals: (question) => askServer("totals", question),
		flame: (question) => askServer("flame", question),
		histogram: async (question) =>
			(await askServer("histogram", question)).histograms[question.name ?? 0] ?? null,
		report: async () => (await askServer("report")).report,
		file: (line) => askServer("source", { name: line }),
		detailed: null,
		leftOut: null,
	};
}
