/* Tracks for each thread's waits for locks, and its holds of them. */
#include <inttypes.h>

#include "exporters/chrome/json.h"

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
	if (!json_open_on_lanes(json, lanes, start, end))
		return false;
	buffer_put(json->out, text_of(verb));
	buffer_put(json->out, cells_name(&json->cells, lock->name));
	buffer_printf(json->out, "\",\"args\":{\"address\":\"0x%" PRIx64 "\",\"shared\":%d%s",
		      lock->address, lock->shared, lock->complete ? "" : ",\"complete\":0");
	json_put_location(json, "file", "line", lock->site.file, lock->site.line);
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
		json_put_name(json, "holder", lock->holder->name);
		json_put_name(json, "holder_zone", lock->holder_site.zone);
		json_put_location(json, "holder_file", "holder_line", lock->holder_site.file,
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

void json_locks_finish(struct json *json)
{
	for (size_t i = 0; i < json->locks.count; i++)
		lanes_finish(&json->locks.items[i]);
	free(json->locks.items);
}
