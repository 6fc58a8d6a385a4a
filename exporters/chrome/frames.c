/* An instant for each frame's boundary, and a track for each set. */
#include <inttypes.h>

#include "common/escape.h"
#include "exporters/chrome/json.h"

static void put_text(struct json *json, const char *key, struct text text)
{
	if (text.length) {
		buffer_printf(json->out, ",\"%s\":\"", key);
		escape_json(json->out, text);
		buffer_put_char(json->out, '"');
	}
}

/* A slice of its own within the frame's, since viewers choose a colour by the name. */
static void put_verdict(struct json *json, const struct track *track, struct span span,
			const struct frame *frame)
{
	const struct verdict *verdict = frame->verdict;
	const char *cause = frame_cause_name(verdict->cause);

	json_open_slice(json, track, (struct span){ span.start + 1, span.end - 1 });
	buffer_printf(json->out, "late: %s\",\"args\":{\"cause\":\"%s\"", cause, cause);
	put_text(json, "culprit", verdict->culprit);
	put_text(json, "verdict", verdict->sentence);
	buffer_put(json->out, TEXT("}}"));
}

static void put_frame(void *context, const struct frame *whole)
{
	const struct frame_span *frame = &whole->span;
	struct json *json = context;
	struct json_row *row;
	struct span span;

	if (!json->frame_sets.pid)
		json->frame_sets.pid = json_add_process(json, TEXT("Frames"));
	row = array_at(&json->frame_sets.rows, frame->set->index, json->error);
	if (!row)
		return;
	if (!row->track.ids.data) {
		const struct name *process = frame->thread ? process_name(frame->thread) : NULL;

		escape_json(&json->cells.draft, frame->set->name);
		if (process) {
			buffer_put(&json->cells.draft, TEXT(" of "));
			escape_json(&json->cells.draft, name_text(process));
		}
		row->track = json_add_track(json, json->frame_sets.pid, cells_keep(&json->cells));
	}
	span.start = MAX(json_time(json, frame->start), row->free_from);
	span.end = MAX(json_time(json, frame->end), span.start + (whole->verdict ? 3 : 1));
	row->free_from = span.end + 1;

	json_open_slice(json, &row->track, span);
	json->cells.escape(json->out, frame->set->name);
	buffer_printf(json->out, "\",\"args\":{\"index\":%" PRIu64 "%s}}", frame->index,
		      frame_is_complete(frame) ? "" : ",\"complete\":0");
	if (whole->verdict)
		put_verdict(json, &row->track, span, whole);
}

static void note_if_late(void *any_late, const struct frame *frame)
{
	*(bool *)any_late |= frame->late;
}

void json_put_frames(struct json *json, struct frames *frames)
{
	bool any_late = false;

	if (frames_list(frames, note_if_late, &any_late))
		(any_late ? frames_judge : frames_list)(frames, put_frame, json);
}

/* Tracy makes a frame set of the instants of each name that has "frame" in it. */
static void put_boundary(struct json *json, const struct frame_mark *mark, bool is_named)
{
	const struct json_thread *thread = json_thread(json, mark->thread);
	uint64_t process;

	if (!thread)
		return;
	process = (uint32_t)thread->overflow.pid;
	json_open_event(json, 'i', thread->track.ids, json_time(json, mark->time));
	buffer_put(json->out, TEXT(",\"s\":\"p\",\"name\":\""));
	if (is_named) {
		buffer_put(json->out, TEXT("frame: "));
		buffer_put(json->out, cells_name(&json->cells, mark->set));
	} else if (mark->edge == FRAME_PRESENT && map_get(&json->marks_frames, process, 0)) {
		buffer_put(json->out, TEXT("present"));
	} else {
		buffer_put(json->out, TEXT("frame"));
		if (mark->edge != FRAME_PRESENT)
			map_put(&json->marks_frames, process, 0, json, json->error);
	}
	buffer_put(json->out, TEXT("\"}"));
}

void json_frame_mark(struct sink *sink, const struct frame_mark *mark)
{
	struct json *json = json_of(sink);
	const bool is_edge = mark->edge == FRAME_BEGIN || mark->edge == FRAME_END;
	const bool is_named = mark->edge == FRAME_BOUNDARY &&
			      !text_equals(name_text(mark->set), TEXT(MAIN_FRAME_SET));

	if (!is_edge)
		put_boundary(json, mark, is_named);
}

void json_frames_finish(struct json *json)
{
	free(json->frame_sets.rows.items);
	map_finish(&json->marks_frames);
}
