#include "analysis/compare/tallies.h"

#include <math.h>

/* The shares by which two single runs of one program are taken to differ anyway. */
#define HITCH_DRIFT 0.5
#define FUNCTION_DRIFT 0.15
/* Standard errors of a count of samples. So many, since there are hundreds of functions. */
#define COUNTING_ERRORS 4

static void add_pending(struct tallies *tallies, struct text label, double amount, uint64_t count,
			struct error *error)
{
	const struct name *name = names_intern(&tallies->names, label, error);
	struct tally *tally = array_at(&tallies->rows, name->index, error);

	if (tally) {
		tally->name = name;
		tally->pending += amount;
		tally->pending_count += count;
	}
}

static void close_run(struct tallies *tallies, enum side side)
{
	for (size_t i = 0; i < tallies->rows.count; i++) {
		struct tally *tally = &tallies->rows.items[i];
		struct tally_side *totals = &tally->sides[side];

		if (!tally->pending_count)
			continue;
		totals->least =
			totals->runs++ ? fmin(totals->least, tally->pending) : tally->pending;
		totals->most = fmax(totals->most, tally->pending);
		totals->sum += tally->pending;
		totals->count += tally->pending_count;
		tally->pending = 0;
		tally->pending_count = 0;
	}
	tallies->runs[side]++;
}

/* It must be the same in another build and another run, so it has no line, offset or number. */
static void put_cause(struct buffer *out, const struct ranked_cause *cause)
{
	if (cause->work) {
		buffer_put(out, text_of(work_kind_name(cause->work)));
		return;
	}
	buffer_put(out, text_of(frame_cause_name(cause->cause)));
	if (cause->cause == CAUSE_PREEMPTED || !cause->culprit.length)
		return;
	buffer_put(out, TEXT(": "));
	for (size_t i = 0; i < cause->culprit.length; i++) {
		const char c = cause->culprit.data[i];

		if (!is_digit(c) || !i || !is_digit(cause->culprit.data[i - 1]))
			buffer_put_char(out, (char)(is_digit(c) ? 'N' : c));
	}
	if (cause->function.length && !text_find(cause->function, TEXT("+0x"))) {
		buffer_put(out, TEXT(" in "));
		buffer_put(out, cause->function);
	}
}

void tallies_add_hitches(struct tallies *tallies, enum side side, const struct frames *frames,
			 struct error *error)
{
	struct buffer label;

	if (!frames->summaries.count)
		return;
	buffer_init(&label, error);
	for (size_t i = 0; i < frames->causes.count; i++) {
		const struct ranked_cause *cause = &frames->causes.items[i];

		buffer_clear(&label);
		put_cause(&label, cause);
		add_pending(tallies, buffer_text(&label), (double)cause->cost, cause->count, error);
	}
	buffer_finish(&label);
	close_run(tallies, side);
}

void tallies_add_functions(struct tallies *tallies, enum side side, const struct profiles *profiles,
			   uint64_t divisor, struct error *error)
{
	const struct profile *profile = profiles->events.items;
	struct function_totals totals = { 0 };

	if (!profiles->events.count || profile->is_count || profile->is_wait)
		return;
	function_totals_of(&totals, profile->all, error);
	for (size_t i = 0; i < totals.rows.count; i++) {
		const struct function_total *row = &totals.rows.items[i];

		if (row->self_samples)
			add_pending(tallies, name_text(row->name),
				    (double)row->self / (double)divisor, row->self_samples, error);
	}
	function_totals_finish(&totals);
	close_run(tallies, side);
}

void tallies_finish(struct tallies *tallies)
{
	free(tallies->rows.items);
	names_finish(&tallies->names);
}

static double range_of(const struct tallies *tallies, const struct tally *tally, enum side side)
{
	const struct tally_side *totals = &tally->sides[side];

	return totals->most - (totals->runs < tallies->runs[side] ? 0 : totals->least);
}

/* The noise is how far each side's runs differ, and the drift. */
static struct change plain_change(const struct tallies *tallies, const struct tally *tally,
				  double drift)
{
	struct change change = { .before = tally->sides[SIDE_OLD].sum / tallies->runs[SIDE_OLD],
				 .after = tally->sides[SIDE_NEW].sum / tallies->runs[SIDE_NEW] };

	change.noise =
		(range_of(tallies, tally, SIDE_OLD) + range_of(tallies, tally, SIDE_NEW)) / 2 +
		drift * fmax(change.before, change.after) /
			sqrt(MIN(tallies->runs[SIDE_OLD], tallies->runs[SIDE_NEW]));
	return change;
}

static struct change settle(struct change change)
{
	change.is_real = fabs(change.after - change.before) > change.noise;
	return change;
}

struct change hitches_change(const struct tallies *tallies, const struct tally *tally)
{
	struct change change = plain_change(tallies, tally, HITCH_DRIFT);

	/* One hitch in all may be anybody's. */
	if (MAX(tally->sides[SIDE_OLD].count, tally->sides[SIDE_NEW].count) < 2)
		change.noise = fmax(change.before, change.after);
	return settle(change);
}

struct change function_change(const struct tallies *tallies, const struct tally *tally)
{
	struct change change = plain_change(tallies, tally, FUNCTION_DRIFT);
	const double before = pow(change.before, 2) / (double)MAX(tally->sides[SIDE_OLD].count, 1),
		     after = pow(change.after, 2) / (double)MAX(tally->sides[SIDE_NEW].count, 1);

	change.noise = hypot(change.noise, COUNTING_ERRORS * sqrt(before + after));
	return settle(change);
}
