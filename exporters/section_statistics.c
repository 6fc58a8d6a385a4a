/* The report's zones and threads. */
#include "exporters/summary.h"
#include "parser/analysis/statistics.h"

void section_set_durations(struct document *document, json_t *row, struct distribution *durations,
			   int64_t self)
{
	const bool any = durations->count;

	document_set(document, row, "count", json_integer((json_int_t)durations->count));
	document_set(document, row, "total_ns", json_integer(durations->total));
	document_set(document, row, "self_ns", json_integer(self));
	document_set(document, row, "mean_ns",
		     document_time(any ? durations->total / (int64_t)durations->count : NO_TIME));
	document_set(document, row, "median_ns",
		     document_time(any ? distribution_percentile(durations, 50) : NO_TIME));
	document_set(document, row, "p99_ns",
		     document_time(any ? distribution_percentile(durations, 99) : NO_TIME));
	document_set(document, row, "max_ns", document_time(any ? durations->greatest : NO_TIME));
}

static void add_zone(struct document *document, json_t *row, struct zone_statistics *zone)
{
	document_set(document, row, "name", document_name(zone->name));
	section_set_durations(document, row, &zone->durations, zone->self);
	document_set(document, row, "incomplete", json_integer((json_int_t)zone->incomplete));
}

static void add_thread(struct document *document, json_t *row,
		       const struct thread_statistics *thread)
{
	const int64_t *time_in = thread->time_in;
	const int64_t asleep =
		saturating_add(time_in[STATE_SLEEPING], time_in[STATE_UNINTERRUPTIBLE]);
	const bool watched = time_in[STATE_RUNNING] || time_in[STATE_RUNNABLE] || asleep;

	document_set_thread(document, row, thread->thread);
	document_set(document, row, "running_ns",
		     document_time(watched ? time_in[STATE_RUNNING] : NO_TIME));
	document_set(document, row, "runnable_ns",
		     document_time(watched ? time_in[STATE_RUNNABLE] : NO_TIME));
	document_set(document, row, "asleep_ns", document_time(watched ? asleep : NO_TIME));
	document_set(document, row, "uninterruptible_ns",
		     document_time(watched ? time_in[STATE_UNINTERRUPTIBLE] : NO_TIME));
	document_set(document, row, "zones", json_integer((json_int_t)thread->zones));
}

static void build(const struct export_request *request, struct document *document)
{
	struct statistics statistics;

	if (statistics_gather(&statistics, request->trace, &request->filter, document->error)) {
		size_t count = statistics.zones.count;
		json_t *rows = section_add_table(request, document, "zones", &count);

		for (size_t i = 0; i < count; i++)
			add_zone(document, document_append(document, rows, json_object()),
				 &statistics.zones.items[i]);

		count = statistics.threads.count;
		rows = section_add_table(request, document, "threads", &count);
		for (size_t i = 0; i < count; i++)
			add_thread(document, document_append(document, rows, json_object()),
				   &statistics.threads.items[i]);
	}
	statistics_finish(&statistics);
}

static void print(const json_t *root, struct buffer *out)
{
	static const struct column zone_columns[] = {
		{ "count", "count", COLUMN_NUMBER, false },
		{ "total_ns", "total", COLUMN_TIME, false },
		{ "self_ns", "self", COLUMN_TIME, false },
		{ "mean_ns", "mean", COLUMN_TIME, false },
		{ "median_ns", "median", COLUMN_TIME, false },
		{ "p99_ns", "p99", COLUMN_TIME, false },
		{ "max_ns", "max", COLUMN_TIME, false },
		{ "incomplete", "incomplete", COLUMN_NUMBER, true },
		{ "name", "name", COLUMN_TEXT, false },
		{ 0 },
	};
	static const struct column thread_columns[] = {
		{ "running_ns", "running", COLUMN_TIME, false },
		{ "runnable_ns", "runnable", COLUMN_TIME, false },
		{ "asleep_ns", "asleep", COLUMN_TIME, false },
		{ "zones", "zones", COLUMN_NUMBER, true },
		{ "tid", "tid", COLUMN_NUMBER, false },
		{ "thread", "thread", COLUMN_TEXT, false },
		{ "pid", "pid", COLUMN_NUMBER, true },
		{ "process", "process", COLUMN_TEXT, true },
		{ 0 },
	};

	section_print_table(root, out, "zones", "Zones", zone_columns);
	section_print_table(root, out, "threads", "Threads", thread_columns);
}

const struct section statistics_section = { build, print };
