/* Hands over the rows of our own export. They are paired already, but may be forged or damaged. */
#include "format/perfetto_extensions.h"
#include "parser/perfetto/own_item.h"
#include "parser/timeline/scheduler.h"
#include "parser/timeline/zones.h"

static enum wake_reason reason_of(uint64_t own_bits)
{
	return (own_bits & OWN_REASON_MASK) <= REASON_DEVICE ? own_bits & OWN_REASON_MASK
							     : REASON_NONE;
}

void play_own_switch(const struct event *event, const struct layout *layout)
{
	const struct cursor *record = &event->bytes;
	const uint64_t state = layout_number(layout, SWITCH_PREV_STATE, record),
		       own_bits = state >> STATE_OWN_SHIFT;
	struct timeline *timeline = event->timeline;
	const struct context_switch change = {
		.time = event->time,
		.cpu = event->cpu,
		.previous_state = own_bits & OWN_STATE_UNKNOWN	      ? STATE_UNKNOWN
				  : state & STATE_BIT_DEAD	      ? STATE_DEAD
				  : state & STATE_BIT_UNINTERRUPTIBLE ? STATE_UNINTERRUPTIBLE
				  : state & STATE_BIT_SLEEPING	      ? STATE_SLEEPING
								      : STATE_RUNNABLE,
		.previous = event->thread,
		.next = thread_of(timeline->catalog,
				  (int32_t)layout_number(layout, SWITCH_NEXT_PID, record)),
		.previous_priority = (int32_t)layout_number(layout, SWITCH_PREV_PRIO, record),
		.next_priority = (int32_t)layout_number(layout, SWITCH_NEXT_PRIO, record),
		.waits_for = reason_of(own_bits),
	};

	if (timeline->scheduler && !(own_bits & OWN_ONLY_BOUNDS_STAY))
		scheduler_switch(timeline->scheduler, &change);
}

void play_own_waking(const struct event *event, const struct layout *layout, uint8_t own_bits)
{
	const struct cursor *record = &event->bytes;
	struct timeline *timeline = event->timeline;
	const bool explains = timeline->sink->needs_wake_reasons;
	const struct wakeup wakeup = {
		.time = event->time,
		.cpu = event->cpu,
		.target_cpu = (uint32_t)layout_number(layout, WAKING_TARGET_CPU, record),
		.thread = thread_of(timeline->catalog,
				    (int32_t)layout_number(layout, WAKING_PID, record)),
		.current = event->thread,
		.priority = (int32_t)layout_number(layout, WAKING_PRIO, record),
		.source = event->context,
		.is_birth = own_bits & OWN_IS_BIRTH,
		.reason = explains ? reason_of(own_bits) : REASON_NONE,
		.wakes_helper = explains && own_bits & OWN_WAKES_HELPER,
	};

	if (timeline->scheduler)
		scheduler_wakeup(timeline->scheduler, &wakeup);
}

/* What rows point to. Each lives as long as the reader. */
union owner {
	struct gpu_queue queue;
	struct program_queue program_queue;
	struct display display;
	struct memory_pool pool;
};

/* The one that the row's label names. NULL on failure. */
static union owner *owner_of(struct replay *replay, enum row_kind kind, const struct row *row,
			     const struct thread *thread)
{
	const struct name *name = row->label ? row->label : catalog_name(replay->catalog, TEXT(""));
	const uint64_t scope = thread	     ? process_number(thread)
			       : row->device ? row->device->index
					     : UINT64_MAX;
	struct map *owners = &replay->row_owners[kind];
	const uint32_t index = (uint32_t)owners->count;
	union owner *owner = map_get(owners, name->index, scope);

	if (owner || !(owner = arena_allocate(&replay->reader->arena, sizeof(*owner),
					      replay->catalog->error)))
		return owner;
	if (kind == ROW_JOB)
		owner->queue = (struct gpu_queue){ .index = index,
						   .device = row->device,
						   .name = name,
						   .is_software = row->is_software };
	else if (kind == ROW_GPU_ZONE)
		owner->program_queue = (struct program_queue){ index, name };
	else if (kind == ROW_VBLANK)
		owner->display = (struct display){ index, name };
	else
		owner->pool = (struct memory_pool){
			.index = index, .name = name, .thread = thread, .peak_time = NO_TIME
		};
	map_put(owners, name->index, scope, owner, replay->catalog->error);
	return owner;
}

static bool has_notes(const struct zone_notes *notes)
{
	return notes->text.length || notes->stack.functions || notes->has_value || notes->has_color;
}

static bool is_span(int64_t start, int64_t end)
{
	return start != NO_TIME && end >= start;
}

