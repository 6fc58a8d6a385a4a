/* The rules of --fail-if, such as p99>20ms and zone:physics.mean>+10%. */
#pragma once

#include "analysis/compare/change.h"

enum limit_basis {
	LIMIT_ON_VALUE,
	LIMIT_ON_DIFFERENCE, /* +2ms */
	LIMIT_ON_RATIO,	     /* +10% */
};

struct limit {
	const char *text; /* borrowed */
	enum subject_kind kind;
	struct text pattern; /* its data is NULL for the main set of frames */
	enum figure figure;
	bool fails_above, fails_at;
	enum limit_basis basis;
	double bound;
};

/* The error says what is wrong with the rule. */
bool limit_parse(struct limit *limit, const char *text, struct error *error);
/* The KIND_BITs that it needs measured. */
uint32_t limit_kinds(const struct limit *limit);

enum limit_outcome {
	LIMIT_BROKEN,
	LIMIT_WITHIN_NOISE, /* past the bound, but it may be chance; the rule passes */
	LIMIT_LACKS_DATA,
	LIMIT_HAS_GAPS,
};

struct limit_finding {
	const struct limit *limit;
	enum limit_outcome outcome;
	const struct subject *subject; /* for the first two outcomes, */
	struct change change;	       /* of which a limit on a value has only `after` */
	enum side side;		       /* for the others */
	struct change among_peers;
	bool has_peers, rests_on_median;
};

typedef void limit_visit(const void *context, const struct limit_finding *finding);

/* Returns whether the rule passes. A limit on a value applies to the new side. */
bool limit_check(const struct limit *limit, const struct measures *measures, limit_visit *visit,
		 const void *context, struct error *error);
