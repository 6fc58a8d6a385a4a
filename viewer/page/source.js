// The questions that the page asks, and their answers; viewer/answers/ writes them. Times are
// nanoseconds from the trace's first record, and a label is the number of a text.

/** @typedef {{from: number, to: number}} Span */
/** @typedef {{id: number, kind: string, depth: number, track: Track}} Lane */

/**
 * @typedef {object} Track
 * @property {number} id
 * @property {"gaps" | "frames" | "thread" | "plot" | "queue" | "display" | "cpu"} kind
 * @property {number} title A label, as are the next two.
 * @property {number} note
 * @property {number} process
 * @property {number} [low] Of a plot's values.
 * @property {number} [high]
 * @property {Lane[]} lanes
 */

/**
 * The verdicts that have this place; or with none, the run of slow frames in this span.
 * @typedef {Span & {place: number, sentence: number, cause: number, count: number, cost: number}} Cause
 */

/**
 * @typedef {object} FrameSet
 * @property {number} track
 * @property {number} source
 * @property {number} count
 * @property {number} late
 * @property {number} budget
 * @property {number} late_after
 * @property {number} [median]
 * @property {number} [p99]
 * @property {number} [worst]
 * @property {number} [usual_start] Of the frame that others are set beside.
 * @property {number} cost
 * @property {number} cause_count
 * @property {Cause[]} causes The costliest first.
 */

/**
 * @typedef {object} Status
 * @property {number} revision
 * @property {number} generation If it changes, so have the numbers of labels, tracks and lanes.
 * @property {boolean} has_verdicts
 * @property {boolean} is_final
 * @property {boolean} is_full A pause has lasted so long that what comes is left out.
 * @property {"following" | "paused" | "ended"} [live] Of a recording in progress.
 */

/**
 * @typedef {object} Facts
 * @property {number} title
 * @property {number} host
 * @property {number} cpus
 * @property {number} events
 * @property {number} lost_events
 * @property {number[]} warnings
 * @property {{name: number, is_count: boolean, is_wait: boolean}[]} sample_events
 * @property {FrameSet[]} sets
 * @property {Track[]} tracks In the order in which they are shown.
 */

/** @typedef {Status & Span & Facts} Overview */

/**
 * One item, or with a count a box that stands for several. viewer/index/lane.h says what an
 * item's members hold in each kind of lane.
 * @typedef {object} Entry
 * @property {number} lane
 * @property {number} position Tells apart the items of a lane that start together.
 * @property {number} start
 * @property {number} end
 * @property {number} name A box has its longest item's.
 * @property {number} count
 * @property {number} busy The items' lengths added up; in a plot, the least value.
 * @property {number} peak The longest of them; in a plot, the greatest value.
 * @property {number} value
 * @property {number} flags
 * @property {number} place
 * @property {number} other
 * @property {string} text
 * @property {Record<string, any> | undefined} more
 */

/**
 * What is left out of a question is not asked about.
 * @typedef {object} Question
 * @property {number} [from]
 * @property {number} [to]
 * @property {number} [step] What lies within this time may become one box or mark.
 * @property {number[]} [lanes]
 * @property {string[]} [kinds] Of lanes.
 * @property {number} [track]
 * @property {number} [event] For a flame graph of samples, not of zones.
 * @property {number} [name]
 * @property {number} [place]
 * @property {number} [other]
 * @property {number} [flags]
 * @property {string} [text] In an item's name or text; ASCII letters match in either case.
 * @property {number} [shortest]
 * @property {number} [longest]
 * @property {number} [least_value]
 * @property {number} [most_value]
 * @property {"next" | "previous" | "longest"} [order]
 * @property {number[]} [after] A start, a lane and a position, after which the order begins.
 * @property {number} [limit] By default 1.
 */

/**
 * @typedef {object} Total
 * @property {string} kind
 * @property {number} track
 * @property {number} name
 * @property {number} count
 * @property {number} flagged Late frames, or incomplete zones.
 * @property {number} total Of a lock, the waits for it.
 * @property {number} self Of a lock, the holds.
 * @property {number} longest
 */

/** @typedef {{totals: Total[], omitted: number}} Totals */

/**
 * A parent, counted from 1; a name; FILE:LINE; whether its self time is its caller's; self; total.
 * @typedef {[number, number, number, number, number, number]} FlameNode
 */

