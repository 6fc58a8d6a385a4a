#include "parser/dat/growing.h"

#include "format/batch.h"
#include "format/dat_layout.h"
#include "format/page_stream.h"
#include "format/ring_page.h"
#include "parser/dat/batches.h"
#include "parser/dat/pass.h"
#include "parser/dat/record_queues.h"
#include "parser/dat/snapshot_parts.h"
#include "parser/timeline/presents.h"
#include "parser/timeline/zones.h"

/* A compaction waits for this many new names or threads, and for as many as the last one kept. */
#define LEAST_GROWTH 8192

enum use {
	USE_UNKNOWN,
	USE_NONE,
	USE_SOME,
};

/* A catalog, and all that points into it. */
struct generation {
	struct catalog catalog;
	struct dat_file file;
	struct timeline survey, timeline;
	struct pass *survey_pass, *pass;
};

struct growing_trace {
	struct growing_options options;
	struct error *error;
	struct buffer front;
	struct input input;
	struct sink nothing;
	struct generation *current, *previous;
	size_t kept_size; /* by the latest compaction */
	size_t looked_up; /* how many of the catalog's threads have been */
	bool has_begun;
	uint32_t cpus;
	struct record_queues queues; /* one for each CPU, and then the batches' */
	struct buffer batch_pages;   /* which wait for their sites */
	ARRAY(size_t) site_offsets;
	size_t sites_read;
	uint8_t uses[UINT16_MAX + 1]; /* by event id */
};

static void generation_destroy(struct generation *generation)
{
	if (!generation)
		return;
	/* An empty stretch of time lets no last row through. */
	generation->timeline.filter.from = INT64_MAX;
	generation->timeline.filter.to = INT64_MIN;
	dat_pass_destroy(generation->pass);
	if (generation->timeline.catalog)
		timeline_finish(&generation->timeline);
	catalog_resume_survey(&generation->catalog);
	dat_pass_destroy(generation->survey_pass);
	if (generation->survey.catalog)
		timeline_finish(&generation->survey);
	dat_file_finish(&generation->file);
	catalog_finish(&generation->catalog);
	free(generation);
}

/* Gives each queue the extent of the same number. */
static bool add_extents(struct dat_file *file)
{
	struct dat_extent extent = { .size = file->page_size, .page_size = file->page_size };
	const uint32_t cpus = file->catalog->facts.cpus;

	if (!cpus || file->buffers.count != 1)
		return error_set(file->error, "the recording's headers are damaged");
	file->extents.count = 0;
	for (; extent.cpu < cpus; extent.cpu++)
		dat_add_extent(file, extent);
	extent.cpu = 0;
	if (dat_add_buffer(file, TEXT(BATCH_INSTANCE)) && dat_add_extent(file, extent))
		batches_prepare(file);
	return !file->error->failed;
}

static struct generation *generation_create(struct growing_trace *trace)
{
	struct generation *generation = allocate(1, sizeof(*generation), trace->error);
	struct catalog *catalog;

	if (!generation)
		return NULL;
	catalog = &generation->catalog;
	catalog_init(catalog, trace->error);
	generation->file = (struct dat_file){ .input = &trace->input,
					      .catalog = catalog,
					      .error = trace->error };
	if (dat_file_load(&generation->file) && add_extents(&generation->file)) {
		timeline_init(&generation->survey, catalog, &trace->nothing, &KEEP_EVERYTHING);
		generation->survey_pass = dat_pass_create(&generation->file, &generation->survey);
		catalog_end_survey(catalog);
		catalog->facts.has_measured_jobs = true; /* as any slice may bring the first */
		timeline_init(&generation->timeline, catalog, trace->options.sink,
			      &KEEP_EVERYTHING);
		generation->pass = dat_pass_create(&generation->file, &generation->timeline);
	}
	if (!trace->error->failed)
		return generation;
	generation_destroy(generation);
	return NULL;
}

struct growing_trace *growing_trace_open(struct text front, struct growing_options options,
					 struct error *error)
{
	struct growing_trace *trace = allocate(1, sizeof(*trace), error);

	if (!trace)
		return NULL;
	trace->options = options;
	trace->error = error;
	buffer_init(&trace->batch_pages, error);
	buffer_init(&trace->front, error);
	buffer_put(&trace->front, front);
	front = buffer_text(&trace->front);
	trace->input =
		(struct input){ .fd = -1, .bytes = cursor_over(front.data, front.length, false) };
	trace->current = error->failed ? NULL : generation_create(trace);
	if (trace->current) {
		trace->cpus = trace->current->catalog.facts.cpus;
		if (record_queues_init(&trace->queues, trace->cpus + 1, error))
			return trace;
	}
	growing_trace_close(trace);
	return NULL;
}

