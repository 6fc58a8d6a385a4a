/* The output of `frames`, whose summary and worst frames are also a section of the report. */
#pragma once

#include "exporters/report/summary.h"

/* Judges the frames that were found, and writes the late ones and then the summary. */
void write_frames(const struct export_request *request, struct frames *frames, bool as_json);
/* One line for a frame that has a verdict, made safe for a terminal. */
void put_late_frame(struct buffer *out, const struct frames *frames, const struct frame *frame,
		    int64_t origin);

/* Its figures, and its verdict if it has one. */
void frame_fill_row(struct document *document, json_t *row, const struct frame *frame);
json_t *surface_or_null(const struct frame_set *set);
json_t *text_or_null(struct text text);

/* frames_summary.c */

/* Adds "frame_source", "frame_sets" and "causes", once the frames are judged. */
void frames_add_summary(struct document *document, const struct frames *frames, int64_t origin);
void frames_print_summary(const json_t *root, struct buffer *out, bool follows_text);
/* Prints the words and the member, or nothing if that is null. */
void put_member(struct buffer *out, const char *before, const json_t *object, const char *key,
		enum column_kind kind);

/* frames_causes.c */

/* `origin` is the time that sentences count from. */
void frames_add_causes(struct document *document, const struct frames *frames, int64_t origin);
/* Begins with a blank line, unless it prints nothing. */
void frames_print_causes(const json_t *root, struct buffer *out, size_t most);

/* frames_comparison.c */

/* Judges the frames, whose options name the one to set beside a usual frame. */
void write_frame_comparison(const struct export_request *request, struct frames *frames,
			    bool as_json);
