/* The counters that the recorder reads from /proc and /sys. See docs/format.md. */
#pragma once

#include <stdint.h>

enum machine_counter_kind {
	MACHINE_CPU_LOAD,  /* in percent of all CPUs */
	MACHINE_CPU_CLOCK, /* in kHz */
	MACHINE_GPU_CLOCK, /* in MHz */
	MACHINE_THROTTLED, /* microseconds so far, of the cgroup that it names */
	MACHINE_TOO_HOT,   /* times so far that what it names was at a temperature limit */
	MACHINE_COUNTER_KINDS,
};

/* A part is this, the subject's name with its NUL, and then the readings. */
struct machine_counter_head {
	uint32_t kind;
	uint32_t number; /* a CPU, or for a cgroup a process in it; that is 0 if it is unknown */
};

struct machine_reading {
	int64_t time;
	uint64_t value;
};
