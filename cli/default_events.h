/* What `record` enables unless told otherwise. */
#pragma once

#include "parser/decode/decoders.h"
#include "recorder/kernel/events.h"

struct rule_list {
	ARRAY(struct event_rule) rules;
	struct arena patterns;
};

/* Appends an optional rule "system:event" for each default event. */
bool add_default_events(struct rule_list *list, struct error *error);
void rule_list_finish(struct rule_list *list);

/* The end of the closing line: "" if every topic of the default events had some. */
const char *silent_topics_remark(uint32_t topics);
