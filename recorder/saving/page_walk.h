/* What the passes over drained pages share: the walk through a stream, and the events' fields. */
#pragma once

#include "format/event_formats.h"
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

/* Adds one of the layout's formats and parses it. NULL if its text is bad. */
const struct format *parse_format(struct formats *formats, const struct layout *layout,
				  const struct event_format *format, uint16_t *id,
				  struct error *error);
