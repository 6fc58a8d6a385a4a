// A flame graph, with callers above the functions that they call.
import { data, nameAt } from "./data.js";
import { button, chooser, dispatchKey, html, section, tintOf } from "./elements.js";
import { countLabel, shareLabel, timeLabel } from "./labels.js";

/** @import { Flame } from "./data.js" */

/**
 * @typedef {object} Call
 * @property {string} name
 * @property {number} weight
 * @property {number} depth
 * @property {?Call} parent
 * @property {Call[]} children The heaviest first.
 */

const FLAME_ROW = 20;
const NARROWEST_SHARE = 0.002;

/** @param {Flame} flame */
function callsOf(flame) {
	/** @type {Call} */
	const root = {
		name: "all threads",
		weight: flame.weight,
		depth: 0,
		parent: null,
		children: [],
	};
	const calls = [root];
	for (let i = 0; i < flame.nodes.length; i += 3) {
		const [place = -1, name, weight = 0] = flame.nodes.slice(i, i + 3);
		const parent = calls[place + 1] ?? root;
		const call = { name: nameAt(name), weight, depth: parent.depth + 1, parent, children: [] };
		parent.children.push(call);
		calls.push(call);
	}
	return { root, calls };
}

class FlameGraph {
	/** @param {Flame} flame */
	constructor(flame) {
		const { root, calls } = callsOf(flame);
		this.flame = flame;
		this.root = root;
		this.calls = calls;
		this.top = root;
		this.wanted = "";
		/** @type {Map<Call, HTMLButtonElement>} */
		this.boxes = new Map();
		this.element = html("div", { class: "flame", role: "group", "aria-label": "Flame graph" });
		this.readout = html("p", { class: "readout" }, this.describe(root));
		this.draw();
	}

	/** @param {number} weight */
	weightLabel(weight) {
		const amount = this.flame.is_count ? countLabel(weight) : timeLabel(weight);
		return `${amount}, ${shareLabel(weight / Math.max(this.root.weight, 1))}`;
	}

	/** @param {Call} call */
	describe(call) {
		return `${call.name}: ${this.weightLabel(call.weight)}`;
	}

	/** @param {Call} call */
	matches(call) {
		return (
			this.wanted !== "" &&
			call !== this.root &&
			call.name.toLowerCase().includes(this.wanted)
		);
	}

	/** @param {string} text */
	find(text) {
		this.wanted = text.toLowerCase();
		/** @type {Set<?Call>} */
		const covered = new Set();
		let weight = 0;
		for (const call of this.calls) {
			if (this.matches(call) && !covered.has(call.parent)) weight += call.weight;
			if (this.matches(call) || covered.has(call.parent)) covered.add(call);
		}
		this.readout.textContent = text
			? `Matches: ${this.weightLabel(weight)}`
			: this.describe(this.root);
		this.draw();
	}

	/** @param {Call | null | undefined} call */
	focusOn(call) {
		if (call) this.boxes.get(call)?.focus();
	}

	/** @param {Call} call */
	zoomTo(call) {
		this.top = call;
		this.draw();
		this.focusOn(call);
	}

	/**
	 * @param {Call} call
	 * @param {number} by
	 */
	focusBeside(call, by) {
		const row = [...this.boxes.keys()].filter((other) => other.depth === call.depth);
		this.focusOn(row[row.indexOf(call) + by]);
	}

	/**
	 * @param {Call} call
	 * @param {number} left
	 * @param {number} share
	 */
	addBox(call, left, share) {
		const style = `${tintOf(call.name)}${this.matches(call) ? " match" : ""}`;
		const attributes = {
			class: style,
			tabindex: call === this.top ? 0 : -1,
			"aria-label": this.describe(call),
		};
		const box = button(attributes, () => this.zoomTo(call), share > 0.02 ? call.name : "");
		box.style.left = `${100 * left}%`;
		box.style.width = `${100 * share}%`;
		box.style.top = `${call.depth * FLAME_ROW}px`;
		for (const kind of ["focus", "pointerenter"])
			box.addEventListener(kind, () => (this.readout.textContent = this.describe(call)));
		box.addEventListener("keydown", (event) =>
			dispatchKey(event, {
				ArrowUp: () => this.focusOn(call.parent),
				ArrowDown: () => this.focusOn(call.children.find((child) => this.boxes.has(child))),
				ArrowLeft: () => this.focusBeside(call, -1),
				ArrowRight: () => this.focusBeside(call, 1),
				Escape: () => this.zoomTo(this.root),
			}),
		);
		this.boxes.set(call, box);
	}

	draw() {
		const queue = [{ call: this.top, left: 0, share: 1 }];
		let depth = 0;

		this.boxes.clear();
		for (let call = this.top.parent; call; call = call.parent) this.addBox(call, 0, 1);
		for (const { call, left, share } of queue) {
			let next = left;
			this.addBox(call, left, share);
			depth = call.depth;
			for (const child of call.children) {
				const part = child.weight / Math.max(this.top.weight, 1);
				if (part >= NARROWEST_SHARE) queue.push({ call: child, left: next, share: part });
				next += part;
			}
		}
		this.element.style.height = `${(depth + 1) * FLAME_ROW}px`;
		this.element.replaceChildren(...this.boxes.values());
	}
}

/** @param {Flame} flame */
function flameParts(flame) {
	const graph = new FlameGraph(flame);
	const search = html("input", { type: "search" });
	const help = `${countLabel(flame.samples)} samples of ${flame.event ?? "an unknown event"}. Click or Enter zooms in, arrows move, Escape zooms out.`;

	search.addEventListener("input", () => graph.find(search.value));
	return [
		html(
			"div",
			{ class: "toolbar" },
			html("label", {}, "Find ", search),
			html("p", { class: "quiet" }, help),
		),
		graph.readout,
		graph.element,
	];
}

export function flameSection() {
	const card = html("div", { class: "card" });
	/** @param {number} place */
	const show = (place) =>
		data.flames[place] && card.replaceChildren(...flameParts(data.flames[place]));
	const events = data.flames.map((flame) => flame.event ?? "unknown");

	if (!events.length) return null;
	show(0);
	return section(
		"samples",
		"Samples",
		...(events.length > 1 ? [chooser("Event", events, show)] : []),
		card,
	);
}
