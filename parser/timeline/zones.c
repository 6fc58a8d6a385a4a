#include "parser/timeline/zones.h"

#include <stdlib.h>

#include "format/limits.h"
#include "parser/timeline/fibers.h"

/* Bounds every search among a thread's open zones, so that no input takes quadratic time. */
#define SEARCH_LIMIT 256
/* A program may abandon any number of fibers with their zones open. */
#define MOST_CARRIED_IN_FIBERS 4096
#define LONGEST_ZONE_TEXT 16384

struct open_zone {
	struct zone zone;
	struct zone_notes *notes;	 /* or NULL; its text follows it */
	struct open_zone *outer, *inner; /* the thread's open zones that still nest */
	struct open_zone *below;	 /* on the same stack, or under the same key */
	uint64_t id;
	uint64_t serial; /* counts the thread's zones */
	const struct thread *began_on;
	int64_t away_before; /* fibers_time_away() at its start */
	uint32_t color;
	enum on_repeat on_repeat;
	bool stacked, asynchronous;
	bool lacks_start;
};

struct thread_zones {
	struct open_zone *innermost;
	struct open_zone *stacks[STACK_COUNT];
	uint64_t serial;
	int64_t edge_time; /* of the latest edge */
	uint16_t edges_then;
	/* Zones that were announced before their end, the next to end last. */
	ARRAY(struct zone) announced;
};

struct zones {
	struct timeline *timeline;
	ARRAY(struct thread_zones) threads;
	struct map keyed;
	struct pool pool;
	size_t open_count;
};

struct zones *zones_create(struct timeline *timeline)
{
	struct zones *zones = allocate(1, sizeof(*zones), timeline->error);

	if (zones)
		zones->timeline = timeline;
	return zones;
}

/* Whose zones the thread's markers are now: those of its fiber, or its own. */
static inline const struct thread *owner_of(const struct timeline *timeline,
					    const struct thread *thread)
{
	const struct thread *fiber =
		timeline->fibers ? fiber_running_on(timeline->fibers, thread) : NULL;

	return fiber ? fiber : thread;
}

static uint16_t next_edge(struct thread_zones *thread, int64_t time)
{
	if (time != thread->edge_time) {
		thread->edge_time = time;
		thread->edges_then = 0;
	}
	return thread->edges_then < UINT16_MAX ? thread->edges_then++ : UINT16_MAX;
}

static void unlink_zone(struct thread_zones *thread, struct open_zone *open)
{
	if (open->zone.overlaps)
		return;
	if (open->outer)
		open->outer->inner = open->inner;
	if (open->inner)
		open->inner->outer = open->outer;
	else
		thread->innermost = open->outer;
}

static void set_aside(struct thread_zones *thread, struct open_zone *open)
{
	unlink_zone(thread, open);
	open->zone.overlaps = true;
}

/*
 * An open zone that began inside a finished one will cross its end, so one of the two must leave
 * the tree. Stacked zones stay. Of two others the open one goes, because it may never end.
 */
static void settle_whole_zone(struct zones *zones, struct thread_zones *thread, struct zone *zone)
{
	struct open_zone *open = thread->innermost, *outer;

	for (int i = 0; open && open->zone.start > zone->start && i < SEARCH_LIMIT;
	     i++, open = outer) {
		outer = open->outer;
		if (open->zone.start >= zone->end)
			continue;
		if (open->stacked) {
			zone->overlaps = true;
			break;
		}
		set_aside(thread, open);
	}
	thread->serial++;
	timeline_zone(zones->timeline, zone);
}

static void settle_closed_zone(struct thread_zones *thread, struct open_zone *open)
{
	for (size_t i = 0; i < STACK_COUNT && !open->stacked; i++)
		if (thread->stacks[i] && thread->stacks[i]->serial > open->serial)
			set_aside(thread, open);
	if (open->asynchronous && thread->serial != open->serial)
		set_aside(thread, open);
	while (!open->zone.overlaps && open->inner)
		set_aside(thread, open->inner);
	unlink_zone(thread, open);
}

static __attribute__((noinline)) void release_announced(struct zones *zones,
							struct thread_zones *thread, int64_t time)
{
	while (thread->announced.count &&
	       thread->announced.items[thread->announced.count - 1].end <= time) {
		struct zone *zone = &thread->announced.items[--thread->announced.count];

		zone->end_order = next_edge(thread, zone->end);
		settle_whole_zone(zones, thread, zone);
	}
}

