/*
 * The frames that a shared file carries in its private option, with the numbers, budgets and
 * verdicts that they had in the whole trace. See docs/format.md.
 */
#pragma once

#include "analysis/frames/frames.h"

/* Appends a set's part, under another name. The sets must come in order, before any frame. */
void stored_set_put(struct buffer *out, const struct frames *frames,
		    const struct frame_summary *summary, struct text name);
/* Appends a frame's part. One that frames_judge() gave has its parts and verdict stored too. */
void stored_frame_put(struct buffer *out, const struct frame *frame, bool is_judged);
/* Appends the set's slow runs that the filter touches, with their verdicts once they have any. */
void stored_runs_put(struct buffer *out, const struct frames *frames,
		     const struct frame_summary *summary);

/* Makes the file's stored sets the used ones. False if it has none of the source asked for. */
bool stored_frames_load(struct frame_store *store);
/* These replace what the file's own events gave, where something is stored. */
void stored_parts_apply(const struct frame_store *store, struct frame *frame);
void stored_verdict_apply(const struct frame_store *store, const struct frame *frame,
			  struct verdict *verdict);
void stored_run_verdict_apply(const struct frame_store *store, const struct frame_summary *summary,
			      const struct slow_run *run, struct verdict *verdict);
