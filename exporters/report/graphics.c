/* The report's GPU queues, their owners, and displays. */
#include "common/units.h"
#include "exporters/report/summary.h"

#define OWNERS_FOR_EACH_QUEUE 5

static json_t *count_of(uint64_t count)
{
	return json_integer((json_int_t)count);
}

static json_t *share_of(int64_t part, int64_t whole)
{
	return whole > 0 ? json_real((double)part / (double)whole) : json_null();
}

static json_t *mean_of(const struct distribution *values)
{
	return document_time(values->count ? values->total / (int64_t)values->count : NO_TIME);
}

static json_t *greatest_of(const struct distribution *values)
{
	return document_time(values->count ? values->greatest : NO_TIME);
}

static json_t *add_row(struct document *document, json_t *rows, const struct gpu_queue *queue)
{
	json_t *row = document_append(document, rows, json_object());

	document_set(document, row, "device", document_name(queue->device));
	document_set(document, row, "queue", document_name(queue->name));
	return row;
}

static void add_queue(struct document *document, const struct queue_statistics *queue, int64_t span)
{
	const bool software = queue->queue.is_software;
	json_t *row = add_row(
		document,
		json_object_get(document->root, software ? "software_queues" : "gpu_queues"),
		&queue->queue);
	json_t *advice = json_object_get(document->root, "advice");
	bool advised = !queue->queue.advice;

	document_set(document, row, software ? "occupied_ns" : "busy_ns",
		     json_integer(queue->time));
	document_set(document, row, software ? "occupied_share" : "busy_share",
		     share_of(queue->time, span));
	document_set(document, row, "jobs", count_of(queue->jobs));
	document_set(document, row, "preemptions", count_of(queue->preemptions));
	document_set(document, row, "incomplete", count_of(queue->incomplete));
	document_set(document, row, "timing",
		     queue->executions.count ? json_string(job_timing_name(queue->timing))
					     : json_null());
	document_set(document, row, "mean_ns", mean_of(&queue->executions));
	document_set(document, row, "max_ns", greatest_of(&queue->executions));
	document_set(document, row, "mean_software_wait_ns", mean_of(&queue->software_waits));
	document_set(document, row, "max_software_wait_ns", greatest_of(&queue->software_waits));
	document_set(document, row, "mean_ring_wait_ns", mean_of(&queue->ring_waits));
	document_set(document, row, "max_ring_wait_ns", greatest_of(&queue->ring_waits));

	for (size_t i = 0; !advised && i < json_array_size(advice); i++)
		advised = strcmp(json_string_value(json_array_get(advice, i)),
				 queue->queue.advice) == 0;
	if (!advised)
		document_append(document, advice, json_string(queue->queue.advice));
}

static void add_owners(struct document *document, const struct graphics *graphics)
{
	json_t *rows = document_set(document, document->root, "gpu_owners", json_array());
	struct owner_statistics *const *owners = graphics->owners.items;

	for (size_t i = 0; i < graphics->owners.count; i++) {
		const struct queue_statistics *queue = &graphics->queues.items[owners[i]->queue];
		const struct thread *owner = owners[i]->owner;
		json_t *row;

		if (i >= OWNERS_FOR_EACH_QUEUE &&
		    owners[i - OWNERS_FOR_EACH_QUEUE]->queue == owners[i]->queue)
			continue;
		row = add_row(document, rows, &queue->queue);
		document_set(document, row, "id", owner ? json_integer(owner->tid) : json_null());
		document_set(document, row, "owner", document_name(owner ? owner->name : NULL));
		document_set(document, row, "jobs", count_of(owners[i]->jobs));
		document_set(document, row, "time_ns", json_integer(owners[i]->time));
		document_set(document, row, "share", share_of(owners[i]->time, queue->time));
	}
}

static void add_display(struct document *document, json_t *rows, struct display_statistics *display)
{
	json_t *row = document_append(document, rows, json_object());
	struct distribution *periods = &display->periods;
	const int64_t period = periods->count ? distribution_percentile(periods, 50) : NO_TIME;

	document_set(document, row, "display", document_name(display->name));
	document_set(document, row, "vblanks", count_of(display->vblanks));
	document_set(document, row, "rate_hz", share_of(NS_PER_S, period));
	document_set(document, row, "period_ns", document_time(period));
	document_set(document, row, "min_period_ns",
		     document_time(periods->count ? periods->least : NO_TIME));
	document_set(document, row, "max_period_ns", greatest_of(periods));
	document_set(document, row, "flips", count_of(display->flips));
	document_set(document, row, "missed_refreshes",
		     display->flips && display->vblanks ? count_of(display->missed) : json_null());
	document_set(document, row, "unlogged_refreshes", count_of(display->unlogged));
}

