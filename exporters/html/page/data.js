// What the command embeds. Times are nanoseconds from the trace's first record unless noted.

/**
 * @typedef {object} FrameSet
 * @property {string} name
 * @property {string} source
 * @property {?string} process
 * @property {number[]} points A start and a length for each, in microseconds.
 * @property {number} stride How many frames a point stands for.
 * @property {number} count
 * @property {number} surface
 * @property {number} unjudged
 * @property {number} late
 * @property {number} budget
 * @property {string} budget_origin
 * @property {number} late_after
 * @property {?number} median
 * @property {?number} p95
 * @property {?number} p99
 * @property {?number} worst
 * @property {?number} slowest_percent
 * @property {Record<string, number>} late_by_cause
 * @property {{period: number, count: number, culprit: string}[]} recurrences
 */

/**
 * @typedef {object} Track
 * @property {"states" | "zones" | "overlaps" | "queue" | "vblanks" | "flips" | "gaps"} kind
 * @property {number} name A place in `names`, as are the device and the rows' labels.
 * @property {number} [tid]
 * @property {number} [device]
 * @property {number[]} rows A start within the timeline, a length, a label; for states, a state.
 */

/** @typedef {{from: number, length: number, omitted: number, tracks: Track[]}} Timeline */

/**
 * @typedef {object} LateFrame
 * @property {number} set
 * @property {number} index
 * @property {number} start
 * @property {number} length
 * @property {boolean} is_unfinished
 * @property {string} cause
 * @property {string} culprit
 * @property {string} sentence
 * @property {number[]} parts
 * @property {Timeline} [timeline]
 */

/**
 * @typedef {object} Flame
 * @property {?string} event
 * @property {boolean} is_count
 * @property {number} samples
 * @property {number} weight
 * @property {number[]} nodes A parent's place or -1, a name and a weight for each.
 */

/** @typedef {Record<string, string | number | null>} Row */

/**
 * @typedef {object} Report The keys of `report --json` that the page uses.
 * @property {string} format
 * @property {?string} host
 * @property {number} cpus
 * @property {number} events
 * @property {number} lost_events
 * @property {string[]} warnings
 * @property {string[]} advice
 * @property {Row[]} zones
 * @property {Row[]} threads
 * @property {Row[]} gpu_queues
 * @property {Row[]} software_queues
 * @property {Row[]} gpu_owners
 * @property {Row[]} displays
 */

/**
 * @typedef {object} PageData
 * @property {string} title
 * @property {number} from
 * @property {number} to
 * @property {string[]} names
 * @property {string[]} left_out
 * @property {number} [text_limit] Longer texts were cut to this many bytes.
 * @property {Report} report
 * @property {boolean} has_frames In the whole trace.
 * @property {FrameSet[]} sets
 * @property {LateFrame[]} late The worst first.
 * @property {{queue: string, device: ?string, percents: number[]}[]} gpu_use
 * @property {Flame[]} flames
 */

/**
 * Spells out what would be invisible, or would reorder the text around it.
 * @param {string} _key
 * @param {unknown} value
 */
function makeVisible(_key, value) {
	if (typeof value !== "string") return value;
	return value.replace(
		/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu,
		(code) => `\\u${code.charCodeAt(0).toString(16).padStart(4, "0")}`,
	);
}

/** @type {PageData} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "", makeVisible);

/** @param {number | undefined} place */
export function nameAt(place) {
	return data.names[place ?? -1] ?? "";
}
