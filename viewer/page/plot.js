// The length of every frame over time. It also shows which part the timeline is on.
import { chooseFrame, findFrame, fit, stepFrame, withinTrace } from "./actions.js";
import { causeShape } from "./causes.js";
import { summaryOf } from "./describe.js";
import { button, chooser, dispatchKey, html } from "./elements.js";
import { listenForGestures } from "./gestures.js";
import { countLabel, countOf, timeLabel } from "./labels.js";
import { fillSpan, xOf } from "./paint.js";
import { color, prepareCanvas } from "./palette.js";
import { INCOMPLETE, nameOf } from "./source.js";
import {
	change,
	chosenSet,
	laneIds,
	onceAFrame,
	oneAtATime,
	perform,
	state,
	trace,
	trackName,
	watch,
} from "./state.js";

/** @import { Scene } from "./paint.js" */
/** @import { Entry, FrameSet, Span } from "./source.js" */

const PLOT_HEADROOM = 14;
const MARKER_REACH = 7;

export class FramePlot {
	/** @type {?Span} Null shows all. */
	zoom = null;
	/** @type {Entry[]} */
	frames = [];
	/** @type {Entry[]} */
	verdicts = [];
	/** @type {?number[]} Starts and ends of the chosen cause's frames. */
	ofCause = null;
	canvas = html("canvas", { tabindex: 0, role: "application", "aria-label": "Frame plot" });
	figures = html("div", { class: "figures" });
	sets = html("span");
	number = html("input", {
		type: "number",
		min: 0,
		placeholder: "Frame",
		"aria-label": "Go to frame",
	});
	redraw = onceAFrame(() => this.draw());
	refetch = oneAtATime(() => this.fetch());

	constructor() {
		/** @type {(label: string, text: string, order: "next" | "previous") => HTMLElement} */
		const stepper = (label, text, order) =>
			button(
				{ "aria-label": label, title: label },
				() => perform(stepFrame(order, true)),
				text,
			);
		const steppers = [
			stepper("Previous late frame", "‹", "previous"),
			stepper("Next late frame", "›", "next"),
		];
		const side = html(
			"div",
			{ class: "side" },
			this.figures,
			html("div", { class: "toolbar" }, this.number, ...steppers, this.sets),
		);

		this.element = html(
			"section",
			{ class: "plot", "aria-label": "Frames" },
			side,
			this.canvas,
		);
		new ResizeObserver(this.refetch).observe(this.canvas);
		watch(["revision", "set", "cause"], this.refetch);
		watch(["view", "theme"], this.redraw);
		watch(["frame"], () => this.showNumber());
		this.showNumber();
		this.listen();
		this.refetch();
	}

	showNumber() {
		this.number.value = String(state.frame?.value ?? "");
		this.redraw();
	}

	get span() {
		return (
			this.zoom ??
			withinTrace({
				from: 2 * trace.overview.from - trace.overview.to,
				to: 2 * trace.overview.to,
			})
		);
	}

	/** @param {FrameSet} set */
	showFigures(set) {
		const { sets } = trace.overview;
		this.figures.replaceChildren(
			html(
				"div",
				{},
				html("strong", { class: set.late ? "late" : "" }, `${countLabel(set.late)} late`),
				` of ${countOf(set.count, "frame")}`,
			),
			html(
				"div",
				{ class: "quiet" },
				`median ${timeLabel(set.median)}, worst ${timeLabel(set.worst)}`,
			),
		);
		if (sets.length > 1 && this.sets.querySelectorAll("option").length !== sets.length) {
			const names = sets.map(({ track }, i) => `${i + 1}: ${trackName(track)}`);
			this.sets.replaceChildren(
				chooser("Set of frames", names, state.set, (place) =>
					change({ set: place, frame: null, usual: null, cause: 0 }),
				),
			);
		}
		const list = this.sets.querySelector("select");
		if (list) list.selectedIndex = state.set;
	}

	async fetch() {
		const set = chosenSet();
		this.element.hidden = !set;
		if (!set) return;
		const { from, to } = this.span;
		const [frames = 0, verdicts = 0] = ["frames", "verdicts"].flatMap((kind) =>
			laneIds(set.track, kind),
		);
		const question = { from, to, step: (to - from) / Math.max(this.canvas.clientWidth, 1) };
		const lanes = await trace.source.view({ ...question, lanes: [frames, verdicts] });
		const marks = state.cause
			? await trace.source.marks({ ...question, lanes: [verdicts], place: state.cause })
			: null;

		this.frames = lanes.get(frames) ?? [];
		this.verdicts = lanes.get(verdicts) ?? [];
		this.ofCause = marks?.get(verdicts) ?? null;
		this.showFigures(set);
		this.redraw();
	}

	/**
	 * Heights go by the square root, so that usual frames still show beside a long hang.
	 * @param {FrameSet} set
	 * @param {number} height
	 */
	heightsFor(set, height) {
		const judged = this.frames.filter(({ flags }) => !(flags & INCOMPLETE));
		const worst = judged.reduce((most, { peak }) => Math.max(most, peak), 0);
		const top = Math.min(Math.max(worst, 2 * set.budget), 30 * set.budget);
		return (/** @type {number} */ length) =>
			Math.round(height - (height - PLOT_HEADROOM) * Math.sqrt(Math.min(length / top, 1)));
	}

