#include "analysis/triggers/rules.h"

#include "common/units.h"

#define LONGEST_LIMIT (24 * 3600 * NS_PER_S)

static bool set_subject(struct trigger_rule *rule, struct text subject)
{
	if (!subject.length || subject.length >= sizeof(rule->subject))
		return false;
	memcpy(rule->subject, subject.data, subject.length);
	return true;
}

static bool set_limit(struct trigger_rule *rule, const char *time)
{
	return parse_duration(time, &rule->limit) && rule->limit > 0 &&
	       rule->limit <= LONGEST_LIMIT;
}

bool trigger_rule_parse(const char *string, struct trigger_rule *rule)
{
	const char *last_sign = strrchr(string, '>');
	struct text rest = text_of(string);

	*rule = (struct trigger_rule){ .spelling = string };
	if (text_take(&rest, TEXT("frame>"))) {
		rule->kind = TRIGGER_FRAME;
		return set_limit(rule, rest.data);
	}
	if (text_take(&rest, TEXT("zone:"))) {
		rule->kind = TRIGGER_ZONE;
		return last_sign && set_subject(rule, text_between(rest.data, last_sign)) &&
		       set_limit(rule, last_sign + 1);
	}
	if (text_take(&rest, TEXT("message:"))) {
		rule->kind = TRIGGER_MESSAGE;
		return set_subject(rule, rest);
	}
	rule->kind = TRIGGER_EVENT;
	return text_take(&rest, TEXT("event:")) && set_subject(rule, rest) &&
	       strchr(rest.data, ':') > rest.data && text_end(rest)[-1] != ':';
}

int64_t trigger_rules_longest_limit(const struct trigger_rules *rules)
{
	int64_t longest = 0;

	for (size_t i = 0; i < rules->count; i++)
		longest = MAX(longest, rules->rules[i].limit);
	return longest;
}
