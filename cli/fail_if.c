#include "cli/fail_if.h"

#include <stdio.h>

#include "exporters/report/diff.h"

int fail_if_add(struct fail_if *rules, const struct command *command, const char *rule,
		bool has_old_side)
{
	struct error error = { 0 };
	struct limit limit;

	if (rules->count == MAX_LIMITS)
		return cli_usage_error(command, "there can be %d rules at most", MAX_LIMITS);
	if (!limit_parse(&limit, rule, &error))
		return cli_usage_error(command, "bad rule '%s': %s", rule, error.message);
	if (limit.basis != LIMIT_ON_VALUE && !has_old_side)
		return cli_usage_error(command, "the rule '%s' is about a change, so it needs diff",
				       rule);
	rules->limits[rules->count++] = limit;
	if (limit.basis == LIMIT_ON_VALUE)
		rules->value_kinds |= limit_kinds(&limit);
	if (limit.basis == LIMIT_ON_VALUE && limit.kind == SUBJECT_FRAMES &&
	    limit.figure == FIGURE_MAX &&
	    (!rules->longest_frame || limit.bound < (double)rules->longest_frame))
		rules->longest_frame = MAX((int64_t)limit.bound - 1, 1);
	return GO_ON;
}

static void say_lack(const struct limit_finding *finding, const struct measures *measures)
{
	static const char *const things[] = {
		[SUBJECT_FRAMES] = "whole frames",
		[SUBJECT_ZONE] = "complete zones",
		[SUBJECT_GPU] = "finished GPU jobs",
	};
	const struct limit *limit = finding->limit;
	const char *where = !measures->sides[SIDE_OLD].runs ? "the trace"
			    : finding->side == SIDE_OLD	    ? "the old side"
							    : "the new side";

	if (limit->figure == FIGURE_PER_FRAME && !measures->sides[finding->side].frames)
		cli_say("FAILED %s: no data: %s has no frames", limit->text, where);
	else
		cli_say("FAILED %s: no data: %s has no %s%s", limit->text, where,
			things[limit->kind],
			limit->pattern.data || finding->side == SIDE_OLD ? " of that name" : "");
}

static void say_figure(const struct limit_finding *finding)
{
	const struct limit *limit = finding->limit;
	const struct change *change = &finding->change;
	const enum figure figure = limit->figure;
	const struct subject *subject = finding->subject;
	const struct text process = name_text(subject->process);
	const char *least = subject->has_unfinished[SIDE_NEW] ? "; one had not ended" : "";
	char what[1200], peers[128] = "";

	snprintf(what, sizeof(what), "%s: %s of %s \"%.512s\"%s%.*s", limit->text,
		 figure_facts[figure].name, subject_kind_name(limit->kind), subject->name->data,
		 process.length ? " of " : "", TEXT_ARGS(process));
	if (limit->basis == LIMIT_ON_VALUE) {
		cli_say("FAILED %s is %s%s", what, figure_label(figure, change->after).text, least);
		return;
	}
	if (finding->has_peers)
		snprintf(peers, sizeof(peers), "; against other zones %s, noise %s",
			 change_label(figure, &finding->among_peers).text,
			 noise_label(figure, &finding->among_peers).text);
	cli_say("%s %s went from %s to %s (%s, noise %s%s)%s%s",
		finding->outcome == LIMIT_BROKEN ? "FAILED" : "passed", what,
		figure_label(figure, change->before).text, figure_label(figure, change->after).text,
		change_label(figure, change).text, noise_label(figure, change).text, peers,
		finding->outcome != LIMIT_BROKEN ? ", which may be chance; more runs would tell"
		: finding->rests_on_median	 ? ", and its median bears that out"
						 : "",
		least);
}

static void say_finding(const void *measures_given, const struct limit_finding *finding)
{
	const struct measures *measures = measures_given;

	if (finding->outcome == LIMIT_LACKS_DATA)
		say_lack(finding, measures);
	else if (finding->outcome == LIMIT_HAS_GAPS)
		cli_say("FAILED %s: %s has gaps, where events were lost or damaged; the gaps table "
			"says when",
			finding->limit->text, measures->sides[finding->side].run_with_gaps->data);
	else
		say_figure(finding);
}

bool fail_if_check(const struct fail_if *rules, const struct measures *values,
		   const struct measures *changes, struct error *error)
{
	bool passes = true;

	for (size_t i = 0; i < rules->count && !error->failed; i++) {
		const struct limit *limit = &rules->limits[i];
		const struct measures *measures = limit->basis == LIMIT_ON_VALUE ? values : changes;

		passes &= limit_check(limit, measures, say_finding, measures, error);
	}
	return passes;
}

bool fail_if_check_trace(const struct fail_if *rules, struct reading *reading)
{
	const struct export_request *request = &reading->request;
	const struct run_request run = { "the trace",	   request->trace,     &request->filter,
					 &request->frames, rules->value_kinds, false };
	struct measures measures = { 0 };
	bool passes = true;

	if (rules->count && !reading->error.failed &&
	    measures_add_run(&measures, SIDE_NEW, &run, &reading->error))
		passes = fail_if_check(rules, &measures, NULL, &reading->error);
	measures_finish(&measures);
	return passes;
}
