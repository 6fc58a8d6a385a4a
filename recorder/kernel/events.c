#include "recorder/kernel/events.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/suggest.h"

static int compare_events(const void *left, const void *right)
{
	const struct kernel_event *a = left, *b = right;
	const int order = strcmp(a->system, b->system);

	return order ? order : strcmp(a->name, b->name);
}

bool event_list_read(struct event_list *list, struct error *error)
{
	struct kernel_event *events;
	size_t distinct = 0;
	char *rest, *line;

	rest = list->names = read_top_level_file("available_events");
	if (!rest)
		return error_set_errno(error, "cannot read tracefs's available_events");
	while ((line = strsep(&rest, "\n"))) {
		const char *system = strsep(&line, ":");
		/* Another recorder's probe sees every write but for its filter. */
		struct kernel_event *event = line && strcmp(line, PROBE_EVENT) != 0
						     ? array_push(&list->events, error)
						     : NULL;

		if (event)
			*event = (struct kernel_event){ .system = system, .name = line };
	}
	events = list->events.items;
	if (!events)
		return !error->failed;

	/* Two drivers can register one name. */
	qsort(events, list->events.count, sizeof(*events), compare_events);
	for (size_t i = 0; i < list->events.count; i++)
		if (!distinct || compare_events(&events[distinct - 1], &events[i]) != 0)
			events[distinct++] = events[i];
	list->events.count = distinct;
	return !error->failed;
}

void event_list_finish(struct event_list *list)
{
	free(list->events.items);
	free(list->names);
	*list = (struct event_list){ 0 };
}

static bool matches(const char *pattern, const struct kernel_event *event)
{
	const size_t split = strcspn(pattern, ":/");
	char system[NAME_MAX + 1];

	if (!pattern[split])
		return !strcmp(pattern, "all") || !fnmatch(pattern, event->system, 0) ||
		       !fnmatch(pattern, event->name, 0);
	snprintf(system, sizeof(system), "%.*s", (int)split, pattern);
	return (!split || !fnmatch(system, event->system, 0)) &&
	       (!pattern[split + 1] || !fnmatch(pattern + split + 1, event->name, 0));
}

/* Suggests the nearest whole name, or else what is nearest to the part that has no wildcard. */
static bool refuse_pattern(const struct event_list *list, const char *pattern, struct error *error)
{
	const size_t split = strcspn(pattern, ":/");
	const char *name = pattern[split] ? pattern + split + 1 : "";
	const bool has_name = *name && !strpbrk(name, "*?[");
	struct suggestion whole = { .typed = text_of(has_name ? pattern : "") };
	struct suggestion part = { .typed = has_name ? text_of(name)
						     : (struct text){ pattern, split } };
	char both[2 * NAME_MAX + 2];

	for (size_t i = 0; i < list->events.count; i++) {
		const struct kernel_event *event = &list->events.items[i];

		snprintf(both, sizeof(both), "%s:%s", event->system, event->name);
		suggestion_consider(&whole, text_of(both));
		if (!has_name)
			suggestion_consider(&part, text_of(event->system));
		suggestion_consider(&part, text_of(event->name));
	}
	return error_set(error, "this kernel has no event that matches '%s'%s", pattern,
			 *whole.hint ? whole.hint : part.hint);
}

bool event_list_select(struct event_list *list, const struct event_rule *rules, size_t count,
		       struct error *error)
{
	static const struct kernel_event markers = { .system = "ftrace", .name = "print" };

	for (const struct event_rule *rule = rules; rule < rules + count; rule++) {
		/* Markers are always on, and the kernel does not list them. */
		bool found = matches(rule->pattern, &markers) && !rule->excludes;

		for (size_t i = 0; i < list->events.count; i++) {
			if (matches(rule->pattern, &list->events.items[i])) {
				list->events.items[i].rule = rule;
				list->events.items[i].topics |= rule->topics;
				found = true;
			}
		}
		if (!found && !rule->is_optional)
			return refuse_pattern(list, rule->pattern, error);
	}
	return true;
}

static bool write_event_file(struct instance *instance, const struct kernel_event *event,
			     const char *file, const char *value, struct error *error)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "events/%s/%s/%s", event->system, event->name, file);
	return instance_write(instance, path, value, error);
}

/* As with the kernel's filter on a system, events that lack its fields stay unfiltered. */
static bool set_filter(const struct event_list *list, const struct event_rule *rule,
		       struct instance *instance, struct error *error)
{
	struct error ignored = { 0 };
	bool accepted = false;

	for (size_t i = 0; i < list->events.count; i++)
		if (list->events.items[i].rule == rule)
			accepted |= write_event_file(instance, &list->events.items[i], "filter",
						     rule->filter, &ignored);
	return accepted || error_set(error, "the kernel refuses the filter '%s' for '%s'",
				     rule->filter, rule->pattern);
}

/* The kernel notes threads' names and processes only while some event is enabled. */
static void enable_silent_event(struct instance *instance)
{
	static const struct kernel_event event = { .system = "sched",
						   .name = "sched_process_exit" };
	struct error ignored = { 0 };

	if (write_event_file(instance, &event, "filter", "pid < 0", &ignored))
		write_event_file(instance, &event, "enable", "1", &ignored);
}

/* An earlier recording may have left some. */
static void clear_filters(const struct event_list *list, struct instance *instance)
{
	struct error ignored = { 0 };

	for (size_t i = 0; i < list->events.count; i++)
		if (event_is_selected(&list->events.items[i]))
			write_event_file(instance, &list->events.items[i], "filter", "0", &ignored);
}

static bool enable_event(struct instance *instance, const struct kernel_event *event,
			 struct error *error)
{
	struct error failure = { 0 };

	if (write_event_file(instance, event, "enable", "1", &failure))
		return true;
	if (instance->is_pooled && failure.errnum == EACCES)
		return error_set(error,
				 "the tracing group may not enable %s:%s; after loading a module, "
				 "run 'sudo tracemark-group apply'",
				 event->system, event->name);
	error_pass_on(&failure, error);
	return false;
}

bool event_list_enable(const struct event_list *list, struct instance *instance,
		       struct error *error)
{
	const struct event_rule *previous = NULL;

	if (instance->is_pooled)
		clear_filters(list, instance);
	for (size_t i = 0; i < list->events.count; i++) {
		const struct kernel_event *event = &list->events.items[i];

		if (!event_is_selected(event))
			continue;
		if (event->rule != previous && event->rule->filter &&
		    !set_filter(list, event->rule, instance, error))
			return false;
		previous = event->rule;
		if (!enable_event(instance, event, error))
			return false;
	}
	if (!previous)
		enable_silent_event(instance);
	return true;
}