void growing_trace_close(struct growing_trace *trace)
{
	if (!trace)
		return;
	generation_destroy(trace->previous);
	generation_destroy(trace->current);
	record_queues_finish(&trace->queues);
	buffer_finish(&trace->batch_pages);
	buffer_finish(&trace->front);
	free(trace->site_offsets.items);
	free(trace);
}

/* ---- Adding ---- */

/* Most of a busy machine's events may be of no use, and are dropped before they cost more. */
static inline bool is_of_use(struct growing_trace *trace, const struct cursor *record)
{
	const struct growing_options *options = &trace->options;
	const uint16_t id = (uint16_t)cursor_peek(record, 0, 2);

	if (trace->uses[id] == USE_UNKNOWN) {
		const struct event_kind *kind = dat_pass_undecoded_kind(trace->current->pass, id);

		trace->uses[id] = !kind || (options->wants_records &&
					    options->wants_records(options->sink, kind))
					  ? USE_SOME
					  : USE_NONE;
	}
	return trace->uses[id] == USE_SOME;
}

static struct ring_page open_page(const struct growing_trace *trace, struct text bytes)
{
	const struct dat_file *file = &trace->current->file;

	return ring_page_open(cursor_over(bytes.data, bytes.length, file->bytes.big_endian),
			      file->long_size);
}

static void add_kernel_page(struct growing_trace *trace, uint32_t cpu, struct text bytes)
{
	struct ring_page page = open_page(trace, bytes);
	struct cursor payload;

	if (page.follows_loss)
		record_queues_add_loss(&trace->queues, cpu, page.time, page.lost);
	while (ring_page_next(&page, &payload) && payload.left >= RECORD_HEADER_SIZE)
		if (is_of_use(trace, &payload))
			record_queues_add(&trace->queues, cpu, page.time, payload.at, payload.left);
	record_queues_reach(&trace->queues, cpu, page.time);
}

void growing_trace_add_page(struct growing_trace *trace, uint32_t stream, struct text page)
{
	if (stream < trace->cpus) {
		add_kernel_page(trace, stream, page);
	} else if (stream == BATCH_STREAM(trace->cpus)) {
		buffer_put_bytes(&trace->batch_pages, &(uint64_t){ page.length }, sizeof(uint64_t));
		buffer_put(&trace->batch_pages, page);
	}
}

void growing_trace_add_thread(struct growing_trace *trace, int32_t tid, int32_t pid,
			      struct text name)
{
	if (tid > 0)
		thread_fill_in(&trace->current->catalog, tid, pid, name);
}

static void find_new_sites(struct growing_trace *trace, struct text sites)
{
	struct cursor table = cursor_at(cursor_over(sites.data, sites.length, HOST_IS_BIG_ENDIAN),
					trace->sites_read);

	for (struct batch_site site;
	     batch_site_next(&table, &site) && array_extend(&trace->site_offsets, trace->error);) {
		trace->site_offsets.items[trace->site_offsets.count - 1] = trace->sites_read;
		trace->sites_read = sites.length - table.left;
	}
}

/* The decoder of batched zones reads the table of sites only once, so it gets their text. */
static bool spell_zone(const struct growing_trace *trace, struct text sites,
		       struct batch_entry *entry, char *room)
{
	struct cursor table = cursor_over(sites.data, sites.length, HOST_IS_BIG_ENDIAN);
	struct batch_site site;

	if (entry->site >= trace->site_offsets.count)
		return false;
	table = cursor_at(table, trace->site_offsets.items[entry->site]);
	if (!batch_site_next(&table, &site))
		return false;
	entry->kind = BATCH_TEXT;
	entry->text = batch_site_text(&site, entry->number, room);
	return true;
}

static void add_batch(struct growing_trace *trace, struct cursor batch, uint64_t time,
		      struct text sites)
{
	uint8_t record[RECORD_HEADER_SIZE + BATCH_TEXT_ROOM];
	struct batch_entry entry = { 0 };
	struct batch_reader reader;
	char room[BATCH_TEXT_ROOM];

	if (!batch_open(&reader, batch, time))
		return;
	while (batch_next(&reader, &entry)) {
		const struct batch_thread *thread = reader.thread;
		const int32_t pid = (int32_t)thread->pid;

		if (entry.kind == BATCH_THREAD) {
			growing_trace_add_thread(trace, pid, pid, thread->process_name);
			growing_trace_add_thread(trace, (int32_t)thread->tid, pid, thread->name);
		} else if (entry.kind != BATCH_SITE || spell_zone(trace, sites, &entry, room)) {
			entry.text.length = MIN(entry.text.length, BATCH_TEXT_ROOM);
			record_queues_add(
				&trace->queues, trace->cpus, reader.time, record,
				batches_put_record(record, &entry, thread->tid, batch.big_endian));
		}
	}
	record_queues_reach(&trace->queues, trace->cpus, reader.time);
}

