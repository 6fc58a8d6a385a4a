#include "recorder/kernel/read_layout.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/file.h"
#include "format/dat_head.h"
#include "recorder/threads.h"

static bool read_page_layout(struct layout *layout, struct instance *instance, struct error *error)
{
	struct page_sizes sizes;

	layout->header_page = instance_read(instance, "events/header_page", error);
	layout->header_event = instance_read(instance, "events/header_event", error);
	if (!layout->header_page || !layout->header_event)
		return false;
	sizes = dat_page_sizes(text_of(layout->header_page));
	layout->long_size = sizes.long_size;
	layout->page_size = sizes.page_size;
	if (!sizes.long_size || !sizes.page_size)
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
