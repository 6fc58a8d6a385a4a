#include "exporters/report/diff.h"

#include <math.h>
#include <stdio.h>

#include "common/digits.h"
#include "exporters/report/text.h"

static int64_t whole_ns(double ns)
{
	return llround(fmax(fmin(ns, 0x1p62), -0x1p62));
}

/* With one decimal. printf would take most of a long table's time. */
static struct label percent_label(const char *sign, double share)
{
	const uint64_t tenths = (uint64_t)llround(fmin(1000 * share, 0x1p62));
	struct label label;
	char *at = print_u64(print_text(label.text, text_of(sign)), tenths / 10);

	memcpy(at, (const char[]){ '.', (char)('0' + tenths % 10), '%', '\0' }, 4);
	return label;
}

struct label figure_label(enum figure figure, double value)
{
	struct label label;

	if (figure_facts[figure].unit == UNIT_TIME)
		return duration_label(whole_ns(value));
	if (figure_facts[figure].unit == UNIT_SHARE)
		return percent_label(value < 0 ? "-" : "", fabs(value));
	snprintf(label.text, sizeof(label.text), "%.*f", value != floor(value), value);
	return label;
}

/* As a share of `base`, where that is more than nothing. */
static struct label difference_label(enum figure figure, const char *sign, double difference,
				     double base)
{
	struct label label;

	if (difference < 0)
		sign = "-";
	if (base > 0)
		return percent_label(sign, fabs(difference) / base);
	snprintf(label.text, sizeof(label.text), "%s%.28s", sign,
		 figure_label(figure, fabs(difference)).text);
	return label;
}

struct label change_label(enum figure figure, const struct change *change)
{
	return difference_label(figure, "+", change->after - change->before, change->before);
}

struct label noise_label(enum figure figure, const struct change *change)
{
	return difference_label(figure, "", change->noise, change->before);
}

/* ---- Choosing and ranking ---- */

struct row {
	enum subject_kind kind; /* SUBJECT_KIND_COUNT for hitches and functions */
	enum figure figure;
	const struct name *name, *device;
	struct change change; /* of a subject that one side lacks, only the other's value */
	struct change relative;
	bool is_in[SIDES], has_relative, matters;
	double effect; /* on the time that a run spends in the subject itself */
};

typedef ARRAY(struct row) row_list;

static const enum figure frame_figures[] = { FIGURE_MEAN, FIGURE_MEDIAN, FIGURE_P95,
					     FIGURE_P99,  FIGURE_MAX,	 FIGURE_LATE_SHARE };
/* Of these, a zone or queue is shown by the first that changed. */
static const enum figure other_figures[] = { FIGURE_MEAN, FIGURE_MEDIAN, FIGURE_PER_FRAME,
					     FIGURE_BUSY };

static double value_of(const struct subject *subject, enum side side, enum figure figure)
{
	return subject->estimates[side][figure].mean;
}

static struct row make_row(const struct subject *subject, enum figure figure, size_t trials)
{
	struct row row = { subject->kind, figure, subject->name, subject->device, .matters = true };

	for (enum side side = 0; side < SIDES; side++)
		row.is_in[side] = subject_has(subject, side, figure);
	if (subject_compares(subject, figure)) {
		row.change = change_of(subject, figure, trials);
		row.has_relative = change_relative(subject, figure, trials, &row.relative);
		row.matters = row.change.is_real || row.relative.is_real;
	} else {
		row.change.before = value_of(subject, SIDE_OLD, figure);
		row.change.after = value_of(subject, SIDE_NEW, figure);
	}
	return row;
}

/* What comes only at loading has a time for each frame that merely follows the run's length. */
static bool comes_in_most_frames(const struct measures *measures, const struct subject *subject)
{
	const struct side_facts *old = &measures->sides[SIDE_OLD];

	return 2 * value_of(subject, SIDE_OLD, FIGURE_COUNT) * old->runs >= (double)old->frames;
}

