#include "parser/timeline/calls.h"

struct call_runs {
	struct timeline *timeline;
	struct map open;
	struct pool pool;
};

struct call_runs *call_runs_create(struct timeline *timeline)
{
	struct call_runs *runs = allocate(1, sizeof(*runs), timeline->error);

	if (runs)
		runs->timeline = timeline;
	return runs;
}

static void emit(struct call_runs *runs, struct zone *zone)
{
	timeline_zone(runs->timeline, zone);
	pool_give(&runs->pool, zone);
}

void call_run_begin(struct call_runs *runs, const struct zone_mark *mark, uint64_t id)
{
	struct error *error = runs->timeline->error;
	struct zone *zone = map_remove(&runs->open, process_number(mark->thread), id);

	if (zone)
		emit(runs, zone);
	zone = pool_take(&runs->pool, sizeof(*zone), error);
	if (!zone)
		return;
	/* Until its end comes, all that is known is one call. */
	*zone = (struct zone){ .start = mark->time,
			       .end = mark->time,
			       .thread = mark->thread,
			       .name = mark->name,
			       .file = mark->file,
			       .line = mark->line,
			       .overlaps = true,
			       .calls = 1 };
	map_put(&runs->open, process_number(mark->thread), id, zone, error);
}

void call_run_end(struct call_runs *runs, const struct thread *reporter, uint64_t id,
		  int64_t length, uint32_t calls)
{
	struct zone *zone = map_remove(&runs->open, process_number(reporter), id);

	if (!zone)
		return;
	zone->end = zone->start + length;
	zone->calls = calls;
	zone->complete = zone->start >= runs->timeline->lossless_since;
	emit(runs, zone);
}

void call_runs_finish(struct call_runs *runs)
{
	struct zone *zone;

	for (size_t at = 0; (zone = map_next(&runs->open, &at));)
		emit(runs, zone);
	map_finish(&runs->open);
	pool_finish(&runs->pool);
	free(runs);
}
