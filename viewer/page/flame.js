// The top functions of the range, and its flame graph: from callers down, or from callees up.
import { codeCard } from "./code.js";
import {
	button,
	card,
	chooser,
	dispatchKey,
	html,
	link,
	remark,
	showTooltip,
	textField,
} from "./elements.js";
import { countLabel, countOf, shareLabel, timeLabel } from "./labels.js";
import { lacksDetail } from "./lists.js";
import { tintName } from "./palette.js";
import { nameOf } from "./source.js";
import { perform, state, trace } from "./state.js";
import { rangeBar } from "./statistics.js";
import { sortableTable } from "./table.js";

/** @import { Flame, FlameNode } from "./source.js" */
/** @import { Column } from "./table.js" */
/** @typedef {{name: string, weight: number, depth: number, parent: ?Call, children: Map<number, Call>}} Call */

const FLAME_ROW = 19;
const NARROWEST_SHARE = 0.002;

/** These outlast the panel. An event of -1 stands for zones. */
const flameChoices = { event: NaN, isBottomUp: false, wanted: "" };

/**
 * @param {Call} parent
 * @param {number} label
 * @param {number} weight
 */
function addCall(parent, label, weight) {
	const call = parent.children.get(label) ?? {
		name: nameOf(label),
		weight: 0,
		depth: parent.depth + 1,
		parent,
		children: new Map(),
	};
	parent.children.set(label, call);
	call.weight += weight;
	return call;
}

/**
 * Calls of one function from several lines become one.
 * @param {Flame} flame
 * @param {boolean} isBottomUp
 */
function callTreeOf({ nodes, weight }, isBottomUp) {
	/** @type {Call} */
	const root = { name: "all", weight, depth: 0, parent: null, children: new Map() };
	const made = [root];

	for (const leaf of nodes) {
		const [parent, name, , , self, total] = leaf;
		if (!isBottomUp) made.push(addCall(made[parent] ?? root, name, total));
		/** @type {FlameNode | undefined} */
		let node = isBottomUp && self ? leaf : undefined;
		while (node?.[3]) node = nodes[node[0] - 1];
		for (let call = root; node; node = nodes[node[0] - 1]) call = addCall(call, node[1], self);
	}
	return root;
}

class FlameGraph {
	/** @type {Map<Call, HTMLButtonElement>} */
	boxes = new Map();
	element = html("div", { class: "flame", role: "group", "aria-label": "Flame graph" });

