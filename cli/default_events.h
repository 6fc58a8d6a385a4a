/* What `record` enables unless told otherwise. */
#pragma once

#include "parser/decode/decoders.h"
#include "recorder/events.h"

struct rule_list {
	ARRAY(struct event_rule) rules;
	struct arena patterns;
};

/* Appends an optional rule "system:event" for each default event. */
bool add_default_events(struct rule_list *list, struct error *error);
void rule_list_finish(struct rule_list *list);
