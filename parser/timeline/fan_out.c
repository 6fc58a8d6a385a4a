#include "parser/timeline/fan_out.h"

/* Each callback of a sink, its row's type, and when the filter of `to` keeps that `row`. */
/* clang-format off */
#define FOR_EACH_CALLBACK(X) \
	X(zone, zone, keeps_zone(to, row->start, row->end, row->thread, row->name)) \
	X(message, message, keeps(to, row->time, row->time, row->thread)) \
	X(marker, message, true) \
	X(counter, counter, filter_keeps_counter(&to->filter, row)) \
	X(frame_mark, frame_mark, keeps(to, row->time, row->time, row->thread)) \
	X(frame_image, frame_image, keeps(to, row->time, row->time, row->thread)) \
	X(fiber_run, fiber_run, keeps(to, row->start, row->end, row->thread)) \
	X(lock_wait, acquisition, keeps(to, row->start, \
		row->acquired == NO_TIME ? row->end : row->acquired, row->thread)) \
	X(lock, acquisition, keeps(to, row->start, row->end, row->thread)) \
	X(allocation, allocation, keeps(to, row->start, \
		row->end == NO_TIME ? INT64_MAX : row->end, row->thread)) \
	X(memory_pool, memory_pool, filter_keeps_thread(&to->filter, row->thread)) \
	X(gpu_zone, gpu_zone, keeps_gpu_zone(to, row)) \
	X(context_switch, context_switch, filter_keeps_switch(&to->filter, row)) \
	X(wakeup, wakeup, keeps(to, row->time, row->time, row->thread)) \
	X(stay, stay, keeps(to, row->start, row->end, row->thread)) \
	X(stretch, stretch, keeps(to, row->start, row->end, row->thread)) \
	X(idle, idle_time, keeps(to, row->start, row->end, row->thread)) \
	X(stall, stall, keeps(to, row->start, row->end, row->thread)) \
	X(job, job, keeps_job(to, row)) \
	X(vblank, vblank, filter_keeps_time(&to->filter, row->time, row->time)) \
	X(flip, flip, filter_keeps_time(&to->filter, row->time, row->time)) \
	X(pending_flip, flip, true) \
	X(sample, sample, keeps(to, row->time, row->time, row->thread)) \
	X(death, death, filter_keeps_death(&to->filter, row)) \
	X(gap, gap, row->end == NO_TIME || filter_keeps_time(&to->filter, row->start, row->end)) \
	X(record, record, keeps(to, row->time, row->time, row->thread))
/* clang-format on */

#define NAME_CALLBACK(callback, type, kept) CALLBACK_##callback,
enum callback {
	FOR_EACH_CALLBACK(NAME_CALLBACK) CALLBACK_prefetch,
	CALLBACK_COUNT
};
_Static_assert(offsetof(struct sink, needs_nesting) == CALLBACK_COUNT * sizeof(void (*)(void)),
	       "list each callback of struct sink in FOR_EACH_CALLBACK");

struct listener {
	struct sink *sink;
	struct filter filter;
	bool keeps_all; /* that the pass's own filter lets through */
	struct pattern_cache patterns;
	struct error *error;
};

struct branch {
	struct sink sink;
	ARRAY(struct listener *) listeners[CALLBACK_COUNT];
};

struct fan_out {
	struct branch main;
	struct branch early; /* for zones, to those that need not wait for the others' nesting */
	size_t count;
	struct listener listeners[];
};

static bool keeps(const struct listener *to, int64_t start, int64_t end,
		  const struct thread *thread)
{
	return filter_keeps_time(&to->filter, start, end) &&
	       filter_keeps_thread(&to->filter, thread);
}

static bool keeps_zone(struct listener *to, int64_t start, int64_t end, const struct thread *thread,
		       const struct name *name)
{
	return keeps(to, start, end, thread) &&
	       filter_keeps_zone_name(&to->filter, &to->patterns, name, to->error);
}

static bool keeps_gpu_zone(struct listener *to, const struct gpu_zone *zone)
{
	const bool placed = zone->start != NO_TIME;

	return keeps_zone(to, placed ? zone->start : zone->reported,
			  placed ? zone->end : zone->reported, zone->thread, zone->name);
}

static bool keeps_job(const struct listener *to, const struct job *job)
{
	if (job->status != JOB_INCOMPLETE)
		return keeps(to, job->start, job->end, job->owner);
	return keeps(to, job->submit != NO_TIME ? job->submit : job->ready,
		     MAX(job->submit, job->ready), job->owner);
}

