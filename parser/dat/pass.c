#include "parser/dat/pass.h"

#include <stdio.h>
#include <stdlib.h>

#include "parser/dat/describe.h"
#include "parser/decode/decoders.h"
#include "parser/timeline/prefetch.h"
#include "parser/timeline/unrecorded.h"

#define FLAG_HARD_INTERRUPT 0x48 /* or NMI */
#define FLAG_SOFT_INTERRUPT 0x10
/* A chunk comes from another CPU's cache. */
#define PREFETCH_DISTANCE 1024
#define TYPES_IN_GROUP 256
#define SKIM_GROUP 64 /* the bits of a mask */

struct binding {
	struct binding *next;
	void (*decode)(void *state, const struct event *event);
	bool (*skim)(void *state, const struct event *event);
	void *state;
	bool from_all_buffers;
	struct field fields[EVENT_MAX_FIELDS];
};

/* What one event id means in this pass. */
struct event_type {
	struct event_kind *kind; /* NULL until the id first appears */
	const struct format *format;
	struct binding *bindings;
	const struct field *incoming; /* see `incoming_field`; or NULL */
	const struct field *named;    /* see `opens_with_name`; or NULL */
	/* Where it first appeared. A second instance with the same event would double every row. */
	uint32_t buffer;
	uint32_t number; /* its place in `kinds` */
};

struct pass {
	struct dat_file *file;
	struct decoding decoding;
	struct describer describer;
	struct event_type
		*types[TYPES_IN_GROUP];	  /* by each byte of the id, since ids lie far apart */
	ARRAY(struct event_kind *) kinds; /* of each type, as they appeared */
	struct arena arena;

	struct event event;
	const struct format *format;
};

/* NULL, or one with no kind, if the id has not appeared. */
static inline struct event_type *find_type(const struct pass *pass, uint16_t id)
{
	struct event_type *group = pass->types[id / TYPES_IN_GROUP];

	return group ? &group[id % TYPES_IN_GROUP] : NULL;
}

/* NULL if memory runs out. */
static inline struct event_type *type_of(struct pass *pass, uint16_t id)
{
	struct event_type **group = &pass->types[id / TYPES_IN_GROUP];

	if (__builtin_expect(!*group, 0))
		*group = arena_allocate(&pass->arena, TYPES_IN_GROUP * sizeof(**group),
					pass->file->error);
	return find_type(pass, id);
}

static bool bind_fields(const struct format *format, const struct event_decoder *decoder,
			struct binding *binding)
{
	for (size_t i = 0; i < EVENT_MAX_FIELDS && decoder->fields[i]; i++) {
		struct text spec = text_of(decoder->fields[i]), name;
		const struct format_field *found = NULL;

		while (!found && field_spec_next(&spec, &name))
			found = format_field(format, name);
		if (found)
			binding->fields[i] = found->field;
		else if (!field_spec_is_optional(decoder->fields[i]))
			return false;
	}
	return true;
}

static void bind_type(struct pass *pass, struct event_type *type, uint16_t id)
{
	struct dat_file *file = pass->file;
	const struct format *format = formats_get(&file->formats, id, file->long_size, file->error);
	struct binding **last = &type->bindings;
	struct decoder_match match = { 0 };
	char name[32];

	if (!array_extend(&pass->kinds, file->error))
		return;
	type->number = (uint32_t)pass->kinds.count - 1;
	if (!format) {
		snprintf(name, sizeof(name), "unknown_%u", id);
		type->kind = pass->kinds.items[type->number] =
			catalog_kind(file->catalog, TEXT(""), text_of(name));
		catalog_warn(file->catalog,
			     "some events have no format in the file, and are listed as unknown");
		return;
	}
	type->format = format;
	type->kind = pass->kinds.items[type->number] =
		catalog_kind(file->catalog, format->system, format->name);
	for (bool bound = false;
	     decoding_next_match(&pass->decoding, format->system, format->name, &match, bound);) {
		struct binding binding = { .decode = match.decoder->decode,
					   .skim = match.decoder->skim,
					   .state = match.state,
					   .from_all_buffers = match.set->from_all_buffers };

		bound = bind_fields(format, match.decoder, &binding);
		if (bound && (*last = arena_allocate(&pass->arena, sizeof(binding), file->error))) {
			**last = binding;
			if (match.decoder->incoming_field)
				type->incoming = &(*last)->fields[match.decoder->incoming_field];
			if (match.decoder->opens_with_name)
				type->named = (*last)->fields;
			last = &(*last)->next;
		}
	}
}

