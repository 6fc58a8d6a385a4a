/* The rules of `record --trigger`. See docs/flight.md. */
#pragma once

#include "analysis/frames/source.h"
#include "format/trigger.h"

#define MOST_TRIGGER_RULES 32
#define TRIGGER_RULE_SYNTAX "frame>TIME, zone:NAME>TIME, message:TEXT or event:SYSTEM:NAME"

struct trigger_rule {
	const char *spelling; /* borrowed */
	enum trigger_kind kind;
	char subject[256]; /* the zone's pattern, the message's text, or the event's pattern */
	int64_t limit;	   /* for a frame or zone; else 0 */
};

/* Starts zeroed. */
struct trigger_rules {
	struct trigger_rule rules[MOST_TRIGGER_RULES];
	size_t count;
	struct frame_source frames;
};

bool trigger_rule_parse(const char *string, struct trigger_rule *rule);
int64_t trigger_rules_longest_limit(const struct trigger_rules *rules);
