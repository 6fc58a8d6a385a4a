/* The report's zones and threads. */
#include "exporters/report/summary.h"

#define DURATION_COLUMNS 7

static const struct column zone_columns[] = {
	{ "count", "count", COLUMN_NUMBER, false },
	{ "total_ns", "total", COLUMN_TIME, false },
	{ "self_ns", "self", COLUMN_TIME, false },
	{ "mean_ns", "mean", COLUMN_TIME, false },
	{ "median_ns", "median", COLUMN_TIME, false },
	{ "p99_ns", "p99", COLUMN_TIME, false },
	{ "max_ns", "max", COLUMN_TIME, false },
	{ "incomplete", "incomplete", COLUMN_NUMBER, true },
	{ "unfinished", "unfinished", COLUMN_NUMBER, true },
	{ "name", "name", COLUMN_TEXT, false },
	{ "file", "file", COLUMN_TEXT, true },
	{ "line", "line", COLUMN_NUMBER, true },
	{ 0 },
};

static const struct column thread_columns[] = {
	{ "running_ns", "running", COLUMN_TIME, false },
	{ "runnable_ns", "runnable", COLUMN_TIME, false },
	{ "asleep_ns", "asleep", COLUMN_TIME, false },
	{ "uninterruptible_ns", NULL, COLUMN_TIME, false },
	{ "zones", "zones", COLUMN_NUMBER, true },
	{ "tid", "tid", COLUMN_NUMBER, false },
	{ "thread", "thread", COLUMN_TEXT, false },
	{ "pid", "pid", COLUMN_NUMBER, true },
	{ "process", "process", COLUMN_TEXT, true },
	{ 0 },
};

/* Returns what follows the DURATION_COLUMNS that it fills. */
static struct value *fill_durations(struct value *values, struct distribution *durations,
				    int64_t total, int64_t self)
{
	const bool any = durations->count;

	*values++ = integer_value((int64_t)durations->count);
	*values++ = integer_value(total);
	*values++ = integer_value(self);
	*values++ = time_value(any ? durations->total / (int64_t)durations->count : NO_TIME);
	*values++ = time_value(any ? distribution_percentile(durations, 50) : NO_TIME);
	*values++ = time_value(any ? distribution_percentile(durations, 99) : NO_TIME);
	*values++ = time_value(any ? durations->greatest : NO_TIME);
	return values;
}

void section_set_durations(struct document *document, json_t *row, struct distribution *durations,
			   int64_t total, int64_t self)
{
	struct value values[DURATION_COLUMNS];

	fill_durations(values, durations, total, self);
	for (size_t i = 0; i < DURATION_COLUMNS; i++)
		document_set(document, row, zone_columns[i].key, value_to_json(&values[i]));
}

static void fill_zone(const struct table *table, size_t row, struct value *values)
{
	const struct statistics *statistics = table->rows;
	const struct value lacking = { .type = statistics->is_by_site ? VALUE_NULL : VALUE_ABSENT };
	struct zone_statistics *zone = &statistics->zones.items[row];
	struct value *const count = values;

	values = fill_durations(values, &zone->durations, zone->total, zone->self);
	*count = integer_value((int64_t)(zone->durations.count - zone->unfinished));
	*values++ = integer_value((int64_t)zone->incomplete);
	*values++ = integer_value((int64_t)zone->unfinished);
	*values++ = name_value(zone->name);
	*values++ = zone->file ? name_value(zone->file) : lacking;
	*values = zone->file ? integer_value(zone->line) : lacking;
}

static void fill_thread(const struct table *table, size_t row, struct value *values)
{
	const struct thread_statistics *entry = (struct thread_statistics *)table->rows + row;
	const struct thread *thread = entry->thread;
	const int64_t *time_in = entry->time_in;
	const int64_t asleep =
		saturating_add(time_in[STATE_SLEEPING], time_in[STATE_UNINTERRUPTIBLE]);
	const bool watched = time_in[STATE_RUNNING] || time_in[STATE_RUNNABLE] || asleep;

	*values++ = time_value(watched ? time_in[STATE_RUNNING] : NO_TIME);
	*values++ = time_value(watched ? time_in[STATE_RUNNABLE] : NO_TIME);
	*values++ = time_value(watched ? asleep : NO_TIME);
	*values++ = time_value(watched ? time_in[STATE_UNINTERRUPTIBLE] : NO_TIME);
	*values++ = integer_value((int64_t)entry->zones);
	*values++ = integer_value(thread->tid);
	*values++ = name_value(thread->name);
	*values++ = thread->pid == NO_ID ? (struct value){ .type = VALUE_NULL }
					 : integer_value(thread->pid);
	*values = name_value(process_name(thread));
}

static void list_tables(struct findings *findings, table_visit *visit, void *context)
{
	struct statistics *statistics = &findings->statistics;

	visit(context, &(struct table){ "zones", "Zones", zone_columns, statistics->zones.count, 0,
					fill_zone, statistics });
	visit(context,
	      &(struct table){ "threads", "Threads", thread_columns, statistics->threads.count, 0,
			       fill_thread, statistics->threads.items });
}

const struct section statistics_section = { .needs = FINDING_STATISTICS,
					    .list_tables = list_tables };
