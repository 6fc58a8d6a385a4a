// Keeps what the user has chosen in the address, after its '#'.
import { findFrame, usualFrame, withinTrace, withVerdict } from "./actions.js";
import { keyOf } from "./source.js";
import { change, oneAtATime, perform, state, trace, watch } from "./state.js";

/** Browsers refuse a page that changes its address at every picture, but allow a burst. */
const ADDRESS_PAUSE_MS = 150;
const ADDRESS_BURST = 25;

/** @param {?import("./source.js").Span} span */
function spanText(span) {
	return span && `${Math.round(span.from)}_${Math.round(span.to)}`;
}

export function addressOfState() {
	const { frame, item, usual } = state;
	const members = {
		view: spanText(state.view),
		range: spanText(state.range),
		set: state.set,
		frame: frame && String(frame.value),
		usual: usual && "1",
		cause: state.cause,
		item: item && keyOf(item).join("_"),
		search: state.search,
		tab: state.tab,
		pinned: state.pinned.join("_") || "none",
		hidden: state.hidden.join("_"),
		filter: state.filter,
	};
	const given = Object.entries(members).filter(([, value]) => value);
	return `#${new URLSearchParams(given.map(([key, value]) => [key, String(value)]))}`;
}

/** Takes what makes sense of it, and the defaults for the rest. */
export async function readAddress() {
	const members = new URLSearchParams(location.hash.slice(1));
	/** @param {string} key */
	const numbers = (key) =>
		(members.get(key) || "none").split("_").map(Number).filter(Number.isSafeInteger);
	/** @param {string} key */
	const span = (key) => {
		const [from = 0, to = 0] = numbers(key);
		return to > from ? { from, to } : null;
	};
	const { sets, from, to } = trace.overview;
	const [set = 0] = numbers("set");
	const [number] = numbers("frame");
	const [start = 0, lane = -1, position = 0] = numbers("item");

	change({ set: sets[set] ? set : 0 });
	const frame =
		number === undefined
			? undefined
			: await findFrame({ least_value: number, most_value: number });
	const near = trace.lanes.has(lane)
		? await trace.source.items({ lanes: [lane], after: [start, lane, 0], limit: 100 })
		: [];
	const together = near.filter((item) => item.start === start);
	change({
		view: withinTrace(span("view") ?? { from: 2 * from - to, to: 2 * to - from }),
		range: span("range"),
		frame: frame ? await withVerdict(frame) : null,
		usual: (frame && members.has("usual") && (await usualFrame())) || null,
		cause: Math.max(numbers("cause")[0] ?? 0, 0),
		item: together.find((item) => item.position === position) ?? together[0] ?? null,
		search: members.get("search") ?? "",
		tab: members.get("tab") ?? (sets.length ? "causes" : "statistics"),
		pinned: members.has("pinned")
			? numbers("pinned")
			: sets.slice(0, 1).map(({ track }) => track),
		hidden: numbers("hidden"),
		filter: members.get("filter") ?? "",
	});
}

export function keepAddress() {
	let paidUntil = -Infinity;
	const write = oneAtATime(async () => {
		const now = performance.now();
		if (location.hash === addressOfState() || trace.overview.live === "following") return;
		history.replaceState(null, "", addressOfState());
		paidUntil = Math.max(paidUntil, now - ADDRESS_BURST * ADDRESS_PAUSE_MS) + ADDRESS_PAUSE_MS;
		if (paidUntil > now) await new Promise((done) => setTimeout(done, paidUntil - now));
	});
	watch(
		[
			"range",
			"set",
			"frame",
			"usual",
			"cause",
			"item",
			"search",
			"tab",
			"pinned",
			"hidden",
			"filter",
			"view",
			"revision",
		],
		write,
	);
	addEventListener("hashchange", () => perform(readAddress()));
}
