#include "cli/fail_if.h"

#include <stdio.h>

#include "exporters/report/diff.h"

static bool choose_percentile(struct fail_if *rules, struct fail_rule *rule)
{
	for (uint32_t i = 0; i < MAX_CHOSEN_PERCENTILES; i++) {
		if (!rules->percentiles[i] || rules->percentiles[i] == rule->quantile) {
			rules->percentiles[i] = rule->quantile;
			rule->figure = FIGURE_CHOSEN + i;
			return true;
		}
	}
	return false;
}

int fail_if_add(struct fail_if *rules, const struct command *command, const char *text,
		bool has_old_side)
{
	struct error error = { 0 };
	struct fail_rule rule;

	if (rules->count == MAX_RULES)
		return cli_usage_error(command, "there can be %d rules at most", MAX_RULES);
	if (!rule_parse(&rule, text, &error))
		return cli_usage_error(command, "bad rule '%s': %s", text, error.message);
	if (rule.basis != RULE_ON_VALUE && !has_old_side)
		return cli_usage_error(command, "the rule '%s' is about a change, so it needs diff",
				       text);
	if (rule.quantile && !choose_percentile(rules, &rule))
		return cli_usage_error(
			command, "the rules can have %d percentiles besides p50, p90, p95 and p99",
			MAX_CHOSEN_PERCENTILES);
	rules->items[rules->count++] = rule;
	if (rule.basis == RULE_ON_VALUE)
		rules->value_kinds |= rule_kinds(&rule);
	if (rule.basis == RULE_ON_VALUE && rule.kind == SUBJECT_FRAMES &&
	    rule.figure == FIGURE_MAX &&
	    (!rules->longest_frame || rule.bound < (double)rules->longest_frame))
		rules->longest_frame = MAX((int64_t)rule.bound - 1, 1);
	return GO_ON;
}

static void say_lack(const struct rule_finding *finding, const struct measures *measures)
{
	static const char *const things[] = {
		[SUBJECT_FRAMES] = "whole frames",
		[SUBJECT_ZONE] = "complete zones",
		[SUBJECT_GPU] = "finished GPU jobs",
	};
	const struct fail_rule *rule = finding->rule;
	const char *where = !measures->sides[SIDE_OLD].runs ? "the trace"
			    : finding->side == SIDE_OLD	    ? "the old side"
							    : "the new side";

	if (rule->figure == FIGURE_PER_FRAME && !measures->sides[finding->side].frames)
		cli_say("FAILED %s: no data: %s has no frames", rule->text, where);
	else
		cli_say("FAILED %s: no data: %s has no %s%s%s", rule->text, where,
			things[rule->kind],
			rule->pattern.data || finding->side == SIDE_OLD ? " of that name" : "",
			measures->is_filtered ? " in the part that was asked for" : "");
}

static void say_figure(const struct rule_finding *finding)
{
	const struct fail_rule *rule = finding->rule;
	const struct change *change = &finding->change;
	const enum figure figure = rule->figure;
	const struct subject *subject = finding->subject;
	const struct text process = name_text(subject->process);
	const char *least = subject->has_unfinished[SIDE_NEW] ? "; one had not ended" : "";
	char what[1200], against_others[128] = "";

	snprintf(what, sizeof(what), "%s: %.*s of %s \"%.512s\"%s%.*s", rule->text,
		 TEXT_ARGS(rule->quantile ? rule->figure_name : text_of(figure_facts[figure].name)),
		 subject_kind_name(rule->kind), subject->name->data, process.length ? " of " : "",
		 TEXT_ARGS(process));
	if (rule->basis == RULE_ON_VALUE) {
		cli_say("FAILED %s is %s%s", what, figure_label(figure, change->after).text, least);
		return;
	}
	if (finding->has_relative)
		snprintf(against_others, sizeof(against_others),
			 "; against other zones %s, noise %s",
			 change_label(figure, &finding->relative).text,
			 noise_label(figure, &finding->relative).text);
	cli_say("%s %s went from %s to %s (%s, noise %s%s)%s%s",
		finding->outcome == RULE_BROKEN ? "FAILED" : "passed", what,
		figure_label(figure, change->before).text, figure_label(figure, change->after).text,
		change_label(figure, change).text, noise_label(figure, change).text, against_others,
		finding->outcome != RULE_BROKEN ? ", which may be chance; more runs would tell"
		: finding->rests_on_median	? ", and its median bears that out"
						: "",
		least);
}

static void say_finding(const void *measures_given, const struct rule_finding *finding)
{
	const struct measures *measures = measures_given;

	if (finding->outcome == RULE_LACKS_DATA)
		say_lack(finding, measures);
	else if (finding->outcome == RULE_HAS_GAPS)
		cli_say("FAILED %s: %s has gaps, where events were lost or damaged; the gaps table "
			"says when",
			finding->rule->text, measures->sides[finding->side].run_with_gaps->data);
	else
		say_figure(finding);
}

bool fail_if_check(const struct fail_if *rules, const struct measures *values,
		   const struct measures *changes, struct error *error)
{
	bool passes = true;

	for (size_t i = 0; i < rules->count && !error->failed; i++) {
		const struct fail_rule *rule = &rules->items[i];
		const struct measures *measures = rule->basis == RULE_ON_VALUE ? values : changes;

		passes &= rule_check(rule, measures, say_finding, measures, error);
	}
	return passes;
}

void fail_if_open_trace(struct fail_if *rules, struct reading *reading)
{
	const struct export_request *request = &reading->request;
	const struct run_request run = { "the trace",	     request->trace, &request->filter,
					 rules->value_kinds, false,	     rules->percentiles };

	if (rules->count)
		rules->run = measures_open_run(&rules->measures, SIDE_NEW, &run, &reading->error);
}

bool fail_if_check_trace(struct fail_if *rules, struct reading *reading, struct frames *frames)
{
	bool passes;

	trace_read_subscribed(reading->request.trace);
	measures_close_run(rules->run, frames);
	passes = fail_if_check(rules, &rules->measures, NULL, &reading->error);
	measures_finish(&rules->measures);
	return passes;
}
