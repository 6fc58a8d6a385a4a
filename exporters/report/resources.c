/* The report's locks, memory, GPU zones and counted calls. */
#include <inttypes.h>

#include "common/escape.h"
#include "exporters/report/summary.h"

/* One row under construction. */
struct row {
	struct document *document;
	json_t *object;
	int64_t trace_start;
};

static void set(const struct row *row, const char *key, json_t *value)
{
	document_set(row->document, row->object, key, value);
}

static void set_count(const struct row *row, const char *key, uint64_t count)
{
	set(row, key, json_integer((json_int_t)count));
}

static void set_process(const struct row *row, const struct thread *thread)
{
	set(row, "pid", thread->pid != NO_ID ? json_integer(thread->pid) : json_null());
	set(row, "process", document_name(process_name(thread)));
}

/* "FILE:LINE", or null. */
static json_t *location(const struct row *row, const struct site *site)
{
	struct buffer text;
	json_t *string;

	if (!site->file)
		return json_null();
	buffer_init(&text, row->document->error);
	escape_utf8(&text, name_text(site->file));
	buffer_printf(&text, ":%" PRIu32, site->line);
	string = json_stringn(text.start, buffer_text(&text).length);
	buffer_finish(&text);
	return string;
}

static void set_site(const struct row *row, const struct site *site)
{
	set(row, "zone", document_name(site->zone));
	set(row, "location", location(row, site));
}

static void add_lock(const struct row *row, void *totals)
{
	const struct lock_totals *lock = totals;

	set(row, "name", document_name(lock->group.name));
	set_process(row, lock->group.thread);
	set(row, "wait_ns", json_integer(lock->group.rank));
	set(row, "max_wait_ns", json_integer(lock->longest_wait));
	set_count(row, "waits", lock->waits);
	set_count(row, "abandoned", lock->abandoned);
	set_count(row, "acquisitions", lock->acquisitions);
	set(row, "hold_ns", json_integer(lock->held));
	set(row, "max_hold_ns", json_integer(lock->longest_hold));
}

static void add_holder(const struct row *row, void *totals)
{
	const struct holder_totals *holder = totals;

	set(row, "lock", document_name(holder->group.name));
	document_set_thread(row->document, row->object, holder->group.thread);
	set_site(row, &holder->group.site);
	set(row, "wait_ns", json_integer(holder->group.rank));
	set(row, "max_wait_ns", json_integer(holder->longest_wait));
	set_count(row, "waits", holder->waits);
}

static void add_stuck(const struct row *row, void *totals)
{
	const struct stuck_wait *wait = totals;

	set(row, "lock", document_name(wait->group.name));
	document_set_thread(row->document, row->object, wait->group.thread);
	set_site(row, &wait->group.site);
	set(row, "wait_ns", json_integer(wait->group.rank));
	set(row, "holder_tid", wait->holder ? json_integer(wait->holder->tid) : json_null());
	set(row, "holder", document_name(wait->holder ? wait->holder->name : NULL));
	set(row, "holder_zone", document_name(wait->holder_site.zone));
	set(row, "holder_location", location(row, &wait->holder_site));
}

static void add_pool(const struct row *row, void *totals)
{
	const struct pool_totals *pool = totals;
	const int64_t peak_time = pool->pool.peak_time;

	set(row, "name", document_name(pool->group.name));
	set_process(row, pool->group.thread);
	set(row, "peak_bytes", json_integer(pool->pool.peak));
	set(row, "peak_after_ns",
	    document_time(peak_time == NO_TIME ? NO_TIME : peak_time - row->trace_start));
	set_count(row, "allocations", pool->allocations);
	set(row, "allocated_bytes", json_integer(pool->allocated));
	set_count(row, "unfreed_blocks", pool->unfreed_blocks);
	set(row, "unfreed_bytes", json_integer(pool->unfreed));
	set_count(row, "unmatched_frees", pool->pool.unmatched_frees);
}

static void add_leak(const struct row *row, void *totals)
{
	const struct leak_totals *leak = totals;

	set(row, "pool", document_name(leak->group.name));
	set_process(row, leak->group.thread);
	set(row, "bytes", json_integer(leak->group.rank));
	set_count(row, "blocks", leak->blocks);
	set_count(row, "uncertain", leak->uncertain);
	set_site(row, &leak->group.site);
	set(row, "stack", document_name(leak->group.stack));
}

static void add_gpu_zone(const struct row *row, void *totals)
{
	struct gpu_zone_totals *zone = totals;

	set(row, "name", document_name(zone->group.name));
	set(row, "queue", document_name(zone->queue));
	set_process(row, zone->group.thread);
	section_set_durations(row->document, row->object, &zone->durations, zone->group.rank,
			      zone->self);
	set_count(row, "uncalibrated", zone->uncalibrated);
}

static void add_calls(const struct row *row, void *totals)
{
	const struct call_totals *calls = totals;

	set(row, "name", document_name(calls->group.name));
	set(row, "calls", json_integer(calls->group.rank));
	set_count(row, "runs", calls->runs);
	set(row, "max_calls", json_integer(calls->most_calls));
	set(row, "total_ns", json_integer(calls->time));
	set_count(row, "incomplete", calls->incomplete);
}

