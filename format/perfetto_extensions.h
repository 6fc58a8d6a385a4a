/*
 * What our own export adds to Perfetto's messages, so that it reads back to the same tables.
 * Perfetto skips all of it. docs/perfetto.md describes it.
 */
#pragma once

/* A sized field of TracePacket, TrackDescriptor, Mapping, PerfSample and PerfSampleDefaults. */
#define OWN_FIELD 1900

/* In a packet. The file's first has it, which marks the file as ours. */
enum {
	OWN_START = 1,
	OWN_END = 2,
	OWN_CLOCK = 3,
	OWN_HOST = 4,
	OWN_CPUS = 5,
	OWN_SHOWS_EXITS = 6,
	OWN_IS_FROM_WINDOWS = 7,
	OWN_HAS_OPTIONAL_MARKERS = 8,
	OWN_HAS_ATRACE_ZONES = 9,
	/* So many edges of that thread's zones, on any track, come before its next at this time. */
	OWN_EDGE_TID = 10,
	OWN_EDGE_ORDER = 11,
};

/* In a thread's descriptor. */
enum {
	OWN_LACKS_PROCESS = 1, /* Perfetto demands one, so the thread stands as its own */
	OWN_IS_LATER_LIFE = 2, /* an earlier thread had its id */
	OWN_CREATOR = 3,
	OWN_LEFT = 4,
	OWN_LAST_SEEN = 5,
	OWN_IS_COMMAND = 6,
};

/* In a counter's descriptor, for verdicts. They are members of struct counter. */
enum {
	OWN_COUNTER_ROLE = 1,
	OWN_COUNTER_CPU = 2,
	OWN_COUNTER_SUBJECT = 3,
	OWN_COUNTER_PROCESS = 4,
};

/* In a mapping. */
enum {
	OWN_IS_KERNEL = 1,
	OWN_IS_RELATIVE = 2, /* its path has no '/' before it */
};

/* In a sample, and in the defaults of its sequence. */
enum {
	OWN_MODULE_IID = 1, /* among the names of functions */
	OWN_LACKS_LINES = 2,
	OWN_IS_COUNT = 3,
	OWN_IS_WAIT = 4,
};

/* The kernel's flags of a record. Ours stand above them, in a wakeup. */
#define FLAGS_HARD_INTERRUPT 0x08
#define FLAGS_SOFT_INTERRUPT 0x10
#define FLAGS_NMI 0x40
#define FLAGS_OWN_SHIFT 8
#define FLAGS_SOURCE_UNKNOWN 0x4000

/* Our flags of a wakeup, and the bits of a switch's prev_state from STATE_OWN_SHIFT up. */
#define OWN_REASON_MASK 0x0f
#define OWN_WAKES_HELPER 0x10
#define OWN_IS_BIRTH 0x20
#define OWN_STATE_UNKNOWN 0x10
#define OWN_ONLY_BOUNDS_STAY 0x20 /* it is no switch, but where a cut-off stay begins or ends */
#define OWN_BITS_MASK 0x3f
#define STATE_OWN_SHIFT 16

/* The kernel's bits that mean the same in every version. */
#define STATE_BIT_SLEEPING 0x01
#define STATE_BIT_UNINTERRUPTIBLE 0x02
#define STATE_BIT_DEAD 0x10
