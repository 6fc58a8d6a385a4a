/* Copies the markers of the threads that are kept: as text, in batches, or from before the cut. */
#include "format/marker_text.h"
#include "format/private_option.h"
#include "share/copy.h"
#include "share/markers.h"

/* A batch's page has room for this beside its headers. */
#define BATCH_OVERHEAD 256

struct copied_site {
	struct batch_site old;
	uint32_t index; /* in the new table */
	bool is_tried, is_copied, is_plain;
};

struct end_name {
	const struct name *name;
};

void copy_load_sites(struct copy *copy)
{
	struct cursor table = batch_site_table(copy->file->catalog->private_parts);

	for (struct batch_site site;
	     batch_site_next(&table, &site) && array_extend(&copy->sites, copy->error);)
		copy->sites.items[copy->sites.count - 1].old = site;
}

static const struct name *intern(struct copy *copy, struct text text)
{
	return names_intern(&copy->names, text, copy->error);
}

void copy_open_zone(void *context, const struct zone *zone, struct zone_place place)
{
	struct copy *copy = context;
	const struct thread *host = place.host ? place.host : zone->thread;
	struct thread thread = *host, fiber = *zone->thread;
	struct zone scrubbed = *zone;

	if (thread_role(copy->programs, host) != ROLE_KEPT)
		return;
	copy_list_thread(copy, host);
	if (place.stack == STACK_COUNT) {
		map_put(&copy->open_begins, zone->thread->index, (uint64_t)zone->start, copy,
			copy->error);
		return;
	}
	thread.name = public_name(copy->programs, host);
	scrubbed.thread = &thread;
	if (fiber.fiber_name) {
		fiber.fiber_name =
			intern(copy, scrub_text(copy->scrubber, name_text(fiber.fiber_name)));
		scrubbed.thread = &fiber;
		place.host = &thread;
	}
	scrubbed.name = intern(copy, scrub_text(copy->scrubber, name_text(zone->name)));
	scrubbed.file = intern(copy, scrub_path(copy->scrubber, name_text(zone->file)));
	earlier_zones_take(&copy->earlier_zones, &scrubbed, place, copy->error);
}

static uint64_t number_in(const struct dat_record *record, const char *name)
{
	const struct format_field *field = format_field(record->format, text_of(name));

	return field ? field_number(&field->field, &record->bytes) : 0;
}

static struct copied_site *site_of(struct copy *copy, const struct dat_record *record)
{
	const uint64_t index = number_in(record, "site");

	return index < copy->sites.count ? &copy->sites.items[index] : NULL;
}

/* `room` has BATCH_TEXT_ROOM bytes. */
static struct text old_text(struct copy *copy, enum event_fate fate,
			    const struct dat_record *record, char *room)
{
	const struct format_field *field = format_field(record->format, TEXT("buf"));
	const struct copied_site *site = fate == EVENT_BATCHED_ZONE ? site_of(copy, record) : NULL;
	struct text text;

	if (site)
		return batch_site_text(&site->old, number_in(record, "number"), room);
	text = field ? field_text(&field->field, record->bytes) : TEXT("");
	/* The recorder's probe reads on past the write, into the program's memory. */
	if (format_field(record->format, TEXT("size")))
		text.length = (size_t)MIN(text.length, (uint32_t)number_in(record, "size"));
	return text;
}

static struct text without_newline(struct text text)
{
	while (text.length && text_end(text)[-1] == '\n')
		text.length--;
	return text;
}

static void keep_earlier_marker(struct copy *copy, const struct dat_record *record,
				struct text text)
{
	const struct thread *thread = record->thread;
	const bool has_left = thread->left > record->time && thread->left < copy->from;

	if (map_get(&copy->open_begins, thread->index, (uint64_t)record->time)) {
		text = scrub_marker(copy->scrubber, text, &copy->text);
		part_begin(&copy->begins, PART_EARLIER_BEGIN, sizeof(thread->tid) + text.length);
		buffer_put_bytes(&copy->begins, &thread->tid, sizeof(thread->tid));
		buffer_put(&copy->begins, text);
	} else if (marker_tag(text) == TRACEMARK_TAG_FACT ||
		   (!has_left && marker_tag(text) == TRACEMARK_TAG_THREAD_NAME)) {
		text = without_newline(scrub_marker(copy->scrubber, text, &copy->text));
		copy_list_thread(copy, thread);
		earlier_markers_take(
			&copy->earlier_markers,
			&(struct message){ .time = record->time, .thread = thread, .text = text },
			copy->error);
	}
}

static void add_to_batch(struct copy *copy, const struct dat_record *record,
			 const struct batch_entry *entry)
{
	const struct thread *thread = record->thread;
	struct batch_author *author = map_get(&copy->authors, thread->index, 0);

	if (!author && (author = arena_allocate(&copy->arena, sizeof(*author), copy->error))) {
		author->tid = (uint32_t)thread->tid;
		author->pid = (uint32_t)MAX(thread->pid, 0);
		map_put(&copy->authors, thread->index, 0, author, copy->error);
	}
	if (author)
		batch_pages_add(&copy->pages.batches, author,
				(int64_t)copy_page_time(copy, record->time), entry);
}