/* The thread's state, after handing over the announced zones that have ended by `time`. */
static inline struct thread_zones *thread_at(struct zones *zones, const struct thread *owner,
					     int64_t time)
{
	struct thread_zones *thread =
		array_at(&zones->threads, owner->index, zones->timeline->error);

	if (thread && thread->announced.count)
		release_announced(zones, thread, time);
	return thread;
}

static inline void set_zone(struct zone *zone, const struct zone_mark *mark,
			    const struct thread *owner)
{
	memset(zone, 0, sizeof(*zone));
	zone->start = mark->time;
	zone->thread = owner;
	zone->name = mark->name;
	zone->file = mark->file;
	zone->line = mark->line;
}

static struct open_zone *open_zone(struct zones *zones, struct thread_zones *thread,
				   const struct zone_mark *mark, const struct thread *owner)
{
	const struct fibers *fibers = zones->timeline->fibers;
	struct open_zone *open = pool_take(&zones->pool, sizeof(*open), zones->timeline->error);

	if (!open)
		return NULL;
	if (++zones->open_count > MAX_OPEN_ZONES)
		error_set(
			zones->timeline->error,
			"more than %d zones are open at once, which is the limit; does each begin have an end?",
			MAX_OPEN_ZONES);
	set_zone(&open->zone, mark, owner);
	open->began_on = mark->thread;
	open->away_before = fibers ? fibers_time_away(fibers, owner, mark->time) : 0;
	open->color = mark->color;
	open->zone.start_order = next_edge(thread, mark->time);
	open->outer = thread->innermost;
	open->inner = NULL;
	open->notes = NULL;
	open->serial = ++thread->serial;
	open->stacked = open->asynchronous = open->lacks_start = false;
	if (open->outer)
		open->outer->inner = open;
	return thread->innermost = open;
}

static inline void release_zone(struct zones *zones, struct open_zone *open)
{
	if (open->notes)
		free(open->notes);
	zones->open_count--;
	pool_give(&zones->pool, open);
}

/* For a zone that was cut off: whether it went on for as long as it could be watched. */
static bool is_unfinished(const struct timeline *timeline, const struct zone *zone)
{
	const struct catalog *catalog = timeline->catalog;
	const int64_t until = unfinished_until(&catalog->facts, zone->thread, zone->start);

	return until != NO_TIME && zone->end >= until &&
	       zone->end <= catalog->facts.lossless_until &&
	       zone->start >= MAX(timeline->lossless_since, catalog->all_cpus_from);
}

/* For a zone that has notes besides those that its program added while it was open. */
static __attribute__((noinline)) void hand_over_noted(struct timeline *timeline,
						      const struct open_zone *open)
{
	struct zone_notes notes =
		open->notes ? *open->notes : (struct zone_notes){ .text = TEXT("") };
	struct zone zone = open->zone;

	if (open->color && !notes.has_color) {
		notes.color = open->color;
		notes.has_color = true;
	}
	if (timeline->fibers)
		notes.time_away = MIN(fibers_time_away(timeline->fibers, zone.thread, zone.end) -
					      open->away_before,
				      zone.end - zone.start);
	if (zone.thread->fiber_name)
		notes.began_on = open->began_on;
	if (open->color || notes.time_away || notes.began_on)
		zone.notes = &notes;
	timeline_zone(timeline, &zone);
}

static void close_zone(struct zones *zones, struct open_zone *open, int64_t time, bool end_seen)
{
	struct thread_zones *thread = thread_at(zones, open->zone.thread, time);

	if (!thread)
		return;
	settle_closed_zone(thread, open);
	open->zone.end = MAX(time, open->zone.start);
	open->zone.end_order = next_edge(thread, time);
	open->zone.complete = end_seen && !open->lacks_start &&
			      open->zone.start >= zones->timeline->lossless_since;
	if (__builtin_expect(!end_seen, 0))
		open->zone.is_unfinished = is_unfinished(zones->timeline, &open->zone);
	if (open->color || zones->timeline->fibers)
		hand_over_noted(zones->timeline, open);
	else
		timeline_zone(zones->timeline, &open->zone);
	release_zone(zones, open);
}

