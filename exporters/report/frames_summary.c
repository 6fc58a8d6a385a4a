/* Each frame set's budget, percentiles, causes and recurring hitches. */
#include "common/units.h"
#include "exporters/report/frames.h"

/* PresentMon's name for the same interval. */
static const char *metric_name(const struct frame_set *set)
{
	if (set->kind == SOURCE_PRESENTS)
		return "MsBetweenPresents";
	if (set->kind == SOURCE_FLIPS)
		return "MsBetweenDisplayChange";
	return set->has_pauses ? "Duration" : "FrameTime";
}

/* A rate means nothing for frames with pauses between them. */
static json_t *rate_of(const struct frame_summary *summary, int64_t length)
{
	return length > 0 && !summary->set->has_pauses
		       ? json_real((double)NS_PER_S / (double)length)
		       : json_null();
}

static void add_recurrence(struct document *document, json_t *row,
			   const struct recurrence *recurrence)
{
	document_set(document, row, "period_ns", json_integer(recurrence->period));
	document_set(document, row, "count", json_integer((json_int_t)recurrence->count));
	document_set(document, row, "cause",
		     recurrence->cause < CAUSE_COUNT
			     ? json_string(frame_cause_name(recurrence->cause))
			     : json_null());
	document_set(document, row, "culprit",
		     recurrence->culprit.length ? document_text(recurrence->culprit) : json_null());
}

static void add_histogram(struct document *document, json_t *bins,
			  const struct frame_summary *summary)
{
	for (size_t i = 0; i < HISTOGRAM_BINS; i++) {
		json_t *bin = document_append(document, bins, json_object());

		document_set(document, bin, "below_ns",
			     document_time(i < HISTOGRAM_BINS - 1 ? histogram_bound(summary, i)
								  : NO_TIME));
		document_set(document, bin, "frames",
			     json_integer((json_int_t)summary->histogram[i]));
	}
}

static void add_slow_run(struct document *document, json_t *row, const struct slow_run *run)
{
	document_set(document, row, "start_ns", json_integer(run->start));
	document_set(document, row, "dur_ns", json_integer(run->end - run->start));
	document_set(document, row, "first_index", json_integer((json_int_t)run->first));
	document_set(document, row, "last_index", json_integer((json_int_t)run->last));
	document_set(document, row, "median_ns", json_integer(run->median));
	document_set(document, row, "verdict", text_or_null(run->sentence));
}

/* The names are PresentMon's. It is null without values. */
static void add_times(struct document *document, json_t *row, const char *key, const char *metric,
		      struct distribution *times)
{
	json_t *figures =
		document_set(document, row, key, times->count ? json_object() : json_null());

	if (!times->count)
		return;
	document_set(document, figures, "metric", json_string(metric));
	document_set(document, figures, "frames", json_integer((json_int_t)times->count));
	document_set(document, figures, "median_ns",
		     json_integer(distribution_percentile(times, 50)));
	document_set(document, figures, "p95_ns", json_integer(distribution_percentile(times, 95)));
	document_set(document, figures, "max_ns", json_integer(times->greatest));
}

static void add_balance(struct document *document, json_t *row, struct frame_summary *summary)
{
	const bool is_shown = summary->until_displayed.count;
	json_t *bounds = document_set(document, row, "frames_by_bound", json_object());

	for (enum frame_bound bound = BOUND_CPU; bound < BOUND_COUNT; bound++)
		document_set(document, bounds, frame_bound_name(bound),
			     json_integer((json_int_t)summary->by_bound[bound]));
	add_times(document, row, "gpu_busy", "MsGPUBusy", &summary->gpu_busy);
	add_times(document, row, "until_displayed", "MsUntilDisplayed", &summary->until_displayed);
	document_set(document, row, "dropped",
		     is_shown ? json_integer((json_int_t)summary->dropped) : json_null());
	document_set(document, row, "shown_unevenly",
		     is_shown ? json_integer((json_int_t)summary->shown_unevenly) : json_null());
}

