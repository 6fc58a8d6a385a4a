/* What the recorded programs that died of a signal were doing. */
#pragma once

#include "common/map.h"
#include "parser/trace.h"

#define LAST_MESSAGES 8
#define MOST_OPEN_ZONES 256

struct last_message {
	int64_t time;
	const struct thread *thread;
	ARRAY(char) text;
};

struct last_messages {
	struct last_message ring[LAST_MESSAGES];
	uint64_t count;
};

struct crash {
	const struct death *death;
	bool has_markers;
	/* Of all its threads: the dying one's first, outermost first. They have no notes. */
	ARRAY(struct zone) open_zones;
	struct last_messages own, others; /* of the dying thread, and of the rest */
};

struct crashes {
	struct sink sink;
	ARRAY(struct crash) list;
	struct map by_process;
	struct error *error;
};

/* Before and after a pass, as in statistics.h. */
void crashes_open(struct crashes *crashes, struct trace *trace, const struct filter *filter,
		  struct error *error);
/* Leaves out bystanders: those that wrote no marker, were not the command and dumped no core. */
void crashes_settle(struct crashes *crashes);
void crashes_finish(struct crashes *crashes);