/**
 * @typedef {object} Flame
 * @property {number} weight
 * @property {number} count
 * @property {boolean} is_cut It lacks its narrowest nodes.
 * @property {FlameNode[]} nodes Parents first. Those at the top are threads' names.
 * @property {[number, number, number][]} functions A name, self and total, from all the data.
 */

/**
 * @typedef {object} Histogram
 * @property {number} count
 * @property {number} mean
 * @property {number} median
 * @property {number} p99
 * @property {number} longest
 * @property {number[]} edges One more than there are bars.
 * @property {number[]} bars
 */

/** @typedef {{has_folder: boolean, path?: string, text?: string}} SourceFile */

/**
 * A null answer means that a page of limited size left it out.
 * @typedef {object} Source
 * @property {() => Promise<Status>} status
 * @property {() => Promise<Overview>} overview
 * @property {(question: Question) => Promise<Map<number, Entry[]>>} view By lane.
 * @property {(question: Question) => Promise<Map<number, number[]>>} marks Starts and ends.
 * @property {(question: Question) => Promise<Entry[]>} items
 * @property {(question: Question) => Promise<number>} count
 * @property {(question: Question) => Promise<?Totals>} totals
 * @property {(question: Question) => Promise<?Flame>} flame
 * @property {(question: Question) => Promise<?Histogram>} histogram
 * @property {() => Promise<?Record<string, any>>} report That of `report --json`; null until then.
 * @property {(line: number) => Promise<SourceFile>} file
 * @property {?Span[]} detailed Where single items are kept; null if that is everywhere.
 * @property {?string[]} leftOut
 */

export const INCOMPLETE = 1;
export const UNFINISHED = 2;
export const RECURSIVE = 4;
export const WAITS = 8;
export const LATE = 16;
export const BY_INTERRUPT = 32;

export const ZONE_KINDS = ["zones", "overlaps"];

/** @type {Map<number, string>} */
export const labels = new Map();

/**
 * By a sample's place: a parent, a name, FILE:LINE, and whether its self time is its caller's.
 * @type {Map<number, [number, number, number, number]>}
 */
export const calls = new Map();

/**
 * Spells out what would be invisible, or would reorder the text around it.
 * @param {string} text
 */
export function visible(text) {
	return text.replace(
		/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu,
		(code) => `\\u${code.charCodeAt(0).toString(16).padStart(4, "0")}`,
	);
}

/** @param {number | undefined} label */
export function nameOf(label) {
	return labels.get(label ?? 0) ?? "";
}

/**
 * Keeps the labels and calls that an answer spells out.
 * @param {any} answer
 */
export function learn(answer) {
	for (const key in answer.labels) labels.set(Number(key), visible(answer.labels[key]));
	for (const key in answer.calls) calls.set(Number(key), answer.calls[key]);
	return answer;
}

/**
 * @param {any[]} row As put_entry() writes it.
 * @param {number} before The start of the row before it.
 * @param {number} lane
 * @param {number} position
 * @returns {Entry}
 */
export function entryOf(row, before, lane, position) {
	const start = before + row[0];
	const count = row[3];
	return {
		lane,
		position,
		start,
		end: start + row[1],
		name: row[2],
		count,
		busy: count ? row[4] : row[1],
		peak: count ? row[5] : row[1],
		value: count ? 0 : (row[4] ?? 0),
		flags: count ? 0 : (row[5] ?? 0),
		place: row[6] ?? 0,
		other: row[7] ?? 0,
		text: row[8] ?? "",
		more: row[9],
	};
}

/** @param {Record<string, any[][]>} rowsByLane */
export function entriesByLane(rowsByLane) {
	return new Map(
		Object.entries(rowsByLane).map(([key, rows]) => {
			const lane = Number(key);
			let before = 0;
			const entries = rows.map((row, i) => {
				const entry = entryOf(row, before, lane, i + 1);
				before = entry.start;
				return entry;
			});
			return [lane, entries];
		}),
	);
}

/** @param {Entry} entry */
export function lengthOf(entry) {
	return entry.end - entry.start;
}

/** @param {Entry} entry */
export function keyOf(entry) {
	return [entry.start, entry.lane, entry.position];
}
