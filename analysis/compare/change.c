#include "analysis/compare/change.h"

#include <math.h>

#define RISK 0.05
/* Writing a zone's markers takes about this long, and varies by as much. */
#define LEAST_TIME_NOISE 500.0
/* A parent's self time also holds its children's markers. */
#define LEAST_PARENT_NOISE 5000.0
#define MAX_FREEDOM 100
/* The most that is put down to the machine's pace, between single runs. */
#define MAX_SHARED_SHIFT 0.20
/* The share by which a zone is taken to differ anyway between two runs at one pace. */
#define PACED_DRIFT 0.06
/* So much of a zone's change against the others must be its own, or it may be they that changed. */
#define OWN_SHARE 0.25

/* The probability that |t| stays below sqrt(freedom) * tan(angle): a finite series. */
static double student_within(uint32_t freedom, double angle)
{
	const double cosine = cos(angle);
	double term = freedom % 2 ? cosine : 1, sum = 0;

	for (uint32_t power = freedom % 2; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	return freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_limit(uint32_t freedom, double risk)
{
	double low = 0, high = M_PI_2;

	for (int step = 0; step < 32; step++) {
		const double middle = (low + high) / 2;

		*(student_within(freedom, middle) < 1 - risk ? &low : &high) = middle;
	}
	return sqrt(freedom) * tan(high);
}

/* Every row of a comparison asks, with the same risk. */
static double remembered_limit(uint32_t freedom, double risk)
{
	static _Thread_local struct {
		double risk, limit;
	} known[MAX_FREEDOM + 1];

	if (known[freedom].risk != risk) {
		known[freedom].risk = risk;
		known[freedom].limit = student_limit(freedom, risk);
	}
	return known[freedom].limit;
}

bool subject_has(const struct subject *subject, enum side side, enum figure figure)
{
	return subject->estimates[side][figure].runs;
}

bool subject_compares(const struct subject *subject, enum figure figure)
{
	return subject_has(subject, SIDE_OLD, figure) && subject_has(subject, SIDE_NEW, figure);
}

/* Runs cannot agree better than each knows itself, except by luck. */
static double variance_of_mean(const struct estimate *estimate)
{
	const double runs = estimate->runs, within = estimate->variance / runs;

	return fmax(within, runs > 1 ? estimate->squares / (runs - 1) : 0) / runs;
}

/* With several runs, what their batches show is counted as two more. */
static double freedom_of(const struct estimate *estimate)
{
	if (estimate->runs > 1)
		return estimate->runs + 1;
	return (estimate->batches > 1 ? estimate->batches : MAX_BATCHES) - 1;
}

/* Welch's interval. */
static double measured_noise(const struct estimate *before, const struct estimate *after,
			     size_t trials)
{
	const double a = variance_of_mean(before), b = variance_of_mean(after);
	double freedom;

	if (a + b <= 0)
		return 0;
	freedom = pow(a + b, 2) / (a * a / freedom_of(before) + b * b / freedom_of(after));
	return remembered_limit((uint32_t)fmin(fmax(round(freedom), 1), MAX_FREEDOM),
				RISK / (double)MAX(trials, 1)) *
	       sqrt(a + b);
}

/* What holds for a whole run, such as clock speed and memory layout, shows in no batch. */
static double noise_with_drift(const struct estimate *before, const struct estimate *after,
			       double drift, size_t trials)
{
	return hypot(measured_noise(before, after, trials),
		     drift * before->mean * sqrt((1.0 / before->runs + 1.0 / after->runs) / 2));
}

/*
 * The share by which a busier machine alone could have moved frames. Their waits cannot simply be
 * taken out, as a zone's are, because a pacing sleep absorbs some.
 */
static double crowding_of(const struct subject *subject)
{
	const struct estimate *before = &subject->estimates[SIDE_OLD][FIGURE_MEAN],
			      *after = &subject->estimates[SIDE_NEW][FIGURE_MEAN];

	return fabs(subject->cpu_wait[SIDE_NEW] / after->runs -
		    subject->cpu_wait[SIDE_OLD] / before->runs) /
	       fmax(before->mean, 1);
}

static double least_time_noise(const struct subject *subject, enum figure figure)
{
	const struct estimate *before = subject->estimates[SIDE_OLD];
	const double in_children = before[FIGURE_MEAN].mean - before[FIGURE_SELF].mean;

	if (figure != FIGURE_SELF)
		return LEAST_TIME_NOISE;
	return fmax(fmin(in_children / 100, LEAST_PARENT_NOISE), LEAST_TIME_NOISE);
}

struct change change_of(const struct subject *subject, enum figure figure, size_t trials)
{
	const struct estimate *before = &subject->estimates[SIDE_OLD][figure],
			      *after = &subject->estimates[SIDE_NEW][figure];
	/* A hang is no chance, so it must not widen the noise that it is held against. */
	const bool has_hung =
		subject->has_unfinished[SIDE_NEW] && !subject->has_unfinished[SIDE_OLD];
	/* What never finished took an unknown time, so nothing can be said to be longer than it. */
	const bool is_open =
		!subject->has_finished[after->mean > before->mean ? SIDE_OLD : SIDE_NEW] &&
		subject->kind != SUBJECT_GPU;
	double noise = noise_with_drift(before, has_hung ? before : after,
					figure_facts[figure].drift, trials) +
		       crowding_of(subject) * before->mean;

	if (figure_facts[figure].unit == UNIT_TIME &&
	    subject->shared_shift * (after->mean - before->mean) > 0)
		noise += fmin(fabs(subject->shared_shift),
			      MAX_SHARED_SHIFT / MIN(before->runs, after->runs)) *
			 before->mean;
	if (figure_facts[figure].unit == UNIT_TIME)
		noise = fmax(noise, least_time_noise(subject, figure));
	return (struct change){ before->mean, after->mean, noise,
				!is_open && fabs(after->mean - before->mean) > noise };
}

bool change_relative(const struct subject *subject, enum figure figure, size_t trials,
		     struct change *change)
{
	const double base = subject->estimates[SIDE_OLD][figure].mean,
		     plain = subject->estimates[SIDE_NEW][figure].mean - base;
	const struct estimate *before, *after;
	enum paced_figure paced = 0;
	double scale, difference, noise;

	while (paced < PACED_FIGURES && paced_figures[paced] != figure)
		paced++;
	if (paced == PACED_FIGURES || subject->paced[SIDE_OLD][paced].mean <= 0)
		return false;
	before = &subject->paced[SIDE_OLD][paced];
	after = &subject->paced[SIDE_NEW][paced];
	scale = base / before->mean;
	difference = after->mean * scale - base;
	noise = fmax(noise_with_drift(before, after, PACED_DRIFT, trials) * scale,
		     least_time_noise(subject, figure));
	*change = (struct change){ base, base + difference, noise,
				   fabs(difference) > noise && plain * difference > 0 &&
					   fabs(plain) > OWN_SHARE * fabs(difference) };
	return true;
}
