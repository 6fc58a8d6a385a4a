#include "recorder/saving/scrub.h"

#include "common/siphash.h"
#include "format/ring_page.h"
#include "recorder/kernel/instance.h"
#include "recorder/saving/lineage.h"
#include "recorder/saving/page_walk.h"

/* The numbers that stand for addresses are smaller than any address of a kernel. */
#define NARROW_ID_BITS 30
#define WIDE_ID_BITS 48
#define RECORD_WORD_SIZE 4

enum content {
	CONTENT_PLAIN,
	CONTENT_ADDRESS,
	CONTENT_TEXT,
	CONTENT_PATH,	     /* of the program that the event's thread now runs */
	CONTENT_PROBED_TEXT, /* read on to a NUL, and so past the write, into private memory */
};

struct field_plan {
	struct field field;
	enum content kind;
};

struct event_plan {
	/* In the order of their bytes. A dynamic array is listed twice: its place, and its data. */
	ARRAY(struct field_plan) fields;
	struct field child, write_size;
	bool is_whole;
};

struct scrub {
	const struct layout *layout;
	struct formats formats;
	ARRAY(struct event_plan) plans; /* by event id */
	struct map shown;		/* the addresses that whole events hold */
	struct lineage lineage;
	uint64_t id_limit;
	struct error *error;
};

static bool is_dynamic(const struct field *field)
{
	return field->kind == FIELD_DATA_LOC || field->kind == FIELD_REL_LOC;
}

static bool is_address(const struct layout *layout, const struct format_field *field, bool is_probe)
{
	return field->field.size == layout->long_size &&
	       (field->is_pointer || !strcmp(field->name, "ip") ||
		(is_probe && strcmp(field->name, "size") != 0));
}

static enum content content_of(const struct layout *layout, const struct format *format,
			       const struct format_field *field)
{
	const bool is_probe = text_equals(format->name, TEXT(PROBE_EVENT));

	if (field->field.kind < FIELD_ARRAY)
		return is_address(layout, field, is_probe) ? CONTENT_ADDRESS : CONTENT_PLAIN;
	if (is_probe)
		return CONTENT_PROBED_TEXT;
	if (text_equals(format->name, TEXT("sched_process_exec")))
		return CONTENT_PATH;
	return field->is_text ? CONTENT_TEXT : CONTENT_PLAIN;
}

static void add_field(struct scrub *scrub, struct event_plan *plan, struct field field,
		      enum content kind)
{
	struct field_plan *added = array_push(&plan->fields, scrub->error);

	if (added)
		*added = (struct field_plan){ field, kind };
}

static void plan_event(struct scrub *scrub, const struct event_format *source)
{
	uint16_t id;
	const struct format *format =
		parse_format(&scrub->formats, scrub->layout, source, &id, scrub->error);
	struct event_plan *plan = format ? array_at(&scrub->plans, id, scrub->error) : NULL;

	if (!plan || plan->fields.count)
		return;
	plan->is_whole = source->is_whole;
	for (size_t i = 0; i < format->field_count; i++) {
		const struct format_field *field = &format->fields[i];

		if (is_dynamic(&field->field))
			add_field(scrub, plan,
				  (struct field){ FIELD_UNSIGNED, field->field.offset,
						  field->field.size },
				  CONTENT_PLAIN);
		else
			add_field(scrub, plan, field->field,
				  content_of(scrub->layout, format, field));
	}
	for (size_t i = 0; i < format->field_count; i++)
		if (is_dynamic(&format->fields[i].field))
			add_field(scrub, plan, format->fields[i].field,
				  content_of(scrub->layout, format, &format->fields[i]));
	if (text_equals(format->name, TEXT("sched_process_fork")))
		plan->child = field_named(format, "child_pid");
	if (text_equals(format->name, TEXT(PROBE_EVENT)))
		plan->write_size = field_named(format, "size");
}

