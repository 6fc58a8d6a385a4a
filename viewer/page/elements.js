// Builds the document. Strings only ever become text nodes and attribute values, never markup.

/** @typedef {Record<string, string | number>} Attributes */
/** @typedef {Node | string} Child */

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function furnish(element, attributes, children) {
	for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
	element.append(...children);
	return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
	return furnish(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
	const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
	return furnish(element, attributes, children);
}

/**
 * @param {Attributes} attributes
 * @param {() => void} action
 * @param {Child[]} children
 */
export function button(attributes, action, ...children) {
	const element = html("button", { type: "button", ...attributes }, ...children);
	element.addEventListener("click", action);
	return element;
}

/**
 * @param {string} label
 * @param {string[]} choices
 * @param {number} chosen
 * @param {(place: number) => void} action
 */
export function chooser(label, choices, chosen, action) {
	const options = choices.map((choice) => html("option", {}, choice));
	const list = html("select", { "aria-label": label }, ...options);
	list.selectedIndex = chosen;
	list.addEventListener("change", () => action(list.selectedIndex));
	return list;
}

/**
 * @param {string} label
 * @param {(text: string) => void} action
 */
export function textField(label, action) {
	const field = html("input", { type: "search", "aria-label": label, placeholder: label });
	field.addEventListener("input", () => action(field.value));
	return field;
}

/**
 * A titled part of a panel.
 * @param {string} title
 * @param {Child[]} children
 */
export function card(title, ...children) {
	return html(
		"section",
		{ class: "card", "aria-label": title },
		html("h3", {}, title),
		...children,
	);
}

/** @param {Child[]} children */
export function remark(...children) {
	return html("p", { class: "quiet" }, ...children);
}

/**
 * A button that reads as part of the text.
 * @param {string} text
 * @param {() => void} action
 */
export function link(text, action) {
	return button({ class: "link", title: text.length > 60 ? text : "" }, action, text);
}

/** @param {[string, Child | false | undefined][]} pairs Those without a value are left out. */
export function factList(pairs) {
	const parts = pairs.flatMap(([term, value]) =>
		value ? [html("dt", {}, term), html("dd", {}, value)] : [],
	);
	return html("dl", {}, ...parts);
}

/** @param {string} id Of an element in page.html. */
export function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Beside the pointer. Without lines it goes away.
 * @param {{clientX: number, clientY: number}} pointer
 * @param {string[]} lines
 */
export function showTooltip({ clientX, clientY }, lines) {
	const tooltip = byId("tooltip");
	tooltip.hidden = !lines.length;
	tooltip.replaceChildren(...lines.map((line) => html("div", {}, line)));
	const { width, height } = tooltip.getBoundingClientRect();
	const fitsBelow = clientY + 18 + height < innerHeight;
	tooltip.style.left = `${Math.max(Math.min(clientX + 14, innerWidth - width - 4), 0)}px`;
	tooltip.style.top = `${fitsBelow ? clientY + 18 : clientY - height - 8}px`;
}

/**
 * Runs the action that `actions` has for a key, and keeps the key from everyone else.
 * @param {KeyboardEvent} event
 * @param {Record<string, () => void>} actions
 */
export function dispatchKey(event, actions) {
	const shift = event.shiftKey && event.key.length > 1 ? "Shift+" : "";
	const action = actions[shift + event.key];
	if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
	event.preventDefault();
	event.stopPropagation();
	action();
}
