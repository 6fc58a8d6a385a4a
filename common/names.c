#include "common/names.h"

#include <stdlib.h>

struct name_slot {
	uint64_t hash;
	const struct name *name;
};

static struct name_slot *find_slot(const struct names *names, uint64_t hash, struct text text)
{
	for (size_t i = (size_t)hash;; i++) {
		struct name_slot *slot = &names->slots[i & (names->capacity - 1)];

		if (!slot->name || (slot->hash == hash && text_equals(name_text(slot->name), text)))
			return slot;
	}
}

static bool grow(struct names *names, struct error *error)
{
	struct names grown = *names;

	grown.capacity = MAX(names->capacity * 2, 256);
	grown.slots = allocate(grown.capacity, sizeof(*grown.slots), error);
	if (!grown.slots)
		return false;
	for (size_t i = 0; i < names->capacity; i++) {
		const struct name_slot slot = names->slots[i];
		size_t at = (size_t)slot.hash;

		if (!slot.name)
			continue;
		while (grown.slots[at & (grown.capacity - 1)].name)
			at++;
		grown.slots[at & (grown.capacity - 1)] = slot;
	}
	free(names->slots);
	*names = grown;
	return true;
}

const struct name *names_intern(struct names *names, struct text text, struct error *error)
{
	static const union {
		struct name name;
		char bytes[sizeof(struct name) + 1];
	} empty = { .bytes = { 0 } };
	const uint64_t hash = text_hash(text);
	struct name_slot *slot;
	struct name *name;

	if (names->count >= names->capacity / 2 && !grow(names, error))
		return &empty.name;
	slot = find_slot(names, hash, text);
	if (slot->name)
		return slot->name;

	name = arena_allocate(&names->arena, sizeof(*name) + text.length + 1, error);
	if (!name)
		return &empty.name;
	name->index = (uint32_t)names->count++;
	name->length = (uint32_t)text.length;
	memcpy(name->data, text.data, text.length);
	*slot = (struct name_slot){ hash, name };
	return name;
}

const struct name *names_find_index(const struct names *names, uint32_t index)
{
	for (size_t i = 0; i < names->capacity; i++)
		if (names->slots[i].name && names->slots[i].name->index == index)
			return names->slots[i].name;
	return NULL;
}

void names_prefetch(const struct names *names, struct text text)
{
	if (names->capacity)
		__builtin_prefetch(&names->slots[text_hash(text) & (names->capacity - 1)]);
}

void names_finish(struct names *names)
{
	free(names->slots);
	arena_finish(&names->arena);
	*names = (struct names){ 0 };
}
