/* An instant for each frame's boundary, and a track for each named set. */
#include <inttypes.h>

#include "common/escape.h"
#include "exporters/chrome/json.h"

static void put_frame(struct frame_cutter *cutter, const struct frame_span *frame)
{
	struct json *json = container_of(cutter, struct json, frame_cutter);
	struct json_row *row;
	struct span span;

	if (!json->frame_sets.pid)
		json->frame_sets.pid = json_add_process(json, TEXT("Frames"));
	row = array_at(&json->frame_sets.rows, frame->set->index, json->error);
	if (!row)
		return;
	if (!row->track.ids.data) {
		const struct name *process = process_name(frame->thread);

		escape_json(&json->cells.draft, frame->set->name);
		if (process) {
			buffer_put(&json->cells.draft, TEXT(" of "));
			escape_json(&json->cells.draft, name_text(process));
		}
		row->track = json_add_track(json, json->frame_sets.pid, cells_keep(&json->cells));
	}
	span.start = MAX(json_time(json, frame->start), row->free_from);
	span.end = MAX(json_time(json, frame->end), span.start + 1);
	row->free_from = span.end + 1;

	json_open_slice(json, &row->track, span);
	json->cells.escape(json->out, frame->set->name);
	buffer_printf(json->out, "\",\"args\":{\"index\":%" PRIu64 "}}", frame->index);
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
	if (!is_edge && !is_named)
		return;
	if (!json->frame_cutter.visit)
		frame_cutter_init(&json->frame_cutter,
				  (struct frame_source){ .kind = SOURCE_MARKS }, put_frame,
				  json->error);
	json->frame_cutter.sink.frame_mark(&json->frame_cutter.sink, mark);
}

void json_frames_finish(struct json *json)
{
	frame_cutter_finish(&json->frame_cutter);
	free(json->frame_sets.rows.items);
	map_finish(&json->marks_frames);
}