static void add_set(struct document *document, json_t *row, struct frame_summary *summary)
{
	const struct distribution *durations = &summary->durations;
	const int64_t mean =
		durations->count ? durations->total / (int64_t)durations->count : NO_TIME;
	json_t *causes, *recurring, *slow_runs;

	document_set(document, row, "set", document_text(summary->set->name));
	document_set_thread(document, row, summary->set->thread);
	document_set(document, row, "source", json_string(source_kind_name(summary->set->kind)));
	document_set(document, row, "surface", surface_or_null(summary->set));
	document_set(document, row, "main", json_boolean(summary->is_main));
	document_set(document, row, "metric", json_string(metric_name(summary->set)));
	document_set(document, row, "frames", json_integer((json_int_t)summary->count));
	document_set(document, row, "incomplete",
		     json_integer((json_int_t)summary->unjudged + (json_int_t)summary->unfinished));
	document_set(document, row, "unjudged", json_integer((json_int_t)summary->unjudged));
	document_set(document, row, "budget_ns", json_integer(summary->budget));
	document_set(document, row, "budget_from",
		     json_string(budget_origin_name(summary->budget_origin)));
	document_set(document, row, "late_after_ns", json_integer(summary->late_after));
	document_set(document, row, "mean_ns", document_time(mean));
	document_set(document, row, "median_ns", document_time(summary->median));
	document_set(document, row, "p95_ns", document_time(summary->p95));
	document_set(document, row, "p99_ns", document_time(summary->p99));
	document_set(document, row, "max_ns", document_time(summary->worst));
	document_set(document, row, "fps", rate_of(summary, mean));
	document_set(document, row, "one_percent_low_fps",
		     rate_of(summary, summary->slowest_percent));
	document_set(document, row, "point_one_percent_low_fps",
		     rate_of(summary, summary->slowest_permille));
	document_set(document, row, "mean_change_ns", document_time(summary->mean_change));
	document_set(document, row, "idle_ns", json_integer(summary->idle));
	document_set(document, row, "longest_idle_ns", json_integer(summary->longest_idle));
	document_set(document, row, "late", json_integer((json_int_t)summary->late));
	document_set(document, row, "lost_ns", json_integer(summary->lost));
	add_histogram(document, document_set(document, row, "histogram", json_array()), summary);
	slow_runs = document_set(document, row, "slow_runs", json_array());
	for (size_t i = 0; i < summary->slow_run_count; i++)
		if (summary->slow_runs[i].count)
			add_slow_run(document, document_append(document, slow_runs, json_object()),
				     &summary->slow_runs[i]);

	causes = document_set(document, row, "late_by_cause", json_object());
	for (enum frame_cause cause = 0; cause < CAUSE_COUNT; cause++)
		document_set(document, causes, frame_cause_name(cause),
			     json_integer((json_int_t)summary->late_by_cause[cause]));
	recurring = document_set(document, row, "recurring", json_array());
	for (size_t i = 0; i < summary->recurrences.count; i++)
		add_recurrence(document, document_append(document, recurring, json_object()),
			       &summary->recurrences.items[i]);
	add_balance(document, row, summary);
}

void frames_add_summary(struct document *document, const struct frames *frames, int64_t origin)
{
	json_t *sets;

	document_set(document, document->root, "frame_source",
		     frames->summaries.count
			     ? json_string(source_kind_name(frames->summaries.items[0].set->kind))
			     : json_null());
	sets = document_set(document, document->root, "frame_sets", json_array());
	for (size_t i = 0; i < frames->summaries.count; i++)
		add_set(document, document_append(document, sets, json_object()),
			&frames->summaries.items[i]);
	frames_add_causes(document, frames, origin);
}

void put_member(struct buffer *out, const char *before, const json_t *object, const char *key,
		enum column_kind kind)
{
	const json_t *value = json_object_get(object, key);

	if (value && !json_is_null(value)) {
		buffer_put(out, text_of(before));
		text_put_value(out, kind, value);
	}
}

static const char *budget_phrase(const json_t *set)
{
	static const char *const phrases[] = {
		[BUDGET_GIVEN] = ", as given",
		[BUDGET_DISPLAY] = ", from the display's period",
		[BUDGET_MEDIAN] = ", from the median",
		[BUDGET_ASSUMED] = ", assumed, since no two frames come in a row",
	};
	const char *name = json_string_value(json_object_get(set, "budget_from"));
	enum budget_origin origin = BUDGET_GIVEN;

	while (origin < BUDGET_ASSUMED && strcmp(name, budget_origin_name(origin)) != 0)
		origin++;
	return phrases[origin];
}

