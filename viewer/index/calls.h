/* A tree of calls, in which a stack is one number. */
#pragma once

#include "common/map.h"
#include "common/memory.h"

struct tree_call {
	uint32_t parent;     /* 0 at the top; always less than the call's own number */
	uint32_t name, line; /* labels */
	bool passes_self;    /* the kernel's part of a wait, whose self time is its caller's */
};

/* Starts zeroed. Calls count from 1. */
struct call_tree {
	ARRAY(struct tree_call) calls;
	struct map numbers;
};

/* The call's number, which is new if the tree lacks it. 0 on failure. */
uint32_t call_tree_add(struct call_tree *tree, struct tree_call call, struct error *error);
void call_tree_finish(struct call_tree *tree);

/* A map whose values are numbers other than 0. It gives 0 for a key that it lacks. */
static inline uint32_t map_get_number(const struct map *map, uint64_t a, uint64_t b)
{
	return (uint32_t)(uintptr_t)map_get(map, a, b);
}

static inline bool map_put_number(struct map *map, uint64_t a, uint64_t b, uint32_t number,
				  struct error *error)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is never followed */
	return number && map_put(map, a, b, (void *)(uintptr_t)number, error);
}