/* Closes `last`, and cuts off whatever stands above it. */
static void unwind(struct zones *zones, struct open_zone **stack, const struct open_zone *last,
		   int64_t time, bool end_seen)
{
	for (bool done = false; !done && *stack;) {
		struct open_zone *top = *stack;

		done = top == last;
		*stack = top->below;
		close_zone(zones, top, time, done && end_seen);
	}
}

static struct open_zone *find_id(struct open_zone *open, uint64_t id)
{
	for (int i = 0; open && i < SEARCH_LIMIT; i++, open = open->below)
		if (open->id == id || id == ANY_ZONE_ID)
			return open;
	return NULL;
}

/* Without switches, the time between a thread's zones is all that shows when it was idle. */
static __attribute__((noinline)) void note_idle(struct timeline *timeline,
						const struct thread_zones *thread,
						const struct thread *owner, int64_t time)
{
	if (!timeline->catalog->facts.has_switches && thread->serial && !owner->fiber_name &&
	    !zone_innermost_name(timeline, owner))
		timeline_idle(timeline, &(struct idle_time){ thread->edge_time, time, owner });
}

__attribute__((flatten)) void zone_push(struct timeline *timeline, const struct zone_mark *mark,
					enum zone_stack stack, uint64_t id)
{
	struct zones *zones = timeline->zones;
	const struct thread *owner = owner_of(timeline, mark->thread);
	struct thread_zones *thread = zones ? thread_at(zones, owner, mark->time) : NULL;
	struct open_zone *open;

	timeline_note_time(timeline, mark->time);
	if (!thread)
		return;
	if (timeline->sink->idle)
		note_idle(timeline, thread, owner, mark->time);

	/* An id that comes again after a gap means that the gap took the earlier zone's end. */
	if (stack == STACK_NUMBERED && timeline->lossless_since != NO_TIME) {
		open = find_id(thread->stacks[stack], id);
		if (open && open->zone.start < timeline->lossless_since)
			unwind(zones, &thread->stacks[stack], open, mark->time, false);
	}
	open = open_zone(zones, thread, mark, owner);
	if (!open)
		return;
	open->id = id;
	open->stacked = true;
	open->zone.in_atrace_zone = thread->stacks[STACK_PLAIN];
	open->below = thread->stacks[stack];
	thread->stacks[stack] = open;
}

__attribute__((flatten)) void zone_resume(struct timeline *timeline, const struct zone_mark *mark,
					  struct zone_place place)
{
	zone_push(timeline, mark, place.stack, place.id);
	if (timeline->zones && !timeline->error->failed) {
		struct open_zone *open =
			timeline->zones->threads.items[owner_of(timeline, mark->thread)->index]
				.innermost;

		open->lacks_start = true;
		if (place.host)
			open->began_on = place.host;
	}
}

void zones_doubt_starts(struct zones *zones)
{
	struct open_zone *open;

	for (size_t at = 0; (open = map_next(&zones->keyed, &at));)
		for (; open; open = open->below)
			open->lacks_start = true;
}

static inline bool pop_from(struct zones *zones, const struct thread *owner, int64_t time,
			    enum zone_stack stack, uint64_t id)
{
	struct thread_zones *thread = thread_at(zones, owner, time);
	const struct open_zone *open = thread ? find_id(thread->stacks[stack], id) : NULL;

	if (open)
		unwind(zones, &thread->stacks[stack], open, time, true);
	return open || !thread;
}

/* A scope may end just after its fiber was left, or just after another was entered. */
static __attribute__((noinline)) bool pop_among_fibers(struct timeline *timeline,
						       const struct zone_mark *mark,
						       enum zone_stack stack, uint64_t id)
{
	const struct thread *owner = owner_of(timeline, mark->thread);
	const struct thread *other =
		owner != mark->thread ? mark->thread : fiber_last_on(timeline->fibers, owner);

	return pop_from(timeline->zones, owner, mark->time, stack, id) ||
	       (other && id != ANY_ZONE_ID &&
		pop_from(timeline->zones, other, mark->time, stack, id));
}

bool zone_pop(struct timeline *timeline, const struct zone_mark *mark, enum zone_stack stack,
	      uint64_t id)
{
	if (timeline->fibers)
		return pop_among_fibers(timeline, mark, stack, id);
	return !timeline->zones || pop_from(timeline->zones, mark->thread, mark->time, stack, id);
}

