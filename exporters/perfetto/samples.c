/* Stack samples, as traced_perf writes them. Each event has a sequence of its own. */
#include "exporters/perfetto/writer.h"
#include "format/perfetto_extensions.h"

/* A sequence forgets what it has interned after so many stacks, which bounds memory on both sides.
 */
#define MOST_CALLSTACKS 50000
#define UNWIND_ERROR_UNKNOWN 0

struct sampling {
	uint32_t sequence;
	ARRAY(uint64_t) counts; /* by CPU */

	struct names texts;
	ARRAY(uint8_t) text_tables; /* by text: a bit for each table that has it */
	struct id_table mappings, frames, callstacks;
	uint32_t unshared_callstacks;
};

/* Its new entries of InternedData go in the writer's draft, and its frames' ids in the label. */
struct stack_writer {
	struct writer *writer;
	struct sampling *sampling;
};

static void forget_interned(struct sampling *sampling)
{
	names_finish(&sampling->texts);
	free(sampling->text_tables.items);
	id_table_finish(&sampling->mappings);
	id_table_finish(&sampling->frames);
	id_table_finish(&sampling->callstacks);
	sampling->texts = (struct names){ 0 };
	memset(&sampling->text_tables, 0, sizeof(sampling->text_tables));
	sampling->unshared_callstacks = 0;
}

static void begin_sequence(struct writer *writer, const struct sampling *sampling,
			   const struct sample *sample)
{
	struct buffer *out = &writer->packets;
	const size_t packet = packet_open(writer, sampling->sequence, NO_TIME),
		     defaults = proto_open(out, PACKET_DEFAULTS),
		     of_samples = proto_open(out, DEFAULTS_PERF_SAMPLE);
	size_t message = proto_open(out, SAMPLING_TIMEBASE);

	proto_text(out, TIMEBASE_NAME, name_text(sample->event));
	proto_close(out, message);
	message = proto_open(out, OWN_FIELD);
	proto_flag(out, OWN_IS_COUNT, sample->is_count);
	proto_flag(out, OWN_IS_WAIT, sample->is_wait);
	proto_close(out, message);
	proto_close(out, of_samples);
	proto_close(out, defaults);
	proto_number(out, PACKET_SEQUENCE_FLAGS, SEQUENCE_STATE_CLEARED);
	packet_close(writer, packet);
}

static struct sampling *sampling_of(struct writer *writer, const struct sample *sample)
{
	struct sampling *sampling = map_get(&writer->samplings, (uintptr_t)sample->event, 0);

	if (sampling && sampling->callstacks.ids.count < MOST_CALLSTACKS)
		return sampling;
	if (sampling) {
		forget_interned(sampling);
	} else {
		sampling = arena_allocate(&writer->arena, sizeof(*sampling), writer->error);
		if (!sampling)
			return NULL;
		sampling->sequence = FIRST_SEQUENCE_OF_SAMPLES + (uint32_t)writer->samplings.count;
		if (!map_put(&writer->samplings, (uintptr_t)sample->event, 0, sampling,
			     writer->error))
			return NULL;
	}
	begin_sequence(writer, sampling, sample);
	return sampling;
}

static uint64_t intern_text(const struct stack_writer *stack, uint32_t table, struct text text)
{
	struct writer *writer = stack->writer;
	const struct name *name = names_intern(&stack->sampling->texts, text, writer->error);
	const uint8_t bit = table == INTERNED_FUNCTION_NAME ? 1
			    : table == INTERNED_SOURCE_PATH ? 2
							    : 4;
	uint8_t *tables = array_at(&stack->sampling->text_tables, name->index, writer->error);
	size_t entry;

	if (tables && !(*tables & bit)) {
		*tables |= bit;
		entry = proto_open(&writer->draft, table);
		proto_number(&writer->draft, ENTRY_IID, (uint64_t)name->index + 1);
		proto_text(&writer->draft, ENTRY_TEXT, text);
		proto_close(&writer->draft, entry);
	}
	return (uint64_t)name->index + 1;
}

/* Perfetto puts a '/' before each part of a path. */
static uint32_t intern_mapping(const struct stack_writer *stack, const struct call *call)
{
	struct buffer *out = &stack->writer->draft;
	struct text relative = call->module;
	const bool is_absolute = text_take(&relative, TEXT("/"));
	const uint64_t path = intern_text(stack, INTERNED_MAPPING_PATH, relative);
	bool is_new;
	const uint32_t iid = id_table_find(&stack->sampling->mappings, path,
					   (uint64_t)is_absolute << 1 | call->is_kernel, &is_new,
					   stack->writer->error);
	size_t entry, own;

	if (is_new) {
		entry = proto_open(out, INTERNED_MAPPING);
		proto_number(out, ENTRY_IID, iid);
		proto_number(out, MAPPING_PATH_IID, path);
		own = proto_open(out, OWN_FIELD);
		proto_flag(out, OWN_IS_KERNEL, call->is_kernel);
		proto_flag(out, OWN_IS_RELATIVE, !is_absolute);
		proto_close(out, own);
		proto_close(out, entry);
	}
	return iid;
}

