#include "recorder/census.h"

#include <event-parse.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/batch.h"
#include "common/file.h"
#include "common/ring_page.h"

#define WINDOW_PAGES 64
#define NAMINGS_PER_EVENT 2

/* Two fields of an event that give a thread and its name. */
struct naming {
	const struct tep_format_field *tid, *name;
};

struct event_plan {
	struct naming namings[NAMINGS_PER_EVENT];
	const struct tep_format_field *marker_address, *marker_text;
	const struct tep_format_field *write_size, *write_text; /* of the kprobe for markers */
	uint32_t topics;
};

struct walk {
	struct census *census;
	const struct layout *layout;
	struct tep_handle *tep;
	ARRAY(struct event_plan) plans; /* by event id */
	uint32_t latest_tid;
	char *window;
	bool window_has_changed;
	struct error *error;
};

/* Parses the fields alone: libtraceevent's parser of print formats has memory faults. */
static struct tep_event *parse_fields(struct walk *walk, const char *system, const char *format)
{
	const char *print = strstr(format, "\nprint fmt:");
	struct tep_event *event = NULL;
	char *fields;
	const int length =
		asprintf(&fields, "%.*s\nprint fmt: \"\"\n",
			 (int)(print ? (size_t)(print - format) : strlen(format)), format);

	if (length < 0)
		return NULL;
	tep_parse_format(walk->tep, &event, fields, (unsigned long)length, system);
	free(fields);
	return event;
}

static struct event_plan *plan_for(struct walk *walk, const struct tep_event *event)
{
	return event ? array_at(&walk->plans, (uint16_t)event->id, walk->error) : NULL;
}

static void plan_namings(struct walk *walk, const struct event_format *format)
{
	static const char *const pairs[][2] = {
		{ "prev_pid", "prev_comm" },
		{ "next_pid", "next_comm" },
		{ "child_pid", "child_comm" },
		{ "pid", "newcomm" },
		{ "pid", "comm" },
	};
	struct tep_event *event = parse_fields(walk, format->system, format->text);
	struct event_plan *plan = plan_for(walk, event);

	for (size_t i = 0, found = 0; plan && i < ARRAY_SIZE(pairs) && found < NAMINGS_PER_EVENT;
	     i++) {
		const struct naming naming = { tep_find_field(event, pairs[i][0]),
					       tep_find_field(event, pairs[i][1]) };

		if (naming.tid && naming.name)
			plan->namings[found++] = naming;
	}
}

static void plan_topics(struct walk *walk, const struct event_format *format)
{
	struct event_plan *plan = plan_for(walk, parse_fields(walk, format->system, format->text));

	if (plan) {
		plan->topics = format->topics;
		walk->census->silent_topics |= format->topics;
	}
}

static void plan_probe(struct walk *walk, const struct event_format *format)
{
	struct tep_event *event = parse_fields(walk, format->system, format->text);
	struct event_plan *plan = plan_for(walk, event);

	if (plan) {
		plan->write_size = tep_find_field(event, "size");
		plan->write_text = tep_find_field(event, "buf");
	}
}

static void make_plans(struct walk *walk)
{
	const struct layout *layout = walk->layout;
	struct tep_event *marker = parse_fields(walk, "ftrace", layout->marker_format);
	struct event_plan *plan = plan_for(walk, marker);

	if (plan) {
		plan->marker_address = tep_find_field(marker, "ip");
		plan->marker_text = tep_find_field(marker, "buf");
	}
	for (size_t i = 0; i < layout->formats.count; i++) {
		const struct event_format *format = &layout->formats.items[i];

		if (!strcmp(format->system, "sched") || !strcmp(format->system, "task"))
			plan_namings(walk, format);
		if (format->topics)
			plan_topics(walk, format);
		if (text_starts_with(text_of(format->text), TEXT("name: " PROBE_EVENT "\n")))
			plan_probe(walk, format);
	}
}

static uint64_t read_number(struct cursor payload, const struct tep_format_field *field)
{
	payload = cursor_at(payload, (uint64_t)field->offset);
	return cursor_uint(&payload, (size_t)field->size);
}

static struct text read_text(struct cursor payload, const struct tep_format_field *field)
{
	uint64_t offset = (uint64_t)field->offset, size = (uint64_t)field->size;

	if (field->flags & TEP_FIELD_IS_DYNAMIC) {
		const uint64_t location = read_number(payload, field);

		offset = location & 0xffff;
		size = location >> 16;
	}
	payload = cursor_at(payload, offset);
	return cursor_text(&payload, size);
}

static void note_name(struct walk *walk, struct naming naming, struct cursor payload, uint64_t time)
{
	struct recorded_thread *thread = thread_table_note(
		&walk->census->threads, (uint32_t)read_number(payload, naming.tid), walk->error);

	if (thread && time >= thread->named_at) {
		thread->named_at = time;
		recorded_thread_set_name(thread, read_text(payload, naming.name));
	}
}