/* A parent grows with its child, but its self time does not, so the child ranks first. */
static double effect_of(const struct subject *subject, const struct row *row)
{
	const enum figure own = subject->kind == SUBJECT_ZONE ? FIGURE_SELF : FIGURE_MEAN;
	const double before = value_of(subject, SIDE_OLD, own),
		     after = value_of(subject, SIDE_NEW, own);
	const double calls = value_of(subject, SIDE_OLD, FIGURE_COUNT);
	const double difference = row->change.after - row->change.before;

	if (!subject_compares(subject, own))
		return after * value_of(subject, SIDE_NEW, FIGURE_COUNT) - before * calls;
	if (row->figure == FIGURE_MEAN || row->change.before <= 0)
		return (after - before) * calls;
	return difference / row->change.before * before * calls;
}

static struct row best_row(const struct measures *measures, const struct subject *subject,
			   size_t trials)
{
	struct row best = make_row(subject, FIGURE_MEAN, trials);

	for (size_t i = 1; !best.matters && i < ARRAY_SIZE(other_figures); i++) {
		const enum figure figure = other_figures[i];
		const struct row row = make_row(subject, figure, trials);

		if (row.matters && subject_compares(subject, figure) &&
		    (figure != FIGURE_PER_FRAME || comes_in_most_frames(measures, subject)))
			best = row;
	}
	best.effect = effect_of(subject, &best);
	return best;
}

static int compare_rows(const void *a, const void *b)
{
	const struct row *left = a, *right = b;

	if (left->matters != right->matters)
		return left->matters ? -1 : 1;
	/* Time that one zone gains, a pacing sleep gives up; the gain is the news. */
	if (left->matters && (left->effect > 0) != (right->effect > 0))
		return left->effect > 0 ? -1 : 1;
	if (fabs(left->effect) != fabs(right->effect))
		return fabs(left->effect) > fabs(right->effect) ? -1 : 1;
	return strcmp(left->name->data, right->name->data);
}

static row_list rows_of(const struct measures *measures, enum subject_kind kind,
			struct error *error)
{
	const uint32_t figures = FIGURE_BIT(FIGURE_MEAN) | FIGURE_BIT(FIGURE_MEDIAN) |
				 FIGURE_BIT(FIGURE_PER_FRAME) | FIGURE_BIT(FIGURE_SELF) |
				 FIGURE_BIT(FIGURE_COUNT);
	size_t trials = 0, of_kind = 0;
	row_list rows = { 0 };
	struct subject subject;

	for (size_t i = 0; i < measures->subjects.count; i++) {
		const struct subject_entry *entry = &measures->subjects.items[i];

		trials += entry->has_values[SIDE_OLD] && entry->has_values[SIDE_NEW];
		of_kind += entry->kind == kind;
	}
	trials *= 2; /* the mean and the median; the other figures follow those closely */
	if (!array_reserve(&rows, of_kind, error))
		return rows;
	for (size_t i = 0; i < measures->subjects.count; i++) {
		const struct subject_entry *entry = &measures->subjects.items[i];
		size_t count = 1;

		if (entry->kind != kind ||
		    (!entry->has_values[SIDE_OLD] && !entry->has_values[SIDE_NEW]))
			continue;
		measures_subject(measures, i, kind == SUBJECT_ZONE ? figures : ALL_FIGURES,
				 &subject, error);
		if (kind == SUBJECT_FRAMES && subject_compares(&subject, FIGURE_MEAN))
			count = ARRAY_SIZE(frame_figures);
		for (size_t j = 0; j < count && array_extend(&rows, error); j++)
			rows.items[rows.count - 1] =
				kind == SUBJECT_FRAMES
					? make_row(&subject, frame_figures[j], trials)
					: best_row(measures, &subject, trials);
	}
	if (kind != SUBJECT_FRAMES)
		array_sort(&rows, compare_rows);
	return rows;
}

/* A function that has fewer on both sides cannot have changed by more than its noise. */
#define FEWEST_SAMPLES 10

static row_list tally_rows(const struct tallies *tallies, bool is_of_functions, enum figure figure,
			   struct error *error)
{
	row_list rows = { 0 };

