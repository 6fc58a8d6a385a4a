#include "recorder/saving/scrub.h"

#include "common/siphash.h"
#include "format/ring_page.h"
#include "recorder/saving/lineage.h"
#include "recorder/saving/page_walk.h"

/* The numbers that stand for addresses are smaller than any address of a kernel. */
#define NARROW_ID_BITS 30
#define WIDE_ID_BITS 48
#define RECORD_WORD_SIZE 4

enum field_kind {
	FIELD_PLAIN,
	FIELD_ADDRESS,
	FIELD_TEXT,
	FIELD_PATH,	   /* of the program that the event's thread now runs */
	FIELD_PROBED_TEXT, /* read on to a NUL, and so past the write, into private memory */
};

struct field_plan {
	const struct tep_format_field *field;
	enum field_kind kind;
};

struct event_plan {
	/* In the order of their bytes. A dynamic array is listed twice: its place, and its data. */
	ARRAY(struct field_plan) fields;
	size_t fixed_count;
	const struct tep_format_field *child, *write_size;
	bool is_whole;
};

struct scrub {
	const struct layout *layout;
	struct tep_handle *parser;
	ARRAY(struct event_plan) plans; /* by event id */
	struct map shown;		/* the addresses that whole events hold */
	struct lineage lineage;
	uint64_t id_limit;
	struct error *error;
};

static bool is_address(const struct layout *layout, const struct tep_format_field *field,
		       bool is_probe)
{
	if ((uint32_t)field->size != layout->long_size || field->flags & TEP_FIELD_IS_ARRAY)
		return false;
	return field->flags & TEP_FIELD_IS_POINTER || !strcmp(field->name, "ip") ||
	       (is_probe && strcmp(field->name, "size") != 0);
}

static enum field_kind kind_of(const struct layout *layout, const struct tep_format_field *field)
{
	const bool is_probe = !strcmp(field->event->name, PROBE_EVENT);

	if (!(field->flags & TEP_FIELD_IS_ARRAY) && field->size)
		return is_address(layout, field, is_probe) ? FIELD_ADDRESS : FIELD_PLAIN;
	if (is_probe)
		return FIELD_PROBED_TEXT;
	if (!strcmp(field->event->name, "sched_process_exec"))
		return FIELD_PATH;
	/* libtraceevent takes arrays of u8 for strings too. */
	return strstr(field->type, "char") && !strstr(field->type, "unsigned") ? FIELD_TEXT
									       : FIELD_PLAIN;
}

static void add_field(struct scrub *scrub, struct event_plan *plan,
		      const struct tep_format_field *field, enum field_kind kind)
{
	struct field_plan *added = array_push(&plan->fields, scrub->error);

	if (added)
		*added = (struct field_plan){ field, kind };
}

static void plan_event(struct scrub *scrub, const struct event_format *format)
{
	struct tep_event *event = parse_fields(scrub->parser, format->system, format->text);
	struct event_plan *plan =
		event ? array_at(&scrub->plans, (uint16_t)event->id, scrub->error) : NULL;
	const struct tep_format_field *field;

	if (!plan || plan->fields.count)
		return;
	plan->is_whole = format->is_whole;
	for (field = event->format.fields; field; field = field->next)
		add_field(scrub, plan, field,
			  field->flags & TEP_FIELD_IS_DYNAMIC ? FIELD_PLAIN
							      : kind_of(scrub->layout, field));
	plan->fixed_count = plan->fields.count;
	for (field = event->format.fields; field; field = field->next)
		if (field->flags & TEP_FIELD_IS_DYNAMIC)
			add_field(scrub, plan, field, kind_of(scrub->layout, field));
	if (!strcmp(event->name, "sched_process_fork"))
		plan->child = tep_find_field(event, "child_pid");
	if (!strcmp(event->name, PROBE_EVENT))
		plan->write_size = tep_find_field(event, "size");
}

struct scrub *scrub_create(const struct layout *layout, struct error *error)
{
	struct scrub *scrub = allocate(1, sizeof(*scrub), error);

	if (!scrub)
		return NULL;
	*scrub = (struct scrub){
		.layout = layout,
		.parser = fields_parser_create(layout, error),
		.id_limit = UINT64_C(1) << (layout->long_size == 4 ? NARROW_ID_BITS : WIDE_ID_BITS),
		.error = error,
	};
	if (scrub->parser) {
		plan_event(scrub, &(struct event_format){ .system = "ftrace",
							  .text = layout->marker_format });
		for (size_t i = 0; i < layout->formats.count; i++)
			plan_event(scrub, &layout->formats.items[i]);
	}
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
	tep_free(scrub->parser);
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

	if (plan && plan->child)
		lineage_note_fork(&scrub->lineage, time, thread_of(payload),
				  (uint32_t)read_number(payload, plan->child), scrub->error);
	for (size_t i = 0; plan && plan->is_whole && i < plan->fixed_count; i++)
		if (plan->fields.items[i].kind == FIELD_ADDRESS)
			map_put(&scrub->shown, read_number(payload, plan->fields.items[i].field), 0,
				scrub, scrub->error);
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
			  enum field_kind kind, struct text bytes, struct cursor payload,
			  uint64_t time)
{
	if (kind == FIELD_PLAIN || kind == FIELD_ADDRESS)
		return bytes.length;
	if (kind == FIELD_PATH && !lineage_includes(&scrub->lineage, thread_of(payload), time))
		return 0;
	if (kind == FIELD_PROBED_TEXT && plan->write_size)
		bytes.length = (size_t)MIN(bytes.length, read_number(payload, plan->write_size));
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
		struct cursor place = cursor_at(payload, (uint64_t)step->field->offset);
		const struct text bytes = i < plan->fixed_count && step->field->size
						  ? cursor_text(&place, (uint64_t)step->field->size)
						  : read_bytes(payload, step->field);
		size_t start;

		if (!bytes.length)
			continue;
		start = (size_t)((const uint8_t *)bytes.data - payload.at);
		zero_between(event, done, start);
		if (step->kind == FIELD_ADDRESS)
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
