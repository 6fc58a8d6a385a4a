/* A track for each GPU queue and each display, and an arrow from each submit to its job. */
#include <inttypes.h>

#include "exporters/json.h"

static struct json_row *row_at(struct json *json, struct json_rows *rows, uint32_t index,
			       struct text process)
{
	if (!rows->pid)
		rows->pid = json_add_process(json, process);
	return array_at(&rows->rows, index, json->error);
}

static struct json_row *queue_row(struct json *json, const struct gpu_queue *queue)
{
	struct json_row *row = row_at(json, &json->queues, queue->index, TEXT("GPU"));

	if (row && !row->track.ids.data) {
		const struct text name = cells_name(&json->cells, queue->name),
				  device = cells_name(&json->cells, queue->device);

		buffer_put(&json->cells.draft, name);
		if (device.length)
			buffer_printf(&json->cells.draft, " on %.*s", TEXT_ARGS(device));
		if (queue->is_software)
			buffer_put(&json->cells.draft, TEXT(" (software queue)"));
		row->track = json_add_track(json, json->queues.pid, cells_keep(&json->cells));
	}
	return row;
}

static inline void put_flow(struct json *json, char phase, const struct track *track, int64_t time)
{
	char *at;

	json_open_event(json, phase, track->ids, time);
	at = print_text(buffer_room(json->out), TEXT(",\"cat\":\"gpu\",\"name\":\"job\",\"id\":"));
	at = print_u64(at, json->flows);
	json->out->at =
		phase == 'f' ? print_text(at, TEXT(",\"bp\":\"e\"}")) : print_text(at, TEXT("}"));
}

/* An arrow must start in a slice. One of a nanosecond cannot cross the edge of any zone. */
static void put_submit(struct json *json, const struct job *job, const struct json_row *row,
		       int64_t start)
{
	const struct json_thread *owner = json_thread(json, job->owner);
	const int64_t time = json_time(json, job->submit);

	if (!owner)
		return;
	json_open_event(json, 'X', owner->track.ids, time);
	buffer_put(json->out, TEXT(",\"dur\":0.001,\"name\":\"GPU submit\"}"));
	json->flows++;
	put_flow(json, 's', &owner->track, time);
	put_flow(json, 'f', &row->track, start);
}

static void put_job_arguments(struct buffer *out, const struct job *job)
{
	char *at = print_text(buffer_room(out), TEXT("\",\"args\":{\"timing\":\""));

	at = print_text(stpcpy(at, job_timing_name(job->timing)), TEXT("\""));
	if (job->has_context)
		at = print_u64(print_text(at, TEXT(",\"context\":")), job->context);
	if (job->has_seqno)
		at = print_u64(print_text(at, TEXT(",\"seqno\":")), job->seqno);
	if (job->status == JOB_PREEMPTED)
		at = print_text(at, TEXT(",\"status\":\"preempted\""));
	out->at = print_text(at, TEXT("}}"));
}

void json_job(struct sink *sink, const struct job *job)
{
	struct json *json = json_of(sink);
	struct json_row *row = job->status != JOB_INCOMPLETE ? queue_row(json, job->queue) : NULL;
	const struct name *owner = job->owner ? job->owner->name : NULL;
	struct span span;

	if (!row)
		return;
	span.start = MAX(json_time(json, job->start), row->free_from);
	span.end = MAX(json_time(json, job->end), span.start + 1);
	row->free_from = span.end + 1;

	json_open_slice(json, &row->track, span);
	buffer_put(json->out, owner ? cells_name(&json->cells, owner) : TEXT("job"));
	put_job_arguments(json->out, job);
	if (job->owner && job->submit != NO_TIME && !job->resumed)
		put_submit(json, job, row, span.start);
}

static bool open_display_event(struct json *json, const struct display *display, int64_t time)
{
	struct json_row *row = row_at(json, &json->displays, display->index, TEXT("Displays"));

	if (!row)
		return false;
	if (!row->track.ids.data) {
		const struct text name = cells_name(&json->cells, display->name);

		buffer_printf(&json->cells.draft, "display %.*s", TEXT_ARGS(name));
		row->track = json_add_track(json, json->displays.pid, cells_keep(&json->cells));
	}
	json_open_event(json, 'i', row->track.ids, json_time(json, time));
	return true;
}

void json_vblank(struct sink *sink, const struct vblank *vblank)
{
	struct json *json = json_of(sink);

	if (open_display_event(json, vblank->display, vblank->time))
		buffer_printf(json->out,
			      ",\"s\":\"t\",\"name\":\"vblank\",\"args\":{\"seq\":%" PRIu32 "}}",
			      vblank->seq);
}

void json_flip(struct sink *sink, const struct flip *flip)
{
	struct json *json = json_of(sink);

	if (open_display_event(json, flip->display, flip->time))
		buffer_put(json->out, TEXT(",\"s\":\"t\",\"name\":\"flip\"}"));
}