static void describe(void *source, struct buffer *out)
{
	struct pass *pass = source;

	describe_record(&pass->describer, pass->format, pass->event.bytes, out);
}

static inline uint16_t record_id(const struct cursor *record)
{
	return (uint16_t)cursor_peek(record, 0, 2);
}

static inline int32_t record_tid(const struct cursor *record)
{
	return (int32_t)cursor_peek(record, 4, 4);
}

static enum wake_source record_context(const struct cursor *record)
{
	const uint64_t flags = cursor_peek(record, 2, 1);

	if (flags & FLAG_HARD_INTERRUPT)
		return WAKE_HARD_INTERRUPT;
	return flags & FLAG_SOFT_INTERRUPT ? WAKE_SOFT_INTERRUPT : WAKE_THREAD;
}

/* Sets `*tid`, and returns 1, if the record brings a thread onto its CPU. */
static inline size_t note_incoming(const struct pass *pass, const uint8_t *data, size_t size,
				   int32_t *tid)
{
	const struct cursor record = cursor_over(data, size, pass->event.bytes.big_endian);
	const struct event_type *type = find_type(pass, record_id(&record));
	const struct field *field = type ? type->incoming : NULL;

	if (field)
		*tid = (int32_t)field_number(field, &record);
	return field != NULL;
}

static void prefetch_for_page(const struct pass *pass, const struct stream *stream)
{
	const struct stream_record *records = stream->records.items;
	int32_t tids[PREFETCH_GROUP];
	size_t count = 0;

	for (size_t i = 0; i < stream->records.count && count < PREFETCH_GROUP; i++)
		count += note_incoming(pass, records[i].data, records[i].size, &tids[count]);
	prefetch_threads(pass->event.timeline, tids, count);
}

static inline void prefetch_name(const struct pass *pass, const struct merged *merged)
{
	const struct cursor record =
		cursor_over(merged->data, merged->size, pass->event.bytes.big_endian);
	const struct event_type *type = find_type(pass, record_id(&record));
	struct cursor bytes;
	struct text text, name;

	if (!type || !type->named || type->named->kind < FIELD_ARRAY)
		return;
	bytes = field_bytes(type->named, record);
	text = cursor_text(&bytes, bytes.left);
	if (text_take_until(&text, '\t', &name))
		names_prefetch(&pass->file->catalog->names, name);
}

/* Returns where the records that it did not look at begin. */
static size_t prefetch_for_chunk(const struct pass *pass, const struct chunk *chunk, size_t at)
{
	int32_t tids[PREFETCH_GROUP];
	const bool has_many_names = prefetching_names_pays(pass->file->catalog);
	size_t count = 0;

	for (size_t i = 0;
	     i < 2 * PREFETCH_GROUP && at < chunk->bytes.count && count < PREFETCH_GROUP; i++) {
		const struct merged *merged = (const void *)(chunk->bytes.items + at);

		__builtin_prefetch(chunk->bytes.items + at + PREFETCH_DISTANCE);
		at += merged_size(merged->size);
		count += note_incoming(pass, merged->data, merged->size, &tids[count]);
		if (has_many_names)
			prefetch_name(pass, merged);
	}
	prefetch_threads(pass->event.timeline, tids, count);
	return at;
}

static inline bool skim_record(const struct catalog *catalog, int64_t *last_seen,
			       const struct event_type *type, const struct stream_record *record,
			       struct event *event)
{
	const struct cursor header =
		cursor_over(record->data, RECORD_HEADER_SIZE, event->bytes.big_endian);

	event->thread = thread_if_familiar(catalog, record_tid(&header));
	if (!event->thread)
		return false;
	last_seen += event->thread->index;
	*last_seen = MAX(*last_seen, record->time);
	event->time = record->time;
	event->bytes.at = record->data;
	event->bytes.left = record->size;
	for (const struct binding *binding = type->bindings; binding; binding = binding->next) {
		event->fields = binding->fields;
		if (!binding->skim || !binding->skim(binding->state, event))
			return false;
	}
	return true;
}

