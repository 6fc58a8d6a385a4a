#include "analysis/frames/verdicts/evidence.h"

#include "analysis/frames/verdicts/busy_waits.h"
#include "analysis/frames/verdicts/fiber_runs.h"
#include "analysis/frames/verdicts/wineserver.h"
#include "common/units.h"

/* A buffer move's event has no end, so this much of what follows it is taken for its cost. */
#define BUFFER_MOVE_LENGTH NS_PER_MS
/* Nobody spins for long on a shorter zone, or on a thread that rests for less. */
#define SHORTEST_AWAITED (NS_PER_MS / 2)

struct thread_sets {
	ARRAY(size_t) sets;
};

static struct evidence *evidence_of(struct sink *sink)
{
	return container_of(sink, struct evidence, sink);
}

/* The first of `count` items that ends at or after `time`. Each begins with its start and end. */
static inline size_t first_to_reach(const void *items, size_t size, size_t count, size_t *hint,
				    int64_t time)
{
	const char *ends = (const char *)items + sizeof(int64_t);
	size_t low = 0, high = count;

	/* Rows come roughly in order, so the first two probes are beside the last result. */
	for (size_t step = 0; low < high; step++) {
		const size_t near = *hint - (step == 0 ? 1 : 0);
		const size_t probe =
			step < 2 && near >= low && near < high ? near : low + (high - low) / 2;

		if (*(const int64_t *)(const void *)(ends + probe * size) >= time)
			high = probe;
		else
			low = probe + 1;
	}
	return *hint = low;
}

static size_t bucket_of(const struct evidence *evidence, int64_t time)
{
	return (size_t)((MIN(MAX(time, evidence->first_time), evidence->last_time) -
			 evidence->first_time) >>
			evidence->bucket_shift);
}

static inline bool may_touch_case(const struct evidence *evidence, int64_t start, int64_t end)
{
	return end >= evidence->first_time && start <= evidence->last_time &&
	       evidence->cases_before[bucket_of(evidence, end) + 1] !=
		       evidence->cases_before[bucket_of(evidence, start)];
}

static inline void offer_row(struct evidence *evidence, const struct frame_row *row)
{
	if (may_touch_case(evidence, row->start, row->end))
		row_store_add(&evidence->rows, row);
}

static void add_part(struct set_evidence *set, const struct thread *thread, enum frame_part part,
		     int64_t start, int64_t end)
{
	size_t at = first_to_reach(set->frames.items, sizeof(*set->frames.items), set->frames.count,
				   &set->frame_hint, start);

	for (; at < set->frames.count && set->frames.items[at].start < end; at++) {
		struct frame_parts *frame = &set->frames.items[at];

		if (frame->thread == thread)
			frame->parts[part] =
				saturating_add(frame->parts[part],
					       MIN(end, frame->end) - MAX(start, frame->start));
	}
}

/* The row starts early, since the frame that waited may be over before the thread has stopped. */
static void offer_work_end(struct evidence *evidence, const struct thread *thread, int64_t time)
{
	if (thread->leader && !thread->fiber_name)
		offer_row(evidence, &(struct frame_row){ time - WORK_END_SLACK, time, thread,
							 .place = process_index(thread),
							 .kind = ROW_WORK_END });
}

static void take_activity(struct waits *waits, const struct frame_row *stretch, int64_t gpu_until)
{
	static const uint8_t parts[UNSEEN_STATES] = {
		[DOING_WORK] = PART_RUNNING,	  [AWAITING_CPU] = PART_RUNNABLE,
		[AWAITING_THREAD] = PART_BLOCKED, [AWAITING_TIMER] = PART_SLEEP,
		[AWAITING_DISPLAY] = PART_SLEEP,  [AWAITING_DISK] = PART_IO,
		[AWAITING_NETWORK] = PART_IO,	  [AWAITING_FENCE] = PART_GPU,
		[AWAITING_DEVICE] = PART_IO,	  [AWAITING_GPU_INTERRUPT] = PART_GPU,
	};
	struct evidence *evidence = container_of(waits, struct evidence, waits);
	const struct thread *thread = stretch->thread;
	const struct thread_sets *own = thread->index < evidence->thread_sets.count
						? &evidence->thread_sets.items[thread->index]
						: NULL;
	const size_t sets = own ? own->sets.count : 0;
	struct frame_row served;

	for (size_t i = 0; i < sets && !is_unseen(stretch->activity); i++) {
		struct set_evidence *set = &evidence->sets.items[own->sets.items[i]];

		if (gpu_until > stretch->start)
			add_part(set, thread, PART_GPU, stretch->start, gpu_until);
		add_part(set, thread, parts[stretch->activity], gpu_until, stretch->end);
	}
	offer_row(evidence, stretch);
	if (wineserver_served(stretch, &served))
		offer_row(evidence, &served);
	if (stretch->activity == DOING_WORK) {
		struct frame_row stay = *stretch;

		stay.kind = ROW_STAY;
		offer_row(evidence, &stay);
		if (thread->left > stretch->start && thread->left <= stretch->end)
			offer_work_end(evidence, thread, thread->left);
	} else if ((stretch->activity == AWAITING_THREAD || stretch->activity == UNSEEN_END) &&
		   stretch->end - stretch->start >= SHORTEST_AWAITED) {
		offer_work_end(evidence, thread, stretch->start);
	}
}

