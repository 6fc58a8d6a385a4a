// The timeline. It asks only for the lanes in sight, and draws what it has until more comes.
import {
	chooseFrame,
	fit,
	goToItem,
	itemOf,
	SEARCHED_KINDS,
	setView,
	spanOfEntry,
	toggled,
} from "./actions.js";
import { summaryOf } from "./describe.js";
import { dispatchKey, html } from "./elements.js";
import { listenForGestures } from "./gestures.js";
import { FRAME_GROUP, layOutRows } from "./layout.js";
import {
	paintArrows,
	paintFrame,
	paintPath,
	paintPathGround,
	paintRange,
	paintRuler,
	paintUnrecorded,
	paintVblankLines,
	RULER_HEIGHT,
} from "./overlays.js";
import { paintBands, paintMarks, runsOfSamples, xOf } from "./paint.js";
import { color, prepareCanvas } from "./palette.js";
import { keyOf, lengthOf } from "./source.js";
import {
	change,
	chosenSet,
	laneIds,
	laneOf,
	onceAFrame,
	oneAtATime,
	perform,
	state,
	trace,
	watch,
} from "./state.js";
import { TrackTitles } from "./track_titles.js";

/** @import { Point } from "./gestures.js" */
/** @import { Row } from "./layout.js" */
/** @import { Band, Scene } from "./paint.js" */
/** @import { Entry } from "./source.js" */

const PIXELS_IN_A_STEP = 2;
/** How much more than the view is fetched on each side, so that a pan has something to show. */
const FETCH_MARGIN = 0.1;
const POINTER_REACH = 4;

export class Timeline {
	/** @type {Map<number, Entry[]>} */
	entries = new Map();
	/** @type {Map<number, number[]>} */
	marks = new Map();
	layout = layOutRows();
	titles = new TrackTitles();
	base = html("span", { class: "base quiet" });
	spacer = html("div");
	redraw = onceAFrame(() => this.draw());
	refetch = oneAtATime(() => this.fetch());
	remark = oneAtATime(() => this.fetchMarks());

	/** @param {boolean} isUsual It shows the usual frame, with its start under the chosen one's. */
	constructor(isUsual) {
		const name = isUsual ? "Timeline of a usual frame" : "Timeline";
		this.isUsual = isUsual;
		this.canvas = html("canvas", { tabindex: 0, role: "application", "aria-label": name });
		this.corner = html(
			"div",
			{ class: "corner" },
			isUsual ? html("strong", {}, "A usual frame") : "",
			this.base,
		);
		this.window = html(
			"div",
			{ class: "window" },
			this.corner,
			this.titles.element,
			this.canvas,
		);
		this.element = html(
			"div",
			{ class: isUsual ? "timeline usual" : "timeline", tabindex: -1 },
			this.window,
			this.spacer,
		);

		this.element.addEventListener("scroll", () => this.update());
		let formerHeight = 0;
		// The panel that opens with an item's details must not cover the item.
		new ResizeObserver(() => {
			this.update();
			if (state.item) this.revealLane(state.item.lane, formerHeight);
			formerHeight = this.element.clientHeight;
		}).observe(this.element);
		watch(["revision", "pinned", "hidden", "folded", "filter", "frame"], () => this.arrange());
		watch(["view", "usual", "search"], () => this.update());
		watch(["range", "item", "arrows", "theme"], this.redraw);
		watch(["filter"], () => (this.element.scrollTop = 0));
		watch(["item"], () => state.item && this.revealLane(state.item.lane));
		this.listen();
		this.arrange();
	}

	get offset() {
		return this.isUsual && state.usual && state.frame
			? state.usual.start - state.frame.start
			: 0;
	}

	get span() {
		return { from: state.view.from + this.offset, to: state.view.to + this.offset };
	}

	/** Pinned tracks stay in place, unless they would leave little room for the rest. */
	get fixedHeight() {
		const { pinnedHeight } = this.layout;
		return pinnedHeight < 0.6 * this.element.clientHeight ? pinnedHeight : 0;
	}

	/** @param {Row} row */
	yOf(row) {
		return (
			RULER_HEIGHT +
			row.top -
			(row.isPinned && this.fixedHeight ? 0 : Math.round(this.element.scrollTop))
		);
	}

	rowsInSight() {
		const [top, height, { fixedHeight }] = [
			this.element.scrollTop,
			this.element.clientHeight,
			this,
		];
		return this.layout.rows
			.filter(
				(row) =>
					row.top < fixedHeight ||
					(row.top + row.height > top + fixedHeight && row.top < top + height),
			)
			.map((row) => ({ row, y: this.yOf(row) }));
	}

	/**
	 * @param {{row: Row, y: number}[]} rows
	 * @returns {Band[]} A set's verdicts follow its frames, in the same place.
	 */
	bandsOf(rows) {
		const height = this.element.clientHeight;
		const bands = rows.flatMap(({ row, y }) =>
			row.bands.flatMap((band) =>
				(band.lane.kind === "frames" ? band.lane.track.lanes : [band.lane]).map((lane) => ({
					lane,
					y: y + band.top,
					height: band.height,
					entries: this.entries.get(lane.id) ?? [],
				})),
			),
		);
		return bands.filter((band) => band.y + band.height > 0 && band.y < height);
	}