/*
 * Returns a bit for each record that must still be decoded. It takes one type at a time, because
 * the CPU cannot predict which type comes next.
 */
static uint64_t skim_group(const struct pass *pass, struct skim_totals *totals,
			   const struct stream_record *records, size_t count, struct event *event)
{
	uint64_t left = UINT64_MAX >> (SKIM_GROUP - count), needed = left;
	uint16_t ids[SKIM_GROUP];

	for (size_t i = 0; i < count; i++) {
		const struct cursor header =
			cursor_over(records[i].data, RECORD_HEADER_SIZE, event->bytes.big_endian);

		ids[i] = record_id(&header);
	}
	while (left) {
		const uint16_t id = ids[__builtin_ctzll(left)];
		const struct event_type *type = find_type(pass, id);
		uint64_t same = 0;

		for (size_t i = count; i-- > 0;)
			same = 2 * same + (ids[i] == id);
		left ^= same;
		for (; same && type && type->kind; same &= same - 1) {
			if (skim_record(pass->file->catalog, totals->last_seen.items, type,
					&records[__builtin_ctzll(same)], event)) {
				needed ^= same & -same;
				totals->counts.items[type->number]++;
			}
		}
	}
	return needed;
}

void dat_pass_skim(const struct pass *pass, struct skim_totals *totals, struct stream *stream)
{
	struct stream_record *records = stream->records.items;
	const size_t last = stream->records.count - 1;
	/* A CPU's first record says when it began. A batch may begin before the one before it. */
	size_t kept = last && (!stream->pace.records || stream->extent->cpu == NO_CPU ||
			       records->time < stream->pace.last);
	struct event event = pass->event;
	struct cpu_pace pace = stream->pace;

	if (prefetching_pays(pass->file->catalog))
		prefetch_for_page(pass, stream);
	for (size_t i = 0; i <= last; i++)
		unrecorded_note_record(&pace, records[i].time);
	stream->pace = pace;
	event.cpu = stream->extent->cpu;
	for (size_t at = kept; at < last; at += SKIM_GROUP) {
		uint64_t needed =
			skim_group(pass, totals, records + at, MIN(last - at, SKIM_GROUP), &event);

		for (; needed; needed &= needed - 1)
			records[kept++] = records[at + (size_t)__builtin_ctzll(needed)];
	}
	records[kept++] = records[last];
	stream->records.count = kept;
}

void skim_totals_prepare(struct skim_totals *totals, const struct pass *pass)
{
	const size_t threads = pass->file->catalog->facts.threads.count;
	/* With room to spare, lest two threads' few counts share a cache line. */
	const size_t spare = 8;
	struct error *error = pass->file->error;

	if (!array_reserve(&totals->last_seen, threads + spare, error) ||
	    !array_reserve(&totals->counts, pass->kinds.count + spare, error))
		return;
	while (totals->last_seen.count < threads)
		totals->last_seen.items[totals->last_seen.count++] = NO_TIME;
	totals->counts.count = pass->kinds.count;
}

void skim_totals_finish(struct skim_totals *totals, const struct pass *pass)
{
	struct trace_facts *facts = &pass->file->catalog->facts;

	for (size_t i = 0; i < totals->last_seen.count; i++)
		facts->threads.items[i]->last_seen =
			MAX(facts->threads.items[i]->last_seen, totals->last_seen.items[i]);
	for (size_t i = 0; i < totals->counts.count; i++) {
		pass->kinds.items[i]->count += totals->counts.items[i];
		facts->events += totals->counts.items[i];
	}
	free(totals->last_seen.items);
	free(totals->counts.items);
}

