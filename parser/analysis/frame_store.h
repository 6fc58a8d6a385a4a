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
};