static void build(const struct export_request *request, struct findings *findings,
		  struct document *document)
{
	const int64_t span = recorded_span(trace_facts(request->trace), &request->filter);
	struct graphics *graphics = &findings->graphics;
	json_t *displays;

	document_set(document, document->root, "gpu_queues", json_array());
	document_set(document, document->root, "software_queues", json_array());
	document_set(document, document->root, "advice", json_array());
	for (size_t i = 0; i < graphics->queues.count; i++)
		if (graphics->queues.items[i].queue.name)
			add_queue(document, &graphics->queues.items[i], span);
	add_owners(document, graphics);
	displays = document_set(document, document->root, "displays", json_array());
	for (size_t i = 0; i < graphics->displays.count; i++)
		if (graphics->displays.items[i].name)
			add_display(document, displays, &graphics->displays.items[i]);
}

/* clang-format off */
#define QUEUE_COLUMNS \
	{ "jobs", "jobs", COLUMN_NUMBER, false }, \
	{ "mean_ns", "mean", COLUMN_TIME, false }, \
	{ "max_ns", "max", COLUMN_TIME, false }, \
	{ "mean_software_wait_ns", "sw wait", COLUMN_TIME, false }, \
	{ "mean_ring_wait_ns", "ring wait", COLUMN_TIME, false }, \
	{ "preemptions", "preempted", COLUMN_NUMBER, true }, \
	{ "incomplete", "incomplete", COLUMN_NUMBER, true }, \
	{ "timing", "timing", COLUMN_TEXT, false }, \
	{ "device", "device", COLUMN_TEXT, true }, \
	{ "queue", "queue", COLUMN_TEXT, false }, \
	{ 0 }
/* clang-format on */

static void print(const json_t *root, struct buffer *out)
{
	static const struct column engine_columns[] = {
		{ "busy_share", "busy", COLUMN_PERCENT, false },
		QUEUE_COLUMNS,
	};
	static const struct column software_columns[] = {
		{ "occupied_share", "occupied", COLUMN_PERCENT, false },
		QUEUE_COLUMNS,
	};
	static const struct column owner_columns[] = {
		{ "share", "share", COLUMN_PERCENT, false },
		{ "time_ns", "time", COLUMN_TIME, false },
		{ "jobs", "jobs", COLUMN_NUMBER, false },
		{ "device", "device", COLUMN_TEXT, true },
		{ "queue", "queue", COLUMN_TEXT, false },
		{ "id", "id", COLUMN_NUMBER, false },
		{ "owner", "owner", COLUMN_TEXT, false },
		{ 0 },
	};
	static const struct column display_columns[] = {
		{ "rate_hz", "Hz", COLUMN_REAL, false },
		{ "min_period_ns", "shortest", COLUMN_TIME, false },
		{ "max_period_ns", "longest", COLUMN_TIME, false },
		{ "vblanks", "vblanks", COLUMN_NUMBER, false },
		{ "flips", "flips", COLUMN_NUMBER, false },
		{ "missed_refreshes", "missed", COLUMN_NUMBER, false },
		{ "unlogged_refreshes", "unlogged", COLUMN_NUMBER, true },
		{ "display", "display", COLUMN_TEXT, false },
		{ 0 },
	};
	const json_t *advice = json_object_get(root, "advice");

	section_print_table(root, out, "gpu_queues", "GPU queues", engine_columns);
	for (size_t i = 0; i < json_array_size(advice); i++)
		buffer_printf(out, "  %s\n", json_string_value(json_array_get(advice, i)));
	section_print_table(root, out, "software_queues",
			    "Software queues (they share engines, so their times are upper bounds)",
			    software_columns);
	section_print_table(root, out, "gpu_owners", "Who held each queue", owner_columns);
	section_print_table(root, out, "displays", "Displays", display_columns);
}

const struct section graphics_section = { .needs = FINDING_GRAPHICS,
					  .build = build,
					  .print = print };
