#!/usr/bin/env bash
# What the benchmarks of reading share. Source it. It makes a folder, $work, and removes it at exit.
# shellcheck disable=SC2034 # the variables are for the script that sources this

work=$(mktemp -d "${TMPDIR:-/var/tmp}/tracemark-bench-XXXXXX")
trap 'rm -rf "$work"' EXIT
export LC_ALL=C

# measure RUNS COMMAND...: sets $seconds to the best wall time, and $mib to the peak memory.
# The words in $before_each, if any, run before each run and are not timed.
measure() {
	local runs=$1 start took best=0
	shift
	while ((runs-- > 0)); do
		${before_each:-}
		start=${EPOCHREALTIME/./}
		/usr/bin/time -f %M -o "$work/memory" "$@" >/dev/null
		took=$((${EPOCHREALTIME/./} - start))
		((best != 0 && best <= took)) || best=$took
	done
	seconds=$(printf '%d.%06d' $((best / 1000000)) $((best % 1000000)))
	mib=$((($(<"$work/memory") + 1023) / 1024))
}