static void take_stretch(struct sink *sink, const struct stretch *stretch)
{
	waits_add_stretch(&evidence_of(sink)->waits, stretch);
}

static void take_vblank(struct sink *sink, const struct vblank *vblank)
{
	waits_add_vblank(&evidence_of(sink)->waits, vblank);
}

static void take_job(struct sink *sink, const struct job *job)
{
	const int64_t submit = job->submit != NO_TIME ? job->submit : job->run;

	balance_add_job(&evidence_of(sink)->balance, job);
	waits_add_job(&evidence_of(sink)->waits, job);
	if (job->status != JOB_INCOMPLETE)
		offer_row(evidence_of(sink),
			  &(struct frame_row){ job->start, job->end, job->owner,
					       .submit = submit != NO_TIME ? submit : job->start,
					       .place = job->queue->index, .kind = ROW_JOB });
}

static void take_gpu_zone(struct sink *sink, const struct gpu_zone *zone)
{
	if (zone->start != NO_TIME && !zone->is_recursive)
		offer_row(evidence_of(sink),
			  &(struct frame_row){ zone->start, zone->end, zone->thread,
					       .name = zone->name, .kind = ROW_GPU_PASS });
}

static void take_flip(struct sink *sink, const struct flip *flip)
{
	balance_add_flip(&evidence_of(sink)->balance, flip);
}

static void take_zone(struct sink *sink, const struct zone *zone)
{
	struct evidence *evidence = evidence_of(sink);
	struct frame_row row = { zone->start, zone->end, zone->thread, .kind = ROW_ZONE };

	balance_add_zone(&evidence->balance, zone);
	if (zone->overlaps || zone->is_gpu_wait ||
	    !may_touch_case(evidence, zone->start, zone->end) ||
	    !(row.zone = site_of_zone(evidence->sites, zone->name, zone->file, zone->line)))
		return;
	row_store_add(&evidence->rows, &row);
	if (zone->end - zone->start >= SHORTEST_AWAITED)
		offer_work_end(evidence, zone->thread, zone->end);
	if (evidence->keeps_whole_zones) {
		row.kind = ROW_WHOLE_ZONE;
		row.place = zone->thread->index;
		row_store_add(&evidence->rows, &row);
	}
}

static void take_fiber_run(struct sink *sink, const struct fiber_run *run)
{
	struct evidence *evidence = evidence_of(sink);

	if (may_touch_case(evidence, run->start, run->end))
		fiber_runs_store(&evidence->rows, run);
	if (run->end - run->start >= SHORTEST_AWAITED)
		offer_work_end(evidence, run->thread, run->end);
}

static void take_counter(struct sink *sink, const struct counter *counter)
{
	machine_rows_add(&evidence_of(sink)->machine, counter);
}

static void take_machine_row(struct machine_rows *machine, const struct frame_row *row)
{
	offer_row(container_of(machine, struct evidence, machine), row);
}

static void take_stall(struct sink *sink, const struct stall *stall)
{
	static const uint8_t activities[] = {
		[STALL_RECLAIM] = DOING_RECLAIM,
		[STALL_COMPACTION] = DOING_COMPACTION,
		[STALL_BUFFER_MOVE] = DOING_BUFFER_MOVE,
		[STALL_INTERRUPT] = DOING_INTERRUPT,
	};
	const int64_t end =
		stall->end + (stall->kind == STALL_BUFFER_MOVE ? BUFFER_MOVE_LENGTH : 0);

	offer_row(evidence_of(sink),
		  &(struct frame_row){ stall->start, end, stall->thread, .name = stall->handler,
				       .kind = ROW_STALL, .activity = activities[stall->kind] });
}

static void take_lock_wait(struct sink *sink, const struct acquisition *lock)
{
	if (acquisition_wait(lock) != NO_TIME)
		offer_row(evidence_of(sink),
			  &(struct frame_row){ lock->start, lock->start + acquisition_wait(lock),
					       lock->thread, .other = lock->holder,
					       .name = lock->name, .kind = ROW_LOCK_WAIT });
}

