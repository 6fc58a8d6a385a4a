/* Tells a change between the two sides from noise. docs/regressions.md has the method. */
#pragma once

#include "analysis/compare/measures.h"

struct change {
	double before, after;
	double noise; /* a difference up to this is to be expected of one program */
	bool is_real; /* the difference is greater */
};

bool subject_has(const struct subject *subject, enum side side, enum figure figure);
bool subject_compares(const struct subject *subject, enum figure figure);
/* Both sides must have the figure. `trials` is how many comparisons share the risk of an alarm. */
struct change change_of(const struct subject *subject, enum figure figure, size_t trials);
/*
 * The change that a zone would have shown, had the machine kept its pace. Returns false if
 * machine_pace_prepare() could not tell.
 */
bool change_relative(const struct subject *subject, enum figure figure, size_t trials,
		     struct change *change);

/* What Student's t with so many degrees of freedom exceeds, either way, with that probability. */
double student_limit(uint32_t freedom, double risk);
