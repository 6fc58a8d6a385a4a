/* The frames table, whose rows come from the analysis and not from a sink. */
#include "exporters/tables/csv.h"

static void put_frame(void *context, const struct frame *frame)
{
	const struct frame_span *span = &frame->span;
	const struct verdict *verdict = frame->verdict;
	struct csv *csv = context;

	csv_span(csv, span->start, span->end);
	csv_thread(csv, span->thread);
	csv_text(csv, span->set->name);
	csv_number(csv, (int64_t)span->index);
	csv_number(csv, frame->late);
	for (size_t part = 0; part < FRAME_PART_COUNT; part++)
		csv_number(csv, frame->parts[part]);
	csv_word(csv, verdict ? frame_cause_name(verdict->cause) : "");
	csv_text(csv, verdict ? verdict->culprit : TEXT(""));
	csv_process(csv, span->thread);
	csv_number(csv, frame->budget);
	csv_number(csv, frame_is_complete(span));
	csv_text(csv, verdict ? verdict->zone : TEXT(""));
	csv_text(csv, verdict ? verdict->function : TEXT(""));
	csv_text(csv, verdict ? verdict->lock : TEXT(""));
	csv_text(csv, verdict ? verdict->sentence : TEXT(""));
	csv_time(csv, span->set->surface ? span->set->surface : NO_TIME);
	csv_text(csv, verdict ? verdict->caller : TEXT(""));
	if (verdict && verdict->function.length)
		buffer_printf(csv->row, "%.2f", verdict->function_share);
	csv_word(csv, "");
	csv_word(csv, verdict ? work_kind_name(verdict->work) : "");
	csv_time(csv, frame->gpu_busy);
	csv_word(csv, frame_bound_name(frame->bound));
	csv_end_row(csv, span->start, frame->summary->place);
}

bool csv_read_frames(struct csv *csv, const struct export_request *request)
{
	struct frames frames;
	const bool done = frames_find(&frames, request->trace, &request->filter, &request->frames,
				      request->out->error) &&
			  frames_judge(&frames, put_frame, csv);

	frames_finish(&frames);
	return done;
}