/* The time in fibers is not idle, so a switch counts as an edge of the thread's own zones. */
void zones_switch_fiber(struct timeline *timeline, const struct zone_mark *mark)
{
	struct thread_zones *thread =
		timeline->zones ? thread_at(timeline->zones, mark->thread, mark->time) : NULL;

	if (!thread)
		return;
	if (timeline->sink->idle)
		note_idle(timeline, thread, owner_of(timeline, mark->thread), mark->time);
	next_edge(thread, mark->time);
	fiber_switch(timeline, mark->time, mark->thread, mark->name);
}

void zone_end_moved(struct timeline *timeline, const struct zone_mark *mark,
		    const struct thread *first, uint64_t id)
{
	struct zones *zones = timeline->zones;
	const struct thread *fiber =
		timeline->fibers ? fiber_running_on(timeline->fibers, mark->thread) : NULL;
	struct thread_zones *thread;
	struct open_zone *open, **link;

	if (timeline->fibers && !fiber)
		fiber = fiber_last_on(timeline->fibers, mark->thread);
	if (!zones || (fiber && pop_from(zones, fiber, mark->time, STACK_NUMBERED, id)))
		return;
	thread = thread_at(zones, first, mark->time);
	open = thread ? find_id(thread->stacks[STACK_NUMBERED], id) : NULL;
	if (!open)
		return;
	for (link = &thread->stacks[STACK_NUMBERED]; *link != open;)
		link = &(*link)->below;
	*link = open->below;
	set_aside(thread, open);
	close_zone(zones, open, mark->time, true);
}

static struct open_zone *innermost_of(const struct zones *zones, const struct thread *owner)
{
	const struct thread_zones *thread =
		owner->index < zones->threads.count ? &zones->threads.items[owner->index] : NULL;

	if (!thread)
		return NULL;
	return thread->innermost ? thread->innermost : thread->stacks[STACK_NUMBERED];
}

void zones_prefetch(const struct zones *zones, const struct thread *const *threads, size_t count)
{
	const struct open_zone *open;

	for (size_t i = 0; i < count; i++)
		array_prefetch(&zones->threads, threads[i]->index);
	for (size_t i = 0; i < count; i++)
		if ((open = innermost_of(zones, threads[i])))
			prefetch_bytes(open, sizeof(*open));
	for (size_t i = 0; i < count; i++)
		if ((open = innermost_of(zones, threads[i])))
			__builtin_prefetch(open->zone.name);
}

static struct open_zone *find_target(const struct zones *zones, const struct thread *owner,
				     struct zone_target target)
{
	struct open_zone *open = innermost_of(zones, owner);

	if (!open || !target.id)
		return open;
	open = zones->threads.items[owner->index].stacks[STACK_NUMBERED];
	for (int i = 0; open && i < SEARCH_LIMIT; i++, open = open->below)
		if (open->id == target.id && open->zone.line == target.line)
			return open;
	return NULL;
}

static struct open_zone *target_of(const struct timeline *timeline, const struct thread *thread,
				   struct zone_target target)
{
	const struct thread *owner = owner_of(timeline, thread);
	struct open_zone *open;

	if (!timeline->zones)
		return NULL;
	open = find_target(timeline->zones, owner, target);
	return !open && owner != thread && target.id ? find_target(timeline->zones, thread, target)
						     : open;
}

bool zone_rename(struct timeline *timeline, const struct zone_mark *mark, struct zone_target target)
{
	struct open_zone *open = target_of(timeline, mark->thread, target);

	if (open)
		open->zone.name = mark->name;
	return open || !timeline->zones;
}

/* Returns the zone's notes with that line added to their text, or NULL. */
static struct zone_notes *grow_notes(struct open_zone *open, struct text line, struct error *error)
{
	const size_t length = open->notes ? open->notes->text.length : 0;
	struct zone_notes *notes;
	char *text;

	if (open->notes && (!line.length || length + line.length >= LONGEST_ZONE_TEXT))
		return open->notes;
	notes = realloc(open->notes, sizeof(*notes) + length + 1 + line.length);
	if (!notes) {
		error_no_memory(error);
		return NULL;
	}
	if (!open->notes)
		*notes = (struct zone_notes){ 0 };
	text = (char *)(notes + 1);
	text[length] = '\n';
	notes->text = (struct text){ text, length + !!length + line.length };
	if (line.length)
		memcpy(text + length + !!length, line.data, line.length);
	open->zone.notes = notes;
	return open->notes = notes;
}

