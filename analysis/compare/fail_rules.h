/* The rules of --fail-if, such as p99>20ms and zone:physics.mean>+10%. */
#pragma once

#include "analysis/compare/change.h"

enum rule_basis {
	RULE_ON_VALUE,
	RULE_ON_DIFFERENCE, /* +2ms */
	RULE_ON_RATIO,	    /* +10% */
};

struct fail_rule {
	const char *text; /* borrowed */
	enum subject_kind kind;
	struct text pattern;	 /* its data is NULL for the main set of frames */
	struct text figure_name; /* as it was written */
	enum figure figure;
	uint32_t quantile; /* in millionths, if the figure is FIGURE_CHOSEN or a later one */
	bool fails_above, fails_at;
	enum rule_basis basis;
	double bound;
};

/* The error says what is wrong with the rule. */
bool rule_parse(struct fail_rule *rule, const char *text, struct error *error);
/* The KIND_BITs that it needs measured. */
uint32_t rule_kinds(const struct fail_rule *rule);

enum rule_outcome {
	RULE_BROKEN,
	RULE_WITHIN_NOISE, /* past the bound, but it may be chance; the rule passes */
	RULE_LACKS_DATA,
	RULE_HAS_GAPS,
};

struct rule_finding {
	const struct fail_rule *rule;
	enum rule_outcome outcome;
	const struct subject *subject; /* for the first two outcomes, */
	struct change change;	       /* of which a rule on a value has only `after` */
	enum side side;		       /* for the others */
	struct change relative;
	bool has_relative, rests_on_median;
};

typedef void rule_visit(const void *context, const struct rule_finding *finding);

/* Returns whether the rule passes. A rule on a value applies to the new side. */
bool rule_check(const struct fail_rule *rule, const struct measures *measures, rule_visit *visit,
		const void *context, struct error *error);
