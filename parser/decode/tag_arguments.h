/* Reads the arguments that the tags of locks, memory, GPU zones and counted calls have in common.
 */
#pragma once

#include "parser/decode/markers.h"

#define MAX_TAG_TIME ((uint64_t)TIME_LIMIT / 4)

/* The arguments begin with a letter that says what happened. Returns it, or 0. */
static inline char take_verb(struct text *arguments)
{
	const char *verb = arguments->data;

	if (arguments->length == 0)
		return 0;
	*arguments = text_skip(*arguments, 1);
	return *verb;
}

static inline bool take_hex(struct text *arguments, uint64_t *value)
{
	return text_take(arguments, TEXT(" ")) && text_take_hex(arguments, value);
}

static inline bool take_number(struct text *arguments, uint64_t *value, uint64_t least,
			       uint64_t most)
{
	return text_take(arguments, TEXT(" ")) && text_take_u64(arguments, value) &&
	       *value >= least && *value <= most;
}

/* " LINE FILE" ends the arguments, so that cutting a long path spares the line. Line 0 is none. */
static inline struct site read_site(const struct marker *marker, struct text rest)
{
	struct site site = { .zone = zone_innermost_name(marker->timeline, marker->thread) };
	uint64_t line;

	if (take_number(&rest, &line, 1, UINT32_MAX) && text_take(&rest, TEXT(" "))) {
		site.file = catalog_name(marker->timeline->catalog, rest);
		site.line = (uint32_t)line;
	}
	return site;
}
