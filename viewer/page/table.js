// A table that sorts by any column, and shows its first rows until asked for more.
import { button, html, link } from "./elements.js";
import { countLabel, timeLabel } from "./labels.js";

const FIRST_ROWS = 25;
const LONGEST_UNBROKEN = 24;

/**
 * @template T
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: T) => string | number | null} value
 * @property {(row: T) => Node | string} [show] By default, the value.
 * @property {boolean} [isText]
 */

/**
 * @param {string | number | null} a
 * @param {string | number | null} b
 */
function compareValues(a, b) {
	if (typeof a === "string" || typeof b === "string")
		return String(a ?? "").localeCompare(String(b ?? ""), "en", { numeric: true });
	return (a ?? -1) - (b ?? -1);
}

/**
 * @template T
 * @param {Column<T>} column
 * @param {T} row
 */
function tableCell(column, row) {
	const content = column.show?.(row) ?? String(column.value(row) ?? "–");
	const isLong = column.isText && String(column.value(row)).length > LONGEST_UNBROKEN;
	return html("td", { class: isLong ? "text long" : column.isText ? "text" : "number" }, content);
}

/**
 * @template T
 * @param {string} label
 * @param {Column<T>[]} columns
 * @param {T[]} rows
 * @param {string} [sortedBy] The title of the column that they descend by already.
 */
export function sortableTable(label, columns, rows, sortedBy) {
	const order = [...rows];
	const body = html("tbody");
	const more = button({ class: "more" }, () => {
		shownRows *= 8;
		fill();
	});
	let shownRows = FIRST_ROWS;

	function fill() {
		const shown = order.slice(0, shownRows);
		body.replaceChildren(
			...shown.map((row) => html("tr", {}, ...columns.map((each) => tableCell(each, row)))),
		);
		more.textContent = `Show more of the ${rows.length}`;
		more.hidden = rows.length <= shownRows;
	}

	/**
	 * @param {Column<T>} column
	 * @param {HTMLElement} heading
	 */
	function sort(column, heading) {
		const before = heading.getAttribute("aria-sort");
		const ascends = before ? before === "descending" : column.isText;
		for (const other of headings) other.removeAttribute("aria-sort");
		heading.setAttribute("aria-sort", ascends ? "ascending" : "descending");
		order.sort((a, b) => compareValues(column.value(a), column.value(b)) * (ascends ? 1 : -1));
		fill();
	}

	const headings = columns.map((column) => {
		const heading = html("th", { scope: "col", class: column.isText ? "text" : "number" });
		heading.append(button({}, () => sort(column, heading), column.title));
		if (column.title === sortedBy) heading.setAttribute("aria-sort", "descending");
		return heading;
	});
	const head = html("thead", {}, html("tr", {}, ...headings));
	fill();
	return html(
		"div",
		{ class: "table" },
		html("table", { "aria-label": label }, head, body),
		more,
	);
}

/**
 * @template T
 * @param {string} title
 * @param {(row: T) => number} value
 * @returns {Column<T>}
 */
export function timeColumn(title, value) {
	return { title, value, show: (row) => timeLabel(value(row)) };
}

/**
 * @template T
 * @param {string} title
 * @param {(row: T) => number} value
 * @returns {Column<T>}
 */
export function countColumn(title, value) {
	return { title, value, show: (row) => countLabel(value(row)) };
}

/**
 * @template T
 * @param {string} title
 * @param {(row: T) => string} value
 * @param {(row: T) => void} [action] Makes each cell a link.
 * @returns {Column<T>}
 */
export function textColumn(title, value, action) {
	if (!action) return { title, value, isText: true };
	return { title, value, isText: true, show: (row) => link(value(row), () => action(row)) };
}
