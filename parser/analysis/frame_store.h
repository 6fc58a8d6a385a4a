/* What frames_find() leaves for frames_judge(). */
#pragma once

#include "common/stash.h"
#include "parser/analysis/frames.h"

/* Frames wait in a stash, in the order of their ends. */
struct stored_frame {
	struct frame_span span;
	bool selected; /* by the filter; the others only show what is usual */
};

/* What is known of a set, by its index. */
struct set_facts {
	struct distribution all;       /* of its complete frames, selected or not */
	struct frame_summary *summary; /* NULL if the set is not used */
	struct frame_summary draft;
	int64_t usual_from, usual_to; /* the lengths of a usual frame */
};

struct frame_store {
	struct frame_cutter cutter;
	struct trace *trace;
	struct filter filter;
	struct error *error;
	struct stash stash;
	ARRAY(struct set_facts) sets;
	ARRAY(struct distribution) periods; /* by display */
	struct names names; /* that verdicts make up, which last as the trace's own do */
};

/* Reads back the frames of the sets that are used. */
struct frame_reader {
	struct frame_store *store;
	struct stash_reader stash;
	uint64_t position; /* in the stash, just past the latest frame */
	bool selected;	   /* the latest frame */
};

/* `from` and `to` are positions. */
struct frame_reader frame_reader_open(struct frame_store *store, uint64_t from, uint64_t to);
/* All of the frame's time is PART_UNKNOWN. False at the end, and once the error is set. */
bool frame_reader_next(struct frame_reader *reader, struct frame *frame);
void frame_reader_close(struct frame_reader *reader);
