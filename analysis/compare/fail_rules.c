#include "analysis/compare/fail_rules.h"

#include <fnmatch.h>
#include <stdio.h>

#include "common/units.h"

/* Names may hold anything, so a rule is taken apart from its end. */
static const char *last_of(struct text text, const char *characters)
{
	for (size_t i = text.length; i-- > 0;)
		if (strchr(characters, text.data[i]))
			return text.data + i;
	return NULL;
}

/* The dot before the figure's name, which in "p99.9" is not the last. */
static const char *figure_dot(struct text text)
{
	const char *dot = last_of(text, ".");

	if (dot && dot + 1 < text_end(text) && is_digit(dot[1]))
		return last_of(text_between(text.data, dot), ".");
	return dot;
}

/* Leaves the figure's name in `*text`. */
static bool parse_subject(struct fail_rule *rule, struct text *text, struct error *error)
{
	const char *dot = figure_dot(*text);
	struct text kind;

	if (!text_take_until(text, ':', &kind))
		return true;
	while (rule->kind < SUBJECT_KIND_COUNT &&
	       !text_equals(kind, text_of(subject_kind_name(rule->kind))))
		rule->kind++;
	if (rule->kind == SUBJECT_KIND_COUNT)
		return error_set(error, "'%.*s:' is not zone:, gpu: or frames:", TEXT_ARGS(kind));
	if (!dot || dot <= text->data)
		return error_set(error, "it needs a name and a figure, as in %.*s:NAME.mean",
				 TEXT_ARGS(kind));
	rule->pattern = text_between(text->data, dot);
	*text = text_between(dot + 1, text_end(*text));
	return true;
}

static bool parse_percentile(struct fail_rule *rule, struct text name)
{
	int64_t quantile;

	if (!text_take(&name, TEXT("p")) || !name.length || !is_digit(*name.data) ||
	    !text_take_scaled(&name, PER_PERCENT, &quantile) || name.length || quantile <= 0 ||
	    quantile > MILLION)
		return false;
	rule->figure = FIGURE_CHOSEN;
	rule->quantile = (uint32_t)quantile;
	return true;
}

static bool parse_figure(struct fail_rule *rule, struct text name, struct error *error)
{
	char known[160] = "";

	rule->figure_name = name;
	if (text_equals(name, TEXT("p50")))
		name = TEXT("median");
	if (text_equals(name, TEXT("worst")))
		name = TEXT("max");
	for (rule->figure = 0; rule->figure < FIGURE_LATE_SHARE; rule->figure++) {
		const struct figure_facts *facts = &figure_facts[rule->figure];

		if (!(facts->kinds & KIND_BIT(rule->kind)))
			continue;
		if (text_equals(name, text_of(facts->name)))
			return true;
		snprintf(known + strlen(known), sizeof(known) - strlen(known), "%s%s",
			 *known ? ", " : "", facts->name);
	}
	return parse_percentile(rule, name) ||
	       error_set(error, "'%.*s' is not one of %s, or a percentile such as p99.9",
			 TEXT_ARGS(name), known);
}

static bool parse_amount(struct text text, enum figure_unit unit, double *amount)
{
	char time[32];
	int64_t value;

	if (unit == UNIT_TIME) {
		snprintf(time, sizeof(time), "%.*s", TEXT_ARGS(text));
		if (text.length >= sizeof(time) || !parse_duration(time, &value))
			return false;
		*amount = (double)value;
		return true;
	}
	if (!text.length || !is_digit(*text.data) || !text_take_scaled(&text, MILLION, &value))
		return false;
	*amount = (double)value / (unit == UNIT_SHARE ? 100 * MILLION : MILLION);
	return text_equals(text, unit == UNIT_SHARE ? TEXT("%") : TEXT(""));
}

static bool parse_bound(struct fail_rule *rule, struct text text, struct error *error)
{
	static const char *const examples[] = {
		[UNIT_TIME] = "a time such as 20ms",
		[UNIT_NUMBER] = "a number",
		[UNIT_SHARE] = "a share such as 90%",
	};
	const struct text whole = text;
	const bool falls = text_take(&text, TEXT("-"));
	const bool is_change = falls || text_take(&text, TEXT("+"));
	const bool is_percent = text.length && text.data[text.length - 1] == '%';
	enum figure_unit unit;

	if (rule->figure == FIGURE_LATE && is_percent)
		rule->figure = FIGURE_LATE_SHARE;
	unit = figure_facts[rule->figure].unit;
	rule->basis = !is_change ? RULE_ON_VALUE : is_percent ? RULE_ON_RATIO : RULE_ON_DIFFERENCE;
	if (!parse_amount(text, rule->basis == RULE_ON_RATIO ? UNIT_SHARE : unit, &rule->bound))
		return error_set(error, "'%.*s' is not %s, or a change such as +10%%",
				 TEXT_ARGS(whole), examples[unit]);
	if (is_change && falls == rule->fails_above)
		return error_set(error, "a change goes with its direction, as in >+10%% or <-10%%");
	rule->bound *= falls ? -1 : 1;
	return true;
}