	for (size_t i = 0;
	     tallies->runs[SIDE_OLD] && tallies->runs[SIDE_NEW] && i < tallies->rows.count; i++) {
		const struct tally *tally = &tallies->rows.items[i];
		const uint64_t count =
			MAX(tally->sides[SIDE_OLD].count, tally->sides[SIDE_NEW].count);
		struct row row = { SUBJECT_KIND_COUNT, figure, tally->name,
				   .is_in = { true, true } };

		if (count < (is_of_functions ? FEWEST_SAMPLES : 1) || !array_extend(&rows, error))
			continue;
		row.change = (is_of_functions ? function_change : hitches_change)(tallies, tally);
		row.matters = row.change.is_real;
		row.effect = row.change.after - row.change.before;
		rows.items[rows.count - 1] = row;
	}
	array_sort(&rows, compare_rows);
	return rows;
}

static const char *verdict_of(const struct row *row)
{
	if (!row->is_in[SIDE_OLD])
		return "added";
	if (!row->is_in[SIDE_NEW])
		return "removed";
	if (!row->matters)
		return "noise";
	return row->change.after > row->change.before ? "slower" : "faster";
}

/* ---- Writing ---- */

static const struct column columns[] = {
	{ "verdict", "verdict", COLUMN_TEXT, false },
	{ "figure", "figure", COLUMN_TEXT, false },
	{ "old", "old", COLUMN_LABEL, false },
	{ "new", "new", COLUMN_LABEL, false },
	{ "change", "change", COLUMN_LABEL, false },
	{ "noise", "noise", COLUMN_LABEL, false },
	{ "relative_change", "relative", COLUMN_LABEL, true },
	{ "relative_noise", "noise", COLUMN_LABEL, true },
	{ "effect_ns", "effect", COLUMN_TIME, true },
	{ "device", "device", COLUMN_TEXT, true },
	{ "owner", "owner", COLUMN_TEXT, true },
	{ "name", "name", COLUMN_TEXT, false },
	{ 0 },
};

/* JSON gets numbers, and text gets labels. */
struct listing {
	row_list rows;
	bool as_json;
	struct label labels[MAX_COLUMNS]; /* of the row being written */
	size_t labels_used;
};

static const struct value null_value = { .type = VALUE_NULL },
			  absent_value = { .type = VALUE_ABSENT };

static struct value label_value(struct listing *listing, struct label label)
{
	listing->labels[listing->labels_used] = label;
	return text_value(text_of(listing->labels[listing->labels_used++].text));
}

static struct value number_value(enum figure figure, double number)
{
	return figure_facts[figure].unit == UNIT_TIME ? integer_value(whole_ns(number))
						      : real_value(number);
}

static struct value side_value(struct listing *listing, const struct row *row, enum side side)
{
	const double number = side == SIDE_OLD ? row->change.before : row->change.after;

	if (!row->is_in[side])
		return null_value;
	return listing->as_json ? number_value(row->figure, number)
				: label_value(listing, figure_label(row->figure, number));
}

/* Fills a change and its noise. `change` may be NULL. */
static void fill_change(struct listing *listing, enum figure figure, const struct change *change,
			struct value values[2])
{
	if (!change) {
		values[0] = values[1] = null_value;
	} else if (listing->as_json) {
		values[0] = change->before > 0
				    ? real_value((change->after - change->before) / change->before)
				    : null_value;
		values[1] = number_value(figure, change->noise);
	} else {
		values[0] = label_value(listing, change_label(figure, change));
		values[1] = label_value(listing, noise_label(figure, change));
	}
}

static void fill_row(const struct table *table, size_t index, struct value *values)
{
	struct listing *listing = table->rows;
	const struct row *row = &listing->rows.items[index];
	const bool compares = row->is_in[SIDE_OLD] && row->is_in[SIDE_NEW];

	listing->labels_used = 0;
	values[0] = text_value(text_of(verdict_of(row)));
	values[1] = text_value(text_of(figure_facts[row->figure].name));
	values[2] = side_value(listing, row, SIDE_OLD);
	values[3] = side_value(listing, row, SIDE_NEW);
	fill_change(listing, row->figure, compares ? &row->change : NULL, &values[4]);
	fill_change(listing, row->figure, row->has_relative ? &row->relative : NULL, &values[6]);
	if (row->kind != SUBJECT_ZONE)
		values[6] = values[7] = absent_value;
	values[8] = row->kind != SUBJECT_ZONE && row->kind != SUBJECT_GPU
			    ? absent_value
			    : integer_value(whole_ns(row->effect));
	values[9] = row->kind == SUBJECT_GPU ? name_value(row->device) : absent_value;
	values[10] = row->kind == SUBJECT_FRAMES ? name_value(row->device) : absent_value;
	values[11] = name_value(row->name);
}