static void add_batches(struct growing_trace *trace, struct text sites)
{
	const struct text bytes = buffer_text(&trace->batch_pages);
	struct cursor pages = cursor_over(bytes.data, bytes.length, HOST_IS_BIG_ENDIAN), batch;

	find_new_sites(trace, sites);
	while (pages.left) {
		struct ring_page page = open_page(trace, cursor_text(&pages, cursor_u64(&pages)));

		if (page.follows_loss)
			record_queues_add_loss(&trace->queues, trace->cpus, page.time, page.lost);
		while (ring_page_next(&page, &batch))
			add_batch(trace, batch, page.time, sites);
	}
	buffer_clear(&trace->batch_pages);
}

/* ---- Reading ---- */

static void look_up_threads(struct growing_trace *trace)
{
	struct catalog *catalog = &trace->current->catalog;

	/* Each may add its process's main thread. */
	for (; trace->looked_up < catalog->facts.threads.count; trace->looked_up++) {
		const struct thread *thread = catalog->facts.threads.items[trace->looked_up];

		if (!thread->fiber_name && (!thread->name || thread->pid == NO_ID)) {
			const struct thread_identity identity = trace->options.look_up(thread->tid);

			thread_fill_in(catalog, thread->tid, identity.pid, text_of(identity.name));
		}
	}
}

static void survey(struct growing_trace *trace, const struct chunk *slice, int64_t time)
{
	struct generation *generation = trace->current;
	struct catalog *catalog = &generation->catalog;
	const struct thread_position start = threads_position(catalog);

	catalog_resume_survey(catalog);
	if (!trace->has_begun && slice->bytes.count)
		read_snapshot_parts(&generation->survey);
	dat_pass_take(generation->survey_pass, slice);
	if (trace->options.look_up)
		look_up_threads(trace);
	catalog->facts.end = MAX(catalog->facts.end, time);
	catalog_end_survey(catalog);
	threads_rewind_to(catalog, start);
}

void growing_trace_advance(struct growing_trace *trace, int64_t time, struct text sites)
{
	struct timeline *timeline = &trace->current->timeline;
	struct chunk slice;

	add_batches(trace, sites);
	slice = record_queues_take(&trace->queues, time);
	survey(trace, &slice, time);
	if (!trace->has_begun && slice.bytes.count) {
		resume_earlier_zones(timeline);
		trace->has_begun = true;
	}
	dat_pass_take(trace->current->pass, &slice);
	/* A present that blocks may be the very hitch, and its frame must not wait for its return.
	 */
	if (timeline->presents)
		presents_release(timeline->presents);
}

struct timeline *growing_trace_timeline(struct growing_trace *trace)
{
	return &trace->current->timeline;
}

/* ---- Forgetting ---- */

size_t growing_trace_size(const struct growing_trace *trace)
{
	const struct catalog *catalog = &trace->current->catalog;

	return catalog->names.count + catalog->facts.threads.count +
	       catalog->facts.unrecorded.count + zones_open_count(&trace->current->timeline);
}

/* Not every recording has exit events. */
static void find_ended_threads(const struct growing_trace *trace)
{
	const struct trace_facts *facts = &trace->current->catalog.facts;

	for (size_t i = 0; trace->options.look_up && i < facts->threads.count; i++) {
		struct thread *thread = facts->threads.items[i];

		if (thread->tid && !thread->fiber_name && !thread_has_ended(thread) &&
		    trace->options.look_up(thread->tid).has_ended)
			thread_ends(thread);
	}
}

bool growing_trace_compact(struct growing_trace *trace, size_t held)
{
	const size_t size = growing_trace_size(trace) + held;
	struct generation *old = trace->current, *new;

	if (trace->previous) {
		generation_destroy(trace->previous);
		trace->previous = NULL;
		trace->kept_size = size;
	}
	if (size <= 2 * trace->kept_size + LEAST_GROWTH || !(new = generation_create(trace)))
		return false;
	find_ended_threads(trace);
	catalog_carry(&new->catalog, &old->catalog);
	zones_carry(&new->timeline, &old->timeline);
	new->timeline.lossless_since = old->timeline.lossless_since;
	presents_carry(&new->timeline, &old->timeline);
	trace->previous = old;
	trace->current = new;
	trace->looked_up = 0;
	return true;
}