#define DEFINE_CALLBACK(callback, type, kept)                                                  \
	static void hand_out_##callback(struct sink *sink, const struct type *row)             \
	{                                                                                      \
		const struct branch *branch = container_of(sink, struct branch, sink);         \
                                                                                               \
		for (size_t i = 0; i < branch->listeners[CALLBACK_##callback].count; i++) {    \
			struct listener *to = branch->listeners[CALLBACK_##callback].items[i]; \
                                                                                               \
			if (to->keeps_all || (kept))                                           \
				to->sink->callback(to->sink, row);                             \
		}                                                                              \
	}
FOR_EACH_CALLBACK(DEFINE_CALLBACK)

static void hand_out_prefetch(struct sink *sink, const struct thread *const *threads, size_t count)
{
	const struct branch *branch = container_of(sink, struct branch, sink);

	for (size_t i = 0; i < branch->listeners[CALLBACK_prefetch].count; i++) {
		struct sink *to = branch->listeners[CALLBACK_prefetch].items[i]->sink;

		to->prefetch(to, threads, count);
	}
}

static bool would_notice_interrupts(const struct sink *sink)
{
	return ((sink->stretch || sink->wakeup) && !sink->ignores_wakers) || sink->stall;
}

/* Interrupt events correct who woke a thread and add stalls, but only for a sink that asked. */
static bool changes_rows(const struct sink *sink, const struct sink *of)
{
	return sink->needs_wake_reasons && !of->needs_wake_reasons && would_notice_interrupts(of);
}

static bool same_times(const struct filter *a, const struct filter *b)
{
	return a->from == b->from && a->to == b->to;
}

bool subscribers_can_share(const struct subscriber *a, const struct subscriber *b)
{
	return !changes_rows(a->sink, b->sink) && !changes_rows(b->sink, a->sink) &&
	       (!a->sink->memory_pool || !b->sink->memory_pool ||
		same_times(&a->filter, &b->filter));
}

static bool same_filter(const struct filter *a, const struct filter *b)
{
	return same_times(a, b) && a->pid == b->pid && a->zone_pattern == b->zone_pattern;
}

static void enlist(struct branch *branch, enum callback callback, struct listener *listener)
{
	struct listener **slot = array_push(&branch->listeners[callback], listener->error);

	if (slot)
		*slot = listener;
}

static void add_listener(struct fan_out *fan_out, struct listener *listener)
{
	struct sink wanted = *listener->sink, *all = &fan_out->main.sink;

	if (wanted.zone && all->needs_nesting && !wanted.needs_nesting) {
		enlist(&fan_out->early, CALLBACK_zone, listener);
		fan_out->early.sink.zone = hand_out_zone;
		wanted.zone = NULL;
	}
#define ENLIST(callback, type, kept)                                   \
	if (wanted.callback) {                                         \
		enlist(&fan_out->main, CALLBACK_##callback, listener); \
		all->callback = hand_out_##callback;                   \
	}
	FOR_EACH_CALLBACK(ENLIST)
	ENLIST(prefetch, , )
	all->needs_lines |= wanted.needs_lines;
	all->needs_wake_reasons |= wanted.needs_wake_reasons;
	all->borrows_stacks &= wanted.borrows_stacks || !wanted.sample;
}

struct fan_out *fan_out_start(struct timeline *timeline, struct catalog *catalog,
			      const struct subscriber *subscribers, size_t count)
{
	struct fan_out *fan_out =
		allocate(1, sizeof(*fan_out) + count * sizeof(struct listener), catalog->error);
	struct filter common = subscribers[0].filter;

	if (!fan_out)
		return NULL;
	fan_out->count = count;
	fan_out->main.sink.borrows_stacks = true;
	for (size_t i = 0; i < count; i++) {
		const struct sink *sink = subscribers[i].sink;

		if (!same_filter(&common, &subscribers[i].filter))
			common = KEEP_EVERYTHING;
		fan_out->main.sink.needs_nesting |= sink->zone && sink->needs_nesting;
	}
	for (size_t i = 0; i < count; i++) {
		fan_out->listeners[i] = (struct listener){
			.sink = subscribers[i].sink,
			.filter = subscribers[i].filter,
			.keeps_all = same_filter(&common, &subscribers[i].filter),
			.error = catalog->error,
		};
		add_listener(fan_out, &fan_out->listeners[i]);
	}

	timeline_init(timeline, catalog, &fan_out->main.sink, &common);
	if (fan_out->early.sink.zone)
		timeline->early_zones = &fan_out->early.sink;
	for (size_t i = 0; i < count; i++)
		if (subscribers[i].sink->memory_pool)
			timeline->pool_filter = subscribers[i].filter;
	return fan_out;
}

void fan_out_destroy(struct fan_out *fan_out)
{
	if (!fan_out)
		return;
	for (size_t i = 0; i < CALLBACK_COUNT; i++) {
		free(fan_out->main.listeners[i].items);
		free(fan_out->early.listeners[i].items);
	}
	for (size_t i = 0; i < fan_out->count; i++)
		free(fan_out->listeners[i].patterns.verdicts.items);
	free(fan_out);
}
