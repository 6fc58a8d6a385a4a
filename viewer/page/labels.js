// Numbers as the command prints them.

/**
 * Three significant digits.
 * @param {number} value
 * @param {string[]} units Each a thousand times the one before.
 */
function scaledLabel(value, units) {
	const size = Math.round(Math.abs(value));
	let power = 0;
	while (power < 9 && size >= 999.5 * 10 ** power) power++;
	const unit = Math.ceil(power / 3);
	const decimals = 3 * unit - power;
	const digits = Math.floor(size / 10 ** power + 0.5) / 10 ** decimals;
	return `${value < 0 ? "-" : ""}${digits.toFixed(decimals)} ${units[unit]}`;
}

/** @param {number | null | undefined} ns */
export function timeLabel(ns) {
	return typeof ns === "number" ? scaledLabel(ns, ["ns", "µs", "ms", "s"]) : "–";
}

/** @param {number} bytes */
export function sizeLabel(bytes) {
	return scaledLabel(bytes, ["B", "kB", "MB", "GB"]);
}

/** @param {number} ns From the trace's start. */
export function momentLabel(ns, decimals = 6) {
	return `${(ns / 1e9).toFixed(decimals)} s`;
}

/** @param {number} count */
export function countLabel(count) {
	return count.toLocaleString("en");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function countOf(count, noun) {
	return `${countLabel(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * An exact half goes to the even digit, as printf has it.
 * @param {number} real
 * @param {number} decimals
 */
function fixedLabel(real, decimals) {
	const scaled = real * 10 ** decimals;
	const isHalf = Number.isInteger(real * 2 ** (decimals + 1)) && !Number.isInteger(scaled);
	return (isHalf ? (2 * Math.round(scaled / 2)) / 10 ** decimals : real).toFixed(decimals);
}

/** @param {number} real */
export function realLabel(real) {
	if (Number.isSafeInteger(real)) return countLabel(real);
	return Math.abs(real) < 0.1 || Math.abs(real) >= 2 ** 53
		? real.toPrecision(3)
		: fixedLabel(real, 2);
}

/** @param {number} share */
export function shareLabel(share) {
	return `${fixedLabel(100 * share, 1)}%`;
}

/**
 * About `count` round values between two times. Each is spelled from the last whole second or
 * millisecond, `base`, where the whole would take many digits.
 * @param {number} from
 * @param {number} to
 * @param {number} count
 */
export function timeTicks(from, to, count) {
	const rough = Math.max((to - from) / Math.max(count, 1), 1);
	const power = 10 ** Math.floor(Math.log10(rough));
	const step = power * ([1, 2, 5].find((factor) => power * factor >= rough) ?? 10);
	const [size, unit] = step >= 1e8 ? [1e9, "s"] : step >= 1e5 ? [1e6, "ms"] : [1e3, "µs"];
	const base = size === 1e9 ? 0 : Math.max(Math.floor(from / (1000 * size)) * 1000 * size, 0);
	const decimals = Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9));
	const first = Math.ceil(from / step);
	const ticks = Array.from({ length: Math.max(Math.floor(to / step) - first + 1, 0) }, (_, i) => {
		const time = (first + i) * step;
		return { time, text: `${((time - base) / size).toFixed(decimals)} ${unit}` };
	});
	return { base: base ? `${momentLabel(base, size === 1e6 ? 0 : 3)} +` : "", ticks };
}
