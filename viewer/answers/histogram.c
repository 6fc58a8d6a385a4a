/* How long the zones of one name took. */
#include <math.h>

#include "viewer/answers/answer.h"

#define MAX_BARS 64

struct histogram {
	struct distribution lengths;
	uint64_t bars[MAX_BARS];
	int64_t edges[MAX_BARS + 1]; /* a bar holds its left edge, and not its right */
	size_t bar_count;
};

typedef void length_visit(struct histogram *histogram, int64_t length, struct error *error);

static void visit_lengths(struct answer *answer, const struct question *question,
			  const struct map *by_name, uint64_t name_bits, length_visit *visit)
{
	const struct lane *lane;

	for (size_t place = 0; (lane = next_lane(answer->index, question, &place));) {
		struct lane_cursor cursor = lane_cursor_open(
			lane, &answer->index->file, question->from, question->to, answer->error);
		const struct item *item = &cursor.item;

		cursor.names = name_bits;
		while (lane_cursor_next(&cursor)) {
			struct histogram *histogram = map_get(by_name, item->name, 0);

			if (histogram && !(item->flags & ITEM_INCOMPLETE))
				visit(histogram, item->end - item->start, answer->error);
		}
		lane_cursor_close(&cursor);
	}
}

static void measure(struct histogram *histogram, int64_t length, struct error *error)
{
	distribution_add(&histogram->lengths, MIN(length, TIME_LIMIT), error);
}

/* Each bar is wider than the one before by the same factor, as far as whole numbers allow. */
static void set_edges(struct histogram *histogram)
{
	const int64_t least = histogram->lengths.least, past = histogram->lengths.greatest + 1;
	const double first = (double)MAX(least, 1);

	histogram->edges[0] = least;
	for (size_t i = 1; i <= MAX_BARS; i++) {
		const double edge = first * pow((double)past / first, (double)i / MAX_BARS);
		const int64_t whole = i == MAX_BARS ? past : MIN((int64_t)edge, past);

		if (whole > histogram->edges[histogram->bar_count])
			histogram->edges[++histogram->bar_count] = whole;
	}
}

static void count_in_bar(struct histogram *histogram, int64_t length, struct error *error)
{
	size_t bar = 0;

	(void)error;
	for (size_t stride = MAX_BARS / 2; stride; stride /= 2)
		if (bar + stride < histogram->bar_count && histogram->edges[bar + stride] <= length)
			bar += stride;
	histogram->bars[bar]++;
}

static void put_histogram(struct buffer *out, uint32_t name, struct histogram *histogram)
{
	struct distribution *lengths = &histogram->lengths;

	buffer_printf(out, "\"%u\":{", name);
	put_number_member(out, "count", (int64_t)lengths->count);
	put_number_member(out, "mean", lengths->total / (int64_t)lengths->count);
	put_number_member(out, "median", distribution_percentile(lengths, 50));
	put_number_member(out, "p99", distribution_percentile(lengths, 99));
	put_number_member(out, "longest", lengths->greatest);
	put_open(out, "edges", '[');
	for (size_t i = 0; i <= histogram->bar_count; i++)
		put_number(out, histogram->edges[i]);
	put_close(out, ']');
	put_open(out, "bars", '[');
	for (size_t i = 0; i < histogram->bar_count; i++)
		put_number(out, (int64_t)histogram->bars[i]);
	put_close(out, ']');
	put_close(out, '}');
}

void put_histograms(struct answer *answer, const struct question *question, const uint32_t *names,
		    size_t count)
{
	struct histogram *histograms = allocate(count + 1, sizeof(*histograms), answer->error);
	struct map by_name = { 0 };
	uint64_t name_bits = 0;

	if (!histograms)
		return;
	for (size_t i = 0; i < count; i++) {
		map_put(&by_name, names[i], 0, &histograms[i], answer->error);
		name_bits |= label_bit(names[i]);
	}
	visit_lengths(answer, question, &by_name, name_bits, measure);
	for (size_t i = 0; i < count; i++)
		set_edges(&histograms[i]);
	visit_lengths(answer, question, &by_name, name_bits, count_in_bar);

	put_open(answer->out, "histograms", '{');
	for (size_t i = 0; i < count; i++) {
		if (histograms[i].lengths.count && !answer->error->failed)
			put_histogram(answer->out, names[i], &histograms[i]);
		distribution_finish(&histograms[i].lengths);
	}
	put_close(answer->out, '}');
	map_finish(&by_name);
	free(histograms);
}

void answer_histogram(struct answer *answer, const struct question *question)
{
	put_histograms(answer, question, &question->name, 1);
}