	arrange() {
		const before = this.shownFrame;
		this.layout = layOutRows();
		this.shownFrame = state.frame?.start;
		if (
			before !== this.shownFrame &&
			this.layout.rows.some(({ group }) => group === FRAME_GROUP)
		)
			this.element.scrollTop = 0;
		this.update();
	}

	update() {
		const height = this.element.clientHeight;
		if (!height) return;
		this.window.style.height = `${height}px`;
		this.spacer.style.height = `${Math.max(this.layout.height + RULER_HEIGHT - height, 0)}px`;
		this.redraw();
		this.refetch();
		this.remark();
	}

	/**
	 * @param {number} lane
	 * @param {number} [formerHeight] If given, only a lane that was in sight at that height.
	 */
	revealLane(lane, formerHeight) {
		const row = this.layout.rows.find(({ bands }) =>
			bands.some((band) => band.lane.id === lane),
		);
		const band = row?.bands.find((each) => each.lane.id === lane);
		if (!row || !band || row.top < this.fixedHeight) return;
		const [y, height] = [this.yOf(row) + band.top, this.element.clientHeight];
		const isAbove = y < RULER_HEIGHT + this.fixedHeight;
		if (formerHeight !== undefined && (isAbove || y > formerHeight)) return;
		if (isAbove || y + band.height > height)
			this.element.scrollTop += y - (height + this.fixedHeight) / 2;
	}

	// ---- Fetching ----

	question() {
		const { from, to } = this.span;
		const margin = FETCH_MARGIN * (to - from);
		const step = Math.floor(
			(PIXELS_IN_A_STEP * (to - from)) / Math.max(this.canvas.clientWidth, 1),
		);
		const lanes = this.bandsOf(this.rowsInSight()).map(({ lane }) => lane.id);
		return { from: Math.floor(from - margin), to: Math.ceil(to + margin), step, lanes };
	}

	/** Those that are drawn through all tracks: unrecorded time, and the first display's vblanks. */
	backdropLanes() {
		const display = trace.overview.tracks.find(({ kind }) => kind === "display");
		const showsDisplay = display && !state.hidden.includes(display.id);
		return [
			laneIds(0, "unrecorded")[0],
			showsDisplay ? laneIds(display.id, "vblanks")[0] : undefined,
		];
	}

	async fetch() {
		const question = this.question();
		const lanes = [...new Set([...question.lanes, ...this.backdropLanes()])].filter(
			(id) => id !== undefined,
		);
		if (lanes.length) this.entries = await trace.source.view({ ...question, lanes });
		for (const [id, entries] of this.entries) {
			const { kind = "", depth = 0 } = trace.lanes.get(id) ?? {};
			const event = kind === "samples" ? trace.overview.sample_events[depth] : undefined;
			if (event && !event.is_count && !event.is_wait)
				this.entries.set(id, runsOfSamples(entries, question.step));
		}
		this.redraw();
	}

	async fetchMarks() {
		const question = { ...this.question(), text: state.search, kinds: SEARCHED_KINDS };
		if (!state.search && !this.marks.size) return;
		this.marks =
			state.search && question.lanes.length ? await trace.source.marks(question) : new Map();
		this.redraw();
	}

	// ---- Drawing ----

	/**
	 * @param {Scene} scene
	 * @param {{row: Row, y: number}[]} rows
	 */
	drawRows(scene, rows) {
		const { context, width } = scene;
		const bands = this.bandsOf(rows);
		const { item } = state;

		for (const { row, y } of rows) {
			context.fillStyle = color(row.track ? "ground" : "panel");
			if (row.isPinned || !row.track) context.fillRect(0, y, width, row.height);
			context.fillStyle = color("faint-line");
			context.fillRect(0, y + row.height - 1, width, 1);
		}
		paintBands(scene, bands);
		for (const band of bands) {
			const marks = this.marks.get(band.lane.id);
			if (marks) paintMarks(scene, band, marks);
			if (item?.lane !== band.lane.id) continue;
			const left = Math.round(xOf(scene, item.start));
			context.strokeStyle = color("ink");
			context.lineWidth = 2;
			context.strokeRect(
				left - 1,
				band.y - 1,
				Math.round(xOf(scene, item.end)) - left + 2,
				band.height + 2,
			);
		}
	}

