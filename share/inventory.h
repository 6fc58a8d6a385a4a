/* What a shared file still names, and what was left out of it. */
#pragma once

#include "common/names.h"
#include "parser/trace.h"

enum inventory_kind {
	NAMED_FACTS,
	NAMED_PROGRAMS,
	NAMED_THREADS,
	NAMED_KERNEL_THREADS,
	NAMED_DEVICES,
	NAMED_MODULES,
	NAMED_SOURCE_FILES,
	NAMED_FUNCTIONS,
	NAMED_ZONES, /* and sets of frames, counters, locks, pools and queues */
	NAMED_MESSAGES,
	NAMED_IN_EVENTS, /* that --keep asked for */
	LEFT_OUT_EVENTS,
	INVENTORY_KINDS,
};

/* Starts zeroed but for its error. */
struct inventory {
	struct error *error;
	struct inventory_list {
		struct names known;
		ARRAY(const struct name *) names; /* in the order in which they came */
	} lists[INVENTORY_KINDS];
	size_t hidden_programs;
	uint64_t hidden_markers, hidden_stacks;
};

/* Accepts NULL. Empty text, and what it has already, are not added. */
void inventory_add(struct inventory *inventory, enum inventory_kind kind, struct text text);
/* Adds what the markers and facts of the finished file say. */
bool inventory_read(struct inventory *inventory, struct trace *trace);
void inventory_finish(struct inventory *inventory);
