/* Late frames, as lines or as JSON objects. They are written as they come. */
#include "exporters/report/frames.h"

#include <inttypes.h>

#include "common/escape.h"
#include "common/heap.h"
#include "common/units.h"
#include "exporters/tables/members.h"

#define WORST_IN_A_REPORT 10

/* Lets through the longest late frames, up to a number. */
struct selection {
	struct heap_entry *longest;
	size_t room, count;
	uint64_t late;
};

struct listing {
	const struct export_request *request;
	const struct frames *frames;
	struct selection selection;
	struct document *document; /* in a report */
	json_t *rows;
	bool has_rows;
};

static struct heap_entry rank_of(const struct frame *frame)
{
	return (struct heap_entry){ frame->span.end - frame->span.start,
				    hash_pair(frame->span.index, frame->span.set->index), NULL };
}

static void rank_frame(void *context, const struct frame *frame)
{
	struct selection *selection = context;
	const struct heap_entry entry = rank_of(frame);

	if (!frame->is_hitch)
		return;
	selection->late++;
	if (selection->count < selection->room) {
		selection->longest[selection->count++] = entry;
		heap_build(selection->longest, selection->count);
	} else if (heap_before(selection->longest, &entry)) {
		*selection->longest = entry;
		heap_sink(selection->longest, selection->count, 0);
	}
}

static bool is_listed(const struct listing *listing, const struct frame *frame)
{
	const struct heap_entry entry = rank_of(frame);

	return frame->is_hitch &&
	       (!listing->selection.count || !heap_before(&entry, listing->selection.longest));
}

/* Returns how many late frames were left out. */
static uint64_t list_frames(struct listing *listing, struct frames *frames, size_t most,
			    frame_visit *visit)
{
	struct selection *selection = &listing->selection;

	if (most != SIZE_MAX) {
		selection->room = most;
		selection->longest =
			allocate(most, sizeof(*selection->longest), listing->request->out->error);
		if (selection->longest)
			frames_list(frames, rank_frame, selection);
	}
	frames_judge(frames, visit, listing);
	free(selection->longest);
	return selection->late - selection->count;
}

void put_late_frame(struct buffer *out, const struct frames *frames, const struct frame *frame,
		    int64_t origin)
{
	const struct frame_span *span = &frame->span;
	const double budget = (double)frame->budget / NS_PER_MS;

	buffer_printf(out, "frame %-4" PRIu64 "  %4.1f ms (budget %.*f)  ", span->index,
		      (double)(span->end - span->start) / NS_PER_MS, budget < 1 ? 2 : 1, budget);
	escape_terminal(out, frame->verdict->sentence);
	buffer_printf(out, "  [at %.3f s", (double)(span->start - origin) / NS_PER_S);
	if (frames->summaries.count > 1) {
		buffer_printf(out, " in set %zu, ", frame->summary->place + 1);
		escape_terminal(out, span->set->name);
	}
	buffer_put(out, span->is_unfinished ? TEXT("; it had not ended]\n") : TEXT("]\n"));
}

json_t *text_or_null(struct text text)
{
	return text.length ? document_text(text) : json_null();
}

json_t *surface_or_null(const struct frame_set *set)
{
	return set->surface ? json_integer(set->surface) : json_null();
}

void frame_fill_row(struct document *document, json_t *row, const struct frame *frame)
{
	static const char *const leading[] = {
		"set",	       "index",		 "start_ns", "dur_ns",
		"budget_ns",   "complete",	 "pid",	     "tid",
		"thread",      "process",	 "surface",  "running_ns",
		"runnable_ns", "blocked_ns",	 "sleep_ns", "io_ns",
		"gpu_ns",      "unknown_ns",	 "cause",    "culprit",
		"culprit_ns",  "usual_ns",	 "zone",     "function",
		"caller",      "function_share", "activity", NULL,
	};
	const struct verdict *verdict = frame->verdict;
	struct table_members members;
	json_t *threads;

	table_members_init(&members, &frames_table, document, row, leading);
	table_take_frame(&members.reader, frame);
	json_object_del(row, "late"); /* lists hold only those that are */
	if (!verdict)
		return;
	document_set(document, row, "culprit_ns", json_integer(verdict->time));
	document_set(document, row, "usual_ns", json_integer(verdict->usual));
	threads = document_set(document, row, "threads", json_array());
	for (size_t i = 0; i < verdict->thread_count; i++)
		document_set_thread(document, document_append(document, threads, json_object()),
				    verdict->threads[i]);
}

