#include "parser/timeline/unrecorded.h"

/* An idle CPU pauses again later. One that never pauses for a tenth as long was not idle. */
#define PAUSES_BEFORE_START 10
#define LEAST_RECORDS 32

void unrecorded_add_gap(struct catalog *catalog, const struct gap *gap)
{
	struct unrecorded_time *time;

	if (gap->end == NO_TIME || gap->cpu == NO_ID)
		return;
	/* If a CPU is missing from end to end, what the others show is all that there is. */
	if (gap->start == NO_TIME && gap->end >= TIME_LIMIT)
		return;
	if ((time = array_push(&catalog->facts.unrecorded, catalog->error)))
		*time = (struct unrecorded_time){ gap->start, gap->end, 0 };
}

void unrecorded_add_start(struct catalog *catalog, uint32_t cpu, int64_t time)
{
	const struct gap gap = { catalog->facts.start, time, (int32_t)cpu, 0, GAP_LATE_START };

	if (time > gap.start && array_extend(&catalog->late_starts, catalog->error)) {
		catalog->late_starts.items[catalog->late_starts.count - 1] = gap;
		catalog->all_cpus_from = MAX(catalog->all_cpus_from, time);
		unrecorded_add_gap(catalog, &gap);
	}
}

void unrecorded_suspect_start(struct catalog *catalog, uint32_t cpu, const struct cpu_pace *pace)
{
	if (pace->records >= LEAST_RECORDS &&
	    (pace->first - catalog->facts.start) / PAUSES_BEFORE_START > pace->longest_pause)
		unrecorded_add_start(catalog, cpu, pace->first);
}

void unrecorded_add_end(struct catalog *catalog, uint32_t cpu, int64_t time)
{
	catalog->facts.lossless_until = MIN(catalog->facts.lossless_until, time);
	unrecorded_add_gap(catalog, &(struct gap){ time, TIME_LIMIT, (int32_t)cpu, 0, "dropped" });
}

static int compare_starts(const void *a, const void *b)
{
	const struct unrecorded_time *left = a, *right = b;

	return (left->start > right->start) - (left->start < right->start);
}

void unrecorded_end_survey(struct catalog *catalog)
{
	struct trace_facts *facts = &catalog->facts;
	struct unrecorded_time *times = facts->unrecorded.items;
	int64_t reach = facts->start, total = 0;
	size_t kept = 0;

	array_sort(&facts->unrecorded, compare_starts);
	for (size_t i = 0; facts->events && i < facts->unrecorded.count; i++) {
		const int64_t start = MAX(times[i].start, reach),
			      end = MIN(times[i].end, facts->end);

		if (end > start) {
			times[kept++] = (struct unrecorded_time){ start, end, total };
			total += end - start;
			reach = end;
		}
	}
	facts->unrecorded.count = kept;
}
