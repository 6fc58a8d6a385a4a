#include "parser/perfetto/sequence.h"

#include "format/limits.h"

#define TABLE(field) (UINT32_C(1) << (field))
#define KEPT_TABLES                                                                                \
	(TABLE(INTERNED_CATEGORY) | TABLE(INTERNED_EVENT_NAME) | TABLE(INTERNED_ANNOTATION_NAME) | \
	 TABLE(INTERNED_SOURCE) | TABLE(INTERNED_FUNCTION_NAME) | TABLE(INTERNED_FRAME) |          \
	 TABLE(INTERNED_CALLSTACK) | TABLE(INTERNED_MAPPING_PATH) | TABLE(INTERNED_SOURCE_PATH) |  \
	 TABLE(INTERNED_MAPPING) | TABLE(INTERNED_LOG_BODY) | TABLE(INTERNED_ANNOTATION_STRING))

void sequence_clear(struct sequence *sequence)
{
	struct interned *entry;

	for (size_t at = 0; (entry = map_next(&sequence->interned, &at));)
		free(entry);
	map_finish(&sequence->interned);
	sequence->interned = (struct map){ 0 };
	sequence->default_clock = 0;
	sequence->default_track = 0;
	sequence->is_broken = false;
}

static struct interned *keep(struct sequence *sequence, uint32_t table, uint64_t iid,
			     struct cursor bytes)
{
	struct error *error = sequence->catalog->error;
	struct interned *entry = allocate(1, sizeof(*entry) + bytes.left, error);

	free(map_remove(&sequence->interned, table, iid));
	if (!entry || !map_put(&sequence->interned, table, iid, entry, error)) {
		free(entry);
		return NULL;
	}
	entry->size = bytes.left;
	if (bytes.left)
		memcpy(entry->bytes, bytes.at, bytes.left);
	return entry;
}

void sequence_add_interned(struct sequence *sequence, struct cursor data)
{
	for (struct wire_field field; wire_next(&data, &field);)
		if (field.number < 32 && KEPT_TABLES & TABLE(field.number))
			keep(sequence, field.number, wire_find(field.bytes, ENTRY_IID).value,
			     field.bytes);
}

void sequence_set_defaults(struct sequence *sequence, struct cursor defaults)
{
	keep(sequence, KEPT_DEFAULTS, 0, defaults);
	sequence->default_clock = (uint32_t)wire_find(defaults, DEFAULTS_CLOCK_ID).value;
	sequence->default_track =
		wire_find(sequence_defaults(sequence, DEFAULTS_TRACK_EVENT), EVENT_TRACK_UUID)
			.value;
}

struct cursor sequence_defaults(const struct sequence *sequence, uint32_t field)
{
	return wire_find(interned_bytes(sequence_find(sequence, KEPT_DEFAULTS, 0)), field).bytes;
}

uint64_t *sequence_number(struct sequence *sequence, uint32_t table, uint64_t key)
{
	struct interned *entry = sequence_find(sequence, table, key);

	if (!entry)
		entry = keep(sequence, table, key, (struct cursor){ 0 });
	return entry ? &entry->number : NULL;
}

struct text clipped_text(struct wire_field field)
{
	const struct text text = wire_text(field);

	return (struct text){ text.data, MIN(text.length, MAX_MARKER_BYTES) };
}

struct text sequence_text(const struct sequence *sequence, uint32_t table, uint64_t iid)
{
	return clipped_text(
		wire_find(interned_bytes(sequence_find(sequence, table, iid)), ENTRY_TEXT));
}

const struct name *sequence_name(struct sequence *sequence, uint32_t table, uint64_t iid)
{
	struct interned *entry = sequence_find(sequence, table, iid);

	if (entry && !entry->meaning)
		entry->meaning =
			catalog_name(sequence->catalog, sequence_text(sequence, table, iid));
	return entry ? entry->meaning : NULL;
}
