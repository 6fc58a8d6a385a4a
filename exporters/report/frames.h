/* The output of `frames`, whose summary and worst frames are also a section of the report. */
#pragma once

#include "exporters/report/summary.h"

/* Judges the frames that were found, and writes the late ones and then the summary. */
void write_frames(const struct export_request *request, struct frames *frames, bool as_json);
/* One line for a frame that has a verdict, made safe for a terminal. */
void put_late_frame(struct buffer *out, const struct frames *frames, const struct frame *frame,
		    int64_t origin);

/* frames_summary.c */

/* Adds "frame_source" and "frame_sets", once the frames are judged. */
void frames_add_summary(struct document *document, const struct frames *frames);
void frames_print_summary(const json_t *root, struct buffer *out, bool follows_text);
json_t *surface_or_null(const struct frame_set *set);
