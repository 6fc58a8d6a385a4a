/* A file's event formats. Files carry thousands, so each is parsed only when its event appears. */
#pragma once

#include "common/buffer.h"
#include "common/memory.h"
#include "format/field.h"

struct format_field {
	const char *name;
	struct field field;
	bool is_text, is_pointer;
	uint32_t element_size; /* of an array */
};

struct format {
	struct text system, name;
	struct text source;
	bool parsed;
	struct format_field *fields; /* without the common ones */
	size_t field_count;
};

/* Starts zeroed. */
struct formats {
	ARRAY(struct format *) by_id;
	struct arena arena;
	struct tep_handle *tep;
};

/* Borrows both texts. Returns the id, or -1 for a format with no name or id, which is skipped. */
int32_t formats_add(struct formats *formats, struct text system, struct text source,
		    struct error *error);
/* The parsed format, or NULL if there is none. One that cannot be parsed has no fields. */
const struct format *formats_get(struct formats *formats, uint16_t id, size_t long_size,
				 struct error *error);
const struct format_field *format_field(const struct format *format, struct text name);
/* Of kind FIELD_ABSENT where the format has none of that name. */
struct field field_named(const struct format *format, const char *name);
void formats_finish(struct formats *formats);
