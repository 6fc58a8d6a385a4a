#include "format/layout.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "format/dat_layout.h"
#include "common/file.h"
#include "common/text.h"
#include "recorder/threads.h"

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

/* The number after `key` in the line of header_page that declares `field`, or 0. */
static uint32_t header_number(const char *header_page, const char *field, const char *key)
{
	const char *line = strstr(header_page, field);
	const char *found = line ? strstr(line, key) : NULL;

	return found ? (uint32_t)strtoul(found + strlen(key), NULL, 10) : 0;
}

static bool read_page_layout(struct layout *layout, struct instance *instance, struct error *error)
{
	layout->header_page = instance_read(instance, "events/header_page", error);
	layout->header_event = instance_read(instance, "events/header_event", error);
	if (!layout->header_page || !layout->header_event)
		return false;
	layout->long_size = header_number(layout->header_page, " commit;", "size:");
	layout->page_size = header_number(layout->header_page, " data;", "offset:") +
			    header_number(layout->header_page, " data;", "size:");
	if ((layout->long_size != 4 && layout->long_size != 8) || layout->page_size == 0)
		return error_set(error, "cannot understand tracefs's events/header_page");
	return true;
}

static bool count_cpus(struct layout *layout, struct instance *instance, struct error *error)
{
	const int fd = instance_open(instance, "per_cpu", O_RDONLY | O_DIRECTORY);
	DIR *folder = fd >= 0 ? fdopendir(fd) : NULL;
	const struct dirent *entry;

	if (!folder) {
		error_set_errno(error, "cannot read tracefs's per_cpu");
		close_if_open(fd);
		return false;
	}
	while ((entry = readdir(folder))) {
		struct text name = text_of(entry->d_name);
		uint64_t cpu;

		if (text_take(&name, TEXT("cpu")) && text_take_u64(&name, &cpu))
			layout->cpus = MAX(layout->cpus, (uint32_t)cpu + 1);
	}
	closedir(folder);
	return true;
}

bool layout_add_format(struct layout *layout, struct instance *instance,
		       const struct kernel_event *event, struct error *error)
{
	struct event_format *format = array_push(&layout->formats, error);
	char path[PATH_MAX];

	if (!format)
		return false;
	snprintf(path, sizeof(path), "events/%s/%s/format", event->system, event->name);
	*format = (struct event_format){ event->system, instance_read(instance, path, error),
					 event->topics, event->rule && !event->rule->is_default };
	return format->text;
}

bool privacy_init(struct privacy *privacy, struct error *error)
{
	privacy->recorder_pid = in_first_pid_namespace() ? (uint64_t)getpid() : 0;
	return getrandom(privacy->key, sizeof(privacy->key), 0) == sizeof(privacy->key) ||
	       error_set_errno(error, "cannot get random bytes");
}

bool layout_read(struct layout *layout, struct instance *instance, const struct event_list *list,
		 struct error *error)
{
	if (!read_page_layout(layout, instance, error) || !count_cpus(layout, instance, error) ||
	    !privacy_init(&layout->privacy, error))
		return false;
	for (size_t i = 0; i < list->events.count; i++)
		if (event_is_selected(&list->events.items[i]) &&
		    !layout_add_format(layout, instance, &list->events.items[i], error))
			return false;
	layout->marker_format = instance_read(instance, "events/ftrace/print/format", error);
	return layout->marker_format;
}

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
