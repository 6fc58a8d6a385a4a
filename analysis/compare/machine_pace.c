#include "analysis/compare/machine_pace.h"

#include <math.h>

/* With fewer, one that changed cannot be told from the others. */
#define LEAST_REFERENCES 3
/* In a shorter zone, the cost of its markers shows. */
#define SHORTEST_REFERENCE 5000.0

struct reference {
	const struct subject *subject;
	double usual; /* the mean logarithm of its batches' medians, on the old side */
};

struct machine_pace {
	ARRAY(struct reference) references;
	ARRAY(double) ratios; /* one for each */
	uint32_t runs;
};

static int compare_ratios(const void *a, const void *b)
{
	const double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

/* Whether a zone's own work is frequent and long enough to show how fast the CPU was. */
static bool is_reference(const struct subject *subject, uint32_t runs)
{
	const struct estimate *before = subject->estimates[SIDE_OLD];

	return subject->courses.count == runs && before[FIGURE_MEDIAN].mean > SHORTEST_REFERENCE &&
	       before[FIGURE_SELF].mean > before[FIGURE_MEAN].mean / 2;
}

static double log_median(const struct subject *subject, uint32_t run, uint32_t batch)
{
	return log(fmax(subject->courses.items[run].levels[PACED_MEDIAN][batch], 1));
}

static void add_reference(struct machine_pace *machine, const struct subject *subject,
			  struct error *error)
{
	struct reference reference = { subject, 0 };
	const double batches = subject->estimates[SIDE_OLD][FIGURE_MEDIAN].runs * MAX_BATCHES;

	for (uint32_t run = 0; run < machine->runs; run++)
		if (subject->courses.items[run].side == SIDE_OLD)
			for (uint32_t batch = 0; batch < MAX_BATCHES; batch++)
				reference.usual += log_median(subject, run, batch) / batches;
	if (array_extend(&machine->ratios, error) && array_extend(&machine->references, error))
		machine->references.items[machine->references.count - 1] = reference;
}

/* The shift that three quarters of the references have at least, or 0. */
static double shared_shift(struct machine_pace *machine)
{
	const size_t count = machine->ratios.count, quarter = (count - 1) / 4;

	for (size_t i = 0; i < count; i++) {
		const struct subject *subject = machine->references.items[i].subject;

		machine->ratios.items[i] =
			subject->estimates[SIDE_NEW][FIGURE_MEDIAN].mean /
				subject->estimates[SIDE_OLD][FIGURE_MEDIAN].mean -
			1;
	}
	array_sort(&machine->ratios, compare_ratios);
	return fmax(machine->ratios.items[quarter], 0) +
	       fmin(machine->ratios.items[count - 1 - quarter], 0);
}

/* How many times longer than usual the middle reference took. */
static double pace_of(struct machine_pace *machine, uint32_t run, uint32_t batch)
{
	const size_t count = machine->ratios.count;

	for (size_t i = 0; i < count; i++)
		machine->ratios.items[i] =
			log_median(machine->references.items[i].subject, run, batch) -
			machine->references.items[i].usual;
	array_sort(&machine->ratios, compare_ratios);
	return exp((machine->ratios.items[(count - 1) / 2] + machine->ratios.items[count / 2]) / 2);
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

static void take_out_pace(struct measures *measures, struct machine_pace *machine)
{
	for (uint32_t run = 0; run < machine->runs; run++) {
		double paces[MAX_BATCHES];

		for (uint32_t batch = 0; batch < MAX_BATCHES; batch++)
			paces[batch] = pace_of(machine, run, batch);
		for (size_t i = 0; i < measures->subjects.count; i++) {
			const struct subject_entry *entry = &measures->subjects.items[i];

			if (entry->is_whole && entry->subject->courses.count == machine->runs)
				add_paced_run(entry->subject, &entry->subject->courses.items[run],
					      paces);
		}
	}
}

void machine_pace_prepare(struct measures *measures, struct error *error)
{
	struct machine_pace machine = { .runs = measures->sides[SIDE_OLD].runs +
						measures->sides[SIDE_NEW].runs };

	for (size_t i = 0; i < measures->subjects.count; i++) {
		const struct subject_entry *entry = &measures->subjects.items[i];

		if (entry->is_whole && is_reference(entry->subject, machine.runs))
			add_reference(&machine, entry->subject, error);
	}
	if (machine.references.count >= LEAST_REFERENCES && !error->failed) {
		measures->shared_shift = shared_shift(&machine);
		take_out_pace(measures, &machine);
	}
	free(machine.references.items);
	free(machine.ratios.items);
}
