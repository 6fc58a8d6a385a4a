#include "analysis/totals/crashes.h"

static struct crash *crash_of(struct sink *sink, const struct thread *thread)
{
	const struct crashes *crashes = container_of(sink, struct crashes, sink);
	struct crash *crash = map_get(&crashes->by_process, process_index(thread), 0);

	if (crash)
		crash->has_markers = true;
	return crash;
}

static bool is_dying(const struct crash *crash, const struct thread *thread)
{
	return crash->death->knows_thread && crash->death->thread == thread;
}

/* The recorder learns of a death after the last event, so its time cannot tell. */
static bool ended_earlier(const struct crash *crash, const struct zone *zone)
{
	return crash->death->knows_thread && zone->end < crash->death->time;
}

static void add_zone(struct sink *sink, const struct zone *zone)
{
	struct crashes *crashes = container_of(sink, struct crashes, sink);
	struct crash *crash = zone->file || !zone->complete ? crash_of(sink, zone->thread) : NULL;
	struct zone *kept;

	/* A run of calls whose count is missing is no zone that the thread was inside. */
	if (!crash || zone->calls || zone->start > crash->death->time ||
	    (zone->end <= crash->death->time && (zone->complete || ended_earlier(crash, zone))))
		return;
	if (crash->open_zones.count >= (is_dying(crash, zone->thread) ? 2u : 1u) * MOST_OPEN_ZONES)
		return;
	kept = array_push(&crash->open_zones, crashes->error);
	if (kept) {
		*kept = *zone;
		kept->notes = NULL;
		kept->depth = !is_dying(crash, zone->thread); /* for sorting */
	}
}

static void add_message(struct sink *sink, const struct message *message)
{
	struct crashes *crashes = container_of(sink, struct crashes, sink);
	struct crash *crash = crash_of(sink, message->thread);
	struct last_messages *messages;
	struct last_message *slot;

	if (!crash)
		return;
	messages = is_dying(crash, message->thread) ? &crash->own : &crash->others;
	slot = &messages->ring[messages->count % LAST_MESSAGES];
	if (!array_reserve(&slot->text, message->text.length + 1, crashes->error))
		return;
	slot->time = message->time;
	slot->thread = message->thread;
	slot->text.count = message->text.length;
	memcpy(slot->text.items, message->text.data, message->text.length);
	messages->count++;
}

static void add_death(struct sink *sink, const struct death *death)
{
	struct crashes *crashes = container_of(sink, struct crashes, sink);
	struct crash *crash = array_push(&crashes->list, crashes->error);

	if (crash)
		crash->death = death;
}

static int compare_zones(const void *a, const void *b)
{
	const struct zone *left = a, *right = b;

	if (left->depth != right->depth)
		return left->depth < right->depth ? -1 : 1;
	if (left->thread != right->thread)
		return left->thread->index < right->thread->index ? -1 : 1;
	if (left->start != right->start)
		return left->start < right->start ? -1 : 1;
	return left->start_order - right->start_order;
}

static void crash_finish(struct crash *crash)
{
	free(crash->open_zones.items);
	for (size_t i = 0; i < LAST_MESSAGES; i++) {
		free(crash->own.ring[i].text.items);
		free(crash->others.ring[i].text.items);
	}
}

void crashes_open(struct crashes *crashes, struct trace *trace, const struct filter *filter,
		  struct error *error)
{
	const struct trace_facts *facts = trace_facts(trace);

	*crashes = (struct crashes){ .sink = { .zone = add_zone, .message = add_message },
				     .error = error };
	for (size_t i = 0; i < facts->deaths.count; i++)
		if (filter_keeps_death(filter, &facts->deaths.items[i]))
			add_death(&crashes->sink, &facts->deaths.items[i]);
	for (size_t i = 0; i < crashes->list.count; i++)
		map_put(&crashes->by_process, process_index(crashes->list.items[i].death->thread),
			0, &crashes->list.items[i], error);
	if (crashes->list.count)
		trace_subscribe(trace, &crashes->sink, &KEEP_EVERYTHING);
}

void crashes_settle(struct crashes *crashes)
{
	size_t kept = 0;

	for (size_t i = 0; i < crashes->list.count; i++) {
		struct crash *crash = &crashes->list.items[i];

		array_sort(&crash->open_zones, compare_zones);
		if (crash->has_markers || crash->death->is_command ||
		    signal_dumps_core(crash->death->signal))
			crashes->list.items[kept++] = *crash;
		else
			crash_finish(crash);
	}
	crashes->list.count = kept;
}

void crashes_finish(struct crashes *crashes)
{
	for (size_t i = 0; i < crashes->list.count; i++)
		crash_finish(&crashes->list.items[i]);
	free(crashes->list.items);
	map_finish(&crashes->by_process);
}
