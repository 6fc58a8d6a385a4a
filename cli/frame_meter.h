/* A line on the terminal with the frame rate and the late frames of a recording in progress. */
#pragma once

#include "analysis/live/running_frames.h"
#include "parser/dat/growing.h"
#include "recorder/page_tap.h"

/* Starts zeroed. */
struct frame_meter {
	struct page_observer observer;
	const struct frame_options *options;
	struct error *error;
	struct growing_trace *trace;
	struct running_frames frames;
	uint32_t page_size;
	int64_t began;
	uint64_t count, late;
	int64_t latest_late; /* its length */
	bool is_shown;
};

/* Borrows the options. Give the recorder the observer. */
void frame_meter_init(struct frame_meter *meter, const struct frame_options *options);
void frame_meter_finish(struct frame_meter *meter);