/* The number stands after the first tab, if there is one, in syntax that scrubbing leaves alone. */
static void copy_site(struct copy *copy, struct copied_site *site)
{
	char room[BATCH_TEXT_ROOM];
	struct text rest =
		scrub_marker(copy->scrubber, batch_site_text(&site->old, 0, room), &copy->text);
	const struct text whole = rest;
	struct text key = site->old.before, name;

	site->is_tried = true;
	if (text_take_until(&key, '\t', &name))
		text_take_until(&rest, '\t', &name);
	if (whole.length > BATCH_LONGEST_TEXT || !text_take(&rest, key) ||
	    !text_take(&rest, TEXT("0")))
		return;
	buffer_put(&copy->site_table, text_between(whole.data, rest.data - 1));
	buffer_put_char(&copy->site_table, '\0');
	buffer_put(&copy->site_table, rest);
	buffer_put_char(&copy->site_table, '\0');
	site->index = copy->site_count++;
	site->is_copied = true;
	site->is_plain = batch_site_is_plain(&site->old);
}

static bool copy_batched_zone(struct copy *copy, const struct dat_record *record)
{
	struct copied_site *site = site_of(copy, record);

	if (site && !site->is_tried)
		copy_site(copy, site);
	if (site && site->is_copied)
		add_to_batch(copy, record,
			     &(struct batch_entry){ .kind = BATCH_SITE,
						    .site = site->index,
						    .number = number_in(record, "number"),
						    .is_plain = site->is_plain });
	return !site || site->is_copied;
}

static void add_print(struct copy *copy, const struct dat_record *record, struct text text)
{
	const size_t long_size = copy->layout.long_size, start = RECORD_HEADER_SIZE + long_size;
	const size_t length =
		MIN(text.length, shared_pages_longest_record(&copy->pages) - start - 2);

	store_uint(copy->record, copy->marker_id, 2);
	memcpy(copy->record + 2, record->bytes.at + 2, 2);
	store_uint(copy->record + 4, (uint32_t)record->thread->tid, 4);
	store_uint(copy->record + RECORD_HEADER_SIZE, MARKER_ADDRESS, long_size);
	memcpy(mempcpy(copy->record + start, text.data, length), "\n", 2);
	shared_pages_add(&copy->pages, record->extent->cpu, copy_page_time(copy, record->time),
			 (struct text){ (const char *)copy->record, start + length + 2 });
}

/* gpuvis labels a zone with its end, so one that loses its name gets that of its begin. */
static struct text scrub_and_name_ends(struct copy *copy, const struct thread *thread,
				       struct text old)
{
	const struct text text = scrub_marker(copy->scrubber, old, &copy->text);
	struct zone_half half;
	struct end_name *known;

	if (split_cut_end(old, &half) &&
	    (known = map_get(&copy->end_names, thread->index, half.id))) {
		buffer_clear(&copy->text);
		buffer_printf(&copy->text, "%s\t%.*s", known->name->data, TEXT_ARGS(half.syntax));
		return buffer_text(&copy->text);
	}
	if (!split_begin(old, &half) || half.name.length < SHORTEST_CUT_NAME)
		return text;
	known = map_get(&copy->end_names, thread->index, half.id);
	if (!known && (known = arena_allocate(&copy->arena, sizeof(*known), copy->error)))
		map_put(&copy->end_names, thread->index, half.id, known, copy->error);
	if (known)
		known->name = intern(copy, split_begin(text, &half) ? half.name : TEXT(""));
	return text;
}

void copy_marker(struct copy *copy, enum event_fate fate, const struct dat_record *record)
{
	const bool is_batched = record->extent->cpu >= copy->layout.cpus;
	const bool is_kept = thread_role(copy->programs, record->thread) == ROLE_KEPT;
	char room[BATCH_TEXT_ROOM];
	struct text text;

	if (record->time < copy->from) {
		if (is_kept && fate != EVENT_BATCH_GAP)
			keep_earlier_marker(copy, record, old_text(copy, fate, record, room));
		return;
	}
	if (fate != EVENT_BATCH_GAP && !is_kept) {
		if (copy->inventory)
			copy->inventory->hidden_markers++;
		return;
	}
	copy_list_thread(copy, record->thread);
	if (fate == EVENT_BATCH_GAP) {
		add_to_batch(copy, record,
			     &(struct batch_entry){ .kind = BATCH_LOSS,
						    .number = number_in(record, "lost"),
						    .duration = number_in(record, "duration") });
		return;
	}
	if (fate == EVENT_BATCHED_ZONE && copy_batched_zone(copy, record))
		return;
	text = old_text(copy, fate, record, room);
	if (marker_tag(text) == TRACEMARK_TAG_IMAGE) /* a screen may show anything */
		return;
	text = scrub_and_name_ends(copy, record->thread, text);
	shared_stacks_copy_marked(&copy->stacks, text);
	if (is_batched) {
		text.length = MIN(text.length, copy->layout.page_size - BATCH_OVERHEAD);
		add_to_batch(copy, record,
			     &(struct batch_entry){ .kind = BATCH_TEXT, .text = text });
	} else {
		add_print(copy, record, without_newline(text));
	}
}
