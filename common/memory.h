/* Allocation that records its failure. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#include "common/error.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define container_of(pointer, type, member) \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* Zeroed memory for free(), or NULL with the error set. */
void *allocate(size_t count, size_t size, struct error *error);
/* The same for types that are aligned to a cache line. */
void *allocate_aligned(size_t count, size_t size, struct error *error);

/* For libraries that crash where a small allocation fails: checks that there is room for many. */
bool check_headroom(struct error *error);

/* A growing array. It starts zeroed; free() its items. Growth moves them. */
#define ARRAY(type)                                                   \
	struct {                                                      \
		type *items; /* NOLINT(bugprone-macro-parentheses) */ \
		size_t count;                                         \
		size_t capacity;                                      \
	}

/* `items` points to the array's pointer. New capacity is zeroed. */
bool array_grow(void *items, size_t *capacity, size_t wanted, size_t size, struct error *error);

/* NOLINTBEGIN(bugprone-sizeof-expression): the items may well be pointers */
#define array_reserve(array, wanted, error) \
	((wanted) <= (array)->capacity ||   \
	 array_grow(&(array)->items, &(array)->capacity, wanted, sizeof(*(array)->items), error))

#define array_sort(array, compare)                                                                \
	((array)->items ? qsort((array)->items, (array)->count, sizeof(*(array)->items), compare) \
			: (void)0)
/* NOLINTEND(bugprone-sizeof-expression) */

/* Adds one item at the end, and returns whether it could. */
#define array_extend(array, error) \
	(array_reserve(array, (array)->count + 1, error) && ++(array)->count)

/* The address of one more item, or NULL. */
#define array_push(array, error) \
	(array_reserve(array, (array)->count + 1, error) ? &(array)->items[(array)->count++] : NULL)

/* The address of an item, extending the array with zeroed ones to reach it; or NULL. */
#define array_at(array, index, error)                                             \
	((index) < (array)->count ? &(array)->items[index]                        \
	 : array_reserve(array, (size_t)(index) + 1, error)                       \
		 ? ((array)->count = (size_t)(index) + 1, &(array)->items[index]) \
		 : NULL)

/* gcc drops calls to a function that only prefetches, unless it has inlined them first. */
static inline __attribute__((always_inline)) void prefetch_bytes(const void *bytes, size_t size)
{
	for (size_t at = 0; at < size; at += 64)
		__builtin_prefetch((const char *)bytes + at);
	__builtin_prefetch((const char *)bytes + size - 1);
}

/* Starts to fetch an item, if there is one. */
#define array_prefetch(array, index)                                               \
	((index) < (array)->count                                                  \
		 ? prefetch_bytes(&(array)->items[index], sizeof(*(array)->items)) \
		 : (void)0)

/* Many small objects that are freed together. Starts zeroed. */
struct arena {
	struct arena_block *newest;
	char *next;
	size_t left;
};

/* Zeroed and aligned to 8 bytes, or NULL. */
void *arena_allocate(struct arena *arena, size_t size, struct error *error);
void arena_finish(struct arena *arena);

/* Objects of one size that come and go without a malloc each. Starts zeroed. */
struct pool {
	struct arena arena;
	void *spare;
};

/* Not zeroed. Every call on one pool passes the same size. */
static inline void *pool_take(struct pool *pool, size_t size, struct error *error)
{
	void **object = pool->spare;

	if (!object)
		return arena_allocate(&pool->arena, size, error);
	pool->spare = *object;
	return object;
}

static inline void pool_give(struct pool *pool, void *object)
{
	*(void **)object = pool->spare;
	pool->spare = object;
}

void pool_finish(struct pool *pool);
