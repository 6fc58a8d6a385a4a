/* Rows of totals, one for each distinct key. */
#pragma once

#include "parser/model.h"

/* What tells two groups apart. Members that a table has no use for stay 0. */
struct group_key {
	uint64_t owner; /* a process, a thread, a pool or a queue */
	const struct name *name, *stack;
	struct site site;
};

/* Every row begins with this. */
struct group {
	const struct name *name, *stack;
	struct site site;
	const struct thread *thread; /* of the first member, or NULL */
	int64_t rank;		     /* what the rows are sorted by */
	uint32_t index;		     /* counts them as they appear */
};

/* Starts zeroed. */
struct groups {
	ARRAY(struct group *) rows;
	struct names keys;
	struct arena arena;
};

/* The key's row of `size` bytes, zeroed past its group if it is new; or NULL. */
void *groups_row(struct groups *groups, struct group_key key, const struct thread *thread,
		 size_t size, struct error *error);
/* The highest rank first. No row may be asked for after this. */
void groups_sort(struct groups *groups);
void groups_finish(struct groups *groups);
