#include "cli/default_events.h"

#include <stdio.h>

static bool add_rule(struct rule_list *list, const char *pattern, enum decoder_topic topic,
		     struct error *error)
{
	struct event_rule *rule = array_push(&list->rules, error);

	if (rule)
		*rule = (struct event_rule){
			.pattern = pattern, .is_optional = true, .is_default = true, .topics = topic
		};
	return rule;
}

static bool add_decoder(struct rule_list *list, const struct event_decoder *decoder,
			enum decoder_topic topic, struct error *error)
{
	const size_t size = strlen(decoder->system) + strlen(decoder->name) + 2;
	char *pattern = arena_allocate(&list->patterns, size, error);

	if (pattern)
		snprintf(pattern, size, "%s:%s", decoder->system, decoder->name);
	return pattern && add_rule(list, pattern, topic, error);
}

/* What a driver borrows from other systems, such as fences, fires without it too. */
static enum decoder_topic topic_of(const struct decoder_set *set,
				   const struct event_decoder *decoder)
{
	const char *own = set->decoders[0].system;

	return own && strcmp(decoder->system, own) == 0 ? set->topic : TOPIC_NONE;
}

/* Events that were renamed stand under each of their names; a kernel has only one. */
bool add_default_events(struct rule_list *list, struct error *error)
{
	for (const struct decoder_set *const *set = decoder_sets; *set; set++) {
		for (const struct event_decoder *decoder = (*set)->decoders; decoder->name;
		     decoder++)
			if (decoder->system && !decoder->not_recorded &&
			    !add_decoder(list, decoder, topic_of(*set, decoder), error))
				return false;
		for (size_t i = 0;
		     i < ARRAY_SIZE((*set)->also_recorded) && (*set)->also_recorded[i]; i++)
			if (!add_rule(list, (*set)->also_recorded[i], TOPIC_NONE, error))
				return false;
	}
	return true;
}

const char *silent_topics_remark(uint32_t topics)
{
	switch (topics) {
	case TOPIC_DISPLAY:
		return "; display events were enabled and never fired";
	case TOPIC_GPU:
		return "; GPU events were enabled and never fired";
	case TOPIC_DISPLAY | TOPIC_GPU:
		return "; display and GPU events were enabled and never fired";
	default:
		return "";
	}
}

void rule_list_finish(struct rule_list *list)
{
	free(list->rules.items);
	arena_finish(&list->patterns);
}
