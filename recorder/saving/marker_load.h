/* Finds the threads that spend much of their time on writing text markers. */
#pragma once

#include "recorder/threads.h"

struct thread_load;

/* Starts zeroed. */
struct marker_load {
	struct map by_tid;
	struct arena arena;
	struct thread_load *current; /* the thread of the latest event, or NULL */
	uint64_t latest_time;
};

struct marker_overhead {
	char text[200]; /* empty unless a thread lost over a tenth of its time */
};

/* Give it all of a CPU's events in order, and then the next CPU's. */
void marker_load_note_event(struct marker_load *load, uint32_t tid, uint64_t time,
			    struct error *error);
/* The latest event was a marker. */
void marker_load_note_marker(struct marker_load *load);
/* Describes the worst thread, at `cost_ns` for each marker, and adds that to the host's facts. */
struct marker_overhead marker_load_judge(const struct marker_load *load, int64_t cost_ns,
					 const struct thread_table *threads, struct buffer *parts);
void marker_load_finish(struct marker_load *load);
