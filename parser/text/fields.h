/* Finds a decoder's fields in an event's printed text. */
#pragma once

#include "parser/decode/decoders.h"

#define MAX_LAYOUT_STEPS 12
#define MAX_FIELD_NAMES (2 * EVENT_MAX_FIELDS)

/* A literal, and the placeholder that follows it. */
struct layout_step {
	struct text literal;
	enum {
		STEP_END,
		STEP_NUMBER,
		STEP_TEXT
	} kind;
	size_t field; /* EVENT_MAX_FIELDS if it is not wanted */
};

struct field_finder {
	struct layout_step layouts[EVENT_MAX_LAYOUTS][MAX_LAYOUT_STEPS];
	size_t layout_count;
	size_t latest_layout; /* that matched, and is tried first */
	struct {
		struct text name;
		size_t field;
	} names[MAX_FIELD_NAMES];
	size_t name_count;
	uint32_t required; /* a bit for each field */
};

void field_finder_init(struct field_finder *finder, const struct event_decoder *decoder);
/* False if a field that is not optional is absent. The last of `values` is scratch space. */
bool field_finder_find(struct field_finder *finder, struct text payload,
		       struct text values[EVENT_MAX_FIELDS + 1]);
