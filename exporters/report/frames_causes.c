/* The causes of late frames, ranked by the time that they cost. */
#include <inttypes.h>

#include "exporters/report/frames.h"

static json_t *sentence_of(const struct ranked_cause *cause, int64_t origin, struct error *error)
{
	const struct slow_run *run = cause->slow_run;
	struct buffer text;
	json_t *sentence;

	buffer_init(&text, error);
	if (run)
		buffer_printf(&text, "every frame took about %s from %.1f s to %.1f s, ",
			      duration_label(run->median).text,
			      (double)(run->start - origin) / NS_PER_S,
			      (double)(run->end - origin) / NS_PER_S);
	buffer_put(&text, cause->gist);
	sentence = document_text(buffer_text(&text));
	buffer_finish(&text);
	return sentence;
}

void frames_add_causes(struct document *document, const struct frames *frames, int64_t origin)
{
	json_t *rows = document_set(document, document->root, "causes", json_array());

	for (size_t i = 0; i < frames->causes.count; i++) {
		const struct ranked_cause *cause = &frames->causes.items[i];
		json_t *row = document_append(document, rows, json_object());

		document_set(document, row, "cost_ns", json_integer(cause->cost));
		document_set(document, row, "frames", json_integer((json_int_t)cause->count));
		document_set(document, row, "sentence",
			     sentence_of(cause, origin, document->error));
		document_set(document, row, "cause", json_string(frame_cause_name(cause->cause)));
		document_set(document, row, "culprit", text_or_null(cause->culprit));
		document_set(document, row, "activity",
			     text_or_null(text_of(work_kind_name(cause->work))));
		document_set(document, row, "function", text_or_null(cause->function));
		document_set(document, row, "caller", text_or_null(cause->caller));
		document_set(document, row, "slow_run", json_boolean(cause->slow_run));
		document_set(document, row, "set", document_text(cause->summary->set->name));
		document_set(document, row, "set_place",
			     json_integer((json_int_t)cause->summary->place));
		document_set(document, row, "worst_index",
			     json_integer((json_int_t)cause->worst_index));
	}
}

static int64_t member(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static void print_heading(const json_t *sets, struct buffer *out)
{
	int64_t late = 0, frames = 0, lost = 0, runs = 0;

	for (size_t i = 0; i < json_array_size(sets); i++) {
		const json_t *set = json_array_get(sets, i);

		if (!json_is_true(json_object_get(set, "main")))
			continue;
		late += member(set, "late");
		frames += member(set, "frames");
		lost = saturating_add(lost, member(set, "lost_ns"));
		runs += (int64_t)json_array_size(json_object_get(set, "slow_runs"));
	}
	buffer_printf(out, "\n%" PRId64 " of %" PRId64 " frames %s late", late, frames,
		      late == 1 ? "was" : "were");
	if (runs)
		buffer_printf(out, ", and %" PRId64 " %s slow, which", runs,
			      runs == 1 ? "run of frames was" : "runs of frames were");
	else
		buffer_put(out, TEXT(", and"));
	buffer_printf(out, " cost %s\n", duration_label(lost).text);
}

void frames_print_causes(const json_t *root, struct buffer *out, size_t most)
{
	const json_t *causes = json_object_get(root, "causes");
	const size_t count = json_array_size(causes);

	if (count)
		print_heading(json_object_get(root, "frame_sets"), out);
	for (size_t i = 0; i < MIN(count, most); i++) {
		const json_t *cause = json_array_get(causes, i);

		buffer_printf(out, "  %7s %4" PRId64 " %-6s",
			      duration_label(member(cause, "cost_ns")).text,
			      member(cause, "frames"),
			      member(cause, "frames") == 1 ? "frame" : "frames");
		put_member(out, "  ", cause, "sentence", COLUMN_TEXT);
		buffer_printf(out, "  [frame %" PRId64, member(cause, "worst_index"));
		if (member(cause, "set_place"))
			buffer_printf(out, " of set %" PRId64, member(cause, "set_place") + 1);
		buffer_put(out, TEXT("]\n"));
	}
	if (count > most)
		buffer_printf(out,
			      "  and %zu smaller causes, which 'tracemark frames --all' lists\n",
			      count - most);
}
