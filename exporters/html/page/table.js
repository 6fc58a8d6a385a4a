// A table that sorts by any column, and shows its first rows until asked for all.
import { button, html } from "./elements.js";

const FIRST_ROWS = 12;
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
	const isLong = typeof content === "string" && content.length > LONGEST_UNBROKEN;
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
		showsAll = !showsAll;
		fill();
	});
	let showsAll = false;

	function fill() {
		const shown = showsAll ? order : order.slice(0, FIRST_ROWS);
		body.replaceChildren(
			...shown.map((row) => html("tr", {}, ...columns.map((each) => tableCell(each, row)))),
		);
		more.textContent = showsAll ? `Show the first ${FIRST_ROWS}` : `Show all ${rows.length}`;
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
	more.hidden = rows.length <= FIRST_ROWS;
	return html(
		"div",
		{ class: "table" },
		html("table", { "aria-label": label }, head, body),
		more,
	);
}