static void put_line(void *context, const struct frame *frame)
{
	struct listing *listing = context;

	if (!is_listed(listing, frame))
		return;
	put_late_frame(listing->request->out, listing->frames, frame,
		       trace_facts(listing->request->trace)->start);
	listing->has_rows = true;
}

static void put_object(void *context, const struct frame *frame)
{
	struct listing *listing = context;
	struct buffer *out = listing->request->out;
	struct document document;

	if (!frame->late)
		return;
	document = document_create(out->error);
	frame_fill_row(&document, document.root, frame);
	buffer_put(out, listing->has_rows ? TEXT(",\n    ") : TEXT("\n    "));
	listing->has_rows = true;
	document_put_json(&document, out, 0);
	document_finish(&document);
}

static void put_json(struct listing *listing, struct frames *frames, struct document *summary)
{
	struct buffer *out = listing->request->out;

	buffer_put(out, TEXT("{\n  \"late_frames\": ["));
	list_frames(listing, frames, SIZE_MAX, put_object);
	buffer_put(out, listing->has_rows ? TEXT("\n  ],") : TEXT("],"));

	frames_add_summary(summary, frames, trace_facts(listing->request->trace)->start);
	document_put_members(summary, out);
	buffer_put(out, TEXT("\n}\n"));
}

void write_frames(const struct export_request *request, struct frames *frames, bool as_json)
{
	struct listing listing = { .request = request, .frames = frames };
	struct document summary = document_create(request->out->error);

	if (as_json) {
		put_json(&listing, frames, &summary);
	} else {
		const uint64_t omitted =
			list_frames(&listing, frames, request->most_rows, put_line);

		if (omitted)
			buffer_printf(request->out,
				      "and %" PRIu64 " shorter ones, which --all lists\n", omitted);
		frames_add_summary(&summary, frames, trace_facts(request->trace)->start);
		if (!request->out->error->failed) {
			frames_print_summary(summary.root, request->out, listing.has_rows);
			frames_print_causes(summary.root, request->out, request->most_rows);
		}
	}
	document_finish(&summary);
}

static void add_row(void *context, const struct frame *frame)
{
	struct listing *listing = context;

	if (is_listed(listing, frame))
		frame_fill_row(listing->document,
			       document_append(listing->document, listing->rows, json_object()),
			       frame);
}

static void build_section(const struct export_request *request, struct findings *findings,
			  struct document *document)
{
	struct frames *frames = findings->frames;
	struct listing listing = { .request = request, .frames = frames, .document = document };

	listing.rows = document_set(document, document->root, "worst_frames", json_array());
	list_frames(&listing, frames, WORST_IN_A_REPORT, add_row);
	frames_add_summary(document, frames, trace_facts(request->trace)->start);
}

static void print_section(const json_t *root, struct buffer *out)
{
	static const struct column columns[] = {
		{ "index", "frame", COLUMN_NUMBER, false },
		{ "dur_ns", "length", COLUMN_TIME, false },
		{ "set", "set", COLUMN_TEXT, false },
		{ "verdict", "why", COLUMN_TEXT, false },
		{ 0 },
	};

	frames_print_summary(root, out, true);
	frames_print_causes(root, out, WORST_IN_A_REPORT);
	text_put_table(out, "The longest late frames; 'tracemark frames' lists all", columns,
		       json_object_get(root, "worst_frames"), 0);
}

const struct section frames_section = { .needs = FINDING_FRAMES,
					.build = build_section,
					.print = print_section };