static void print_lateness(const json_t *set, struct buffer *out)
{
	const json_t *causes = json_object_get(set, "late_by_cause"),
		     *recurring = json_object_get(set, "recurring");
	const json_t *slow_runs = json_object_get(set, "slow_runs");
	const json_int_t unjudged = json_integer_value(json_object_get(set, "unjudged"));
	const char *separator = ": ";

	put_member(out, "\n  Late        ", set, "late", COLUMN_NUMBER);
	put_member(out, " of ", set, "frames", COLUMN_NUMBER);
	for (enum frame_cause cause = 0; cause < CAUSE_COUNT; cause++) {
		if (json_integer_value(json_object_get(causes, frame_cause_name(cause)))) {
			put_member(out, separator, causes, frame_cause_name(cause), COLUMN_NUMBER);
			buffer_printf(out, " %s", frame_cause_name(cause));
			separator = ", ";
		}
	}
	if (json_integer_value(json_object_get(set, "shown_unevenly"))) {
		put_member(out, "\n  Uneven      ", set, "shown_unevenly", COLUMN_NUMBER);
		buffer_put(out, TEXT(" were presented in time, but reached the display late"));
	}
	if (json_integer_value(json_object_get(set, "lost_ns")))
		put_member(out, "\n  Time lost   ", set, "lost_ns", COLUMN_TIME);
	for (size_t i = 0; i < json_array_size(slow_runs); i++) {
		const json_t *run = json_array_get(slow_runs, i);

		put_member(out, "\n  Slow run    frames ", run, "first_index", COLUMN_NUMBER);
		put_member(out, " to ", run, "last_index", COLUMN_NUMBER);
		put_member(out, ", of ", run, "median_ns", COLUMN_TIME);
		put_member(out, " each: ", run, "verdict", COLUMN_TEXT);
	}
	if (json_integer_value(json_object_get(set, "idle_ns"))) {
		put_member(out, "\n  Idle        ", set, "idle_ns", COLUMN_TIME);
		put_member(out, " with nothing asked for is left out; the longest pause is ", set,
			   "longest_idle_ns", COLUMN_TIME);
	}
	if (unjudged) {
		put_member(out, "\n  Not judged  ", set, "unjudged", COLUMN_NUMBER);
		buffer_put(out, TEXT(", for which some events were not recorded"));
	}
	if (json_integer_value(json_object_get(set, "incomplete")) > unjudged)
		buffer_put(
			out,
			TEXT("\n  Unfinished  the last, which counts with the time that it had taken"));
	for (size_t i = 0; i < json_array_size(recurring); i++) {
		const json_t *recurrence = json_array_get(recurring, i);

		put_member(out, "\n  Recurring   ", recurrence, "count", COLUMN_NUMBER);
		put_member(out, " hitches, one every ", recurrence, "period_ns", COLUMN_TIME);
		put_member(out, ": ", recurrence, "cause", COLUMN_TEXT);
		put_member(out, ", ", recurrence, "culprit", COLUMN_TEXT);
	}
}

static void print_times(const json_t *times, struct buffer *out)
{
	if (!json_is_object(times))
		return;
	buffer_printf(out, "\n  %-10s  ", json_string_value(json_object_get(times, "metric")));
	put_member(out, "median ", times, "median_ns", COLUMN_TIME);
	put_member(out, ", 95% ", times, "p95_ns", COLUMN_TIME);
	put_member(out, ", worst ", times, "max_ns", COLUMN_TIME);
}

