/* A track for each GPU queue and each display, and an arrow from each submit to its job. */
#include <inttypes.h>

#include "exporters/chrome/json.h"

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

		buffer_put(&json->cells.draft, name.length ? name : TEXT("queue"));
		if (device.length)
			buffer_printf(&json->cells.draft, " on %.*s", TEXT_ARGS(device));
		if (queue->is_software)
			buffer_put(&json->cells.draft, TEXT(" (software queue)"));
		row->track = json_add_track(json, json->queues.pid, cells_keep(&json->cells));
	}
	return row;
}

/* An event's track and time, which a slice and the end of an arrow in it share. */
struct place {
	char text[96];
	size_t length;
};

static inline void set_place(struct place *place, const struct track *track, int64_t time)
{
	const char *end = print_thousandths(
		print_text(print_text(place->text, track->ids), TEXT(",\"ts\":")), (uint64_t)time);

	place->length = (size_t)(end - place->text);
}

/* Never the file's first event, because a track's name comes before. */
static ALWAYS_INLINE char *open_event(struct json *json, struct text opening,
				      const struct place *place)
{
	char *at = print_text(buffer_room(json->out), opening);

	memcpy(at, place->text, sizeof(place->text));
	return at + place->length;
}

/* An arrow must start in a slice. One of a nanosecond cannot cross the edge of any zone. */
static void put_submit(struct json *json, const struct job *job, const struct place *target)
{
	const struct json_thread *owner = json_thread(json, job->owner);
	struct place source, id;
	char *at;

	if (!owner)
		return;
	set_place(&source, &owner->track, json_time(json, job->submit));
	at = print_u64(print_text(id.text, TEXT(",\"cat\":\"gpu\",\"name\":\"job\",\"id\":")),
		       ++json->flows);
	id.length = (size_t)(at - id.text);

	at = open_event(json, TEXT(",\n{\"ph\":\"X\","), &source);
	json->out->at = print_text(at, TEXT(",\"dur\":0.001,\"name\":\"GPU submit\"}"));
	at = memcpy(open_event(json, TEXT(",\n{\"ph\":\"s\","), &source), id.text, sizeof(id.text));
	json->out->at = print_text(at + id.length, TEXT("}"));
	at = memcpy(open_event(json, TEXT(",\n{\"ph\":\"f\",\"bp\":\"e\","), target), id.text,
		    sizeof(id.text));
	json->out->at = print_text(at + id.length, TEXT("}"));
}

/* An id that a double would round, such as a kernel address, goes as a string. */
static char *print_id(char *at, uint64_t id)
{
	if (id >> 53 == 0)
		return print_u64(at, id);
	return print_text(print_u64(print_text(at, TEXT("\"")), id), TEXT("\""));
}

static void put_job_arguments(struct buffer *out, const struct job *job)
{
	char *at = print_text(buffer_room(out), TEXT("\",\"args\":{\"timing\":\""));

	at = print_text(stpcpy(at, job_timing_name(job->timing)), TEXT("\""));
	if (job->has_context)
		at = print_id(print_text(at, TEXT(",\"context\":")), job->context);
	if (job->has_seqno)
		at = print_id(print_text(at, TEXT(",\"seqno\":")), job->seqno);
	if (job->status == JOB_PREEMPTED)
		at = print_text(at, TEXT(",\"status\":\"preempted\""));
	out->at = print_text(at, TEXT("}}"));
}

void json_job(struct sink *sink, const struct job *job)
{
	struct json *json = json_of(sink);
	struct json_row *row = job->status != JOB_INCOMPLETE ? queue_row(json, job->queue) : NULL;
	const struct name *owner = job->owner ? job->owner->name : NULL;
	struct place place;
	struct span span;
	char *at;

	if (!row)
		return;
	span.start = MAX(json_time(json, job->start), row->free_from);
	span.end = MAX(json_time(json, job->end), span.start + 1);
	row->free_from = span.end + 1;

	set_place(&place, &row->track, span.start);
	at = print_text(open_event(json, TEXT(",\n{\"ph\":\"X\","), &place), TEXT(",\"dur\":"));
	json->out->at = print_text(print_thousandths(at, (uint64_t)(span.end - span.start)),
				   TEXT(",\"name\":\""));
	buffer_put(json->out, owner ? cells_name(&json->cells, owner) : TEXT("job"));
	put_job_arguments(json->out, job);
	if (job->owner && job->submit != NO_TIME && !job->resumed)
		put_submit(json, job, &place);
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

/* Each queue that a program measures itself has tracks in that program's process. */
void json_gpu_zone(struct sink *sink, const struct gpu_zone *zone)
{
	struct json *json = json_of(sink);
	const struct json_thread *thread = json_thread(json, zone->thread);
	struct lanes *lanes = array_at(&json->program_queues, zone->queue->index, json->error);

	if (!thread || !lanes || zone->start == NO_TIME)
		return;
	if (!lanes->label.data) {
		const struct text name = cells_name(&json->cells, zone->queue->name);

		buffer_printf(&json->cells.draft, "GPU %.*s", TEXT_ARGS(name));
		*lanes = (struct lanes){ .pid = thread->overflow.pid,
					 .label = cells_keep(&json->cells) };
	}
	if (!json_open_on_lanes(json, lanes, zone->start, zone->end))
		return;
	buffer_put(json->out, cells_name(&json->cells, zone->name));
	buffer_printf(json->out, "\",\"args\":{\"interpolated\":%d", zone->interpolated);
	json_put_location(json, "file", "line", zone->file, zone->line);
	buffer_put(json->out, TEXT("}}"));
}

void json_gpu_zones_finish(struct json *json)
{
	for (size_t i = 0; i < json->program_queues.count; i++)
		lanes_finish(&json->program_queues.items[i]);
	free(json->program_queues.items);
}
