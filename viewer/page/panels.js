// The tabs under the timeline. Only the one in sight is built, and again when what it shows changes.
import { speak } from "./actions.js";
import { summaryOf } from "./describe.js";
import { selectionPanel } from "./details.js";
import { button, dispatchKey, html, showTooltip } from "./elements.js";
import { flamePanel } from "./flame.js";
import { keysPanel } from "./keys.js";
import { matchesPanel, messagesPanel } from "./lists.js";
import { causesPanel } from "./ranking.js";
import { leftOutPanel, reportPanel } from "./report.js";
import { change, oneAtATime, state, trace, watch } from "./state.js";
import { statisticsPanel } from "./statistics.js";
import { framePanel } from "./verdict.js";

/**
 * @typedef {object} Tab
 * @property {string} id
 * @property {string} title
 * @property {(rebuild: () => void) => Promise<Node[]>} build
 * @property {(keyof typeof state)[]} follows
 * @property {() => unknown} [isOffered]
 */

const hasFrames = () => trace.overview.sets.length;
const hasMessages = () => [...trace.lanes.values()].some(({ kind }) => kind === "messages");

/** @type {Tab[]} */
const TABS = [
	{
		id: "causes",
		title: "Causes",
		build: causesPanel,
		follows: ["revision", "set", "cause"],
		isOffered: hasFrames,
	},
	{
		id: "frame",
		title: "Frame",
		build: framePanel,
		follows: ["frame", "usual"],
		isOffered: hasFrames,
	},
	{ id: "selection", title: "Selection", build: selectionPanel, follows: ["item"] },
	{ id: "statistics", title: "Statistics", build: statisticsPanel, follows: ["range"] },
	{ id: "flame", title: "Flame graph", build: flamePanel, follows: ["range"] },
	{ id: "matches", title: "Matches", build: matchesPanel, follows: ["search"] },
	{
		id: "messages",
		title: "Messages",
		build: messagesPanel,
		follows: ["revision", "range"],
		isOffered: hasMessages,
	},
	{
		id: "report",
		title: "Report",
		build: reportPanel,
		follows: ["revision"],
		isOffered: () => !trace.overview.live,
	},
	{
		id: "left-out",
		title: "Left out",
		build: leftOutPanel,
		follows: [],
		isOffered: () => trace.source.leftOut,
	},
	{ id: "keys", title: "Keys", build: keysPanel, follows: [] },
];

/**
 * Puts the new content in, with the focus on the same control as before.
 * @param {HTMLElement} body
 * @param {Node[]} content
 */
function replaceKeepingFocus(body, content) {
	const controls = () => [...body.querySelectorAll("button, select, input")];
	const place = controls().findIndex((control) => control === document.activeElement);
	const words = document.activeElement?.textContent;

	body.replaceChildren(...content);
	if (place < 0) return;
	const same = [controls()[place], ...controls()].find(
		(control) => control?.textContent === words,
	);
	(same instanceof HTMLElement ? same : body).focus({ preventScroll: true });
}

/** @param {HTMLElement} panel Whose height the bar sets. */
function splitter(panel) {
	const bar = html("div", {
		class: "splitter",
		role: "separator",
		tabindex: 0,
		"aria-label": "Height of the panel",
	});
	/** @param {number} height */
	const resize = (height) =>
		panel.style.setProperty(
			"--height",
			`${Math.min(Math.max(height, 34), innerHeight - 160)}px`,
		);

	bar.addEventListener("pointerdown", (event) => bar.setPointerCapture(event.pointerId));
	bar.addEventListener(
		"pointermove",
		(event) => bar.hasPointerCapture(event.pointerId) && resize(innerHeight - event.clientY),
	);
	bar.addEventListener("keydown", (event) =>
		dispatchKey(event, {
			ArrowUp: () => resize(panel.clientHeight + 40),
			ArrowDown: () => resize(panel.clientHeight - 40),
		}),
	);
	return bar;
}

export function createPanels() {
	const body = html("div", { id: "panel", role: "tabpanel", tabindex: -1 });
	const buttons = TABS.map(({ id, title }) =>
		button({ role: "tab", "aria-controls": "panel" }, () => change({ tab: id }), title),
	);
	const list = html("div", { role: "tablist", "aria-label": "Panels" }, ...buttons);
	const panel = html("div", { class: "panels" }, list, body);
	const chosenTab = () => TABS.find(({ id }) => id === state.tab) ?? /** @type {Tab} */ (TABS[0]);

	const rebuild = oneAtATime(async () => {
		const tab = chosenTab();
		const content = await tab.build(rebuild);
		if (tab !== chosenTab()) return;
		showTooltip({ clientX: 0, clientY: 0 }, []);
		replaceKeepingFocus(body, content);
		if (panel.dataset["tab"] !== tab.id) body.scrollTop = 0;
		panel.dataset["tab"] = tab.id;
	});
	const markTabs = () =>
		buttons.forEach((each, i) => {
			each.hidden = !(TABS[i]?.isOffered ?? (() => true))();
			each.ariaSelected = String(TABS[i] === chosenTab());
			each.tabIndex = TABS[i] === chosenTab() ? 0 : -1;
		});
	/** @param {number} by */
	const stepTab = (by) => {
		const offered = buttons.filter(({ hidden }) => !hidden);
		const next = offered.at(
			(offered.findIndex(({ tabIndex }) => tabIndex === 0) + by) % offered.length,
		);
		next?.click();
		next?.focus();
	};

	list.addEventListener("keydown", (event) =>
		dispatchKey(event, { ArrowLeft: () => stepTab(-1), ArrowRight: () => stepTab(1) }),
	);
	for (const tab of TABS) watch(tab.follows, () => tab === chosenTab() && rebuild());
	watch(["tab", "revision"], markTabs);
	watch(["tab"], rebuild);
	watch(["item"], () => state.item && speak(summaryOf(state.item).join(". ")));
	watch(["frame"], () => state.frame && speak(summaryOf(state.frame).join(". ")));
	markTabs();
	rebuild();
	return [splitter(panel), panel];
}