static inline void dispatch(struct pass *pass, const struct merged *merged, bool lists_records)
{
	struct event *event = &pass->event;
	const struct dat_extent *extent = &pass->file->extents.items[merged->extent];
	const struct cursor header =
		cursor_over(merged->data, RECORD_HEADER_SIZE, event->bytes.big_endian);
	const uint16_t id = record_id(&header);
	struct event_type *type = type_of(pass, id);

	if (!type)
		return;
	if (!type->kind) {
		type->buffer = extent->buffer;
		bind_type(pass, type, id);
	}
	if (!type->kind || (!type->bindings && !lists_records))
		return;

	event->thread = thread_of(pass->file->catalog, record_tid(&header));
	event->context = record_context(&header);
	event->time = merged->time;
	event->cpu = extent->cpu;
	event->bytes.at = merged->data;
	event->bytes.left = merged->size;
	if (lists_records) {
		pass->format = type->format;
		timeline_record(event->timeline,
				&(struct record){ event->time, event->cpu, event->thread,
						  type->kind, describe, pass });
	}
	for (const struct binding *binding = type->bindings; binding; binding = binding->next) {
		event->fields = binding->fields;
		if (type->buffer == extent->buffer || binding->from_all_buffers)
			binding->decode(binding->state, event);
	}
}

static void report_loss(struct pass *pass, const struct merged *merged)
{
	static const char *const reasons[] = {
		[LOSS_OVERRUN] = "overrun", [LOSS_DAMAGE] = "damaged", [LOSS_CUT] = "cut"
	};
	const uint32_t cpu = pass->file->extents.items[merged->extent].cpu;
	struct stream_loss loss;

	memcpy(&loss, merged->data, sizeof(loss));
	if (loss.reason == LOSS_DAMAGE)
		catalog_warn(pass->file->catalog,
			     "some pages are damaged, and what they held is skipped");
	if (loss.reason == LOSS_CUT)
		catalog_warn(pass->file->catalog,
			     "the file is cut short, and its last events are missing");
	timeline_gap(pass->event.timeline, (struct gap){ loss.start, loss.end, (int32_t)cpu,
							 loss.lost, reasons[loss.reason] });
}

void dat_pass_take(struct pass *pass, const struct chunk *chunk)
{
	const bool lists_records = timeline_lists_records(pass->event.timeline);
	const struct error *error = pass->file->error;
	const struct catalog *catalog = pass->file->catalog;
	size_t prefetched =
		prefetching_pays(catalog) || prefetching_names_pays(catalog) ? 0 : SIZE_MAX;

	for (size_t at = 0; at < chunk->bytes.count && !error->failed;) {
		const struct merged *merged = (const void *)(chunk->bytes.items + at);

		if (at >= prefetched)
			prefetched = prefetch_for_chunk(pass, chunk, at);
		__builtin_prefetch(chunk->bytes.items + at + PREFETCH_DISTANCE);
		at += merged_size(merged->size);
		if (merged->time == NO_TIME)
			report_loss(pass, merged);
		else
			dispatch(pass, merged, lists_records);
	}
}

struct pass *dat_pass_create(struct dat_file *file, struct timeline *timeline)
{
	struct pass *pass = allocate(1, sizeof(*pass), file->error);

	if (!pass)
		return NULL;
	*pass = (struct pass){ .file = file, .describer.file = file, .event.timeline = timeline };
	pass->event.bytes.big_endian = file->bytes.big_endian;
	decoding_init(&pass->decoding, timeline);
	return pass;
}

const struct event_kind *dat_pass_undecoded_kind(struct pass *pass, uint16_t id)
{
	struct event_type *type = type_of(pass, id);

	if (type && !type->kind)
		bind_type(pass, type, id);
	return type && !type->bindings ? type->kind : NULL;
}

void dat_pass_find_unused(const struct pass *pass, struct merge *merge)
{
	const struct formats *formats = &pass->file->formats;
	struct catalog *catalog = pass->file->catalog;
	uint64_t unused = 0;

	if (timeline_lists_records(pass->event.timeline))
		return;
	for (size_t id = 0; id < formats->by_id.count; id++) {
		const struct format *format = formats->by_id.items[id];
		struct decoder_match match = { 0 };

		/* The survey has parsed the formats of all events that appear. */
		if (format && format->parsed &&
		    !decoding_next_match(&pass->decoding, format->system, format->name, &match,
					 false)) {
			merge->unused_ids[id / 64] |= UINT64_C(1) << id % 64;
			unused += catalog_kind(catalog, format->system, format->name)->count;
		}
	}
	merge->drops_unused = unused > catalog->facts.events / 16;
}

void dat_pass_destroy(struct pass *pass)
{
	if (!pass)
		return;
	decoding_finish(&pass->decoding);
	describer_finish(&pass->describer);
	arena_finish(&pass->arena);
	free(pass->kinds.items);
	free(pass);
}
