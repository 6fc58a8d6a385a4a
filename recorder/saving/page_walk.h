/* What the passes over drained pages share: the walk through a stream, and the events' fields. */
#pragma once

#include <event-parse.h>

#include "common/cursor.h"
#include "format/layout.h"
#include "recorder/pages.h"

/* The fields that every event opens with. */
#define EVENT_ID_OFFSET 0
#define EVENT_TID_OFFSET 4
#define EVENT_HEADER_SIZE 8

/* Gets each page in turn. Returns whether it changed the page, which is then written back. */
typedef bool page_visitor(void *context, uint8_t *page);

bool walk_pages(const struct layout *layout, struct page_stream stream, page_visitor *visit,
		void *context, struct error *error);

/* For tep_free(); or NULL. */
struct tep_handle *fields_parser_create(const struct layout *layout, struct error *error);
/* Parses the fields of a format. The event belongs to the parser; NULL if the text is bad. */
struct tep_event *parse_fields(struct tep_handle *parser, const char *system, const char *format);

static inline uint64_t read_number(struct cursor payload, const struct tep_format_field *field)
{
	payload = cursor_at(payload, (uint64_t)field->offset);
	return cursor_uint(&payload, (size_t)field->size);
}

/* All of an array's bytes, wherever in the event they lie. Empty if they reach past its end. */
struct text read_bytes(struct cursor payload, const struct tep_format_field *field);