struct scrub *scrub_create(const struct layout *layout, struct error *error)
{
	struct scrub *scrub = allocate(1, sizeof(*scrub), error);

	if (!scrub)
		return NULL;
	*scrub = (struct scrub){
		.layout = layout,
		.id_limit = UINT64_C(1) << (layout->long_size == 4 ? NARROW_ID_BITS : WIDE_ID_BITS),
		.error = error,
	};
	plan_event(scrub,
		   &(struct event_format){ .system = "ftrace", .text = layout->marker_format });
	for (size_t i = 0; i < layout->formats.count; i++)
		plan_event(scrub, &layout->formats.items[i]);
	if (!error->failed)
		return scrub;
	scrub_destroy(scrub);
	return NULL;
}

void scrub_destroy(struct scrub *scrub)
{
	if (!scrub)
		return;
	for (size_t i = 0; i < scrub->plans.count; i++)
		free(scrub->plans.items[i].fields.items);
	free(scrub->plans.items);
	map_finish(&scrub->shown);
	lineage_finish(&scrub->lineage);
	formats_finish(&scrub->formats);
	free(scrub);
}

/* NULL for an event without a format. */
static const struct event_plan *plan_of(const struct scrub *scrub, struct cursor payload)
{
	const uint64_t id = cursor_peek(&payload, EVENT_ID_OFFSET, sizeof(uint16_t));

	return id < scrub->plans.count && scrub->plans.items[id].fields.count
		       ? &scrub->plans.items[id]
		       : NULL;
}

static uint32_t thread_of(struct cursor payload)
{
	return (uint32_t)cursor_peek(&payload, EVENT_TID_OFFSET, sizeof(uint32_t));
}

void scrub_note_event(struct scrub *scrub, struct cursor payload, uint64_t time)
{
	const struct event_plan *plan = plan_of(scrub, payload);

	if (plan && plan->child.kind)
		lineage_note_fork(&scrub->lineage, time, thread_of(payload),
				  (uint32_t)field_number(&plan->child, &payload), scrub->error);
	for (size_t i = 0; plan && plan->is_whole && i < plan->fields.count; i++)
		if (plan->fields.items[i].kind == CONTENT_ADDRESS)
			map_put(&scrub->shown, field_number(&plan->fields.items[i].field, &payload),
				0, scrub, scrub->error);
}

/* What a whole event shows stays in the others too, or they could no longer be joined with it. */
uint64_t scrub_address(const struct scrub *scrub, uint64_t address)
{
	if (address < scrub->id_limit || map_get(&scrub->shown, address, 0))
		return address;
	return siphash_word(scrub->layout->privacy.key, address) % (scrub->id_limit - 1) + 1;
}

static void replace_address(const struct scrub *scrub, uint8_t *bytes)
{
	const size_t size = scrub->layout->long_size;
	const uint64_t wide = scrub_address(scrub, load_uint(bytes, size, HOST_IS_BIG_ENDIAN));
	const uint32_t narrow = (uint32_t)wide;

	memcpy(bytes, size == sizeof(wide) ? (const void *)&wide : &narrow, size);
}

/* How many of a field's bytes are kept. */
static size_t kept_length(const struct scrub *scrub, const struct event_plan *plan,
			  enum content kind, struct text bytes, struct cursor payload,
			  uint64_t time)
{
	if (kind == CONTENT_PLAIN || kind == CONTENT_ADDRESS)
		return bytes.length;
	if (kind == CONTENT_PATH && !lineage_includes(&scrub->lineage, thread_of(payload), time))
		return 0;
	if (kind == CONTENT_PROBED_TEXT && plan->write_size.kind)
		bytes.length = (size_t)MIN(bytes.length, field_number(&plan->write_size, &payload));
	return strnlen(bytes.data, bytes.length);
}

static void zero_between(uint8_t *bytes, size_t start, size_t end)
{
	if (start < end)
		memset(bytes + start, 0, end - start);
}