static void play_zone_edge(struct replay *replay, const struct row_item *item, struct row *row,
			   const struct thread *thread)
{
	struct timeline *timeline = replay->timeline;
	const struct zone *zone = &row->zone;
	const struct zone_mark mark = {
		zone->start, thread, zone->name, zone->file, zone->line, 0
	};
	const struct zone_place place = { replay->reader->has_atrace_zones ? STACK_PLAIN
									   : STACK_NUMBERED,
					  .id = 0 };
	const struct zone_key wait = { KEYS_OF_WAIT, thread->index, 0 };

	if (item->item.extra == TYPE_SLICE_END) {
		if (zone->is_gpu_wait)
			zone_end(timeline, &mark, wait);
		else if (zone->is_unfinished)
			zones_cut_thread(timeline, thread, mark.time);
		else
			zone_pop(timeline, &mark, place.stack, ANY_ZONE_ID);
		return;
	}
	if (zone->is_gpu_wait)
		zone_begin(timeline, &mark, wait, REPEAT_NESTS, false);
	else if (zone->complete)
		zone_push(timeline, &mark, place.stack, place.id);
	else
		zone_resume(timeline, &mark, place);
	if (has_notes(&row->notes))
		zone_annotate(timeline, thread, &row->notes);
}

void play_edge_order(struct replay *replay, const struct item *item)
{
	zones_set_edge_order(
		replay->timeline,
		thread_of(replay->catalog, ((const struct edge_order_item *)item)->tid), item->time,
		item->extra);
}

static void play_zone(struct replay *replay, struct row *row)
{
	struct timeline *timeline = replay->timeline;
	struct zone *zone = &row->zone;

	if (!zone->thread || !is_span(zone->start, zone->end) || !timeline->sink->zone)
		return;
	zone->notes = has_notes(&row->notes) ? &row->notes : NULL;
	timeline_zone(timeline, zone);
}

static void play_frame_mark(struct replay *replay, struct row *row)
{
	row->mark.deadline = MAX(MIN(row->mark.deadline, TIME_LIMIT), 0);
	if (row->mark.thread)
		timeline_frame_mark(replay->timeline, &row->mark);
}

static void play_job(struct replay *replay, struct row *row)
{
	struct timeline *timeline = replay->timeline;
	struct job *job = &row->job;
	const union owner *owner =
		timeline->sink->job ? owner_of(replay, ROW_JOB, row, NULL) : NULL;
	int64_t first = job->start, last = job->end;

	if (job->run != NO_TIME)
		job->ready = job->run;
	if (!is_span(job->start, job->end) || job->status == JOB_INCOMPLETE) {
		job->status = JOB_INCOMPLETE;
		job->start = job->end = NO_TIME;
		first = job->submit != NO_TIME ? job->submit : job->ready;
		last = MAX(job->submit, job->ready);
	}
	if (owner && timeline_keeps(timeline, first, last, job->owner)) {
		job->queue = &owner->queue;
		timeline->sink->job(timeline->sink, job);
	}
}

static void play_gpu_zone(struct replay *replay, struct row *row)
{
	struct timeline *timeline = replay->timeline;
	struct gpu_zone *zone = &row->gpu_zone;
	const bool is_placed = is_span(zone->start, zone->end) && zone->self != NO_TIME;
	const union owner *owner;

	if (!is_placed)
		zone->start = zone->end = zone->self = NO_TIME;
	if (timeline->sink->gpu_zone && zone->thread && zone->reported != NO_TIME &&
	    timeline_keeps(timeline, is_placed ? zone->start : zone->reported,
			   is_placed ? zone->end : zone->reported, zone->thread) &&
	    timeline_keeps_zone_name(timeline, zone->name) &&
	    (owner = owner_of(replay, ROW_GPU_ZONE, row, zone->thread))) {
		zone->queue = &owner->program_queue;
		timeline->sink->gpu_zone(timeline->sink, zone);
	}
}

static void play_vblank(struct replay *replay, struct row *row)
{
	struct timeline *timeline = replay->timeline;
	const union owner *owner = owner_of(replay, ROW_VBLANK, row, NULL);

	if (owner && timeline->sink->vblank &&
	    timeline_keeps_time(timeline, row->vblank.time, row->vblank.time)) {
		row->vblank.display = &owner->display;
		timeline->sink->vblank(timeline->sink, &row->vblank);
	}
}

static void play_flip(struct replay *replay, struct row *row)
{
	struct timeline *timeline = replay->timeline;
	const union owner *owner = owner_of(replay, ROW_VBLANK, row, NULL);

	if (!owner || !timeline_keeps_time(timeline, row->flip.time, row->flip.time))
		return;
	row->flip.display = &owner->display;
	if (!row->is_pending && timeline->sink->flip)
		timeline->sink->flip(timeline->sink, &row->flip);
	else if (row->is_pending && row->flip.request != NO_TIME && timeline->sink->pending_flip)
		timeline->sink->pending_flip(timeline->sink, &row->flip);
}

static bool keeps_lock(const struct replay *replay, const struct acquisition *lock, int64_t end)
{
	return lock->thread && lock->name && is_span(lock->start, end) &&
	       timeline_keeps(replay->timeline, lock->start, end, lock->thread);
}

static void play_lock_wait(struct replay *replay, struct row *row)
{
	struct sink *sink = replay->timeline->sink;
	const struct acquisition *lock = &row->lock;

	if (sink->lock_wait &&
	    keeps_lock(replay, lock, lock->acquired != NO_TIME ? lock->acquired : lock->end))
		sink->lock_wait(sink, lock);
}

