#include "parser/timeline/nesting.h"

#include <stdlib.h>

#include "common/sorter.h"
#include "parser/timeline/prefetch.h"

#define SORT_MEMORY (12 * 1024 * 1024)
#define LENGTH_BITS 48
#define PREFETCH_ZONES 16
#define DEPTH_MASK ((UINT32_C(1) << 29) - 1)

/* One depth of one thread. */
struct level {
	/* Backwards: the zone whose children come next. */
	int64_t start;
	uint16_t start_order;
	bool states_length;
	bool complete;
	const struct name *name; /* NULL if its length is unknown */
	uint64_t names;		 /* name_bit() of this level and of those above it */
	/* Forwards: the time that this depth's zones have covered since their parent began. */
	int64_t covered, covered_until;
};

struct thread_levels {
	ARRAY(struct level) levels;
	size_t depth;
};

/* What the backward walk learns of a zone. */
struct placement {
	uint32_t depth : 29;
	uint32_t is_in_unfinished : 1;
	uint32_t overlaps : 1;
	uint32_t is_recursive : 1;
};

/* Orders zones by their ends, children first. */
struct ending {
	int64_t time;
	uint64_t rank;
};

struct nesting {
	struct timeline *timeline;
	/* The zones that came in order and have no notes; and their placements, the last first. */
	struct spill_buffer ordered, placements;
	struct spill_reader zone_reader, placement_reader;
	struct ending latest;
	const struct zone *upcoming; /* in the backward walk; NULL after the last */
	int64_t ordered_before;	     /* how many of them lie before the point that a walk is at */
	/* All other zones. */
	struct sorter backwards, forwards;
	int64_t position;
	ARRAY(struct thread_levels) threads;
	ARRAY(char) record;
};

struct nesting *nesting_create(struct timeline *timeline)
{
	struct nesting *nesting = allocate(1, sizeof(*nesting), timeline->error);

	if (nesting) {
		nesting->timeline = timeline;
		nesting->latest.time = NO_TIME;
		spill_init(&nesting->ordered, timeline->error);
		spill_init(&nesting->placements, timeline->error);
		sorter_init(&nesting->backwards, SORT_MEMORY, timeline->error);
		sorter_init(&nesting->forwards, SORT_MEMORY, timeline->error);
	}
	return nesting;
}

/* A zone's record is followed by its notes and their text, if it has any. */
static void add_record(struct nesting *nesting, struct sorter *sorter, int64_t key, uint64_t tie,
		       const struct zone *zone)
{
	const struct zone_notes *notes = zone->notes;
	const size_t size = sizeof(*zone) + (notes ? sizeof(*notes) + notes->text.length : 0);
	char *at;

	if (!notes) {
		sorter_add(sorter, key, tie, zone, size);
	} else if (array_reserve(&nesting->record, size, nesting->timeline->error)) {
		at = mempcpy(nesting->record.items, zone, sizeof(*zone));
		at = mempcpy(at, notes, sizeof(*notes));
		memcpy(at, notes->text.data, notes->text.length);
		sorter_add(sorter, key, tie, nesting->record.items, size);
	}
}

static void read_record(const void *record, size_t size, struct zone *zone,
			struct zone_notes *notes)
{
	memcpy(zone, record, sizeof(*zone));
	if (size > sizeof(*zone)) {
		memcpy(notes, (const char *)record + sizeof(*zone), sizeof(*notes));
		notes->text.data = (const char *)record + sizeof(*zone) + sizeof(*notes);
		zone->notes = notes;
	}
}

/* Of zones that end together, the one that was closed last is the parent, else the longest. */
static inline struct ending ending_of(const struct zone *zone)
{
	const uint64_t length =
		MIN((uint64_t)(zone->end - zone->start), (UINT64_C(1) << LENGTH_BITS) - 1);

	return (struct ending){ zone->end, (uint64_t)zone->end_order << LENGTH_BITS | length };
}

static inline bool ends_before(struct ending a, struct ending b)
{
	return a.time < b.time || (a.time == b.time && a.rank < b.rank);
}

