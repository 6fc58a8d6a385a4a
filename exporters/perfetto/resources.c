/* Locks, allocations, and the time that the kernel took to find memory. */
#include "exporters/perfetto/writer.h"

static void draft_lock(struct writer *writer, enum row_kind kind, const struct acquisition *lock,
		       int64_t time, const char *verb)
{
	buffer_printf(&writer->label, "%s %.*s", verb, TEXT_ARGS(name_text(lock->name)));
	draft_row(writer, kind, &(struct row){ .lock = *lock }, time, buffer_text(&writer->label));
	buffer_clear(&writer->label);
}

static void put_lock_wait(struct sink *sink, const struct acquisition *lock)
{
	struct writer *writer = writer_of(sink);
	struct acquisition wait = *lock;

	if (wait.acquired != NO_TIME)
		wait.end = NO_TIME;
	draft_lock(writer, ROW_LOCK_WAIT, &wait, lock->start, "wait for");
	draft_text(writer, "holder", name_text(lock->holder ? lock->holder->name : NULL));
	place_drafted_slice(writer, lock->start, MAX(wait.acquired, wait.end),
			    track_under_thread(writer, TRACK_OF_LOCK_WAITS, lock->thread,
					       lock->start, "lock waits"));
}

static void put_lock(struct sink *sink, const struct acquisition *lock)
{
	struct writer *writer = writer_of(sink);
	struct track *track = track_under_thread(writer, TRACK_OF_LOCK_HOLDS, lock->thread,
						 lock->start, "locks held");

	if (lock->acquired != NO_TIME) {
		draft_lock(writer, ROW_LOCK, lock, lock->acquired, "hold");
		place_drafted_slice(writer, lock->acquired, lock->end, track);
	} else {
		draft_lock(writer, ROW_LOCK, lock, lock->end, "never got");
		put_drafted_event(writer, lock->end, TYPE_INSTANT, track_uuid(writer, track));
	}
}

static uint32_t pool_uuid(struct writer *writer, const struct memory_pool *pool, int64_t time)
{
	const uint32_t process = thread_track(writer, pool->thread, time)->process_uuid;
	struct track *track = track_find(writer, TRACK_OF_POOL, pool->index, 0);

	if (track && !track->name.data) {
		buffer_printf(&writer->label, "allocations in %.*s",
			      TEXT_ARGS(name_text(pool->name)));
		track_describe(writer, track, process, 0);
	}
	return track_uuid(writer, track);
}

/* Blocks live long and overlap, so as slices they would need a lane each. */
static void put_allocation(struct sink *sink, const struct allocation *block)
{
	struct writer *writer = writer_of(sink);

	draft_row(writer, ROW_ALLOCATION,
		  &(struct row){ .label = block->pool->name, .block = *block }, block->start,
		  block->end == NO_TIME ? TEXT("never freed") : TEXT("allocation"));
	put_drafted_event(writer, block->start, TYPE_INSTANT,
			  pool_uuid(writer, block->pool, block->start));
}

static void put_pool(struct sink *sink, const struct memory_pool *pool)
{
	struct writer *writer = writer_of(sink);
	const int64_t time = pool->peak_time != NO_TIME
				     ? pool->peak_time
				     : MIN(writer->facts->end, writer->filter.to);

	draft_row(writer, ROW_POOL, &(struct row){ .label = pool->name, .pool = *pool }, time,
		  TEXT("peak"));
	put_drafted_event(writer, time, TYPE_INSTANT, pool_uuid(writer, pool, time));
}

static void put_stall(struct sink *sink, const struct stall *stall)
{
	struct writer *writer = writer_of(sink);

	/* There is one of those for every tick of the timer, and no table has them. */
	if (stall->kind == STALL_INTERRUPT)
		return;
	draft_row(writer, ROW_STALL, &(struct row){ .stall = *stall }, stall->start,
		  TEXT("finding memory"));
	place_drafted_slice(writer, stall->start, stall->end,
			    track_under_thread(writer, TRACK_OF_STALLS, stall->thread, stall->start,
					       "memory stalls"));
}

void resources_subscribe(struct sink *sink)
{
	sink->lock_wait = put_lock_wait;
	sink->lock = put_lock;
	sink->allocation = put_allocation;
	sink->memory_pool = put_pool;
	sink->stall = put_stall;
}