/*
 * The kernel does not clear a page before it uses it again, so the bytes between fields and after
 * a string's end are those of earlier events. `event` is the payload, writable.
 */
static void scrub_event(const struct scrub *scrub, uint8_t *event, struct cursor payload,
			uint64_t time)
{
	const struct event_plan *plan = plan_of(scrub, payload);
	size_t done = EVENT_HEADER_SIZE;

	if (!plan || plan->is_whole)
		return;
	for (size_t i = 0; i < plan->fields.count; i++) {
		const struct field_plan *step = &plan->fields.items[i];
		struct cursor place = field_bytes(&step->field, payload);
		const struct text bytes = cursor_text(&place, place.left);
		size_t start;

		if (!bytes.length)
			continue;
		start = (size_t)((const uint8_t *)bytes.data - payload.at);
		zero_between(event, done, start);
		if (step->kind == CONTENT_ADDRESS)
			replace_address(scrub, event + start);
		done = MAX(done,
			   start + kept_length(scrub, plan, step->kind, bytes, payload, time));
	}
	zero_between(event, done, payload.left);
}

/* An event that a filter refused may remain as padding. Clears that up to the next event. */
static void clear_padding(uint8_t *page, struct cursor records)
{
	while (records.left) {
		const uint32_t word = cursor_u32(&records);
		const uint32_t kind = HOST_IS_BIG_ENDIAN ? word >> RING_DELTA_BITS : word & 31;
		const uint32_t delta =
			HOST_IS_BIG_ENDIAN ? word & RING_PAGE_LENGTH_MASK : word >> 5;
		uint64_t size = records.left;
		struct cursor padding;

		if (kind < RING_PADDING)
			return;
		if (kind != RING_PADDING) {
			cursor_skip(&records, RECORD_WORD_SIZE);
			continue;
		}
		if (delta)
			size = (uint32_t)(cursor_u32(&records) - RECORD_WORD_SIZE);
		padding = cursor_slice(&records, size);
		if (padding.left)
			memset(page + (padding.at - page), 0, padding.left);
	}
}

static bool scrub_page(void *context, uint8_t *bytes)
{
	const struct scrub *scrub = context;
	const struct layout *layout = scrub->layout;
	struct ring_page page = ring_page_open(
		cursor_over(bytes, layout->page_size, HOST_IS_BIG_ENDIAN), layout->long_size);
	const size_t used = sizeof(page.time) + layout->long_size + page.records.left +
			    (page.lost ? layout->long_size : 0);
	struct cursor before = page.records, payload;

	for (; ring_page_next(&page, &payload); before = page.records) {
		clear_padding(bytes, before);
		scrub_event(scrub, bytes + (payload.at - bytes), payload, page.time);
	}
	clear_padding(bytes, before);
	zero_between(bytes, used, layout->page_size);
	return true;
}

void scrub_page_alone(struct scrub *scrub, uint8_t *page)
{
	scrub_page(scrub, page);
}

bool scrub_streams(struct scrub *scrub, const struct page_stream *streams)
{
	lineage_trace(&scrub->lineage, (uint32_t)scrub->layout->privacy.recorder_pid, scrub->error);
	for (uint32_t cpu = 0; cpu < scrub->layout->cpus; cpu++)
		walk_pages(scrub->layout, streams[cpu], scrub_page, scrub, scrub->error);
	return !scrub->error->failed;
}

void scrub_printk_formats(const struct scrub *scrub, struct text formats, struct buffer *out)
{
	for (struct text line; text_take_line(&formats, &line);) {
		struct text rest = line;
		uint64_t address;

		if (text_take(&rest, TEXT("0x")) && text_take_hex(&rest, &address) &&
		    map_get(&scrub->shown, address, 0))
			buffer_printf(out, "%.*s\n", TEXT_ARGS(line));
	}
}