bool rule_parse(struct fail_rule *rule, const char *text, struct error *error)
{
	const char *sign = last_of(text_of(text), "<>");
	struct text left, right;

	if (!sign)
		return error_set(error,
				 "it needs > or <, as in 'p99>20ms'; mind the shell's quotes");
	left = text_trim(text_between(text, sign));
	right = text_of(sign + 1);
	*rule = (struct fail_rule){ .text = text, .fails_above = *sign == '>' };
	rule->fails_at = text_take(&right, TEXT("="));
	return parse_subject(rule, &left, error) && parse_figure(rule, left, error) &&
	       parse_bound(rule, text_trim(right), error);
}

uint32_t rule_kinds(const struct fail_rule *rule)
{
	return KIND_BIT(rule->kind) |
	       (rule->figure == FIGURE_PER_FRAME ? KIND_BIT(SUBJECT_FRAMES) : 0);
}

static bool covers(const struct fail_rule *rule, const char *pattern,
		   const struct subject_entry *entry)
{
	if (entry->kind != rule->kind)
		return false;
	if (!rule->pattern.data)
		return entry->is_whole && entry->subject->is_main;
	return text_equals(rule->pattern, name_text(entry->name)) ||
	       fnmatch(pattern, entry->name->data, 0) == 0;
}

static bool is_past(const struct fail_rule *rule, struct change change)
{
	const double bound = rule->basis == RULE_ON_VALUE ? rule->bound
			     : rule->basis == RULE_ON_RATIO
				     ? change.before + change.before * rule->bound
				     : change.before + rule->bound;

	if (change.after == bound)
		return rule->fails_at;
	return (change.after > bound) == rule->fails_above;
}

static bool is_surely_past(const struct fail_rule *rule, struct change change)
{
	return change.is_real && is_past(rule, change);
}

/* A few preempted calls blur a mean, but not a median that is past the bound as well. */
static bool median_agrees(const struct fail_rule *rule, const struct subject *subject,
			  size_t trials)
{
	struct change relative;

	return rule->figure == FIGURE_MEAN &&
	       (is_surely_past(rule, change_of(subject, FIGURE_MEDIAN, trials)) ||
		(change_relative(subject, FIGURE_MEDIAN, trials, &relative) &&
		 is_surely_past(rule, relative)));
}

/* Returns false if there is nothing to say. */
static bool judge_change(struct rule_finding *finding, size_t trials)
{
	const struct fail_rule *rule = finding->rule;
	const struct subject *subject = finding->subject;
	bool is_past_relative;

	finding->change = change_of(subject, rule->figure, trials);
	finding->has_relative = change_relative(subject, rule->figure, trials, &finding->relative);
	is_past_relative = finding->has_relative && is_past(rule, finding->relative) &&
			   (finding->change.after > finding->change.before) == rule->fails_above;
	if (is_surely_past(rule, finding->change) ||
	    (is_past_relative && finding->relative.is_real))
		return true;
	if (!is_past(rule, finding->change) && !is_past_relative)
		return false;
	finding->rests_on_median = median_agrees(rule, subject, trials);
	if (!finding->rests_on_median)
		finding->outcome = RULE_WITHIN_NOISE;
	return true;
}

static bool check_subject(const struct fail_rule *rule, const struct subject *subject,
			  size_t trials, rule_visit *visit, const void *context)
{
	struct rule_finding finding = {
		.rule = rule,
		.subject = subject,
		.change.after = subject->estimates[SIDE_NEW][rule->figure].mean,
	};

	if (rule->basis == RULE_ON_VALUE ? !is_past(rule, finding.change)
					 : !judge_change(&finding, trials))
		return true;
	visit(context, &finding);
	return finding.outcome != RULE_BROKEN;
}

bool rule_check(const struct fail_rule *rule, const struct measures *measures, rule_visit *visit,
		const void *context, struct error *error)
{
	const enum side first = rule->basis == RULE_ON_VALUE ? SIDE_NEW : SIDE_OLD;
	char *pattern = strndup(rule->pattern.data ? rule->pattern.data : "", rule->pattern.length);
	struct rule_finding lack = { rule, RULE_LACKS_DATA, .side = SIDE_NEW };
	ARRAY(size_t) matches = { 0 };
	struct subject subject;
	bool passes = true;

	if (!pattern)
		return error_no_memory(error);
	for (size_t i = 0; i < measures->subjects.count; i++) {
		if (!covers(rule, pattern, &measures->subjects.items[i]))
			continue;
		measures_subject(measures, i, FIGURE_BIT(rule->figure), &subject, error);
		if (!subject_has(&subject, SIDE_NEW, rule->figure))
			continue;
		lack.side = SIDE_OLD;
		if (subject_has(&subject, first, rule->figure) && array_extend(&matches, error))
			matches.items[matches.count - 1] = i;
	}
	if (!matches.count) {
		visit(context, &lack);
		passes = false;
	}
	for (enum side side = first; side < SIDES; side++) {
		if (measures->sides[side].run_with_gaps) {
			visit(context, &(struct rule_finding){ rule, RULE_HAS_GAPS, .side = side });
			passes = false;
		}
	}
	for (size_t i = 0; i < matches.count && !error->failed; i++) {
		measures_subject(measures, matches.items[i], ALL_FIGURES, &subject, error);
		passes &= check_subject(rule, &subject, matches.count, visit, context);
	}
	free(matches.items);
	free(pattern);
	return passes;
}
