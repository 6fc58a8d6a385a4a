/* Tracks for each thread's locks, and for each GPU queue that a program measures itself. */
#include <inttypes.h>

#include "exporters/json.h"

/* Writes a slice up to the inside of its name. False if memory runs out. */
static bool open_on_lanes(struct json *json, struct lanes *lanes, int64_t start, int64_t end)
{
	struct span span = { json_time(json, start), json_time(json, end) };
	const struct track *track = lanes_place(json, lanes, &span, span.start);

	if (track)
		json_open_slice(json, track, span);
	return track;
}

/* Continues an object. Nothing for an unknown name. */
static void put_name(struct json *json, const char *key, const struct name *name)
{
	if (name) {
		buffer_printf(json->out, ",\"%s\":\"", key);
		buffer_put(json->out, cells_name(&json->cells, name));
		buffer_put_char(json->out, '"');
	}
}

static void put_location(struct json *json, const char *file_key, const char *line_key,
			 const struct name *file, uint32_t line)
{
	put_name(json, file_key, file);
	if (file)
		buffer_printf(json->out, ",\"%s\":%" PRIu32, line_key, line);
}

/* Leaves the slice's arguments open. */
static bool open_lock_slice(struct json *json, const struct acquisition *lock, const char *verb,
			    int64_t start, int64_t end)
{
	const struct json_thread *thread = json_thread(json, lock->thread);
	struct lanes *lanes = array_at(&json->locks, lock->thread->index, json->error);

	if (!thread || !lanes)
		return false;
	if (!lanes->label.data) {
		buffer_put(&json->cells.draft, cells_name(&json->cells, lock->thread->name));
		if (!lock->thread->name)
			buffer_put_i64(&json->cells.draft, lock->thread->tid);
		buffer_put(&json->cells.draft, TEXT(" locks"));
		*lanes = (struct lanes){ .pid = thread->overflow.pid,
					 .label = cells_keep(&json->cells) };
	}
	if (!open_on_lanes(json, lanes, start, end))
		return false;
	buffer_put(json->out, text_of(verb));
	buffer_put(json->out, cells_name(&json->cells, lock->name));
	buffer_printf(json->out, "\",\"args\":{\"address\":\"0x%" PRIx64 "\",\"shared\":%d%s",
		      lock->address, lock->shared, lock->complete ? "" : ",\"complete\":0");
	put_location(json, "file", "line", lock->site.file, lock->site.line);
	return true;
}

void json_lock_wait(struct sink *sink, const struct acquisition *lock)
{
	struct json *json = json_of(sink);

	if (!open_lock_slice(json, lock, "wait for ", lock->start,
			     lock->start + acquisition_wait(lock)))
		return;
	if (lock->holder) {
		buffer_printf(json->out, ",\"holder_tid\":%" PRId32, lock->holder->tid);
		put_name(json, "holder", lock->holder->name);
		put_name(json, "holder_zone", lock->holder_site.zone);
		put_location(json, "holder_file", "holder_line", lock->holder_site.file,
			     lock->holder_site.line);
	}
	buffer_put(json->out, TEXT("}}"));
}

void json_lock(struct sink *sink, const struct acquisition *lock)
{
	struct json *json = json_of(sink);

	if (lock->acquired != NO_TIME &&
	    open_lock_slice(json, lock, "hold ", lock->acquired, lock->end))
		buffer_put(json->out, TEXT("}}"));
}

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
	if (!open_on_lanes(json, lanes, zone->start, zone->end))
		return;
	buffer_put(json->out, cells_name(&json->cells, zone->name));
	buffer_printf(json->out, "\",\"args\":{\"interpolated\":%d", zone->interpolated);
	put_location(json, "file", "line", zone->file, zone->line);
	buffer_put(json->out, TEXT("}}"));
}

void json_finish_optional(struct json *json)
{
	for (size_t i = 0; i < json->locks.count; i++)
		lanes_finish(&json->locks.items[i]);
	for (size_t i = 0; i < json->program_queues.count; i++)
		lanes_finish(&json->program_queues.items[i]);
	free(json->locks.items);
	free(json->program_queues.items);
}