bool zone_annotate_target(struct timeline *timeline, const struct thread *thread,
			  struct zone_target target, const struct zone_notes *notes)
{
	struct open_zone *open = target_of(timeline, thread, target);
	struct zone_notes *kept = open ? grow_notes(open, notes->text, timeline->error) : NULL;

	if (!kept)
		return !timeline->zones;
	if (notes->stack.functions)
		kept->stack = notes->stack;
	if (notes->has_value)
		kept->value = notes->value;
	if (notes->has_color)
		kept->color = notes->color;
	kept->has_value |= notes->has_value;
	kept->has_color |= notes->has_color;
	return true;
}

static const struct name *innermost_name(const struct zones *zones, const struct thread *thread)
{
	const struct open_zone *innermost = NULL;

	for (size_t i = 0; zones && thread->index < zones->threads.count && i < STACK_COUNT; i++) {
		const struct open_zone *top = zones->threads.items[thread->index].stacks[i];

		if (top && (!innermost || top->serial > innermost->serial))
			innermost = top;
	}
	return innermost ? innermost->zone.name : NULL;
}

const struct name *zone_innermost_name(const struct timeline *timeline, const struct thread *thread)
{
	const struct thread *owner = owner_of(timeline, thread);
	const struct name *name = innermost_name(timeline->zones, owner);

	return name || owner == thread ? name : innermost_name(timeline->zones, thread);
}

static uint64_t key_owner(struct zone_key key)
{
	return key.owner << 4 | key.space;
}

/* Keeps a begin that makes no zone. */
static void demote(struct zones *zones, struct open_zone *open)
{
	const struct message message = { .time = open->zone.start,
					 .thread = open->began_on,
					 .text = name_text(open->zone.name) };

	unlink_zone(&zones->threads.items[open->zone.thread->index], open);
	timeline_message(zones->timeline, &message);
	release_zone(zones, open);
}

/* The link to the zone of that name in a key's chain, else to its oldest; NULL if too long. */
static struct open_zone **find_name(struct open_zone **link, const struct name *name)
{
	for (int i = 0; i < SEARCH_LIMIT; i++, link = &(*link)->below)
		if (!(*link)->below || (*link)->zone.name == name)
			return link;
	return NULL;
}

void zone_begin(struct timeline *timeline, const struct zone_mark *mark, struct zone_key key,
		enum on_repeat on_repeat, bool asynchronous)
{
	struct zones *zones = timeline->zones;
	const struct thread *owner =
		key.space == KEYS_OF_WAIT ? mark->thread : owner_of(timeline, mark->thread);
	struct thread_zones *thread = zones ? thread_at(zones, owner, mark->time) : NULL;
	struct open_zone *chain, *open;

	timeline_note_time(timeline, mark->time);
	if (!thread)
		return;
	chain = map_get(&zones->keyed, key_owner(key), key.id);
	if (chain && on_repeat != REPEAT_NESTS && chain->zone.start < timeline->lossless_since) {
		unwind(zones, &chain, NULL, mark->time, false);
	} else if (chain && on_repeat == REPEAT_REPLACES) {
		open = chain;
		chain = open->below;
		demote(zones, open);
	} else if (chain && on_repeat == REPEAT_IGNORED) {
		struct open_zone **twin = find_name(&chain, mark->name);

		if (!twin || (*twin)->zone.name == mark->name) {
			timeline_message(timeline,
					 &(struct message){ .time = mark->time,
							    .thread = mark->thread,
							    .text = name_text(mark->name) });
			return;
		}
	}

	open = open_zone(zones, thread, mark, owner);
	if (!open)
		return;
	open->zone.is_gpu_wait = key.space == KEYS_OF_WAIT;
	open->on_repeat = on_repeat;
	open->asynchronous = asynchronous;
	open->below = chain;
	map_put(&zones->keyed, key_owner(key), key.id, open, timeline->error);
}

