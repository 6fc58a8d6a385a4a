#include "common/map.h"

#include <stdlib.h>

#include "common/memory.h"

static bool grow(struct map *map, struct error *error)
{
	struct map grown = { .capacity = MAX(map->capacity * 2, 16), .count = map->count };

	grown.entries = allocate(grown.capacity, sizeof(*grown.entries), error);
	if (!grown.entries)
		return false;
	for (size_t i = 0; i < map->capacity; i++) {
		const struct map_entry *entry = &map->entries[i];

		if (entry->value)
			*map_slot(&grown, entry->key[0], entry->key[1]) = *entry;
	}
	free(map->entries);
	*map = grown;
	return true;
}

bool map_put(struct map *map, uint64_t a, uint64_t b, void *value, struct error *error)
{
	struct map_entry *entry;

	if (map->count >= map->capacity / 2 && !grow(map, error))
		return false;
	entry = map_slot(map, a, b);
	map->count += !entry->value;
	*entry = (struct map_entry){ { a, b }, value };
	return true;
}

void *map_remove(struct map *map, uint64_t a, uint64_t b)
{
	const size_t mask = map->capacity - 1;
	size_t hole;
	void *value;

	if (map->count == 0)
		return NULL;
	hole = (size_t)(map_slot(map, a, b) - map->entries);
	value = map->entries[hole].value;
	if (!value)
		return NULL;

	/* Move back each later entry whose probe would otherwise stop at the hole. */
	for (size_t i = (hole + 1) & mask; map->entries[i].value; i = (i + 1) & mask) {
		const struct map_entry *entry = &map->entries[i];
		const size_t home = (size_t)hash_pair(entry->key[0], entry->key[1]);

		if (((i - home) & mask) >= ((i - hole) & mask)) {
			map->entries[hole] = *entry;
			hole = i;
		}
	}
	map->entries[hole].value = NULL;
	map->count--;
	return value;
}

void *map_next(const struct map *map, size_t *position)
{
	while (*position < map->capacity) {
		void *value = map->entries[(*position)++].value;

		if (value)
			return value;
	}
	return NULL;
}

void map_finish(struct map *map)
{
	free(map->entries);
	*map = (struct map){ 0 };
}