static void print_balance(const json_t *set, struct buffer *out)
{
	static const char *const words[] = {
		[BOUND_CPU] = "CPU-bound", [BOUND_GPU] = "GPU-bound", [BOUND_PACED] = "paced"
	};
	const json_t *bounds = json_object_get(set, "frames_by_bound");
	const double all = json_number_value(json_object_get(set, "frames"));
	const char *separator = "\n  Balance     ";

	print_times(json_object_get(set, "gpu_busy"), out);
	for (enum frame_bound bound = BOUND_CPU; bound < BOUND_COUNT; bound++) {
		const double count =
			json_number_value(json_object_get(bounds, frame_bound_name(bound)));

		if (count < 1)
			continue;
		buffer_printf(out, "%s%.1f%% %s", separator, 100 * count / all, words[bound]);
		separator = ", ";
	}
	print_times(json_object_get(set, "until_displayed"), out);
	if (json_integer_value(json_object_get(set, "dropped")))
		put_member(out, "; never shown: ", set, "dropped", COLUMN_NUMBER);
}

static json_int_t frames_in(const json_t *bins, size_t bin)
{
	return json_integer_value(json_object_get(json_array_get(bins, bin), "frames"));
}

/* The bars grow with the logarithm, so that a single hitch shows beside thousands of frames. */
static void print_histogram(const json_t *bins, struct buffer *out)
{
	const char *heading = "Histogram";
	size_t used = 0;

	for (size_t i = 0; i < json_array_size(bins); i++)
		used += frames_in(bins, i) > 0;
	for (size_t i = 0; used > 1 && i < json_array_size(bins); i++) {
		const bool is_last = i + 1 == json_array_size(bins);
		const json_t *bound =
			json_object_get(json_array_get(bins, i - is_last), "below_ns");

		if (!frames_in(bins, i))
			continue;
		buffer_printf(out, "\n  %-10s  %-5s %8s %7lld ", heading,
			      is_last ? "from" : "below",
			      duration_label(json_integer_value(bound)).text, frames_in(bins, i));
		for (json_int_t left = frames_in(bins, i); left; left /= 2)
			buffer_put_char(out, '#');
		heading = "";
	}
}

static void print_set(const json_t *set, struct buffer *out)
{
	const char *metric = json_string_value(json_object_get(set, "metric"));

	put_member(out, " \"", set, "set", COLUMN_TEXT);
	buffer_put_char(out, '"');
	if (json_integer_value(json_object_get(set, "surface")) > 1)
		put_member(out, ", surface ", set, "surface", COLUMN_NUMBER);
	put_member(out, ", thread ", set, "tid", COLUMN_NUMBER);
	put_member(out, " ", set, "thread", COLUMN_TEXT);
	put_member(out, ", process ", set, "pid", COLUMN_NUMBER);
	put_member(out, " ", set, "process", COLUMN_TEXT);

	put_member(out, "\n  Budget      ", set, "budget_ns", COLUMN_TIME);
	buffer_put(out, text_of(budget_phrase(set)));
	put_member(out, "; late beyond ", set, "late_after_ns", COLUMN_TIME);
	if (!json_is_null(json_object_get(set, "median_ns")))
		buffer_printf(out, "\n  %-10s  ", metric);
	put_member(out, "median ", set, "median_ns", COLUMN_TIME);
	put_member(out, ", 95% ", set, "p95_ns", COLUMN_TIME);
	put_member(out, ", 99% ", set, "p99_ns", COLUMN_TIME);
	put_member(out, ", worst ", set, "max_ns", COLUMN_TIME);
	put_member(out, ", mean change ", set, "mean_change_ns", COLUMN_TIME);
	put_member(out, "\n  FPS         average ", set, "fps", COLUMN_REAL);
	put_member(out, ", 1% low ", set, "one_percent_low_fps", COLUMN_REAL);
	put_member(out, ", 0.1% low ", set, "point_one_percent_low_fps", COLUMN_REAL);
	print_balance(set, out);
	print_lateness(set, out);
	print_histogram(json_object_get(set, "histogram"), out);
	buffer_put_char(out, '\n');
}

void frames_print_summary(const json_t *root, struct buffer *out, bool follows_text)
{
	const json_t *sets = json_object_get(root, "frame_sets");

	for (size_t i = 0; i < json_array_size(sets); i++) {
		buffer_put(out, i || follows_text ? TEXT("\nFrames") : TEXT("Frames"));
		if (json_array_size(sets) > 1)
			buffer_printf(out, " of set %zu,", i + 1);
		put_member(out, " from ", json_array_get(sets, i), "source", COLUMN_TEXT);
		print_set(json_array_get(sets, i), out);
	}
}