static void play_lock(struct replay *replay, struct row *row)
{
	struct sink *sink = replay->timeline->sink;

	if (sink->lock && keeps_lock(replay, &row->lock, row->lock.end))
		sink->lock(sink, &row->lock);
}

static void play_allocation(struct replay *replay, struct row *row)
{
	struct timeline *timeline = replay->timeline;
	struct allocation *block = &row->block;
	const union owner *owner;

	if (!is_span(block->start, block->end))
		block->end = NO_TIME;
	if (timeline->sink->allocation && block->thread && block->size >= 0 &&
	    timeline_keeps(timeline, block->start, block->end != NO_TIME ? block->end : INT64_MAX,
			   block->thread) &&
	    (owner = owner_of(replay, ROW_POOL, row, block->thread))) {
		block->pool = &owner->pool;
		timeline->sink->allocation(timeline->sink, block);
	}
}

static void play_pool(struct replay *replay, struct row *row)
{
	struct timeline *timeline = replay->timeline;
	union owner *owner;

	if (timeline->sink->memory_pool && row->pool.thread && row->pool.peak >= 0 &&
	    timeline_keeps_thread(timeline, row->pool.thread) &&
	    (owner = owner_of(replay, ROW_POOL, row, row->pool.thread))) {
		row->pool.index = owner->pool.index;
		row->pool.name = owner->pool.name;
		owner->pool = row->pool;
		timeline->sink->memory_pool(timeline->sink, &owner->pool);
	}
}

static void play_stall(struct replay *replay, struct row *row)
{
	if (replay->timeline->sink->stall && row->stall.thread &&
	    is_span(row->stall.start, row->stall.end))
		timeline_stall(replay->timeline, &row->stall);
}

static void play_death(struct replay *replay, struct row *row)
{
	if (row->death.thread)
		catalog_add_death(replay->catalog, &row->death);
}

static void play_own_gap(struct replay *replay, struct row *row)
{
	if (!is_span(row->gap.start, row->gap.end))
		row->gap.start = row->gap.end = NO_TIME;
	row->gap.reason = row->label->data;
	replay_gap(replay, &row->gap);
}

static void play_fact(struct replay *replay, struct row *row)
{
	catalog_set_fact(replay->catalog, row->fact.thread, name_text(row->fact.key),
			 name_text(row->fact.value));
}

/* Returns the row's first thread, or NULL. */
static const struct thread *restore_threads(struct replay *replay, const struct row_item *item,
					    struct row *row)
{
	const struct row_value *value = row_formats[item->item.detail].values;
	const struct thread *first = NULL;

	for (size_t count = 0; value->key; value++) {
		const struct thread *thread;

		if (value->type != VALUE_THREAD || item->tids[count++] == NO_ID)
			continue;
		thread = thread_at_time(replay, item->tids[count - 1], item->event_time);
		*(const struct thread **)row_member(row, value->offset) = thread;
		first = first ? first : thread;
	}
	return first;
}

void play_row(struct replay *replay, const struct item *item)
{
	static void (*const players[ROW_KIND_COUNT])(struct replay * replay, struct row * row) = {
		[ROW_ZONE] = play_zone,
		[ROW_FRAME_MARK] = play_frame_mark,
		[ROW_JOB] = play_job,
		[ROW_GPU_ZONE] = play_gpu_zone,
		[ROW_VBLANK] = play_vblank,
		[ROW_FLIP] = play_flip,
		[ROW_LOCK_WAIT] = play_lock_wait,
		[ROW_LOCK] = play_lock,
		[ROW_ALLOCATION] = play_allocation,
		[ROW_POOL] = play_pool,
		[ROW_STALL] = play_stall,
		[ROW_DEATH] = play_death,
		[ROW_GAP] = play_own_gap,
		[ROW_FACT] = play_fact,
	};
	const struct row_item *kept = (const void *)item;
	const enum row_kind kind = item->detail;
	const struct track *track = players[kind] ? NULL : track_owner(replay->reader, kept->track);
	struct row row = kept->row;
	const struct thread *thread = restore_threads(replay, kept, &row);

	row.notes.text.data = kept->text;
	if (!replay->timeline->sink->needs_lines)
		row.notes.stack.lines = NULL;
	if (!players[kind])
		thread = thread_of(replay->catalog, track ? MAX(track->tid, 0) : 0);
	if (timeline_lists_records(replay->timeline))
		replay_record(
			replay, &replay->row_kinds[kind],
			players[kind] ? row_formats[kind].category : "annotated",
			(struct record){ .time = item->time, .cpu = NO_CPU, .thread = thread },
			name_text(row.label));
	if (players[kind])
		players[kind](replay, &row);
	else if (kind == ROW_NESTED_ZONE)
		play_zone_edge(replay, kept, &row, thread);
	else
		timeline_message(replay->timeline,
				 &(struct message){ .time = item->time,
						    .thread = thread,
						    .text = row.notes.text,
						    .stack = row.notes.stack,
						    .color = row.notes.color,
						    .has_color = row.notes.has_color });
}
