#include "parser/perfetto/stacks.h"

#include <inttypes.h>

#include "format/perfetto_extensions.h"
#include "parser/decode/stack_text.h"

#define LONGEST_PATH 4096
#define MOST_CALLS (4 * MAX_STACK_DEPTH)
#define MOST_STACKS 250000
#define MOST_STACK_BYTES (16 * 1024 * 1024)
#define LONGEST_STACK_TEXT (1024 * 1024)

/* Its `meaning` is its path, and its `number` whether it is the kernel. NULL if there is none. */
static const struct interned *mapping_of(struct reader *reader, struct sequence *sequence,
					 uint64_t iid)
{
	struct interned *entry = sequence_find(sequence, INTERNED_MAPPING, iid);
	struct wire_list parts = { .message = interned_bytes(entry), .number = MAPPING_PATH_IID };
	const struct cursor own = wire_find(parts.message, OWN_FIELD).bytes;
	struct buffer *path = &reader->text;

	if (!entry || entry->meaning)
		return entry;
	buffer_clear(path);
	for (uint64_t part;
	     buffer_text(path).length < LONGEST_PATH && wire_list_next(&parts, &part);) {
		const struct text text = sequence_text(sequence, INTERNED_MAPPING_PATH, part);

		if (!text_starts_with(text, TEXT("/")) && !text_starts_with(text, TEXT("[")) &&
		    !wire_find(own, OWN_IS_RELATIVE).value)
			buffer_put_char(path, '/');
		buffer_put(path, text);
	}
	entry->meaning = catalog_name(reader->catalog, buffer_text(path));
	entry->number = wire_find(own, OWN_IS_KERNEL).value ||
			text_equals(buffer_text(path), TEXT("/kernel")) ||
			text_starts_with(buffer_text(path), TEXT("[kernel"));
	return entry;
}

static uint64_t index_of(const struct name *name)
{
	return name ? name->index : UINT32_MAX;
}

static bool same_place(const struct stack_place *a, const struct stack_place *b)
{
	return a->function == b->function && a->file == b->file && a->module == b->module &&
	       a->address == b->address && a->line == b->line && a->is_kernel == b->is_kernel;
}

/* Sequences intern the same frames again and again. */
static const struct stack_place *share(struct reader *reader, const struct stack_place *place)
{
	const uint64_t names = index_of(place->function) << 32 | index_of(place->module),
		       rest = hash_pair(index_of(place->file) << 32 | place->line, place->address);
	struct stack_place *kept = map_get(&reader->stack_frames, names, rest);

	if (kept && same_place(kept, place))
		return kept;
	kept = arena_allocate(&reader->arena, sizeof(*kept), reader->error);
	if (kept) {
		*kept = *place;
		map_put(&reader->stack_frames, names, rest, kept, reader->error);
	}
	return kept;
}

static const struct name *name_by_address(struct reader *reader, const struct stack_place *place)
{
	struct text module = name_text(place->module);

	for (struct text folder; text_take_until(&module, '/', &folder);)
		continue;
	buffer_clear(&reader->text);
	buffer_put(&reader->text, module.length ? module : TEXT("[unknown]"));
	buffer_printf(&reader->text, "+0x%" PRIx64, place->address);
	return catalog_name(reader->catalog, buffer_text(&reader->text));
}

static const struct stack_place *place_of(struct reader *reader, struct sequence *sequence,
					  uint64_t iid)
{
	struct interned *entry = sequence_find(sequence, INTERNED_FRAME, iid);
	struct wire_field fields[STACK_FRAME_LINE + 1];
	const struct interned *mapping;
	struct stack_place place;

	if (!entry || entry->meaning)
		return entry ? entry->meaning : NULL;
	WIRE_SORT(interned_bytes(entry), fields);
	mapping = mapping_of(reader, sequence, fields[STACK_FRAME_MAPPING_IID].value);
	place = (struct stack_place){
		.function = sequence_name(sequence, INTERNED_FUNCTION_NAME,
					  fields[STACK_FRAME_FUNCTION_IID].value),
		.file = sequence_name(sequence, INTERNED_SOURCE_PATH,
				      fields[STACK_FRAME_SOURCE_PATH_IID].value),
		.module = mapping ? mapping->meaning : NULL,
		.is_kernel = mapping && mapping->number,
		.address = reader->is_own ? 0 : fields[STACK_FRAME_ADDRESS].value,
		.line = (uint32_t)fields[STACK_FRAME_LINE].value,
	};
	if (!name_text(place.function).length && !reader->is_own)
		place.function = name_by_address(reader, &place);
	return entry->meaning = share(reader, &place);
}

size_t stack_look_up(struct reader *reader, struct sequence *sequence, uint64_t iid,
		     const struct stack_place **places, bool *is_truncated)
{
	const struct interned *entry = sequence_find(sequence, INTERNED_CALLSTACK, iid);
	struct wire_list frames = { .message = interned_bytes(entry),
				    .number = CALLSTACK_FRAME_IID };
	size_t count = 0;

	*is_truncated |= iid && !entry;
	for (uint64_t frame; wire_list_next(&frames, &frame);) {
		if (count == MAX_STACK_DEPTH ||
		    !(places[count] = place_of(reader, sequence, frame))) {
			*is_truncated = true;
			break;
		}
		count++;
	}
	return count;
}

