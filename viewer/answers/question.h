/* What the page asks of the index. viewer/page/source.js describes the questions and answers. */
#pragma once

#include "viewer/index/index.h"

#define ANY_NUMBER UINT32_MAX
#define KIND_OF_LANE(kind) (UINT32_C(1) << (kind))

enum item_order {
	ORDER_NEXT,
	ORDER_PREVIOUS,
	ORDER_LONGEST,
};

/* Orders all items of the index. */
struct item_key {
	int64_t start;
	uint32_t lane;
	uint64_t position;
};

struct question {
	int64_t from, to, step;
	ARRAY(uint32_t) lanes;	     /* none means all */
	uint32_t kinds;		     /* KIND_OF_LANE() bits */
	uint32_t track, event;	     /* these may be ANY_NUMBER, */
	uint32_t name, place, other; /* and these */
	uint32_t flags;		     /* that an item must have */
	struct text text;	     /* borrowed; in an item's name or text, in either case */
	int64_t shortest, longest;
	int64_t least_value, most_value;
	enum item_order order;
	bool has_after;
	struct item_key after; /* where the next or the previous ones begin; itself left out */
	size_t limit;
};

/* It asks for everything. */
struct question question_of_all(void);
/* Takes one parameter of an address. `value` must outlive the question. */
bool question_set(struct question *question, const char *key, const char *value,
		  struct error *error);
void question_finish(struct question *question);

const char *lane_kind_name(enum lane_kind kind);
