#include "exporters/diff.h"

#include <math.h>
#include <stdio.h>

#include "exporters/text.h"

struct label figure_label(enum figure figure, double value)
{
	struct label label;

	if (figure_facts[figure].unit == UNIT_TIME)
		return duration_label(llround(fmax(fmin(value, 0x1p62), -0x1p62)));
	if (figure_facts[figure].unit == UNIT_SHARE)
		snprintf(label.text, sizeof(label.text), "%.1f%%", 100 * value);
	else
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
		snprintf(label.text, sizeof(label.text), "%s%.1f%%", sign,
			 100 * fabs(difference) / base);
	else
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
	const struct subject *subject;
	enum figure figure;
	struct change change; /* of a subject that one side lacks, only the other's value */
	struct change among_peers;
	bool has_peers, matters;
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
	struct row row = { subject, figure, .matters = true };

	if (subject_compares(subject, figure)) {
		row.change = change_of(subject, figure, trials);
		row.has_peers = change_among_peers(subject, figure, trials, &row.among_peers);
		row.matters = row.change.is_real || row.among_peers.is_real;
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
static double effect_of(const struct row *row)
{
	const struct subject *subject = row->subject;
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
	best.effect = effect_of(&best);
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
	return strcmp(left->subject->name->data, right->subject->name->data);
}

static row_list rows_of(const struct measures *measures, enum subject_kind kind,
			struct error *error)
{
	row_list rows = { 0 };
	size_t trials = 0;

	for (size_t i = 0; i < measures->subjects.count; i++)
		trials += subject_compares(measures->subjects.items[i], FIGURE_MEAN);
	trials *= 2; /* the mean and the median; the other figures follow those closely */
	for (size_t i = 0; i < measures->subjects.count; i++) {
		const struct subject *subject = measures->subjects.items[i];
		size_t count = 1;

		if (subject->kind != kind || (!subject_has(subject, SIDE_OLD, FIGURE_MEAN) &&
					      !subject_has(subject, SIDE_NEW, FIGURE_MEAN)))
			continue;
		if (kind == SUBJECT_FRAMES && subject_compares(subject, FIGURE_MEAN))
			count = ARRAY_SIZE(frame_figures);
		for (size_t j = 0; j < count && array_extend(&rows, error); j++)
			rows.items[rows.count - 1] =
				kind == SUBJECT_FRAMES ? make_row(subject, frame_figures[j], trials)
						       : best_row(measures, subject, trials);
	}
	if (kind != SUBJECT_FRAMES)
		array_sort(&rows, compare_rows);
	return rows;
}

static const char *verdict_of(const struct row *row)
{
	if (!subject_has(row->subject, SIDE_OLD, row->figure))
		return "added";
	if (!subject_has(row->subject, SIDE_NEW, row->figure))
		return "removed";
	if (!row->matters)
		return "noise";
	return row->change.after > row->change.before ? "slower" : "faster";
}

/* ---- Writing ---- */

static json_t *number_of(enum figure figure, double value)
{
	return figure_facts[figure].unit == UNIT_TIME ? json_integer(llround(fmin(value, 0x1p62)))
						      : json_real(value);
}

static void set_value(struct document *document, json_t *object, const struct row *row,
		      enum side side, bool as_json)
{
	const double value = side == SIDE_OLD ? row->change.before : row->change.after;

	document_set(document, object, side == SIDE_OLD ? "old" : "new",
		     !subject_has(row->subject, side, row->figure) ? json_null()
		     : as_json					   ? number_of(row->figure, value)
			       : json_string(figure_label(row->figure, value).text));
}

static void set_change(struct document *document, json_t *object, const char *const keys[2],
		       enum figure figure, const struct change *change, bool as_json)
{
	if (as_json) {
		document_set(document, object, keys[0],
			     change && change->before > 0
				     ? json_real((change->after - change->before) / change->before)
				     : json_null());
		document_set(document, object, keys[1],
			     change ? number_of(figure, change->noise) : json_null());
	} else if (change) {
		document_set(document, object, keys[0],
			     json_string(change_label(figure, change).text));
		document_set(document, object, keys[1],
			     json_string(noise_label(figure, change).text));
	}
}

static void add_row(struct document *document, json_t *table, const struct row *row, bool as_json)
{
	static const char *const plain_keys[] = { "change", "noise" };
	static const char *const peer_keys[] = { "relative_change", "relative_noise" };
	const bool compares = subject_compares(row->subject, row->figure);
	json_t *object = document_append(document, table, json_object());

	document_set(document, object, "name", document_name(row->subject->name));
	if (row->subject->kind == SUBJECT_GPU)
		document_set(document, object, "device", document_name(row->subject->device));
	document_set(document, object, "figure", json_string(figure_facts[row->figure].name));
	document_set(document, object, "verdict", json_string(verdict_of(row)));
	set_value(document, object, row, SIDE_OLD, as_json);
	set_value(document, object, row, SIDE_NEW, as_json);
	set_change(document, object, plain_keys, row->figure, compares ? &row->change : NULL,
		   as_json);
	if (row->subject->kind == SUBJECT_ZONE)
		set_change(document, object, peer_keys, row->figure,
			   row->has_peers ? &row->among_peers : NULL, as_json);
	if (row->subject->kind != SUBJECT_FRAMES)
		document_set(document, object, "effect_ns",
			     json_integer(llround(fmax(fmin(row->effect, 0x1p62), -0x1p62))));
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

static void put_closing(const struct measures *measures, size_t changes, struct buffer *out)
{
	if (!measures->subjects.count)
		buffer_printf(out, "\nThere are no frames, zones or GPU jobs to compare.\n");
	else if (!changes)
		buffer_printf(out, "\nNothing changed by more than its noise.\n");
	if (measures->subjects.count &&
	    MIN(measures->sides[SIDE_OLD].runs, measures->sides[SIDE_NEW].runs) == 1)
		buffer_printf(out,
			      "%sHow much whole runs differ is assumed, not measured; give several "
			      "with --old and --new.\n",
			      changes ? "\n" : "");
}

void write_diff(const struct measures *measures, bool as_json, size_t most_rows, struct buffer *out)
{
	static const char *const keys[] = { "frames", "zones", "gpu" };
	static const char *const titles[] = { "Frames", "Zones", "GPU queues" };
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
		{ "name", "name", COLUMN_TEXT, false },
		{ 0 },
	};
	struct document document = document_create(out->error);
	size_t changes = 0;

	if (!as_json)
		put_heading(measures, out);
	for (enum side side = 0; side < SIDES; side++)
		document_set(&document, document.root, side == SIDE_OLD ? "old" : "new",
			     json_pack("{sisIsb}", "runs", (int)measures->sides[side].runs,
				       "frames", (json_int_t)measures->sides[side].frames,
				       "has_gaps", measures->sides[side].run_with_gaps != NULL));
	for (enum subject_kind kind = 0; kind < SUBJECT_KIND_COUNT; kind++) {
		const row_list rows = rows_of(measures, kind, out->error);
		const size_t shown = MIN(rows.count, most_rows);
		json_t *table = document_set(&document, document.root, keys[kind], json_array());

		for (size_t i = 0; i < shown; i++) {
			add_row(&document, table, &rows.items[i], as_json);
			changes += rows.items[i].matters;
		}
		if (!as_json)
			text_put_table(out,
				       kind == SUBJECT_ZONE && measures->has_discounted
					       ? "Zones (without their waits for a CPU)"
					       : titles[kind],
				       columns, table, rows.count - shown);
		free(rows.items);
	}
	if (!as_json) {
		put_closing(measures, changes, out);
	} else if (!out->error->failed) {
		document_put_json(&document, out, JSON_INDENT(2));
		buffer_put_char(out, '\n');
	}
	document_finish(&document);
}