	draw() {
		const began = performance.now();
		const { from, to } = this.span;
		const canvas = prepareCanvas(this.canvas);
		const scene = { ...canvas, from, scale: canvas.width / (to - from) };
		const rows = this.rowsInSight();
		const [unrecorded, vblanks] = this.backdropLanes().map((id) => this.entries.get(id ?? -1));
		const frame = this.isUsual ? state.usual : state.frame;
		/** @param {number} id */
		const find = (id) => {
			const row = this.layout.byTrack.get(id);
			return row ? { y: this.yOf(row), height: row.height - 1 } : null;
		};

		if (!canvas.width || !canvas.height) return;
		this.titles.show(rows);
		if (frame) paintPathGround(scene, frame, find);
		for (const isPinned of [false, true])
			this.drawRows(
				scene,
				rows.filter(({ row }) => row.isPinned === isPinned),
			);
		paintVblankLines(scene, vblanks ?? []);
		paintUnrecorded(scene, unrecorded ?? []);
		if (frame) paintFrame(scene, frame, chosenSet()?.budget ?? Infinity);
		if (frame) paintPath(scene, frame, find);
		paintArrows(scene, find);
		this.base.textContent = paintRuler(scene);
		paintRange(scene);
		if (this.entries.size && !performance.getEntriesByName("shown").length)
			performance.mark("shown");
		performance.clearMeasures("draw");
		performance.measure("draw", { start: began });
	}

	// ---- The pointer and the keys ----

	/** @param {Point} point */
	entryAt({ x, y }) {
		const { from, to } = this.span;
		const perPixel = (to - from) / this.canvas.clientWidth;
		const time = from + x * perPixel;
		const isInFixed = y < RULER_HEIGHT + this.fixedHeight;
		const rows = this.rowsInSight().filter(({ row }) => !isInFixed || row.isPinned);
		const bands = this.bandsOf(rows).filter(
			(band) => y >= Math.max(band.y, RULER_HEIGHT) && y <= band.y + band.height + 1,
		);
		let nearest;
		let least = POINTER_REACH * perPixel;

		for (const entry of bands.flatMap(({ entries }) => entries)) {
			const distance = Math.max(entry.start - time, time - entry.end, 0);
			if (distance <= least) [nearest, least] = [entry, distance];
		}
		return nearest;
	}

	/** @param {Entry | undefined} entry */
	async choose(entry) {
		const item = entry && (await itemOf(entry));
		if (item && laneOf(item).track.kind === "frames") await chooseFrame(item, false);
		else if (item) change({ item, tab: "selection" });
		else if (entry) fit(spanOfEntry(entry));
		else change({ item: null });
	}

	/** @param {"next" | "previous"} order */
	async stepAlong(order) {
		const { item } = state;
		if (!item) return this.stepAcross(1);
		goToItem((await trace.source.items({ lanes: [item.lane], order, after: keyOf(item) }))[0]);
	}

	/**
	 * Goes to the nearest item in the next lane that has one in sight.
	 * @param {1 | -1} by
	 */
	async stepAcross(by) {
		const { item } = state;
		const { from, to } = this.span;
		const all = this.layout.rows.flatMap(({ bands }) => bands.map(({ lane }) => lane.id));
		const lanes = by > 0 ? all : all.reverse();
		const start = Math.round(item ? Math.max(item.start, from) : (from + to) / 2);
		const end = item ? Math.min(item.end, to) : start;

		for (const lane of lanes.slice(lanes.indexOf(item?.lane ?? -1) + 1).slice(0, 50)) {
			const [under] = await trace.source.items({
				lanes: [lane],
				from: start,
				to: end,
				order: "longest",
			});
			const [near] = under
				? [under]
				: await trace.source.items({ lanes: [lane], from, to, order: "longest" });
			if (near) return change({ item: near, tab: "selection" });
		}
	}

	listen() {
		listenForGestures(this.canvas, {
			span: () => state.view,
			setSpan: setView,
			selects: ({ y }, event) => y < RULER_HEIGHT || event.shiftKey || event.button === 2,
			select: ({ from, to }, isDone) => {
				const keepsTab = !isDone || ["statistics", "flame", "messages"].includes(state.tab);
				change({
					range: { from: from + this.offset, to: to + this.offset },
					tab: keepsTab ? state.tab : "statistics",
				});
			},
			click: (point) =>
				point.y < RULER_HEIGHT
					? change({ range: null })
					: perform(this.choose(this.entryAt(point))),
			describe: (point) => {
				const entry = this.entryAt(point);
				return entry ? summaryOf(entry) : [];
			},
			scroll: (pixels) => (this.element.scrollTop += pixels),
		});
		this.canvas.addEventListener("dblclick", ({ offsetX, offsetY }) => {
			const entry = this.entryAt({ x: offsetX, y: offsetY });
			if (entry && lengthOf(entry))
				fit({ from: entry.start - this.offset, to: entry.end - this.offset });
		});
		this.canvas.addEventListener("keydown", (event) =>
			dispatchKey(event, {
				ArrowLeft: () => perform(this.stepAlong("previous")),
				ArrowRight: () => perform(this.stepAlong("next")),
				ArrowUp: () => perform(this.stepAcross(-1)),
				ArrowDown: () => perform(this.stepAcross(1)),
				p: () =>
					state.item &&
					change({ pinned: toggled(state.pinned, laneOf(state.item).track.id) }),
			}),
		);
	}
}