void nesting_add(struct nesting *nesting, const struct zone *zone)
{
	const struct ending ending = ending_of(zone);
	const bool is_in_order = ends_before(nesting->latest, ending);

	if (!timeline_keeps_thread(nesting->timeline, zone->thread))
		return;
	if (is_in_order)
		nesting->latest = ending;
	if (is_in_order && !zone->notes) {
		*(struct zone *)spill_claim(&nesting->ordered, sizeof(*zone)) = *zone;
		nesting->ordered_before++;
	} else {
		add_record(nesting, &nesting->backwards, -ending.time, ~ending.rank, zone);
	}
}

/* The zone is known to end no later than the parent. */
static bool contains(const struct level *parent, const struct zone *zone)
{
	if (zone->start != parent->start)
		return zone->start > parent->start;
	return zone->states_length || parent->states_length ||
	       zone->start_order >= parent->start_order;
}

static uint64_t name_bit(const struct name *name)
{
	return UINT64_C(1) << name->index % 64;
}

/* An unfinished ancestor may not count in the end, so it hides no complete zone's time. */
static void find_recursion(const struct thread_levels *thread, const struct zone *zone,
			   struct placement *placement)
{
	for (size_t up = 1; up <= MIN(thread->depth, LONGEST_RECURSION); up++) {
		const struct level *level = &thread->levels.items[thread->depth - up];

		if (level->name == zone->name && (level->complete || !zone->complete)) {
			placement->is_recursive = true;
			break;
		}
		placement->is_in_unfinished |= level->name == zone->name;
		if (!(level->names & name_bit(zone->name)))
			break;
	}
}

static inline struct placement place(struct nesting *nesting, const struct zone *zone)
{
	struct error *error = nesting->timeline->error;
	struct thread_levels *thread = array_at(&nesting->threads, zone->thread->index, error);
	const struct placement apart = { .overlaps = true };
	struct placement placement = { 0 };
	struct level *level;

	if (!thread || zone->overlaps)
		return apart;
	for (; thread->depth && !contains(&thread->levels.items[thread->depth - 1], zone);
	     thread->depth--) {
		const struct level *later = &thread->levels.items[thread->depth - 1];

		/* Stated times that cut across a paired zone must not take its children. */
		if (zone->end > later->start && zone->states_length && !later->states_length)
			return apart;
	}
	level = array_at(&thread->levels, thread->depth, error);
	if (level) {
		*level = (struct level){
			.start = zone->start,
			.start_order = zone->start_order,
			.states_length = zone->states_length,
			.complete = zone->complete,
			.name = zone->complete || zone->is_unfinished ? zone->name : NULL,
			.names = name_bit(zone->name) | (thread->depth ? level[-1].names : 0),
			.covered_until = NO_TIME,
		};
		find_recursion(thread, zone, &placement);
		placement.depth = thread->depth++ & DEPTH_MASK;
	}
	return level ? placement : apart;
}

static inline void apply(struct zone *zone, struct placement placement)
{
	zone->depth = placement.depth;
	zone->overlaps = placement.overlaps;
	zone->is_recursive = placement.is_recursive;
	zone->is_in_unfinished = placement.is_in_unfinished;
}

/* Fetches what three zones will need, `step` apart, each one pointer further than the next. */
static ALWAYS_INLINE void prefetch_levels(const struct nesting *nesting, const struct zone *near,
					  ptrdiff_t step)
{
	const uint32_t next = near[step].thread->index, nearest = near->thread->index;

	__builtin_prefetch(near[2 * step].thread);
	__builtin_prefetch(near[2 * step].name);
	array_prefetch(&nesting->threads, next);
	if (nearest < nesting->threads.count && nesting->threads.items[nearest].levels.items)
		prefetch_bytes(nesting->threads.items[nearest].levels.items,
			       6 * sizeof(struct level));
}

/* Places the ordered zones that end no earlier than this. */
static void walk_back_to(struct nesting *nesting, struct ending ending)
{
	const bool prefetches = prefetching_pays(nesting->timeline->catalog);
	struct spill_reader *reader = &nesting->zone_reader;

	for (; nesting->upcoming && !ends_before(ending_of(nesting->upcoming), ending);
	     nesting->upcoming = spill_take_last(reader, sizeof(struct zone))) {
		const struct placement placement = place(nesting, nesting->upcoming);

		if (prefetches && reader->filled >= 3 * PREFETCH_ZONES * sizeof(struct zone))
			prefetch_levels(nesting, nesting->upcoming - PREFETCH_ZONES,
					-PREFETCH_ZONES);
		spill_put(&nesting->placements, &placement, sizeof(placement));
		nesting->ordered_before--;
	}
}

