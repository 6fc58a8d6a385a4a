/* `frames --frame N`: one frame beside a usual one. */
#include <inttypes.h>

#include "common/escape.h"
#include "exporters/report/frames.h"

#define DEEPEST_INDENT 40

static const struct {
	const char *key, *title;
} sections[COMPARED_SECTION_COUNT] = {
	[COMPARED_ZONES] = { "zones", "Zones" },
	[COMPARED_CALLS] = { "calls", "Calls, from samples" },
	[COMPARED_WAITS] = { "waits", "Waits" },
	[COMPARED_WAITING_CALLS] = { "waiting_calls", "Calls that waited" },
	[COMPARED_OTHERS] = { "others", "What else ran" },
};

struct chosen {
	const struct export_request *request;
	const struct frames *frames;
	struct document *document; /* for JSON; else NULL */
	bool was_found;
};

/* Such a frame need not be late to be slow, and the ranking points at one. */
static void put_slow_run(const struct chosen *chosen, const struct slow_run *run)
{
	struct buffer *out = chosen->request->out;

	if (chosen->document) {
		document_set(chosen->document, chosen->document->root, "slow_run",
			     text_or_null(run->sentence));
		return;
	}
	buffer_printf(out, "in the slow run of frames %" PRIu64 " to %" PRIu64 ": ", run->first,
		      run->last);
	escape_terminal(out, run->sentence);
	buffer_put_char(out, '\n');
}

static void take_frame(void *context, const struct frame *frame)
{
	struct chosen *chosen = context;
	const struct export_request *request = chosen->request;
	const int64_t origin = trace_facts(request->trace)->start;
	const struct frame_span *span = &frame->span;

	if (frame->summary->place || span->index != request->frames.compared_index)
		return;
	chosen->was_found = true;
	if (chosen->document) {
		json_t *row = document_set(chosen->document, chosen->document->root, "frame",
					   json_object());

		frame_fill_row(chosen->document, row, frame);
		document_set(chosen->document, row, "late", json_boolean(frame->late));
	} else if (frame->verdict) {
		put_late_frame(request->out, chosen->frames, frame, origin);
	} else {
		buffer_printf(request->out,
			      "frame %-4" PRIu64 "  %4.1f ms (budget %.1f)  %s  [at %.3f s]\n",
			      span->index, (double)(span->end - span->start) / NS_PER_MS,
			      (double)frame->budget / NS_PER_MS,
			      span->lacks_events ? "not judged, since events are missing"
						 : "not late",
			      (double)(span->start - origin) / NS_PER_S);
	}
	if (frame->slow_run)
		put_slow_run(chosen, frame->slow_run);
}

static void add_rows(struct document *document, const struct frames *frames)
{
	for (size_t i = 0; i < COMPARED_SECTION_COUNT; i++)
		document_set(document, document->root, sections[i].key, json_array());
	for (size_t i = 0; i < frames->comparison.count; i++) {
		const struct comparison_row *row = &frames->comparison.items[i];
		json_t *object = document_append(
			document, json_object_get(document->root, sections[row->section].key),
			json_object());

		document_set(document, object, "name", document_text(row->name));
		document_set(document, object, "place", text_or_null(row->place));
		document_set(document, object, "depth", json_integer(row->depth));
		document_set(document, object, "time_ns", json_integer(row->time));
		document_set(document, object, "usual_ns", json_integer(row->usual));
	}
}

static void print_rows(const struct frames *frames, struct buffer *out)
{
	for (size_t i = 0; i < frames->comparison.count; i++) {
		const struct comparison_row *row = &frames->comparison.items[i];
		const bool has_grown = row->time - row->usual > row->usual / 10;

		if (!i || row[-1].section != row->section)
			buffer_printf(out, "\n%s\n  %8s  %8s  %8s\n", sections[row->section].title,
				      "time", "usual", "grew");
		buffer_printf(out, "  %8s  %8s  %8s  %*s", duration_label(row->time).text,
			      row->usual ? duration_label(row->usual).text : "-",
			      has_grown ? duration_label(row->time - row->usual).text : "",
			      2 * (int)MIN(row->depth, DEEPEST_INDENT), "");
		escape_terminal(out, row->name);
		if (row->place.length && !text_equals(row->place, row->name)) {
			buffer_put(out, TEXT("  ("));
			escape_terminal(out, row->place);
			buffer_put_char(out, ')');
		}
		buffer_put_char(out, '\n');
	}
}

static void explain_absence(const struct export_request *request, const struct frames *frames,
			    struct error *error)
{
	const uint64_t index = request->frames.compared_index;
	const struct frame_summary *summary =
		frames->summaries.count ? frames->summaries.items : NULL;

	if (summary ? index < summary->set->count : frames->exist)
		error_set(error, "frame %" PRIu64 " is not in what --from, --to or --pid chose",
			  index);
	else
		error_set(error,
			  "there is no frame %" PRIu64 " among the %" PRIu64
			  " of the main set, which count from 0",
			  index, summary ? summary->set->count : 0);
}

void write_frame_comparison(const struct export_request *request, struct frames *frames,
			    bool as_json)
{
	struct error *error = request->out->error;
	struct document document = document_create(error);
	struct chosen chosen = { request, frames, as_json ? &document : NULL, false };

	if (frames_judge(frames, take_frame, &chosen) && !chosen.was_found) {
		explain_absence(request, frames, error);
	} else if (as_json) {
		add_rows(&document, frames);
		document_put_json(&document, request->out, JSON_INDENT(2));
		buffer_put_char(request->out, '\n');
	} else {
		print_rows(frames, request->out);
	}
	document_finish(&document);
}