bool zone_end(struct timeline *timeline, const struct zone_mark *mark, struct zone_key key)
{
	struct zones *zones = timeline->zones;
	struct open_zone *chain, **link = &chain, *open;

	if (!zones)
		return true;
	chain = map_remove(&zones->keyed, key_owner(key), key.id);
	if (!chain)
		return false;

	if (chain->below && chain->on_repeat == REPEAT_IGNORED) {
		link = find_name(&chain, mark->name);
		/* An end that names none of them closes the oldest, and the others were repeats. */
		if (!link || (*link)->zone.name != mark->name) {
			for (link = &chain; chain->below; demote(zones, open)) {
				open = chain;
				chain = open->below;
			}
		}
	}
	open = *link;
	*link = open->below;
	if (chain)
		map_put(&zones->keyed, key_owner(key), key.id, chain, timeline->error);

	if (open->zone.name->length == 0 && mark->name)
		open->zone.name = mark->name;
	open->asynchronous |= open->zone.thread != mark->thread &&
			      open->zone.thread != owner_of(timeline, mark->thread);
	close_zone(zones, open, mark->time, true);
	return true;
}

static bool announce(struct zones *zones, struct thread_zones *thread, const struct zone *zone)
{
	size_t at = thread->announced.count;

	if (at == SEARCH_LIMIT || !array_extend(&thread->announced, zones->timeline->error))
		return false;
	for (; at > 0 && thread->announced.items[at - 1].end < zone->end; at--)
		thread->announced.items[at] = thread->announced.items[at - 1];
	thread->announced.items[at] = *zone;
	return true;
}

void zone_whole(struct timeline *timeline, const struct zone_mark *mark, int64_t start, int64_t end)
{
	struct zones *zones = timeline->zones;
	/* One that is yet to end may outlast the fiber's stay, so it is the thread's. */
	const struct thread *owner =
		end <= mark->time ? owner_of(timeline, mark->thread) : mark->thread;
	struct thread_zones *thread = zones ? thread_at(zones, owner, mark->time) : NULL;
	struct zone_notes notes;
	struct zone zone;

	timeline_note_time(timeline, start);
	if (!thread)
		return;
	set_zone(&zone, mark, owner);
	if (owner != mark->thread) {
		notes = (struct zone_notes){ .text = TEXT(""), .began_on = mark->thread };
		zone.notes = &notes;
	}
	zone.start = start;
	zone.end = end;
	zone.complete = zone.states_length = true;
	if (start == mark->time)
		zone.start_order = next_edge(thread, start);
	if (end == mark->time)
		zone.end_order = next_edge(thread, end);
	if (end <= mark->time || !announce(zones, thread, &zone))
		settle_whole_zone(zones, thread, &zone);
}

void zones_set_edge_order(struct timeline *timeline, const struct thread *owner, int64_t time,
			  uint16_t order)
{
	struct thread_zones *thread =
		timeline->zones ? thread_at(timeline->zones, owner, time) : NULL;

	if (thread) {
		thread->edge_time = time;
		thread->edges_then = order;
	}
}

static void cut_stacks(struct zones *zones, struct thread_zones *thread, int64_t time)
{
	while (!zones->timeline->error->failed &&
	       (thread->stacks[STACK_NUMBERED] || thread->stacks[STACK_PLAIN])) {
		struct open_zone **stack = &thread->stacks[STACK_NUMBERED],
				 *plain = thread->stacks[STACK_PLAIN];

		if (!*stack || (plain && plain->serial > (*stack)->serial))
			stack = &thread->stacks[STACK_PLAIN];
		unwind(zones, stack, *stack, time, false);
	}
}

void zones_cut_thread(struct timeline *timeline, const struct thread *thread, int64_t time)
{
	struct zones *zones = timeline->zones;

	if (timeline->fibers)
		fiber_switch(timeline, time, thread, NULL);
	if (zones && thread->index < zones->threads.count)
		cut_stacks(zones, &zones->threads.items[thread->index], time);
}

/* A fiber outlives the threads that ran it. */
static const struct thread *living_origin(const struct open_zone *open)
{
	const struct thread *thread = open->began_on;

	return open->zone.thread->fiber_name && thread_has_ended(thread) && thread->leader
		       ? thread->leader
		       : thread;
}

static struct zone_place place_of(const struct timeline *timeline, const struct open_zone *open,
				  enum zone_stack stack)
{
	struct zone_place place = { stack, .id = open->stacked ? open->id : 0 };

	if (open->zone.thread->fiber_name) {
		place.host = fiber_host(timeline->fibers, open->zone.thread, &place.running_since);
		place.is_running = place.host;
		if (!place.host)
			place.host = living_origin(open);
	}
	return place;
}

