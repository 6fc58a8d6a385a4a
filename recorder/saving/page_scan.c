#include "recorder/saving/page_scan.h"

#include <stdlib.h>

#include "format/batch.h"
#include "format/ring_page.h"
#include "recorder/saving/page_walk.h"

#define NAMINGS_PER_EVENT 2

/* Two fields of an event that give a thread and its name. */
struct naming {
	struct field tid, name;
};

struct event_plan {
	struct naming namings[NAMINGS_PER_EVENT];
	struct field marker_address, marker_text;
	uint32_t topics;
};

struct walk {
	struct page_scan *scan;
	const struct layout *layout;
	struct formats formats;
	ARRAY(struct event_plan) plans; /* by event id */
	uint32_t latest_tid;
	struct scrub *scrub;
	struct error *error;
};

static void plan_namings(struct event_plan *plan, const struct format *format)
{
	static const char *const pairs[][2] = {
		{ "prev_pid", "prev_comm" },
		{ "next_pid", "next_comm" },
		{ "child_pid", "child_comm" },
		{ "pid", "newcomm" },
		{ "pid", "comm" },
	};

	for (size_t i = 0, found = 0; i < ARRAY_SIZE(pairs) && found < NAMINGS_PER_EVENT; i++) {
		const struct naming naming = { field_named(format, pairs[i][0]),
					       field_named(format, pairs[i][1]) };

		if (naming.tid.kind && naming.name.kind)
			plan->namings[found++] = naming;
	}
}

static void plan_event(struct walk *walk, const struct event_format *source)
{
	uint16_t id;
	const struct format *format =
		parse_format(&walk->formats, walk->layout, source, &id, walk->error);
	struct event_plan *plan = format ? array_at(&walk->plans, id, walk->error) : NULL;

	if (!plan)
		return;
	if (source->text == walk->layout->marker_format) {
		plan->marker_address = field_named(format, "ip");
		plan->marker_text = field_named(format, "buf");
	} else if (!strcmp(source->system, "sched") || !strcmp(source->system, "task")) {
		plan_namings(plan, format);
	}
	plan->topics = source->topics;
	walk->scan->silent_topics |= source->topics;
}

static void note_name(struct walk *walk, struct naming naming, struct cursor payload, uint64_t time)
{
	struct recorded_thread *thread = thread_table_note(
		&walk->scan->threads, (uint32_t)field_number(&naming.tid, &payload), walk->error);

	if (thread && time >= thread->named_at) {
		thread->named_at = time;
		recorded_thread_set_name(thread, field_text(&naming.name, payload));
	}
}

/* The kernel's events, where there are any, know a thread's name better. */
static void note_author(struct walk *walk, uint32_t tid, uint32_t pid, struct text name)
{
	struct recorded_thread *thread = thread_table_note(&walk->scan->threads, tid, walk->error);

	if (!thread)
		return;
	thread->pid = pid;
	if (name.length && !thread->named_at)
		recorded_thread_set_name(thread, name);
}

static void note_marker(struct walk *walk, struct text marker)
{
	marked_stacks_note(&walk->scan->stacks, marker, walk->error);
	if (marker_tag(marker) == TRACEMARK_TAG_PRESENT)
		walk->scan->has_presents = true;
	gpu_timing_note(&walk->scan->gpu_timing, marker);
}

static void count_batch(struct walk *walk, struct cursor payload)
{
	struct page_scan *scan = walk->scan;
	struct batch_reader reader;
	struct batch_entry entry;

	batch_open(&reader, payload, 0);
	while (batch_next(&reader, &entry)) {
		const struct batch_thread *thread = reader.thread;

		scan->events += entry.kind != BATCH_THREAD;
		if (entry.kind == BATCH_TEXT) {
			note_marker(walk, entry.text);
		} else if (entry.kind == BATCH_LOSS) {
			scan->dropped_markers += entry.number;
		} else if (entry.kind == BATCH_THREAD) {
			note_author(walk, thread->pid, thread->pid, thread->process_name);
			note_author(walk, thread->tid, thread->pid, thread->name);
		}
	}
}

static void count_event(struct walk *walk, struct cursor payload, uint64_t time)
{
	struct cursor common = payload;
	const uint16_t id = cursor_u16(&common);
	const struct event_plan *plan = id < walk->plans.count ? &walk->plans.items[id] : NULL;
	uint32_t tid;

	if (id == BATCH_EVENT_ID) {
		count_batch(walk, payload);
		return;
	}
	cursor_skip(&common, 2); /* flags and preempt count */
	tid = cursor_u32(&common);
	walk->scan->events++;
	scrub_note_event(walk->scrub, payload, time);
	if (tid != walk->latest_tid)
		thread_table_note(&walk->scan->threads, tid, walk->error);
	walk->latest_tid = tid;
	marker_load_note_event(&walk->scan->load, tid, time, walk->error);
	if (!plan)
		return;
	walk->scan->silent_topics &= ~plan->topics;
	if (plan->marker_text.kind) {
		if (!walk->scan->marker_address)
			walk->scan->marker_address = field_number(&plan->marker_address, &payload);
		note_marker(walk, field_text(&plan->marker_text, payload));
		marker_load_note_marker(&walk->scan->load);
	}
	for (size_t i = 0; i < NAMINGS_PER_EVENT && plan->namings[i].tid.kind; i++)
		note_name(walk, plan->namings[i], payload, time);
}

static bool count_page(void *context, uint8_t *bytes) /* NOLINT(readability-non-const-parameter) */
{
	struct walk *walk = context;
	struct ring_page page =
		ring_page_open(cursor_over(bytes, walk->layout->page_size, HOST_IS_BIG_ENDIAN),
			       walk->layout->long_size);
	struct cursor payload;

	while (ring_page_next(&page, &payload))
		count_event(walk, payload, page.time);
	return false;
}

bool page_scan_run(struct page_scan *scan, const struct layout *layout,
		   const struct page_stream *streams, struct scrub *scrub, struct error *error)
{
	struct walk walk = { scan, layout, .scrub = scrub, .error = error };

	plan_event(&walk,
		   &(struct event_format){ .system = "ftrace", .text = layout->marker_format });
	for (size_t i = 0; i < layout->formats.count; i++)
		plan_event(&walk, &layout->formats.items[i]);
	for (uint32_t i = 0; i < STREAMS_PER_CPU * layout->cpus; i++)
		walk_pages(layout, streams[i], count_page, &walk, error);
	free(walk.plans.items);
	formats_finish(&walk.formats);
	return !error->failed;
}

void page_scan_finish(struct page_scan *scan)
{
	thread_table_finish(&scan->threads);
	marked_stacks_finish(&scan->stacks);
	marker_load_finish(&scan->load);
}
