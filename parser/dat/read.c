/* Merges a .dat file's CPUs in time order, and hands each record to its decoders. */
#include <stdio.h>
#include <stdlib.h>

#include "common/dat_layout.h"
#include "common/heap.h"
#include "parser/dat/describe.h"
#include "parser/dat/stream.h"
#include "parser/decode/decoders.h"

#define FLAG_HARD_INTERRUPT 0x48 /* or NMI */
#define FLAG_SOFT_INTERRUPT 0x10

struct binding {
	struct binding *next;
	void (*decode)(void *state, const struct event *event);
	void *state;
	bool from_all_buffers;
	struct field fields[EVENT_MAX_FIELDS];
};

/* What one event id means in this pass. */
struct event_type {
	struct event_kind *kind; /* NULL until the id first appears */
	const struct format *format;
	struct binding *bindings;
	/* Where it first appeared. A second instance with the same event would double every row. */
	uint32_t buffer;
};

struct pass {
	struct dat_file *file;
	struct decoding decoding;
	struct describer describer;
	ARRAY(struct event_type) types;
	struct arena arena;

	struct record record;
	struct event event;
	const struct format *format;
};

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

	if (!format) {
		snprintf(name, sizeof(name), "unknown_%u", id);
		type->kind = catalog_kind(file->catalog, TEXT(""), text_of(name));
		catalog_warn(file->catalog,
			     "some events have no format in the file, and are listed as unknown");
		return;
	}
	type->format = format;
	type->kind = catalog_kind(file->catalog, format->system, format->name);
	for (bool bound = false;
	     decoding_next_match(&pass->decoding, format->system, format->name, &match, bound);) {
		struct binding binding = { .decode = match.decoder->decode,
					   .state = match.state,
					   .from_all_buffers = match.set->from_all_buffers };

		bound = bind_fields(format, match.decoder, &binding);
		if (bound && (*last = arena_allocate(&pass->arena, sizeof(binding), file->error))) {
			**last = binding;
			last = &(*last)->next;
		}
	}
}

static void describe(void *source, struct buffer *out)
{
	struct pass *pass = source;

	describe_record(&pass->describer, pass->format, pass->event.bytes, out);
}

static inline void dispatch(struct pass *pass, const struct stream *stream)
{
	struct event *event = &pass->event;
	struct cursor header = stream->record;
	const uint16_t id = cursor_u16(&header);
	const uint8_t flags = cursor_u8(&header);
	struct event_type *type = array_at(&pass->types, id, pass->file->error);

	if (!type)
		return;
	if (!type->kind) {
		type->buffer = stream->extent->buffer;
		bind_type(pass, type, id);
	}

	cursor_skip(&header, 1);
	pass->record.thread = event->thread =
		thread_of(pass->file->catalog, (int32_t)cursor_u32(&header));
	pass->record.time = event->time = stream->time;
	pass->record.cpu = event->cpu = stream->extent->cpu;
	pass->record.kind = type->kind;
	pass->format = type->format;
	event->bytes = stream->record;
	event->context = flags & FLAG_HARD_INTERRUPT   ? WAKE_HARD_INTERRUPT
			 : flags & FLAG_SOFT_INTERRUPT ? WAKE_SOFT_INTERRUPT
						       : WAKE_THREAD;
	timeline_record(event->timeline, &pass->record);

	for (const struct binding *binding = type->bindings; binding; binding = binding->next) {
		event->fields = binding->fields;
		if (binding->from_all_buffers || type->buffer == stream->extent->buffer)
			binding->decode(binding->state, event);
	}
}

static void merge(struct pass *pass, struct stream *streams, struct heap_entry *heap)
{
	size_t count = 0;

	for (size_t i = 0; i < pass->file->extents.count; i++)
		if (stream_next(&streams[i]))
			heap[count++] =
				(struct heap_entry){ .key = streams[i].time, .item = &streams[i] };
	heap_build(heap, count);

	while (count && !pass->file->error->failed) {
		struct stream *stream = heap->item;

		dispatch(pass, stream);
		if (stream_next(stream)) {
			heap->key = stream->time;
			heap_sink(heap, count, 0);
		} else {
			heap_pop(heap, &count);
		}
	}
}

/* A full page has no room to count what was lost before it, and dropped events leave no mark. */
static void report_unplaced_losses(const struct dat_file *file, const struct stream *streams,
				   struct timeline *timeline)
{
	struct map by_place = { 0 };

	for (size_t i = 0; i < file->extents.count; i++) {
		struct dat_extent *extent = &file->extents.items[i];

		map_put(&by_place, file->buffers.items[extent->buffer]->index, extent->cpu, extent,
			file->error);
	}
	for (size_t i = 0; i < file->losses.count; i++) {
		const struct dat_loss *loss = &file->losses.items[i];
		const struct dat_extent *extent =
			map_get(&by_place, loss->buffer->index, loss->cpu);
		const uint64_t placed = extent ? streams[extent - file->extents.items].lost : 0;

		if (loss->overrun > placed)
			timeline_gap(timeline, (struct gap){ NO_TIME, NO_TIME, (int32_t)loss->cpu,
							     loss->overrun - placed, "overrun" });
		if (loss->dropped)
			timeline_gap(timeline, (struct gap){ NO_TIME, NO_TIME, (int32_t)loss->cpu,
							     loss->dropped, "dropped" });
	}
	map_finish(&by_place);
}

static void dat_read(void *reader, struct timeline *timeline)
{
	struct dat_file *file = reader;
	const size_t count = file->extents.count;
	struct stream *streams = allocate(count, sizeof(*streams), file->error);
	struct heap_entry *heap = allocate(count, sizeof(*heap), file->error);
	struct pass pass = { .file = file,
			     .describer.file = file,
			     .record.describe = describe,
			     .event.timeline = timeline };

	pass.record.source = &pass;
	decoding_init(&pass.decoding, timeline);
	if (streams && heap) {
		for (size_t i = 0; i < count; i++)
			stream_init(&streams[i], file, &file->extents.items[i], timeline);
		merge(&pass, streams, heap);
		report_unplaced_losses(file, streams, timeline);
		for (size_t i = 0; i < count; i++)
			stream_finish(&streams[i]);
	}
	decoding_finish(&pass.decoding);
	describer_finish(&pass.describer);
	arena_finish(&pass.arena);
	free(pass.types.items);
	free(streams);
	free(heap);
}

static bool dat_recognise(struct cursor bytes)
{
	return text_equals(cursor_text(&bytes, strlen(DAT_MAGIC)), TEXT(DAT_MAGIC));
}

static void dat_close(void *reader)
{
	dat_file_finish(reader);
	free(reader);
}

static void *dat_open(const struct input *input, struct catalog *catalog)
{
	struct dat_file *file = allocate(1, sizeof(*file), catalog->error);

	if (!file)
		return NULL;
	*file = (struct dat_file){ .input = input, .catalog = catalog, .error = catalog->error };
	if (dat_file_load(file))
		return file;
	dat_close(file);
	return NULL;
}

const struct input_format dat_format = { "dat", dat_recognise, dat_open, dat_read, dat_close };
