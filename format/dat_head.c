#include "format/dat_head.h"

/* The number after `key` in the line that declares `field`, or 0. */
static uint32_t attribute(struct text header_page, struct text field, struct text key)
{
	const char *end = text_end(header_page), *line = text_find(header_page, field);
	const char *found = line ? text_find(text_between(line, end), key) : NULL;
	struct text rest = found ? text_between(found + key.length, end) : TEXT("");
	uint64_t value;

	return text_take_u64(&rest, &value) && value <= INT32_MAX ? (uint32_t)value : 0;
}

struct page_sizes dat_page_sizes(struct text header_page)
{
	const uint32_t long_size = attribute(header_page, TEXT(" commit;"), TEXT("size:"));

	return (struct page_sizes){
		.long_size = long_size == 4 || long_size == 8 ? long_size : 0,
		.page_size = attribute(header_page, TEXT(" data;"), TEXT("offset:")) +
			     attribute(header_page, TEXT(" data;"), TEXT("size:")),
	};
}

bool dat_read_headers(struct cursor *at, struct text *header_page, struct text *header_event)
{
	if (!text_equals(cursor_string(at), TEXT("header_page")))
		return false;
	*header_page = cursor_text(at, cursor_u64(at));
	cursor_string(at);
	*header_event = cursor_text(at, cursor_u64(at));
	return !at->overrun;
}

static bool read_system(struct cursor *at, struct text system, format_visit *visit, void *context)
{
	for (uint32_t count = cursor_u32(at); count && !at->overrun; count--)
		visit(context, system, cursor_text(at, cursor_u64(at)));
	return !at->overrun;
}

bool dat_read_ftrace_formats(struct cursor *at, format_visit *visit, void *context)
{
	return read_system(at, TEXT("ftrace"), visit, context);
}

bool dat_read_event_formats(struct cursor *at, format_visit *visit, void *context)
{
	for (uint32_t systems = cursor_u32(at); systems && !at->overrun; systems--)
		read_system(at, cursor_string(at), visit, context);
	return !at->overrun;
}