static const struct totals_table {
	const char *key, *title;
	size_t offset; /* of its groups among the totals */
	void (*add)(const struct row *row, void *totals);
	struct column columns[MAX_COLUMNS];
} tables[] = {
	{ "locks",
	  "Locks, by the waiting that they caused",
	  offsetof(struct resource_totals, locks),
	  add_lock,
	  { { "wait_ns", "waited", COLUMN_TIME, false },
	    { "max_wait_ns", "max", COLUMN_TIME, false },
	    { "waits", "waits", COLUMN_NUMBER, false },
	    { "abandoned", "abandoned", COLUMN_NUMBER, true },
	    { "acquisitions", "taken", COLUMN_NUMBER, false },
	    { "hold_ns", "held", COLUMN_TIME, false },
	    { "max_hold_ns", "max", COLUMN_TIME, false },
	    { "name", "lock", COLUMN_TEXT, false },
	    { "pid", "pid", COLUMN_NUMBER, true },
	    { "process", "process", COLUMN_TEXT, true } } },
	{ "lock_holders",
	  "Who held them meanwhile",
	  offsetof(struct resource_totals, holders),
	  add_holder,
	  { { "wait_ns", "waited", COLUMN_TIME, false },
	    { "max_wait_ns", "max", COLUMN_TIME, false },
	    { "waits", "waits", COLUMN_NUMBER, false },
	    { "lock", "lock", COLUMN_TEXT, false },
	    { "tid", "tid", COLUMN_NUMBER, false },
	    { "thread", "holder", COLUMN_TEXT, false },
	    { "zone", "in zone", COLUMN_TEXT, true },
	    { "location", "taken at", COLUMN_TEXT, true } } },
	{ "unfinished_waits",
	  "Still waiting at the end",
	  offsetof(struct resource_totals, stuck),
	  add_stuck,
	  { { "wait_ns", "waited", COLUMN_TIME, false },
	    { "tid", "tid", COLUMN_NUMBER, false },
	    { "thread", "thread", COLUMN_TEXT, false },
	    { "lock", "lock", COLUMN_TEXT, false },
	    { "holder_tid", "tid", COLUMN_NUMBER, false },
	    { "holder", "holder", COLUMN_TEXT, false },
	    { "holder_zone", "in zone", COLUMN_TEXT, true },
	    { "holder_location", "taken at", COLUMN_TEXT, true } } },
	{ "memory_pools",
	  "Memory",
	  offsetof(struct resource_totals, pools),
	  add_pool,
	  { { "peak_bytes", "peak", COLUMN_SIZE, false },
	    { "peak_after_ns", "at", COLUMN_TIME, false },
	    { "allocations", "blocks", COLUMN_NUMBER, false },
	    { "allocated_bytes", "in all", COLUMN_SIZE, false },
	    { "unfreed_bytes", "never freed", COLUMN_SIZE, false },
	    { "unmatched_frees", "unmatched frees", COLUMN_NUMBER, true },
	    { "name", "pool", COLUMN_TEXT, false },
	    { "pid", "pid", COLUMN_NUMBER, true },
	    { "process", "process", COLUMN_TEXT, true } } },
	{ "leaks",
	  "Never freed",
	  offsetof(struct resource_totals, leaks),
	  add_leak,
	  { { "bytes", "size", COLUMN_SIZE, false },
	    { "blocks", "blocks", COLUMN_NUMBER, false },
	    { "uncertain", "uncertain", COLUMN_NUMBER, true },
	    { "pool", "pool", COLUMN_TEXT, false },
	    { "pid", "pid", COLUMN_NUMBER, true },
	    { "zone", "in zone", COLUMN_TEXT, true },
	    { "location", "allocated at", COLUMN_TEXT, true },
	    { "stack", "stack", COLUMN_TEXT, true } } },
	{ "gpu_zones",
	  "GPU zones",
	  offsetof(struct resource_totals, gpu_zones),
	  add_gpu_zone,
	  { { "count", "count", COLUMN_NUMBER, false },
	    { "total_ns", "total", COLUMN_TIME, false },
	    { "self_ns", "self", COLUMN_TIME, false },
	    { "mean_ns", "mean", COLUMN_TIME, false },
	    { "median_ns", "median", COLUMN_TIME, false },
	    { "p99_ns", "p99", COLUMN_TIME, false },
	    { "max_ns", "max", COLUMN_TIME, false },
	    { "uncalibrated", "uncalibrated", COLUMN_NUMBER, true },
	    { "queue", "queue", COLUMN_TEXT, false },
	    { "name", "name", COLUMN_TEXT, false } } },
	{ "calls",
	  "Counted calls",
	  offsetof(struct resource_totals, calls),
	  add_calls,
	  { { "calls", "calls", COLUMN_NUMBER, false },
	    { "runs", "runs", COLUMN_NUMBER, false },
	    { "max_calls", "most in one", COLUMN_NUMBER, false },
	    { "total_ns", "over", COLUMN_TIME, false },
	    { "incomplete", "incomplete", COLUMN_NUMBER, true },
	    { "name", "function", COLUMN_TEXT, false } } },
};

static void add_table(const struct export_request *request, struct document *document,
		      const struct totals_table *table, const struct resource_totals *totals)
{
	const struct groups *groups = (const void *)((const char *)totals + table->offset);
	size_t count = groups->rows.count;
	json_t *rows = section_add_table(request, document, table->key, &count);

	for (size_t i = 0; i < count; i++)
		table->add(&(struct row){ document, document_append(document, rows, json_object()),
					  trace_facts(request->trace)->start },
			   groups->rows.items[i]);
}

static void build(const struct export_request *request, struct findings *findings,
		  struct document *document)
{
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		add_table(request, document, &tables[i], &findings->resources);
}

static void print(const json_t *root, struct buffer *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		section_print_table(root, out, tables[i].key, tables[i].title, tables[i].columns);
}

const struct section resources_section = { .needs = FINDING_RESOURCES,
					   .build = build,
					   .print = print };
