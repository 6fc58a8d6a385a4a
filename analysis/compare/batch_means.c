#include "analysis/compare/batch_means.h"

#include <math.h>

#include "common/units.h"

/* The standard error, as a share, that is assumed for a value that comes once in a run. */
#define LONE_ERROR 0.15

static void add_to_batch(struct value_batch *batch, const struct observation *observation,
			 int64_t start, struct error *error)
{
	if (!batch->lengths.count)
		batch->start = start;
	batch->end = observation->end;
	batch->own += (double)observation->own;
	batch->total += (double)(observation->length - observation->counted);
	batch->late += observation->late;
	distribution_add(&batch->lengths, observation->length, error);
}

bool batch_means_add(struct batch_means *batches, const struct observation *observation,
		     uint64_t total, struct error *error)
{
	const uint64_t seen = batches->whole.lengths.count;
	const int64_t start = seen ? batches->whole.end : observation->end - observation->length;

	batches->count = (uint32_t)MIN(total, MAX_BATCHES);
	add_to_batch(&batches->parts[seen * batches->count / total], observation, start, error);
	add_to_batch(&batches->whole, observation, start, error);
	return seen + 1 == total && !error->failed;
}

/* In millionths; 0 for a figure that is no percentile. */
static uint32_t quantile_of(enum figure figure, const struct run_extent *extent)
{
	static const uint32_t percents[FIGURES] = {
		[FIGURE_MEDIAN] = 50, [FIGURE_P90] = 90, [FIGURE_P95] = 95, [FIGURE_P99] = 99
	};

	return figure >= FIGURE_CHOSEN ? extent->percentiles[figure - FIGURE_CHOSEN]
				       : percents[figure] * PER_PERCENT;
}

/* The figure, or for those that grow with the run's length, a rate that varies as they do. */
static double level_of(struct value_batch *batch, enum figure figure, uint32_t quantile)
{
	struct distribution *lengths = &batch->lengths;
	const double count = (double)lengths->count, total = (double)lengths->total;
	const double elapsed = (double)MAX(batch->end - batch->start, 1);

	if (quantile)
		return (double)distribution_quantile(lengths, quantile);
	switch (figure) {
	case FIGURE_MAX:
		return (double)lengths->greatest;
	case FIGURE_SELF:
		return batch->own / count;
	case FIGURE_COUNT:
		return elapsed / count;
	case FIGURE_PER_FRAME:
	case FIGURE_BUSY:
		return batch->total / elapsed;
	case FIGURE_FPS:
		return NS_PER_S * count / fmax(total, 1);
	case FIGURE_LOW:
		return NS_PER_S / fmax((double)distribution_mean_of_greatest(lengths, 100), 1);
	case FIGURE_LATE:
	case FIGURE_LATE_SHARE:
		return (double)batch->late / count;
	default:
		return total / count;
	}
}

/* A percentile is no surer than its rank, which few values in a tail leave wide open. */
static double error_of_rank(struct distribution *lengths, uint32_t quantile)
{
	const double step = MIN(PER_PERCENT, MAX(MILLION - quantile, 1));
	const double reach =
		3 * sqrt((double)quantile * (MILLION - quantile) / (double)lengths->count) / step;
	const uint32_t distance = (uint32_t)fmin(ceil(reach) * step, MILLION);
	const int64_t below = distribution_quantile(lengths, quantile - MIN(distance, quantile)),
		      at = distribution_quantile(lengths, quantile),
		      above = distribution_quantile(lengths, MIN(quantile + distance, MILLION));

	return (double)(quantile == MILLION / 2 ? (above - below) / 2 : at - below) *
	       fmin(reach, 1) / 2;
}

static double variance_of_level(struct batch_means *batches, enum figure figure, uint32_t quantile,
				double level)
{
	const double count = (double)batches->whole.lengths.count;
	double variance = 0;

	if (batches->count == 1)
		return pow(LONE_ERROR * level, 2);
	for (uint32_t i = 0; i < batches->count; i++)
		variance += pow(level_of(&batches->parts[i], figure, quantile) - level, 2);
	variance /= batches->count - 1;
	/* One value decides an extreme, so more batches make it no surer. */
	if (figure == FIGURE_MAX || figure == FIGURE_LOW)
		return variance;
	variance /= batches->count;
	if (quantile)
		return fmax(variance, pow(error_of_rank(&batches->whole.lengths, quantile), 2));
	if (figure == FIGURE_LATE || figure == FIGURE_LATE_SHARE)
		return fmax(variance, (level * count + 1) / (count * count));
	return variance;
}

bool batch_means_figure(struct batch_means *batches, enum figure figure,
			const struct run_extent *extent, struct run_figure *result)
{
	const struct distribution *lengths = &batches->whole.lengths;
	const uint32_t quantile = quantile_of(figure, extent);
	const double level = level_of(&batches->whole, figure, quantile);
	double value = level, scale;

	if ((figure >= FIGURE_CHOSEN && !quantile) ||
	    (figure == FIGURE_PER_FRAME && !extent->frames) ||
	    (figure == FIGURE_BUSY && extent->span <= 0))
		return false;
	if (figure == FIGURE_TOTAL)
		value = batches->whole.total;
	else if (figure == FIGURE_COUNT)
		value = (double)lengths->count;
	else if (figure == FIGURE_LATE)
		value = (double)batches->whole.late;
	else if (figure == FIGURE_PER_FRAME)
		value = batches->whole.total / (double)extent->frames;
	else if (figure == FIGURE_BUSY)
		value = batches->whole.own / (double)extent->span;
	scale = figure == FIGURE_LATE ? (double)lengths->count : level > 0 ? value / level : 1;
	*result = (struct run_figure){ value, variance_of_level(batches, figure, quantile, level) *
						      scale * scale };
	return true;
}

struct course batch_means_course(struct batch_means *batches, const struct run_extent *extent)
{
	struct course course = { .side = extent->side };

	for (enum paced_figure figure = 0; figure < PACED_FIGURES; figure++)
		for (uint32_t i = 0; i < MAX_BATCHES; i++)
			course.levels[figure][i] =
				level_of(&batches->parts[i], paced_figures[figure],
					 quantile_of(paced_figures[figure], extent));
	return course;
}

void batch_means_clear(struct batch_means *batches)
{
	distribution_finish(&batches->whole.lengths);
	batches->whole = (struct value_batch){ 0 };
	for (size_t i = 0; i < batches->count; i++) {
		distribution_finish(&batches->parts[i].lengths);
		batches->parts[i] = (struct value_batch){ 0 };
	}
	batches->count = 0;
}