static void add_call(void *context, const struct call *call)
{
	const struct stack_writer *stack = context;
	struct buffer *out = &stack->writer->draft;
	const uint64_t function = intern_text(stack, INTERNED_FUNCTION_NAME, call->function),
		       file = call->line ? intern_text(stack, INTERNED_SOURCE_PATH, call->file) : 0,
		       mapping = intern_mapping(stack, call);
	bool is_new;
	const uint32_t iid = id_table_find(&stack->sampling->frames, function << 32 | mapping,
					   file << 32 | call->line, &is_new, stack->writer->error);
	size_t entry;

	if (is_new) {
		entry = proto_open(out, INTERNED_FRAME);
		proto_number(out, ENTRY_IID, iid);
		proto_number(out, STACK_FRAME_FUNCTION_IID, function);
		proto_number(out, STACK_FRAME_MAPPING_IID, mapping);
		/* Perfetto tells a function's lines apart by their addresses, which we do not keep.
		 */
		proto_number(out, STACK_FRAME_ADDRESS,
			     (uint32_t)hash_pair(call->file.length, call->line));
		if (call->line) {
			proto_number(out, STACK_FRAME_SOURCE_PATH_IID, file);
			proto_number(out, STACK_FRAME_LINE, call->line);
		}
		proto_close(out, entry);
	}
	proto_number(&stack->writer->label, CALLSTACK_FRAME_IID, iid);
}

static struct text take_part(struct text *joined)
{
	struct text part = *joined;

	if (!text_take_until(joined, ';', &part))
		*joined = text_skip(*joined, joined->length);
	return part;
}

/* For a sample that has only its spelled stack. */
static void add_spelled_calls(struct stack_writer *stack, const struct sample *sample)
{
	struct text functions = name_text(sample->stack), lines = name_text(sample->lines);

	while (functions.length) {
		const size_t offset = sample->stack->length - functions.length;
		struct call call = { .function = take_part(&functions),
				     .module = TEXT(""),
				     .file = take_part(&lines),
				     .is_kernel =
					     sample->user_length && offset > sample->user_length };
		const char *colon = memrchr(call.file.data, ':', call.file.length);
		uint64_t line = 0;

		if (colon) {
			text_take_u64(&(struct text){ colon + 1,
						      (size_t)(text_end(call.file) - colon - 1) },
				      &line);
			call.file = text_between(call.file.data, colon);
		}
		call.line = (uint32_t)line;
		add_call(stack, &call);
	}
}

static uint32_t intern_callstack(struct stack_writer *stack, const struct sample *sample)
{
	struct writer *writer = stack->writer;
	struct sampling *sampling = stack->sampling;
	const bool is_lent = name_is_lent(sample->stack) || name_is_lent(sample->lines);
	const uint64_t key = sample->list_calls ? sample->stack_id
			     : is_lent		? sampling->unshared_callstacks++
						: sample->stack->index,
		       kind = sample->list_calls ? 0
			      : is_lent		 ? 1
						 : 2 + (uintptr_t)sample->lines;
	bool is_new;
	const uint32_t iid =
		id_table_find(&sampling->callstacks, key, kind, &is_new, writer->error);
	size_t entry;

	if (!is_new)
		return iid;
	if (sample->list_calls)
		sample->list_calls(sample, add_call, stack);
	else
		add_spelled_calls(stack, sample);
	entry = proto_open(&writer->draft, INTERNED_CALLSTACK);
	proto_number(&writer->draft, ENTRY_IID, iid);
	buffer_put(&writer->draft, buffer_text(&writer->label));
	proto_close(&writer->draft, entry);
	buffer_clear(&writer->label);
	return iid;
}

static void put_sample(struct sink *sink, const struct sample *sample)
{
	struct writer *writer = writer_of(sink);
	struct stack_writer stack = { writer, sampling_of(writer, sample) };
	const struct thread *thread = sample->thread;
	const uint32_t cpu = sample->cpu == NO_CPU ? 0 : sample->cpu;
	uint64_t *count =
		stack.sampling ? array_at(&stack.sampling->counts, cpu, writer->error) : NULL;
	struct buffer *out = &writer->packets;
	uint64_t callstack, module;
	size_t packet, message, own;

	if (!count)
		return;
	thread_track(writer, thread, sample->time);
	callstack = name_text(sample->stack).length ? intern_callstack(&stack, sample) : 0;
	module = sample->module
			 ? intern_text(&stack, INTERNED_FUNCTION_NAME, name_text(sample->module))
			 : 0;
	packet = packet_open(writer, stack.sampling->sequence, sample->time);
	if (buffer_text(&writer->draft).length)
		proto_text(out, PACKET_INTERNED_DATA, buffer_text(&writer->draft));
	buffer_clear(&writer->draft);
	message = proto_open(out, PACKET_PERF_SAMPLE);
	proto_number(out, SAMPLE_CPU, cpu);
	proto_number(out, SAMPLE_PID, (uint32_t)(thread->pid == NO_ID ? thread->tid : thread->pid));
	proto_number(out, SAMPLE_TID, (uint32_t)thread->tid);
	if (callstack)
		proto_number(out, SAMPLE_CALLSTACK_IID, callstack);
	if (sample->truncated)
		proto_number(out, SAMPLE_UNWIND_ERROR, UNWIND_ERROR_UNKNOWN);
	own = proto_open(out, OWN_FIELD);
	if (module)
		proto_number(out, OWN_MODULE_IID, module);
	proto_flag(out, OWN_LACKS_LINES, !sample->lines);
	proto_close(out, own);
	proto_number(out, SAMPLE_TIMEBASE_COUNT, *count += (uint64_t)sample->weight);
	proto_close(out, message);
	packet_close(writer, packet);
}

void samples_subscribe(struct sink *sink)
{
	sink->sample = put_sample;
	sink->needs_lines = sink->borrows_stacks = true;
}

void samples_finish_export(struct writer *writer)
{
	struct sampling *sampling;

	for (size_t at = 0; (sampling = map_next(&writer->samplings, &at));) {
		forget_interned(sampling);
		free(sampling->counts.items);
	}
	map_finish(&writer->samplings);
}
