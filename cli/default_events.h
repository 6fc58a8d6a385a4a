/* What `record` enables unless told otherwise. */
#pragma once

#include "recorder/events.h"

struct rule_list {
	ARRAY(struct event_rule) rules;
};

/* Appends an optional rule "system:event" for each default event. */
bool add_default_events(struct rule_list *list, struct error *error);