static void put_json_heading(const struct measures *measures, struct buffer *out)
{
	struct document document = document_create(out->error);

	for (enum side side = 0; side < SIDES; side++)
		document_set(&document, document.root, side == SIDE_OLD ? "old" : "new",
			     json_pack("{sisIsb}", "runs", (int)measures->sides[side].runs,
				       "frames", (json_int_t)measures->sides[side].frames,
				       "has_gaps", measures->sides[side].run_with_gaps != NULL));
	buffer_put_char(out, '{');
	document_put_members(&document, out);
	document_finish(&document);
}

static void put_heading(const struct measures *measures, struct buffer *out)
{
	for (enum side side = 0; side < SIDES; side++) {
		const struct side_facts *facts = &measures->sides[side];

		buffer_printf(out, "%s  %u run%s, %llu frames%s\n",
			      side == SIDE_OLD ? "Old" : "New", facts->runs,
			      facts->runs == 1 ? "" : "s", (unsigned long long)facts->frames,
			      facts->run_with_gaps ? ", with gaps" : "");
	}
}

static void put_closing(const struct measures *measures, bool has_rows, size_t changes,
			struct buffer *out)
{
	if (!has_rows)
		buffer_printf(out, "\nThere are no frames, zones or GPU jobs to compare.\n");
	else if (!changes)
		buffer_printf(out, "\nNothing changed by more than its noise.\n");
	if (has_rows && MIN(measures->sides[SIDE_OLD].runs, measures->sides[SIDE_NEW].runs) == 1)
		buffer_printf(out,
			      "%sHow much whole runs differ is assumed, not measured; give several "
			      "with --old and --new.\n",
			      changes ? "\n" : "");
}

/* Frees the rows, and returns how many of those that it wrote are changes. */
static size_t put_rows(const char *key, const char *title, struct listing listing, size_t most_rows,
		       struct buffer *out)
{
	struct table table = { key, title, columns, listing.rows.count, 0, fill_row, &listing };
	size_t changes = 0;

	table_limit(&table, most_rows);
	for (size_t i = 0; i < table.count; i++)
		changes += listing.rows.items[i].matters;
	if (listing.as_json)
		buffer_put_char(out, ',');
	(listing.as_json ? table_put_json : table_put_text)(&table, out);
	free(listing.rows.items);
	return changes;
}

void write_diff(const struct differences *differences, bool as_json, size_t most_rows,
		struct buffer *out)
{
	const struct measures *measures = &differences->measures;
	const struct {
		const char *key, *title;
		row_list rows;
	} tables[] = {
		{ "frames", "Frames", rows_of(measures, SUBJECT_FRAMES, out->error) },
		{ "hitches", "Time lost to hitches, by cause",
		  tally_rows(&differences->hitches, false, FIGURE_TOTAL, out->error) },
		{ "zones",
		  measures->has_discounted ? "Zones (without their waits for a CPU)" : "Zones",
		  rows_of(measures, SUBJECT_ZONE, out->error) },
		{ "functions", "Functions' own time, from samples",
		  tally_rows(&differences->functions, true,
			     differences->has_functions_per_frame ? FIGURE_PER_FRAME : FIGURE_TOTAL,
			     out->error) },
		{ "gpu", "GPU queues", rows_of(measures, SUBJECT_GPU, out->error) },
	};
	size_t changes = 0;

	(as_json ? put_json_heading : put_heading)(measures, out);
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		changes += put_rows(tables[i].key, tables[i].title,
				    (struct listing){ tables[i].rows, .as_json = as_json },
				    most_rows, out);
	if (as_json)
		buffer_put(out, TEXT("\n}\n"));
	else
		put_closing(measures, measures->subjects.count || differences->functions.rows.count,
			    changes, out);
}