/* The kernel's events, where there are any, know a thread's name better. */
static void note_author(struct walk *walk, uint32_t tid, uint32_t pid, struct text name)
{
	struct recorded_thread *thread =
		thread_table_note(&walk->census->threads, tid, walk->error);

	if (!thread)
		return;
	thread->pid = pid;
	if (name.length && !thread->named_at)
		recorded_thread_set_name(thread, name);
}

static void note_marker(struct walk *walk, struct text marker)
{
	marked_stacks_note(&walk->census->stacks, marker, walk->error);
	if (marker_tag(marker) == TRACEMARK_TAG_PRESENT)
		walk->census->has_presents = true;
}

static void count_batch(struct walk *walk, struct cursor payload)
{
	struct census *census = walk->census;
	struct batch_reader reader;
	struct batch_entry entry;

	batch_open(&reader, payload, 0);
	while (batch_next(&reader, &entry)) {
		const struct batch_thread *thread = reader.thread;

		census->events += entry.kind != BATCH_THREAD;
		if (entry.kind == BATCH_TEXT) {
			note_marker(walk, entry.text);
		} else if (entry.kind == BATCH_LOSS) {
			census->dropped_markers += entry.number;
		} else if (entry.kind == BATCH_THREAD) {
			note_author(walk, thread->pid, thread->pid, thread->process_name);
			note_author(walk, thread->tid, thread->pid, thread->name);
		}
	}
}

/* The probe reads on to a NUL, and what lies past the write is the writer's private memory. */
static void blank_overread(struct walk *walk, const struct event_plan *plan, struct cursor payload)
{
	const struct text text = read_text(payload, plan->write_text);
	const uint64_t size = read_number(payload, plan->write_size);

	if (size < text.length && text.data[size]) {
		memset(walk->window + (text.data - walk->window) + size, 0, text.length - size);
		walk->window_has_changed = true;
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
	walk->census->events++;
	if (tid != walk->latest_tid)
		thread_table_note(&walk->census->threads, tid, walk->error);
	walk->latest_tid = tid;
	marker_load_note_event(&walk->census->load, tid, time, walk->error);
	if (!plan)
		return;
	walk->census->silent_topics &= ~plan->topics;
	if (plan->write_size && plan->write_text)
		blank_overread(walk, plan, payload);
	if (plan->marker_address && !walk->census->marker_address)
		walk->census->marker_address = read_number(payload, plan->marker_address);
	if (plan->marker_text) {
		struct cursor text = cursor_at(payload, (uint64_t)plan->marker_text->offset);

		note_marker(walk, cursor_text(&text, text.left));
		marker_load_note_marker(&walk->census->load);
	}
	for (size_t i = 0; i < NAMINGS_PER_EVENT && plan->namings[i].tid; i++)
		note_name(walk, plan->namings[i], payload, time);
}

static void count_pages(struct walk *walk, struct cursor pages)
{
	while (pages.left) {
		struct ring_page page = ring_page_open(
			cursor_slice(&pages, walk->layout->page_size), walk->layout->long_size);
		struct cursor payload;

		while (ring_page_next(&page, &payload))
			count_event(walk, payload, page.time);
	}
}

static void count_stream(struct walk *walk, struct page_stream stream)
{
	char *window = walk->window;
	const size_t window_size = (size_t)WINDOW_PAGES * walk->layout->page_size;

	for (uint64_t at = 0; at < stream.size && !walk->error->failed; at += window_size) {
		const ssize_t size =
			read_at(stream.fd, window, (size_t)MIN(window_size, stream.size - at), at);

		if (size < 0) {
			error_set_errno(walk->error, "cannot read the recording back");
			return;
		}
		walk->window_has_changed = false;
		count_pages(walk, cursor_over(window, (size_t)size, HOST_IS_BIG_ENDIAN));
		if (walk->window_has_changed && !write_at(stream.fd, window, (size_t)size, at))
			error_set_errno(walk->error, "cannot trim the top-level markers");
	}
}

bool census_take(struct census *census, const struct layout *layout,
		 const struct page_stream *streams, struct error *error)
{
	char *window = allocate(WINDOW_PAGES, layout->page_size, error);
	struct walk walk = { census, layout, tep_alloc(), .window = window, .error = error };

	if (walk.tep && window) {
		tep_set_long_size(walk.tep, (int)layout->long_size);
		make_plans(&walk);
		for (uint32_t i = 0; i < STREAMS_PER_CPU * layout->cpus; i++)
			count_stream(&walk, streams[i]);
	} else {
		error_no_memory(error);
	}
	free(window);
	free(walk.plans.items);
	tep_free(walk.tep);
	return !error->failed;
}

void census_finish(struct census *census)
{
	thread_table_finish(&census->threads);
	marked_stacks_finish(&census->stacks);
	marker_load_finish(&census->load);
}
