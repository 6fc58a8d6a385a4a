/* The parts of a .dat file that describe its pages and events. Readers return false if cut short.
 */
#pragma once

#include "common/cursor.h"

/* The kernel's own. Each is 0 if header_page does not give it. */
struct page_sizes {
	uint32_t long_size, page_size;
};

typedef void format_visit(void *context, struct text system, struct text source);

struct page_sizes dat_page_sizes(struct text header_page);

bool dat_read_headers(struct cursor *at, struct text *header_page, struct text *header_event);
bool dat_read_ftrace_formats(struct cursor *at, format_visit *visit, void *context);
bool dat_read_event_formats(struct cursor *at, format_visit *visit, void *context);
