/* A hash map from a pair of integers to a pointer. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

struct map_entry {
	uint64_t key[2];
	void *value; /* NULL in a free slot */
};

/* Starts zeroed. The values stay the caller's. */
struct map {
	struct map_entry *entries;
	size_t capacity; /* 0, or a power of two */
	size_t count;
};

static inline uint64_t hash_pair(uint64_t a, uint64_t b)
{
	uint64_t hash = a * 0x9e3779b97f4a7c15u + b * 0xd6e8feb86659fd93u;

	hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15u;
	return hash ^ hash >> 32;
}

/* The key's slot, or the free one where it belongs. The map must have capacity. */
static inline struct map_entry *map_slot(const struct map *map, uint64_t a, uint64_t b)
{
	for (size_t i = (size_t)hash_pair(a, b);; i++) {
		struct map_entry *entry = &map->entries[i & (map->capacity - 1)];

		if (!entry->value || (entry->key[0] == a && entry->key[1] == b))
			return entry;
	}
}

static inline void *map_get(const struct map *map, uint64_t a, uint64_t b)
{
	return map->count ? map_slot(map, a, b)->value : NULL;
}

/* Adds or replaces. `value` must not be NULL. */
bool map_put(struct map *map, uint64_t a, uint64_t b, void *value, struct error *error);
/* Returns what was there, or NULL. */
void *map_remove(struct map *map, uint64_t a, uint64_t b);
/* Walks the values in no useful order, from `*position` 0 until it gives NULL. */
void *map_next(const struct map *map, size_t *position);
void map_finish(struct map *map);
