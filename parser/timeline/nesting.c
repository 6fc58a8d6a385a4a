#include "parser/timeline/nesting.h"

#include <stdlib.h>

#include "common/sorter.h"

#define SORT_MEMORY (12 * 1024 * 1024)
#define LENGTH_BITS 48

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

struct nesting {
	struct timeline *timeline;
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

void nesting_add(struct nesting *nesting, const struct zone *zone)
{
	/* Of zones that end together, the one that was closed last is the parent, else the longest.
	 */
	const uint64_t length =
		MIN((uint64_t)(zone->end - zone->start), (UINT64_C(1) << LENGTH_BITS) - 1);
	const uint64_t rank = (uint64_t)zone->end_order << LENGTH_BITS | length;

	if (timeline_keeps_thread(nesting->timeline, zone->thread))
		add_record(nesting, &nesting->backwards, -zone->end, ~rank, zone);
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
static bool is_recursive(const struct thread_levels *thread, const struct zone *zone)
{
	for (size_t up = 1; up <= MIN(thread->depth, LONGEST_RECURSION); up++) {
		const struct level *level = &thread->levels.items[thread->depth - up];

		if (level->name == zone->name && (level->complete || !zone->complete))
			return true;
		if (!(level->names & name_bit(zone->name)))
			break;
	}
	return false;
}

static void find_depth(struct thread_levels *thread, struct zone *zone, struct error *error)
{
	struct level *level;

	for (; thread->depth && !contains(&thread->levels.items[thread->depth - 1], zone);
	     thread->depth--) {
		const struct level *later = &thread->levels.items[thread->depth - 1];

		/* Stated times that cut across a paired zone must not take its children. */
		if (zone->end > later->start && zone->states_length && !later->states_length) {
			zone->overlaps = true;
			return;
		}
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
		zone->is_recursive = is_recursive(thread, zone);
		zone->depth = (uint32_t)thread->depth++;
	}
}

static void visit_backwards(void *context, const void *record, size_t size)
{
	struct nesting *nesting = context;
	struct error *error = nesting->timeline->error;
	struct thread_levels *thread;
	struct zone_notes notes;
	struct zone zone;

	read_record(record, size, &zone, &notes);
	thread = array_at(&nesting->threads, zone.thread->index, error);

	if (thread && !zone.overlaps)
		find_depth(thread, &zone, error);
	add_record(nesting, &nesting->forwards, --nesting->position, 0, &zone);
}

static void visit_forwards(void *context, const void *record, size_t size)
{
	struct nesting *nesting = context;
	struct zone_notes notes;
	struct zone zone;

	read_record(record, size, &zone, &notes);
	zone.self = zone.end - zone.start;
	if (!zone.overlaps) {
		const struct thread_levels *thread = &nesting->threads.items[zone.thread->index];
		struct level *level = &thread->levels.items[zone.depth];

		if (zone.depth + 1 < thread->levels.count) {
			zone.self -= level[1].covered;
			level[1].covered = 0;
			level[1].covered_until = NO_TIME;
		}
		/* Siblings may overlap, and time that two of them cover counts once. */
		level->covered += zone.end - MAX(zone.start, level->covered_until);
		level->covered_until = zone.end;
	}
	timeline_deliver_zone(nesting->timeline, &zone);
}

void nesting_finish(struct nesting *nesting)
{
	sorter_drain(&nesting->backwards, visit_backwards, nesting);
	sorter_finish(&nesting->backwards);
	sorter_drain(&nesting->forwards, visit_forwards, nesting);
	sorter_finish(&nesting->forwards);
	for (size_t i = 0; i < nesting->threads.count; i++)
		free(nesting->threads.items[i].levels.items);
	free(nesting->threads.items);
	free(nesting->record.items);
	free(nesting);
}