	/**
	 * @param {Scene} scene
	 * @param {Entry} entry
	 * @param {number} y
	 */
	drawBar(scene, entry, y) {
		const left = Math.floor(xOf(scene, entry.start));
		const width = Math.floor(xOf(scene, entry.end)) - left;
		scene.context.fillRect(left, y, Math.max(width - (width > 3 ? 1 : 0), 1), scene.height - y);
	}

	/** @param {Entry} verdict */
	isSingledOut(verdict) {
		return (
			this.ofCause?.some(
				(time, i) => i % 2 === 0 && time >= verdict.start && time < verdict.end,
			) ?? true
		);
	}

	/**
	 * @param {Scene} scene
	 * @param {(length: number) => number} yOf
	 */
	drawVerdicts(scene, yOf) {
		const { context } = scene;
		/** @type {Set<number>} */
		const marked = new Set();

		for (const verdict of [...this.verdicts].sort((a, b) => b.peak - a.peak)) {
			const x = xOf(scene, (verdict.start + verdict.end) / 2);
			const cause = nameOf(verdict.name);
			const isSingledOut = this.isSingledOut(verdict);
			context.fillStyle = color(isSingledOut ? `cause-${cause}` : "frame");
			this.drawBar(scene, verdict, yOf(verdict.peak));
			if (!isSingledOut || marked.has(Math.round(x / 10))) continue;
			marked.add(Math.round(x / 10));
			context.save();
			context.translate(x, yOf(verdict.peak) - 7);
			context.scale(0.75, 0.75);
			context.fill(new Path2D(causeShape(cause)));
			context.restore();
		}
	}

	draw() {
		const set = chosenSet();
		const canvas = prepareCanvas(this.canvas);
		if (!set || !canvas.width) return;
		const { context, width, height } = canvas;
		const { from, to } = this.span;
		const scene = { ...canvas, from, scale: width / (to - from) };
		const yOf = this.heightsFor(set, height);
		const budget = `budget ${timeLabel(set.budget)}`;

		if (state.view.to - state.view.from < 0.98 * (to - from)) {
			context.fillStyle = `${color("accent")}38`;
			fillSpan(scene, state.view);
			context.fillStyle = color("accent");
			for (const time of [state.view.from, state.view.to])
				fillSpan(scene, { from: time, to: time });
		}
		for (const frame of this.frames) {
			context.fillStyle = color(
				frame.flags & INCOMPLETE
					? "faint-line"
					: frame.peak > set.late_after
						? "late"
						: "frame",
			);
			this.drawBar(scene, frame, yOf(frame.peak));
		}
		this.drawVerdicts(scene, yOf);
		context.fillStyle = color("quiet");
		for (let x = 0; x < width; x += 8) context.fillRect(x, yOf(set.budget), 4, 1);
		context.strokeStyle = color("ground");
		context.lineWidth = 3;
		context.strokeText(budget, 4, yOf(set.budget) - 8);
		context.fillText(budget, 4, yOf(set.budget) - 8);
		if (!state.frame) return;
		context.fillStyle = color("ink");
		context.fill(
			new Path2D(
				`M${xOf(scene, (state.frame.start + state.frame.end) / 2)} ${height - 8}l5 8h-10z`,
			),
		);
	}

	/**
	 * A late frame near the pointer comes before the frame right under it.
	 * @param {number} x
	 */
	entryAt(x) {
		const { from, to } = this.span;
		const perPixel = (to - from) / this.canvas.clientWidth;
		const time = from + x * perPixel;
		const under = this.frames.find(({ start, end }) => start <= time + perPixel && end >= time);
		const reach = under && under.end - under.start > 4 * perPixel ? 0 : MARKER_REACH * perPixel;
		const near = this.verdicts.filter(
			({ start, end }) => start <= time + reach && end >= time - reach,
		);
		return near.sort((a, b) => b.peak - a.peak)[0] ?? under;
	}

	/** @param {Entry | undefined} entry */
	async choose(entry) {
		if (!entry) return;
		const within = { from: entry.start + 1, to: entry.end - 1 };
		const frame = await findFrame({ ...within, order: "longest" });
		if (frame) await chooseFrame(frame);
		else fit(within);
	}

	listen() {
		listenForGestures(this.canvas, {
			span: () => this.span,
			setSpan: (span) => {
				this.zoom =
					span.to - span.from < trace.overview.to - trace.overview.from ? span : null;
				this.refetch();
			},
			selects: (_, event) => !event.shiftKey,
			select: (span) => fit(span, 0),
			click: ({ x }) => perform(this.choose(this.entryAt(x))),
			describe: ({ x }) => {
				const entry = this.entryAt(x);
				return entry ? summaryOf(entry) : [];
			},
		});
		this.canvas.addEventListener("keydown", (event) =>
			dispatchKey(event, {
				ArrowLeft: () => perform(stepFrame("previous", false)),
				ArrowRight: () => perform(stepFrame("next", false)),
				"Shift+ArrowLeft": () => perform(stepFrame("previous", true)),
				"Shift+ArrowRight": () => perform(stepFrame("next", true)),
			}),
		);
		this.number.addEventListener("change", () => {
			const wanted = Math.min(this.number.valueAsNumber, Number.MAX_SAFE_INTEGER);
			if (wanted >= 0)
				perform(findFrame({ least_value: wanted, most_value: wanted }).then(chooseFrame));
		});
	}
}