void zones_visit_open(struct timeline *timeline,
		      void (*visit)(void *context, const struct zone *zone,
				    struct zone_place place),
		      void *context)
{
	const struct zones *zones = timeline->zones;
	const struct open_zone *open;

	if (!zones)
		return;
	for (size_t at = 0; (open = map_next(&zones->keyed, &at));)
		for (; open; open = open->below)
			visit(context, &open->zone, place_of(timeline, open, STACK_COUNT));
	for (size_t i = 0; i < zones->threads.count; i++)
		for (enum zone_stack stack = 0; stack < STACK_COUNT; stack++)
			for (open = zones->threads.items[i].stacks[stack]; open; open = open->below)
				visit(context, &open->zone, place_of(timeline, open, stack));
}

uint32_t zone_open_depth(const struct timeline *timeline, const struct zone *zone)
{
	const struct zones *zones = timeline->zones;
	const struct open_zone *open = zone->thread->index < zones->threads.count
					       ? zones->threads.items[zone->thread->index].innermost
					       : NULL;
	uint32_t depth = 0;

	for (int i = 0; open && i < SEARCH_LIMIT; i++, open = open->outer)
		depth += open->zone.start < zone->start ||
			 (open->zone.start == zone->start &&
			  open->zone.start_order < zone->start_order);
	return depth;
}

size_t zones_open_count(const struct timeline *timeline)
{
	return timeline->zones ? timeline->zones->open_count : 0;
}

struct carried_zone {
	const struct open_zone *open;
	enum zone_stack stack; /* STACK_COUNT if it waits under the key */
	struct zone_key key;
};

struct carried_zones {
	ARRAY(struct carried_zone) list;
	ARRAY(size_t) counts; /* by thread */
	size_t in_fibers;
};

static void list_chain(struct carried_zones *carried, struct carried_zone zone, struct error *error)
{
	for (; zone.open; zone.open = zone.open->below) {
		const struct thread *thread = zone.open->zone.thread;
		size_t *count = array_at(&carried->counts, thread->index, error);

		if (count && !thread_has_ended(living_origin(zone.open)) &&
		    array_extend(&carried->list, error)) {
			carried->list.items[carried->list.count - 1] = zone;
			++*count;
			carried->in_fibers += thread->fiber_name != NULL;
		}
	}
}

static int earlier_first(const void *a, const void *b)
{
	const struct open_zone *left = ((const struct carried_zone *)a)->open;
	const struct open_zone *right = ((const struct carried_zone *)b)->open;

	if (left->zone.start != right->zone.start)
		return left->zone.start < right->zone.start ? -1 : 1;
	return (left->serial > right->serial) - (left->serial < right->serial);
}

/* Some keys are made of the index of a thread or of a name. */
static struct zone_key carry_key(struct catalog *to, const struct catalog *from,
				 struct zone_key key, const struct thread *thread)
{
	const struct name *label;

	if (key.space == KEYS_OF_THREAD || key.space == KEYS_OF_PHRASE || key.space == KEYS_OF_WAIT)
		key.owner = thread->index;
	if ((key.space == KEYS_OF_NAME || key.space == KEYS_OF_TRACK) &&
	    (label = names_find_index(&from->names, (uint32_t)(key.owner >> LABEL_SHIFT))))
		key.owner = labelled_owner(catalog_carry_name(to, label),
					   key.owner & ((UINT64_C(1) << LABEL_SHIFT) - 1));
	return key;
}

static void carry_zone(struct timeline *to, const struct timeline *from,
		       const struct carried_zone *carried)
{
	const struct open_zone *old = carried->open;
	const struct thread *origin = thread_carry(to->catalog, living_origin(old));
	const struct zone_mark mark = {
		old->zone.start,
		old->zone.thread->fiber_name ? fiber_carry(to, from, old->zone.thread, origin)
					     : origin,
		catalog_carry_name(to->catalog, old->zone.name),
		catalog_carry_name(to->catalog, old->zone.file),
		old->zone.line,
		old->color,
	};
	struct thread_zones *thread;
	struct open_zone *open;

	if (!mark.thread)
		return;
	if (old->stacked)
		zone_push(to, &mark, carried->stack, old->id);
	else
		zone_begin(to, &mark, carry_key(to->catalog, from->catalog, carried->key, origin),
			   REPEAT_NESTS, old->asynchronous);
	if (to->error->failed)
		return;
	thread = &to->zones->threads.items[mark.thread->index];
	open = thread->innermost;
	open->zone.start_order = old->zone.start_order;
	open->began_on = origin;
	open->away_before = old->away_before;
	open->on_repeat = old->on_repeat;
	open->lacks_start = old->lacks_start;
	if (old->zone.overlaps)
		set_aside(thread, open);
}