/* Cycles stand for time as well as a clock does, and other counts do not. */
static void take_sample(struct sink *sink, const struct sample *sample)
{
	struct evidence *evidence = evidence_of(sink);
	struct frame_row row = { sample->time,
				 sample->time + (sample->is_wait ? sample->weight : 1),
				 sample->thread,
				 .kind = sample->is_wait ? ROW_WAIT_SAMPLE : ROW_SAMPLE };

	if (name_text(sample->stack).length && may_touch_case(evidence, row.start, row.end) &&
	    (!sample->is_count || text_find(name_text(sample->event), TEXT("cycles"))) &&
	    (row.stack = site_of_sample(evidence->sites, sample)))
		row_store_add(&evidence->rows, &row);
}

struct evidence *evidence_create(size_t sets, struct sites *sites, struct error *error)
{
	struct evidence *evidence = allocate(1, sizeof(*evidence), error);

	if (!evidence)
		return NULL;
	evidence->sink = (struct sink){ .zone = take_zone,
					.fiber_run = take_fiber_run,
					.stretch = take_stretch,
					.stall = take_stall,
					.counter = take_counter,
					.lock_wait = take_lock_wait,
					.job = take_job,
					.gpu_zone = take_gpu_zone,
					.flip = take_flip,
					.vblank = take_vblank,
					.sample = take_sample,
					.borrows_stacks = true,
					.needs_wake_reasons = true };
	evidence->error = error;
	evidence->sites = sites;
	evidence->machine = (struct machine_rows){ .visit = take_machine_row, .error = error };
	evidence->first_time = INT64_MAX;
	evidence->last_time = INT64_MIN;
	row_store_init(&evidence->rows, error);
	if (array_reserve(&evidence->sets, sets, error)) {
		evidence->sets.count = sets;
		return evidence;
	}
	evidence_destroy(evidence);
	return NULL;
}

void evidence_destroy(struct evidence *evidence)
{
	for (size_t i = 0; evidence->sets.items && i < evidence->sets.count; i++)
		free(evidence->sets.items[i].frames.items);
	for (size_t i = 0; i < evidence->thread_sets.count; i++)
		free(evidence->thread_sets.items[i].sets.items);
	free(evidence->sets.items);
	free(evidence->thread_sets.items);
	free(evidence->cases.items);
	balance_finish(&evidence->balance);
	waits_finish(&evidence->waits);
	machine_rows_finish(&evidence->machine);
	row_store_finish(&evidence->rows);
	free(evidence);
}

void evidence_add_frame(struct evidence *evidence, size_t set, const struct frame_span *frame)
{
	struct frame_parts *parts = array_push(&evidence->sets.items[set].frames, evidence->error);
	struct thread_sets *own = frame->thread ? array_at(&evidence->thread_sets,
							   frame->thread->index, evidence->error)
						: NULL;

	if (parts)
		*parts = (struct frame_parts){ .start = frame->start,
					       .end = frame->end,
					       .thread = frame->thread };
	for (size_t i = 0; own && i < own->sets.count; i++)
		if (own->sets.items[i] == set)
			return;
	if (own && array_extend(&own->sets, evidence->error))
		own->sets.items[own->sets.count - 1] = set;
}

void evidence_add_case(struct evidence *evidence, const struct frame_span *frame)
{
	struct frame_case *added = array_push(&evidence->cases, evidence->error);

	if (added)
		*added = (struct frame_case){ frame->start, frame->end };
	evidence->first_time = MIN(evidence->first_time, frame->start);
	evidence->last_time = MAX(evidence->last_time, frame->end);
}

static void fill_buckets(struct evidence *evidence)
{
	uint32_t *before = evidence->cases_before, open = 0;

	if (evidence->first_time > evidence->last_time)
		return;
	while (bucket_of(evidence, evidence->last_time) >= TIME_BUCKETS - 1)
		evidence->bucket_shift++;
	/* First each place holds how many more cases its bucket has than the one before. */
	for (size_t i = 0; i < evidence->cases.count; i++) {
		before[bucket_of(evidence, evidence->cases.items[i].start) + 1]++;
		before[bucket_of(evidence, evidence->cases.items[i].end) + 2]--;
	}
	for (size_t bucket = 0; bucket < TIME_BUCKETS; bucket++) {
		open += before[bucket + 1];
		before[bucket + 1] = before[bucket] + (open != 0);
	}
}

struct sink *evidence_open(struct evidence *evidence)
{
	fill_buckets(evidence);
	balance_open(&evidence->balance, evidence, evidence->error);
	waits_init(&evidence->waits, take_activity, evidence->error);
	return &evidence->sink;
}

void evidence_close(struct evidence *evidence)
{
	balance_close(&evidence->balance);
	waits_flush(&evidence->waits);
	machine_rows_flush(&evidence->machine, evidence->last_time);
	row_store_seal(&evidence->rows);
}
