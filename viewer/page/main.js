// Puts the page together, and keeps up with an index that is still growing.
import { withVerdict } from "./actions.js";
import { keepAddress, readAddress } from "./address.js";
import { byId, html } from "./elements.js";
import { embeddedSource } from "./embedded.js";
import { fillHeader } from "./header.js";
import { listenForKeys } from "./keys.js";
import { followLive, holdsStill } from "./live.js";
import { setTheme } from "./palette.js";
import { createPanels } from "./panels.js";
import { FramePlot } from "./plot.js";
import { keepArrows } from "./related.js";
import { servedSource } from "./served.js";
import { change, loadOverview, perform, showTrouble, state, trace, watch } from "./state.js";
import { Timeline } from "./timeline.js";

const POLL_PAUSE_MS = 100;

function followSystemTheme() {
	const dark = matchMedia("(prefers-color-scheme: dark)");
	const follow = () => setTheme(dark.matches ? "dark" : "light");
	dark.addEventListener("change", follow);
	follow();
}

async function followIndex() {
	const { generation } = trace.overview;
	while (!trace.overview.is_final) {
		await new Promise((done) => setTimeout(done, POLL_PAUSE_MS));
		if (holdsStill()) continue;
		if (
			trace.overview.live !== "following" &&
			(await trace.source.status()).revision === state.revision
		)
			continue;
		await loadOverview();
		if (trace.overview.generation !== generation) return location.replace(location.pathname);
		const { frame } = state;
		const judged = frame && !frame.text ? await withVerdict(frame) : frame;
		change({
			revision: trace.overview.revision,
			...(frame === state.frame ? { frame: judged } : {}),
		});
	}
}

function createTimelines() {
	const usual = new Timeline(true);
	const follow = () => (usual.element.hidden = !state.usual);
	watch(["usual"], follow);
	follow();
	return html("div", { class: "timelines" }, new Timeline(false).element, usual.element);
}

async function start() {
	const data = byId("data").textContent?.trim();

	followSystemTheme();
	trace.source = data ? await embeddedSource(data) : servedSource();
	await loadOverview();
	change({ revision: trace.overview.revision });
	await readAddress();
	listenForKeys(fillHeader());
	byId("main").replaceChildren(new FramePlot().element, createTimelines(), ...createPanels());
	keepArrows();
	keepAddress();
	if (!trace.overview.live) return followIndex();
	followLive();
	// It may never end, and the page is not busy meanwhile.
	followIndex().catch(showTrouble);
}

perform(start());
