#include "analysis/compare/machine_pace.h"

#include <math.h>

/* With fewer, one that changed cannot be told from the others. */
#define LEAST_WITNESSES 3
/* In a shorter zone, the cost of its markers shows. */
#define SHORTEST_WITNESS 5000.0

struct witness {
	const struct subject *subject;
	double usual; /* the mean logarithm of its batches' medians, on the old side */
};

struct panel {
	ARRAY(struct witness) witnesses;
	ARRAY(double) votes; /* one for each */
	uint32_t runs;
};

static int compare_votes(const void *a, const void *b)
{
	const double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

/* Whether a zone's own work is frequent and long enough to show how fast the CPU was. */
static bool is_witness(const struct subject *subject, uint32_t runs)
{
	const struct estimate *before = subject->estimates[SIDE_OLD];

	return subject->courses.count == runs && before[FIGURE_MEDIAN].mean > SHORTEST_WITNESS &&
	       before[FIGURE_SELF].mean > before[FIGURE_MEAN].mean / 2;
}

static double log_median(const struct subject *subject, uint32_t run, uint32_t batch)
{
	return log(fmax(subject->courses.items[run].levels[PACED_MEDIAN][batch], 1));
}

static void add_witness(struct panel *panel, const struct subject *subject, struct error *error)
{
	struct witness witness = { subject, 0 };
	const double batches = subject->estimates[SIDE_OLD][FIGURE_MEDIAN].runs * MAX_BATCHES;

	for (uint32_t run = 0; run < panel->runs; run++)
		if (subject->courses.items[run].side == SIDE_OLD)
			for (uint32_t batch = 0; batch < MAX_BATCHES; batch++)
				witness.usual += log_median(subject, run, batch) / batches;
	if (array_extend(&panel->votes, error) && array_extend(&panel->witnesses, error))
		panel->witnesses.items[panel->witnesses.count - 1] = witness;
}

/* The shift that three quarters of the witnesses have at least, or 0. */
static double shared_shift(struct panel *panel)
{
	const size_t count = panel->votes.count, quarter = (count - 1) / 4;

	for (size_t i = 0; i < count; i++) {
		const struct subject *subject = panel->witnesses.items[i].subject;

		panel->votes.items[i] = subject->estimates[SIDE_NEW][FIGURE_MEDIAN].mean /
						subject->estimates[SIDE_OLD][FIGURE_MEDIAN].mean -
					1;
	}
	array_sort(&panel->votes, compare_votes);
	return fmax(panel->votes.items[quarter], 0) +
	       fmin(panel->votes.items[count - 1 - quarter], 0);
}

/* How many times longer than usual the middle witness took. */
static double pace_of(struct panel *panel, uint32_t run, uint32_t batch)
{
	const size_t count = panel->votes.count;

	for (size_t i = 0; i < count; i++)
		panel->votes.items[i] = log_median(panel->witnesses.items[i].subject, run, batch) -
					panel->witnesses.items[i].usual;
	array_sort(&panel->votes, compare_votes);
	return exp((panel->votes.items[(count - 1) / 2] + panel->votes.items[count / 2]) / 2);
}

static void add_paced_run(struct subject *subject, const struct course *course, const double *paces)
{
	for (enum paced_figure figure = 0; figure < PACED_FIGURES; figure++) {
		struct estimate batches = { 0 };

		for (uint32_t i = 0; i < MAX_BATCHES; i++)
			estimate_add(&batches, course->levels[figure][i] / paces[i], 0, 0);
		estimate_add(&subject->paced[course->side][figure], batches.mean,
			     batches.squares / (MAX_BATCHES - 1) / MAX_BATCHES, MAX_BATCHES);
	}
}

static void take_out_pace(struct measures *measures, struct panel *panel)
{
	for (uint32_t run = 0; run < panel->runs; run++) {
		double paces[MAX_BATCHES];

		for (uint32_t batch = 0; batch < MAX_BATCHES; batch++)
			paces[batch] = pace_of(panel, run, batch);
		for (size_t i = 0; i < measures->subjects.count; i++) {
			struct subject *subject = measures->subjects.items[i];

			if (subject->courses.count == panel->runs)
				add_paced_run(subject, &subject->courses.items[run], paces);
		}
	}
}

void peers_prepare(struct measures *measures, struct error *error)
{
	struct panel panel = { .runs = measures->sides[SIDE_OLD].runs +
				       measures->sides[SIDE_NEW].runs };

	for (size_t i = 0; i < measures->subjects.count; i++)
		if (is_witness(measures->subjects.items[i], panel.runs))
			add_witness(&panel, measures->subjects.items[i], error);
	if (panel.witnesses.count >= LEAST_WITNESSES && !error->failed) {
		const double shift = shared_shift(&panel);

		for (size_t i = 0; i < measures->subjects.count; i++)
			if (measures->subjects.items[i]->kind != SUBJECT_GPU)
				measures->subjects.items[i]->shared_shift = shift;
		take_out_pace(measures, &panel);
	}
	free(panel.witnesses.items);
	free(panel.votes.items);
}
