// The report's tables: zones, the GPU, displays and threads.
import { data } from "./data.js";
import { html, section, svg } from "./elements.js";
import { countLabel, shareLabel, timeLabel } from "./labels.js";
import { sortableTable } from "./table.js";

/** @import { Row } from "./data.js" */
/** @import { Column } from "./table.js" */

/** @typedef {Column<Row> & {isOptional?: boolean}} ReportColumn */

/**
 * @param {string} key
 * @param {string} title
 * @returns {ReportColumn}
 */
function textColumn(key, title) {
	return { title, value: (row) => row[key] ?? null, isText: true };
}

/**
 * @param {string} key
 * @param {string} title
 * @param {(value: number) => string} label
 * @returns {ReportColumn}
 */
function numberColumn(key, title, label = timeLabel) {
	/** @param {Row} row */
	const value = (row) => row[key] ?? null;
	return { title, value, show: (row) => (value(row) === null ? "–" : label(Number(value(row)))) };
}

/**
 * The column is left out where every row has nothing in it.
 * @param {ReportColumn} column
 */
function optional(column) {
	return { ...column, isOptional: true };
}

/**
 * @param {string} title
 * @param {ReportColumn[]} columns
 * @param {Row[]} rows
 * @param {string} [sortedBy]
 */
function reportTable(title, columns, rows, sortedBy) {
	const used = columns.filter((column) => !column.isOptional || rows.some(column.value));
	return sortableTable(title, used, rows, sortedBy);
}

/**
 * @param {string} title
 * @param {ReportColumn[]} columns
 * @param {Row[]} rows
 */
function titledTable(title, columns, rows) {
	return rows.length ? [html("h3", {}, title), reportTable(title, columns, rows)] : [];
}

export function zonesSection() {
	const columns = [
		textColumn("name", "Zone"),
		numberColumn("count", "Count", countLabel),
		numberColumn("total_ns", "Total"),
		numberColumn("self_ns", "Self"),
		numberColumn("mean_ns", "Mean"),
		numberColumn("median_ns", "Median"),
		numberColumn("p99_ns", "p99"),
		numberColumn("max_ns", "Max"),
		optional(numberColumn("incomplete", "Incomplete", countLabel)),
	];
	const { zones } = data.report;
	return zones.length
		? section("zones", "Zones", reportTable("Zones", columns, zones, "Total"))
		: null;
}

/** @param {Row} row */
function useOverTime(row) {
	const use = data.gpu_use.find(
		({ queue, device }) => queue === row.queue && device === row.device,
	);
	if (!use) return "";
	const outline = use.percents.map((percent) => `V${100 - percent}h1`).join("");
	const attributes = {
		class: "use",
		viewBox: `0 0 ${use.percents.length} 100`,
		preserveAspectRatio: "none",
		role: "img",
		"aria-label": `Between ${Math.min(...use.percents)}% and ${Math.max(...use.percents)}%`,
	};
	return svg("svg", attributes, svg("path", { d: `M0 100${outline}V100z` }));
}

/**
 * @param {string} key
 * @param {string} title
 */
function queueColumns(key, title) {
	return [
		textColumn("queue", "Queue"),
		optional(textColumn("device", "Device")),
		{ ...numberColumn(key, "Over time"), show: useOverTime },
		numberColumn(key, title, shareLabel),
		numberColumn("jobs", "Jobs", countLabel),
		numberColumn("mean_ns", "Mean"),
		numberColumn("max_ns", "Max"),
		numberColumn("mean_software_wait_ns", "Software wait"),
		numberColumn("mean_ring_wait_ns", "Ring wait"),
		textColumn("timing", "Timing"),
	];
}

export function gpuSection() {
	const { report } = data;
	const ownerColumns = [
		textColumn("queue", "Queue"),
		optional(textColumn("device", "Device")),
		textColumn("owner", "Owner"),
		numberColumn("id", "Id", String),
		numberColumn("share", "Share", shareLabel),
		numberColumn("time_ns", "Time"),
		numberColumn("jobs", "Jobs", countLabel),
	];
	const displayColumns = [
		textColumn("display", "Display"),
		numberColumn("rate_hz", "Rate", (rate) => `${rate.toFixed(2)} Hz`),
		numberColumn("vblanks", "Vblanks", countLabel),
		numberColumn("flips", "Flips", countLabel),
		numberColumn("missed_refreshes", "Missed refreshes", countLabel),
	];
	const parts = [
		...titledTable("Queues", queueColumns("busy_share", "Busy"), report.gpu_queues),
		...report.advice.map((advice) => html("p", { class: "quiet" }, advice)),
		...titledTable(
			"Software queues (they share engines, so their times are upper bounds)",
			queueColumns("occupied_share", "Occupied"),
			report.software_queues,
		),
		...titledTable("Who held each queue", ownerColumns, report.gpu_owners),
		...titledTable("Displays", displayColumns, report.displays),
	];
	return parts.length ? section("gpu", "GPU", ...parts) : null;
}

export function threadsSection() {
	const columns = [
		textColumn("thread", "Thread"),
		optional(textColumn("process", "Process")),
		numberColumn("tid", "Id", String),
		numberColumn("running_ns", "Running"),
		numberColumn("runnable_ns", "Runnable"),
		numberColumn("asleep_ns", "Asleep"),
		optional(numberColumn("zones", "Zones", countLabel)),
	];
	const { threads } = data.report;
	return threads.length
		? section("threads", "Threads", reportTable("Threads", columns, threads))
		: null;
}