/* An address's lines come innermost first. */
static void add_symbol(struct reader *reader, const struct name *module, struct cursor symbol)
{
	const uint64_t address = wire_find(symbol, SYMBOL_ADDRESS).value;
	struct wire_field line, fields[SYMBOL_LINE_NUMBER + 1];
	struct stack_place *outer = NULL, *place;

	for (size_t depth = 0;
	     depth < MAX_STACK_DEPTH && wire_next_of(&symbol, SYMBOL_LINE, &line) &&
	     (place = arena_allocate(&reader->arena, sizeof(*place), reader->error));
	     depth++) {
		WIRE_SORT(line.bytes, fields);
		*place = (struct stack_place){
			.function = catalog_name(reader->catalog,
						 clipped_text(fields[SYMBOL_LINE_FUNCTION])),
			.file = catalog_name(reader->catalog,
					     clipped_text(fields[SYMBOL_LINE_FILE])),
			.module = module,
			.address = address,
			.line = (uint32_t)fields[SYMBOL_LINE_NUMBER].value,
			.inner = outer,
		};
		outer = place;
	}
	if (outer)
		map_put(&reader->symbols, module->index, address, outer, reader->error);
}

void scan_module_symbols(struct reader *reader, const struct packet *packet)
{
	const struct name *module = catalog_name(
		reader->catalog, clipped_text(wire_find(packet->payload, SYMBOLS_PATH)));
	struct cursor message = packet->payload;

	for (struct wire_field symbol; wire_next_of(&message, SYMBOLS_ADDRESS, &symbol);)
		add_symbol(reader, module, symbol.bytes);
}

/* Stacks are told apart by two sums, since not all of them keep their frames. */
const struct known_stack *stack_remember(struct reader *reader,
					 const struct stack_place *const *places, size_t count)
{
	const size_t size = reader->stack_bytes < MOST_STACK_BYTES
				    ? count * sizeof(const struct stack_place *)
				    : 0;
	uint64_t first = count, second = 0;
	struct known_stack *known;

	for (size_t i = 0; i < count; i++) {
		first = hash_pair(first, (uintptr_t)places[i]);
		second = hash_pair((uintptr_t)places[i], second + i);
	}
	known = map_get(&reader->stacks, first, second);
	if (known || reader->stacks.count == MOST_STACKS)
		return known;
	known = arena_allocate(&reader->arena, sizeof(*known) + size, reader->error);
	if (!known || !map_put(&reader->stacks, first, second, known, reader->error))
		return NULL;
	known->id = (uint32_t)reader->stacks.count;
	known->has_places = size;
	memcpy(known->places, places, size);
	reader->stack_bytes += size;
	return known;
}

void stack_list_calls(const struct sample *sample, call_visit *visit, void *context)
{
	const struct stack *stack = sample->source;
	size_t depth = 0;

	for (size_t i = 0; i < stack->count; i++) {
		const struct stack_place *frame = stack->places[i],
					 *symbol = map_get(&stack->reader->symbols,
							   index_of(frame->module), frame->address);

		for (const struct stack_place *place = symbol ? symbol : frame;
		     place && depth++ < MOST_CALLS; place = place->inner)
			visit(context, &(struct call){ .function = name_text(place->function),
						       .module = name_text(frame->module),
						       .file = name_text(place->file),
						       .line = place->line,
						       .is_kernel = frame->is_kernel });
	}
}

struct speller {
	struct replay *replay;
	size_t count, user_length;
};

static void spell_call(void *context, const struct call *call)
{
	struct speller *speller = context;
	struct buffer *functions = &speller->replay->functions, *lines = &speller->replay->lines;

	if (buffer_text(functions).length + buffer_text(lines).length > LONGEST_STACK_TEXT)
		return;
	if (speller->count++) {
		buffer_put_char(functions, ';');
		buffer_put_char(lines, ';');
	}
	stack_put_frame_text(functions, call->function);
	if (call->line && speller->replay->timeline->sink->needs_lines) {
		stack_put_frame_text(lines, call->file);
		buffer_put_char(lines, ':');
		buffer_put_u64(lines, call->line);
	}
	if (!call->is_kernel)
		speller->user_length = buffer_text(functions).length;
}

void stack_spell(struct replay *replay, struct sample *sample)
{
	struct timeline *timeline = replay->timeline;
	struct speller speller = { .replay = replay };

	buffer_clear(&replay->functions);
	buffer_clear(&replay->lines);
	stack_list_calls(sample, spell_call, &speller);
	sample->user_length = speller.user_length;
	sample->stack = timeline_stack_name(timeline, buffer_text(&replay->functions),
					    &replay->lent_functions);
	if (timeline->sink->needs_lines)
		sample->lines = timeline_stack_name(timeline, buffer_text(&replay->lines),
						    &replay->lent_lines);
}
