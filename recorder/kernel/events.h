/* Which of the kernel's events to record. */
#pragma once

#include "common/memory.h"
#include "recorder/kernel/instance.h"

/* Rules apply in order, so a later one overrides an earlier. */
struct event_rule {
	/* "SYSTEM:EVENT", a system, an event or "all", with the shell's wildcards. */
	const char *pattern;
	const char *filter; /* in the kernel's syntax, or NULL */
	bool excludes;
	bool is_optional; /* it may match nothing */
	bool is_default;  /* the user did not ask for it */
	uint32_t topics;  /* the caller's bits, which come back if none of their events fired */
};

struct kernel_event {
	const char *system, *name;
	const struct event_rule *rule; /* the last that matched, or NULL */
	uint32_t topics;	       /* of all that matched */
};

/* Every event that this kernel has, sorted by system and name. Starts zeroed. */
struct event_list {
	ARRAY(struct kernel_event) events;
	char *names;
};

bool event_list_read(struct event_list *list, struct error *error);
void event_list_finish(struct event_list *list);

/* The list borrows the rules. */
bool event_list_select(struct event_list *list, const struct event_rule *rules, size_t count,
		       struct error *error);
/* Sets the selected events' filters, and enables them. */
bool event_list_enable(const struct event_list *list, struct instance *instance,
		       struct error *error);

static inline bool event_is_selected(const struct kernel_event *event)
{
	return event->rule && !event->rule->excludes;
}