static void visit_backwards(void *context, const void *record, size_t size)
{
	struct nesting *nesting = context;
	struct zone_notes notes;
	struct zone zone;

	read_record(record, size, &zone, &notes);
	walk_back_to(nesting, ending_of(&zone));
	apply(&zone, place(nesting, &zone));
	zone.self = nesting->ordered_before; /* for the forward walk, which then replaces it */
	add_record(nesting, &nesting->forwards, --nesting->position, 0, &zone);
}

static inline void deliver(struct nesting *nesting, struct zone *zone)
{
	const int64_t away = zone->notes ? zone->notes->time_away : 0;

	zone->self = zone->end - zone->start - away;
	if (!zone->overlaps) {
		const struct thread_levels *thread = &nesting->threads.items[zone->thread->index];
		struct level *level = &thread->levels.items[zone->depth];

		if (zone->depth + 1 < thread->levels.count) {
			zone->self = MAX(zone->self - level[1].covered, 0);
			level[1].covered = 0;
			level[1].covered_until = NO_TIME;
		}
		/* Siblings may overlap, and time that two of them cover counts once. */
		level->covered += MAX(zone->end - MAX(zone->start, level->covered_until) - away, 0);
		level->covered_until = zone->end;
	}
	timeline_deliver_zone(nesting->timeline, zone);
}

/* Delivers the ordered zones, until that many have been. */
static void walk_forward_to(struct nesting *nesting, int64_t count)
{
	const bool prefetches = prefetching_pays(nesting->timeline->catalog);
	struct spill_reader *reader = &nesting->zone_reader;

	for (; nesting->ordered_before < count && !nesting->timeline->error->failed;
	     nesting->ordered_before++) {
		const struct zone *stored = spill_take(reader, sizeof(*stored));
		const struct placement *placement =
			spill_take_last(&nesting->placement_reader, sizeof(*placement));
		struct zone zone;

		if (!stored || !placement)
			return;
		if (prefetches && reader->filled - reader->at >= 3 * PREFETCH_ZONES * sizeof(zone))
			prefetch_levels(nesting, stored + PREFETCH_ZONES, PREFETCH_ZONES);
		zone = *stored;
		apply(&zone, *placement);
		deliver(nesting, &zone);
	}
}

static void visit_forwards(void *context, const void *record, size_t size)
{
	struct nesting *nesting = context;
	struct zone_notes notes;
	struct zone zone;

	read_record(record, size, &zone, &notes);
	walk_forward_to(nesting, zone.self);
	deliver(nesting, &zone);
}

static void read_from_anew(struct spill_reader *reader, struct spill_buffer *spill)
{
	free(reader->window);
	*reader = (struct spill_reader){ spill, .end = spill_size(spill) };
}

void nesting_finish(struct nesting *nesting)
{
	read_from_anew(&nesting->zone_reader, &nesting->ordered);
	nesting->upcoming = spill_take_last(&nesting->zone_reader, sizeof(struct zone));
	sorter_drain(&nesting->backwards, visit_backwards, nesting);
	sorter_finish(&nesting->backwards);
	walk_back_to(nesting, (struct ending){ NO_TIME, 0 });

	read_from_anew(&nesting->zone_reader, &nesting->ordered);
	read_from_anew(&nesting->placement_reader, &nesting->placements);
	sorter_drain(&nesting->forwards, visit_forwards, nesting);
	sorter_finish(&nesting->forwards);
	walk_forward_to(nesting, INT64_MAX);

	for (size_t i = 0; i < nesting->threads.count; i++)
		free(nesting->threads.items[i].levels.items);
	free(nesting->threads.items);
	free(nesting->record.items);
	free(nesting->zone_reader.window);
	free(nesting->placement_reader.window);
	spill_finish(&nesting->ordered);
	spill_finish(&nesting->placements);
	free(nesting);
}
