#include "format/layout.h"

#include <stdio.h>
#include <unistd.h>

#include "format/dat_head.h"
#include "format/dat_layout.h"

#define LARGEST_PAGE (16 * 1024 * 1024)
#define INVENTED_PAGE_SIZE 4096
#define INVENTED_MARKER_ID 5
#define INVENTED_HEADER_PAGE                                         \
	"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"   \
	"\tfield: local_t commit;\toffset:8;\tsize:%u;\tsigned:1;\n" \
	"\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"   \
	"\tfield: char data;\toffset:%u;\tsize:%u;\tsigned:0;\n"
#define INVENTED_HEADER_EVENT         \
	"\ttype_len    :    5 bits\n" \
	"\ttime_delta  :   27 bits\n" \
	"\tarray       :   32 bits\n"
#define INVENTED_MARKER_FORMAT                                        \
	"\tfield:unsigned long ip;\toffset:8;\tsize:%u;\tsigned:0;\n" \
	"\tfield:char buf[];\toffset:%u;\tsize:0;\tsigned:0;\n\n"     \
	"print fmt: \"%%ps: %%s\", (void *)REC->ip, REC->buf\n"

bool layout_add_own_format(struct layout *layout, char *text, struct error *error)
{
	struct event_format *format = text ? array_push(&layout->formats, error) : NULL;

	if (!format) {
		free(text);
		return error_no_memory(error);
	}
	*format = (struct event_format){ .system = "tracemark", .text = text };
	return true;
}

bool layout_describe_pages(struct layout *layout, uint16_t marker_id, struct error *error)
{
	const uint32_t after_long = 8 + layout->long_size;

	if (asprintf(&layout->header_page, INVENTED_HEADER_PAGE, layout->long_size, after_long,
		     layout->page_size - after_long) < 0)
		layout->header_page = NULL;
	layout->header_event = strdup(INVENTED_HEADER_EVENT);
	if (asprintf(&layout->marker_format, EVENT_FORMAT_HEAD INVENTED_MARKER_FORMAT, "print",
		     marker_id, layout->long_size, after_long) < 0)
		layout->marker_format = NULL;
	return (layout->header_page && layout->header_event && layout->marker_format) ||
	       error_no_memory(error);
}

bool layout_invent(struct layout *layout, struct error *error)
{
	layout->cpus = (uint32_t)MAX(sysconf(_SC_NPROCESSORS_CONF), 1);
	layout->page_size = INVENTED_PAGE_SIZE;
	layout->long_size = sizeof(uint64_t);
	return layout_describe_pages(layout, INVENTED_MARKER_ID, error);
}

struct head_reading {
	struct layout *layout;
	struct error *error;
};

static char *copy_text(struct text text, struct error *error)
{
	char *copy = strndup(text.data, text.length);

	if (!copy)
		error_no_memory(error);
	return copy;
}

static void take_marker_format(void *context, struct text system, struct text source)
{
	const struct head_reading *reading = context;

	(void)system;
	if (!reading->layout->marker_format)
		reading->layout->marker_format = copy_text(source, reading->error);
}

static void take_format(void *context, struct text system, struct text source)
{
	const struct head_reading *reading = context;
	struct event_format *format = array_push(&reading->layout->formats, reading->error);

	if (format)
		*format = (struct event_format){ .system = system.data,
						 .text = copy_text(source, reading->error) };
}

bool layout_from_head(struct layout *layout, struct text text, struct error *error)
{
	struct cursor head = cursor_over(text.data, text.length, HOST_IS_BIG_ENDIAN);
	struct head_reading reading = { layout, error };
	struct text header_page, header_event;

	if (!text_equals(cursor_string(&head), TEXT(DAT_MAGIC "6")) ||
	    cursor_u8(&head) != HOST_IS_BIG_ENDIAN)
		return false;
	layout->long_size = cursor_u8(&head);
	layout->page_size = cursor_u32(&head);
	if (!dat_read_headers(&head, &header_page, &header_event))
		return false;
	layout->header_page = copy_text(header_page, error);
	layout->header_event = copy_text(header_event, error);
	return dat_read_ftrace_formats(&head, take_marker_format, &reading) &&
	       dat_read_event_formats(&head, take_format, &reading) && layout->marker_format &&
	       !error->failed && (layout->long_size == 4 || layout->long_size == 8) &&
	       layout->page_size > 2 * sizeof(uint64_t) && layout->page_size <= LARGEST_PAGE;
}

void layout_finish(struct layout *layout)
{
	for (size_t i = 0; i < layout->formats.count; i++)
		free(layout->formats.items[i].text);
	free(layout->formats.items);
	free(layout->marker_format);
	free(layout->header_event);
	free(layout->header_page);
	*layout = (struct layout){ 0 };
}
