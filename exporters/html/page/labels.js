// Numbers as the command prints them.

/** @param {?number} ns */
export function timeLabel(ns) {
	if (ns === null) return "–";
	const units = ["ns", "µs", "ms", "s"];
	let value = ns;
	let unit = 0;
	for (; unit < 3 && Math.abs(value) >= 999.5; unit++) value /= 1000;
	const size = Math.abs(value);
	const decimals = unit === 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
	return `${value.toFixed(decimals)} ${units[unit]}`;
}

/** @param {number} ns From the trace's start. */
export function momentLabel(ns) {
	return `${(ns / 1e9).toFixed(3)} s`;
}

/** @param {?number} count */
export function countLabel(count) {
	return count === null ? "–" : count.toLocaleString("en");
}

/** @param {?number} share */
export function shareLabel(share) {
	return share === null ? "–" : `${(100 * share).toFixed(1)}%`;
}

/**
 * About `count` round values between two times, each with as many digits as tell them apart.
 * @param {number} from
 * @param {number} to
 * @param {number} count
 */
export function timeTicks(from, to, count) {
	const rough = Math.max((to - from) / Math.max(count, 1), 1);
	const power = 10 ** Math.floor(Math.log10(rough));
	const step = power * ([1, 2, 5].find((factor) => power * factor >= rough) ?? 10);
	const reach = Math.max(Math.abs(from), Math.abs(to));
	const [size, unit] = reach >= 2e9 ? [1e9, "s"] : reach >= 2e6 ? [1e6, "ms"] : [1e3, "µs"];
	const decimals = Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9));
	const first = Math.ceil(from / step);
	return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => {
		const time = (first + i) * step;
		return { time, text: `${(time / size).toFixed(decimals)} ${unit}` };
	});
}