void zones_carry(struct timeline *to, const struct timeline *from)
{
	const struct zones *zones = from->zones;
	struct carried_zones carried = { 0 };

	if (!zones || !to->zones)
		return;
	for (size_t i = 0; i < zones->keyed.capacity; i++) {
		const struct map_entry *entry = &zones->keyed.entries[i];
		const struct zone_key key = { (enum key_space)(entry->key[0] & 15),
					      entry->key[0] >> 4, entry->key[1] };

		list_chain(&carried, (struct carried_zone){ entry->value, STACK_COUNT, key },
			   to->error);
	}
	for (size_t i = 0; i < zones->threads.count; i++)
		for (enum zone_stack stack = 0; stack < STACK_COUNT; stack++)
			list_chain(&carried,
				   (struct carried_zone){ zones->threads.items[i].stacks[stack],
							  .stack = stack },
				   to->error);
	array_sort(&carried.list, earlier_first);
	for (size_t i = 0; i < carried.list.count && !to->error->failed; i++) {
		const struct thread *owner = carried.list.items[i].open->zone.thread;
		const bool is_recent = carried.counts.items[owner->index]-- <= SEARCH_LIMIT;

		if ((!owner->fiber_name || carried.in_fibers-- <= MOST_CARRIED_IN_FIBERS) &&
		    is_recent)
			carry_zone(to, from, &carried.list.items[i]);
	}
	fibers_carry_runs(to, from);
	free(carried.list.items);
	free(carried.counts.items);
}

static int later_first(const void *a, const void *b)
{
	const struct open_zone *left = *(struct open_zone *const *)a;
	const struct open_zone *right = *(struct open_zone *const *)b;

	if (left->zone.thread != right->zone.thread)
		return left->zone.thread->index < right->zone.thread->index ? -1 : 1;
	return (left->serial < right->serial) - (left->serial > right->serial);
}

/* In an order of their own, since the map's follows what else the pass has given names to. */
static void cut_keyed_zones(struct zones *zones)
{
	struct error *error = zones->timeline->error;
	ARRAY(struct open_zone *) chains = { 0 };
	struct open_zone *chain;

	for (size_t at = 0; (chain = map_next(&zones->keyed, &at)) && array_extend(&chains, error);)
		chains.items[chains.count - 1] = chain;
	array_sort(&chains, later_first);
	/* A begin that never ended is more often a leak than the parent of all that followed it. */
	for (size_t i = 0; i < chains.count && !error->failed; i++) {
		for (struct open_zone *open = chains.items[i]; open; open = open->below)
			set_aside(&zones->threads.items[open->zone.thread->index], open);
		unwind(zones, &chains.items[i], NULL, zones->timeline->catalog->facts.end, false);
	}
	free(chains.items);
}

void zones_finish(struct zones *zones)
{
	const struct trace_facts *facts = &zones->timeline->catalog->facts;

	cut_keyed_zones(zones);
	for (size_t i = 0; i < zones->threads.count; i++) {
		struct thread_zones *thread = &zones->threads.items[i];
		const struct thread *owner = facts->threads.items[i];
		/* A fiber has no exit of its own, and goes with its process. */
		const bool is_gone = owner->fiber_name && owner->left >= thread->edge_time;

		if (zones->timeline->sink->idle)
			note_idle(zones->timeline, thread, owner, facts->end);
		cut_stacks(zones, thread, is_gone ? owner->left : facts->end);
		for (struct open_zone *open = thread->innermost; open; open = open->outer)
			free(open->notes); /* left by a failure */
		thread_at(zones, owner, INT64_MAX);
		free(thread->announced.items);
	}
	if (zones->timeline->fibers)
		fibers_finish(zones->timeline);
	free(zones->threads.items);
	map_finish(&zones->keyed);
	pool_finish(&zones->pool);
	free(zones);
}
