// Uses the page as a person would, and reads back what it shows.
import assert from "node:assert/strict";
import { settle } from "./browser.js";

/** @import { KeyInput, Page } from "puppeteer-core" */

const TIMELINE = ".timeline:not(.usual)";

export class User {
	/** @param {Page} page */
	constructor(page) {
		this.page = page;
	}

	/** @param {KeyInput[]} keys */
	async press(...keys) {
		for (const key of keys) {
			await this.page.keyboard.press(key);
			await settle(this.page);
		}
	}

	/** @param {string} selector Which may also be the words on a button, after the place to look in. */
	async click(selector, words = "") {
		const handle = await this.page.evaluateHandle(
			(wanted, text) =>
				[...document.querySelectorAll(wanted)].find((each) =>
					each.textContent?.includes(text),
				),
			words ? `${selector} button` : selector,
			words,
		);
		const element = handle.asElement();
		assert.ok(element, `there is no ${selector} ${words}`);
		await /** @type {import("puppeteer-core").ElementHandle<Element>} */ (element).click();
		await settle(this.page);
	}

	/** @param {string} title */
	openTab(title) {
		return this.click("[role=tablist]", title);
	}

	/**
	 * @param {string} label
	 * @param {string} text
	 */
	async fill(label, text) {
		await this.page.$eval(`input[aria-label="${label}"]`, (field) => field.select());
		await this.page.focus(`input[aria-label="${label}"]`);
		await (text ? this.page.keyboard.type(text) : this.page.keyboard.press("Backspace"));
		await settle(this.page);
	}

	/** @param {string} selector */
	async textOf(selector) {
		await settle(this.page);
		return this.page.$$eval(selector, (all) =>
			all
				.map((each) => /** @type {HTMLElement} */ (each).innerText)
				.join("\n")
				.replace(/\s+/g, " "),
		);
	}

	/**
	 * @param {RegExp} pattern
	 * @param {string} selector
	 */
	async sees(pattern, selector = "#panel") {
		assert.match(await this.textOf(selector), pattern);
	}

	/** @param {string} label Of a table. Returns its rows, by the columns' titles. */
	rowsOf(label) {
		return this.page.$eval(`table[aria-label="${label}"]`, (table) => {
			const [titles = [], ...rows] = [...table.rows].map((row) =>
				[...row.cells].map((cell) => cell.textContent ?? ""),
			);
			return rows.map((row) => Object.fromEntries(row.map((cell, i) => [titles[i], cell])));
		});
	}

	async address() {
		await settle(this.page);
		return new URLSearchParams(await this.page.evaluate(() => location.hash.slice(1)));
	}

	async span(key = "view") {
		const [from = NaN, to = NaN] = ((await this.address()).get(key) ?? "")
			.split("_")
			.map(Number);
		return { from, to, length: to - from };
	}

	/** @param {Record<string, string>} members */
	async goTo(members) {
		await this.page.evaluate(
			(hash) => {
				const changed = new Promise((done) => addEventListener("hashchange", done));
				location.hash = hash;
				return changed.then(() => null);
			},
			new URLSearchParams({ ...members, anew: String(Math.random()) }).toString(),
		);
		await settle(this.page);
	}

	/** @param {string} selector */
	boxOf(selector) {
		return this.page.$eval(selector, (each) => {
			const { x, y, width, height } = each.getBoundingClientRect();
			return { x, y, width, height };
		});
	}

	/** The titles of the tracks in sight, from the top. */
	tracks() {
		return this.page.$$eval(`${TIMELINE} .track`, (all) =>
			all.map((each) => each.getAttribute("title")?.split("\n")[0]),
		);
	}

	/**
	 * The point of the timeline at a time, so many pixels down a track; or without one, on the ruler.
	 * @param {number} time
	 * @returns {Promise<[number, number]>}
	 */
	async pointAt(time, track = "", down = 10) {
		const { from, length } = await this.span();
		const canvas = await this.boxOf(`${TIMELINE} canvas`);
		const { y } = track ? await this.boxOf(`${TIMELINE} .track[title^="${track}"]`) : canvas;
		return [
			Math.round(canvas.x + (canvas.width * (time - from)) / length),
			Math.round(y + down),
		];
	}

	/** @param {[number, number]} point */
	async clickAt(point) {
		await this.page.mouse.click(...point);
		await settle(this.page);
	}

	/**
	 * @param {[number, number]} from
	 * @param {[number, number]} to
	 */
	async drag(from, to) {
		await this.page.mouse.move(...from);
		await this.page.mouse.down();
		await this.page.mouse.move(...to, { steps: 2 });
		await this.page.mouse.up();
		await settle(this.page);
	}

	/**
	 * How many of the timeline's pixels have one of the style sheet's colours.
	 * @param {string} name
	 * @param {[number, number, number, number]} [area] On the screen: a corner, a width and a height.
	 */
	async pixelsOf(name, area) {
		await settle(this.page);
		return this.page.$eval(
			`${TIMELINE} canvas`,
			(canvas, property, part) => {
				const { x, y, width, height } = canvas.getBoundingClientRect();
				const [left = x, top = y, across = width, down = height] = part;
				const wanted = parseInt(
					getComputedStyle(canvas).getPropertyValue(property).trim().slice(1),
					16,
				);
				const copy = new OffscreenCanvas(across, down).getContext("2d");
				copy?.drawImage(canvas, Math.round(x - left), Math.round(y - top));
				const data = copy?.getImageData(0, 0, across, down).data ?? new Uint8Array();
				const pixels = new DataView(data.buffer);
				let count = 0;
				for (let at = 0; at < data.length; at += 4)
					count += Number(pixels.getUint32(at) >>> 8 === wanted);
				return count;
			},
			`--${name}`,
			area ?? [],
		);
	}
}
