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
 * @param {(place: number) => void} action
 */
export function chooser(label, choices, action) {
	const list = html("select", {}, ...choices.map((choice) => html("option", {}, choice)));
	list.addEventListener("change", () => action(list.selectedIndex));
	return html("label", {}, `${label} `, list);
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Child[]} children
 */
export function section(id, title, ...children) {
	return html("section", { id }, html("h2", {}, title), ...children);
}

/**
 * One of a few calm fills, the same for a name wherever it shows. It carries no meaning.
 * @param {string} name
 */
export function tintOf(name) {
	let hash = 0;
	for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 65521;
	return `tint-${hash % 6}`;
}

/**
 * Runs the action that `actions` has for a key, and keeps the key from the browser.
 * @param {KeyboardEvent} event
 * @param {Record<string, () => void>} actions
 */
export function dispatchKey(event, actions) {
	const shift = event.shiftKey && event.key.startsWith("Arrow") ? "Shift+" : "";
	const action = actions[shift + event.key];
	if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
	event.preventDefault();
	action();
}