	/**
	 * @param {Call} root
	 * @param {(weight: number) => string} weightLabel
	 */
	constructor(root, weightLabel) {
		this.root = this.top = root;
		this.weightLabel = weightLabel;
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
	 * A box says what it is right where it is, however far down that may be.
	 * @param {HTMLElement} box
	 * @param {string[]} lines
	 */
	explain(box, lines) {
		box.addEventListener("pointermove", (event) => showTooltip(event, lines));
		box.addEventListener("focus", () => {
			const { left, top } = box.getBoundingClientRect();
			showTooltip({ clientX: left, clientY: top }, lines);
		});
		for (const kind of ["pointerleave", "blur"])
			box.addEventListener(kind, () => showTooltip({ clientX: 0, clientY: 0 }, []));
	}

	/**
	 * @param {Call} call
	 * @param {number} left
	 * @param {number} share
	 */
	addBox(call, left, share) {
		const { wanted } = flameChoices;
		const lines = [call.name, this.weightLabel(call.weight)];
		const attributes = {
			class:
				wanted && call.parent && call.name.toLowerCase().includes(wanted.toLowerCase())
					? "match"
					: "",
			tabindex: call === this.top ? 0 : -1,
			"aria-label": lines.join(": "),
		};
		const box = button(attributes, () => this.zoomTo(call), share > 0.02 ? call.name : "");
		box.style.setProperty("--tint", `var(--${tintName(call.name)})`);
		Object.assign(box.style, {
			left: `${100 * left}%`,
			width: `${100 * share}%`,
			top: `${call.depth * FLAME_ROW}px`,
		});
		this.explain(box, lines);
		box.addEventListener("keydown", (event) =>
			dispatchKey(event, {
				ArrowUp: () => this.focusOn(call.parent),
				ArrowDown: () =>
					this.focusOn([...this.boxes.keys()].find(({ parent }) => parent === call)),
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
			for (const child of [...call.children.values()].sort((a, b) => b.weight - a.weight)) {
				const part = child.weight / Math.max(this.top.weight, 1);
				if (part >= NARROWEST_SHARE) queue.push({ call: child, left: next, share: part });
				next += part;
			}
		}
		this.element.style.height = `${(depth + 1) * FLAME_ROW}px`;
		this.element.replaceChildren();
		for (const box of this.boxes.values()) this.element.append(box);
	}
}

/**
 * The line at which a function spent most.
 * @param {Flame} flame
 * @param {number} name
 */
function heaviestLine({ nodes }, name) {
	const own = nodes.filter((node) => node[1] === name && node[2]);
	return own.sort((a, b) => b[5] - a[5])[0]?.[2];
}

/**
 * @param {Flame} flame
 * @param {(weight: number) => string} amount
 * @param {(line: number) => void} showLine
 */
function functionTable(flame, amount, showLine) {
	const wanted = flameChoices.wanted.toLowerCase();
	const rows = flame.functions
		.filter(([name]) => nameOf(name).toLowerCase().includes(wanted))
		.sort((a, b) => b[1] - a[1] || b[2] - a[2]);
	const placed = new Set(flame.nodes.filter((node) => node[2]).map((node) => node[1]));
	/** @type {Column<(typeof rows)[number]>[]} */
	const columns = [
		{ title: "self", value: (row) => row[1], show: (row) => amount(row[1]) },
		{ title: "total", value: (row) => row[2], show: (row) => amount(row[2]) },
		{
			title: "share",
			value: (row) => row[2],
			show: (row) => shareLabel(row[2] / flame.weight),
		},
		{
			title: "name",
			isText: true,
			value: ([name]) => nameOf(name),
			show: ([name]) =>
				placed.has(name)
					? link(nameOf(name), () => showLine(heaviestLine(flame, name) ?? 0))
					: nameOf(name),
		},
	];
	return sortableTable("Functions", columns, rows, "self");
}

/** @param {() => void} rebuild */
export async function flamePanel(rebuild) {
	const events = trace.overview.sample_events;
	if (Number.isNaN(flameChoices.event))
		flameChoices.event = events.findIndex(({ is_wait }) => !is_wait);
	const { event, isBottomUp } = flameChoices;
	const flame = await trace.source.flame({ ...state.range, ...(event >= 0 ? { event } : {}) });
	/** @param {Partial<typeof flameChoices>} choice */
	const choose = (choice) => {
		Object.assign(flameChoices, choice);
		rebuild();
	};
	const tools = [
		chooser(
			"Made of",
			["zones", ...events.map(({ name }) => nameOf(name))],
			event + 1,
			(place) => choose({ event: place - 1 }),
		),
		button(
			{ "aria-pressed": String(isBottomUp) },
			() => choose({ isBottomUp: !isBottomUp }),
			"Bottom-up",
		),
	];
	if (!flame?.weight)
		return [
			rangeBar(...tools),
			flame ? remark(`There are no ${event < 0 ? "zones" : "samples"} here.`) : lacksDetail(),
		];

	const amount = events[event]?.is_count ? countLabel : timeLabel;
	const graph = new FlameGraph(
		callTreeOf(flame, isBottomUp),
		(weight) => `${amount(weight)}, ${shareLabel(weight / flame.weight)}`,
	);
	const code = html("div", { class: "code-place" });
	const showLine = async (/** @type {number} */ line) =>
		code.replaceChildren(await codeCard(line, event < 0 ? undefined : event));
	const makeTable = () => functionTable(flame, amount, (line) => perform(showLine(line)));
	const table = html("div", {}, makeTable());
	const find = textField("Find", (wanted) => {
		flameChoices.wanted = wanted;
		table.replaceChildren(makeTable());
		graph.draw();
	});
	const cut = flame.is_cut
		? [remark("The narrowest boxes are left out; the table counts them.")]
		: [];
	const picture = card(
		`${amount(flame.weight)} in ${countOf(flame.count, event < 0 ? "zone" : "sample")}`,
		...cut,
		graph.element,
	);

	find.value = flameChoices.wanted;
	picture.classList.add("broad");
	return [
		rangeBar(...tools, find),
		card(event < 0 ? "Top zones" : "Top functions", table),
		code,
		picture,
	];
}
