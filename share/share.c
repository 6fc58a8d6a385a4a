#include "share/share.h"

#include <inttypes.h>

#include "analysis/frames/stored.h"
#include "common/file.h"
#include "share/copy.h"

#define AROUND_FRAME NS_PER_S

struct share {
	const struct share_request *request;
	struct share_result *result;
	struct error *error;
	struct dat_file *file;
	struct programs programs;
	struct frames frames; /* of the original */
	struct copy copy;
	bool has_window;
	struct buffer frame_parts;
	struct names verdict_keys;
};

struct user_search {
	struct dat_walker walker;
	struct scrubber *scrubber;
};

static void search_record(struct dat_walker *walker, const struct dat_record *record)
{
	scrubber_find_users(container_of(walker, struct user_search, walker)->scrubber,
			    (struct text){ (const char *)record->bytes.at, record->bytes.left });
}

/* A path anywhere in the file may tell whose name a marker in the window holds. */
static bool find_private_names(struct share *share)
{
	const struct catalog *catalog = share->file->catalog;
	struct cursor parts = catalog->private_parts;
	struct text uname = name_text(catalog->facts.host), system, host;
	struct user_search search = { { .to = INT64_MAX, .record = search_record },
				      share->request->scrubber };

	if (text_take_until(&uname, ' ', &system) && text_take_until(&uname, ' ', &host))
		scrubber_add_host(search.scrubber, host);
	scrubber_find_users(search.scrubber, cursor_text(&parts, parts.left));
	return dat_walk(share->file, &search.walker);
}

static bool names_source(const struct frame_options *options)
{
	return options->source.kind != SOURCE_AUTO || options->source.name;
}

/* Frames that the user points at are of no use without their program's markers. */
static void choose_program(struct share *share)
{
	const struct share_request *request = share->request;
	const struct frame_set *set =
		share->frames.summaries.count ? share->frames.summaries.items[0].set : NULL;
	const bool is_pointed_at = request->frame != NO_FRAME || names_source(&request->frames);

	programs_read_launched(&share->programs, share->file->catalog->private_parts);
	if (set &&
	    (!share->programs.facts->command || (is_pointed_at && set->kind != SOURCE_FLIPS)))
		share->programs.main_thread = set->thread;
	for (size_t i = 0; i < share->programs.facts->threads.count; i++)
		thread_role(&share->programs, share->programs.facts->threads.items[i]);
}

static void find_frame(void *context, const struct frame *frame)
{
	struct share *share = context;

	if (frame->summary->place == 0 && frame->span.index == share->request->frame) {
		share->copy.from = frame->span.start - AROUND_FRAME;
		share->copy.to = frame->span.end + AROUND_FRAME;
		share->has_window = true;
	}
}

struct widening {
	int64_t from, to; /* as asked for */
	struct copy *copy;
};

static void take_whole_frame(void *context, const struct frame *frame)
{
	const struct widening *widening = context;
	struct copy *copy = widening->copy;

	if (frame->summary->place == 0 && frame->span.end > widening->from &&
	    frame->span.start < widening->to) {
		copy->from = MIN(copy->from, frame->span.start);
		copy->to = MAX(copy->to, frame->span.end);
	}
}

static bool choose_window(struct share *share)
{
	const struct share_request *request = share->request;
	const struct trace_facts *facts = share->programs.facts;
	struct copy *copy = &share->copy;

	copy->from = request->from;
	copy->to = request->to;
	if (!share->frames.summaries.count &&
	    (request->frame != NO_FRAME || names_source(&request->frames)))
		return error_set(share->error, "the trace has no such frames");
	if (request->frame != NO_FRAME && frames_list(&share->frames, find_frame, share) &&
	    !share->has_window)
		return error_set(
			share->error, "there is no frame %" PRIu64 "; the last is %" PRIu64,
			request->frame, MAX(share->frames.summaries.items[0].set->count, 1) - 1);
	if (!facts->events || copy->from > facts->end)
		return error_set(share->error, "the trace has no events%s",
				 facts->events ? " from that time on" : "");
	frames_list(&share->frames, take_whole_frame,
		    &(struct widening){ copy->from, copy->to, copy });
	if (copy->from <= facts->start)
		copy->from = INT64_MIN;
	if (copy->to >= facts->end)
		copy->to = INT64_MAX;
	return !share->error->failed;
}

/* A hidden program's frames would show its markers. A display's are nobody's. */
static bool may_show_set(struct share *share, const struct frame_set *set)
{
	return set->kind == SOURCE_FLIPS || thread_role(&share->programs, set->thread) == ROLE_KEPT;
}

struct frame_copier {
	struct share *share;
	struct copy *copy;
	struct buffer *out;
};

static void put_original_frame(void *context, const struct frame *frame)
{
	const struct frame_copier *copier = context;

	if (!may_show_set(copier->share, frame->span.set))
		return;
	if (frame->span.thread)
		copy_list_thread(copier->copy, frame->span.thread);
	stored_frame_put(copier->out, frame, false);
}

/* Writes a copy of the whole file, with the frames and budgets of the original. */
static uint64_t write_whole(struct share *share, struct copy *copy, int fd, const char *label)
{
	struct buffer parts;
	uint64_t size = 0;

	buffer_init(&parts, share->error);
	for (size_t i = 0; i < share->frames.summaries.count; i++) {
		const struct frame_summary *summary = &share->frames.summaries.items[i];

		if (!may_show_set(share, summary->set))
			continue;
		if (summary->set->thread)
			copy_list_thread(copy, summary->set->thread);
		stored_set_put(&parts, &share->frames, summary,
			       scrub_text(share->request->scrubber, summary->set->name));
		stored_runs_put(&parts, &share->frames, summary);
	}
	if (frames_list(&share->frames, put_original_frame,
			&(struct frame_copier){ share, copy, &parts }))
		size = copy_write(copy, buffer_text(&parts), fd, label);
	buffer_finish(&parts);
	return size;
}

/* Lists the original's thread that has the same id, unless the window has listed one. */
static void list_judged_thread(struct share *share, const struct thread *thread)
{
	if (thread)
		copy_list_thread(&share->copy, thread_of(share->file->catalog, thread->tid));
}

static void put_judged_frame(void *context, const struct frame *frame)
{
	struct share *share = context;
	struct frame stored = *frame;
	struct verdict verdict;

	if (frame->span.start < share->copy.from || frame->span.end > share->copy.to)
		return;
	list_judged_thread(share, frame->span.thread);
	if (frame->verdict) {
		const struct text key = { (const char *)&frame->verdict->key, sizeof(verdict.key) };

		/* A key is made of addresses, which differ from run to run. */
		verdict = *frame->verdict;
		verdict.key = names_intern(&share->verdict_keys, key, share->error)->index;
		stored.verdict = &verdict;
		for (size_t i = 0; i < verdict.thread_count; i++)
			list_judged_thread(share, verdict.threads[i]);
	}
	stored_frame_put(&share->frame_parts, &stored, true);
}

static struct trace *open_written(int fd, struct error *error)
{
	return trace_open(descriptor_path(fd).text, (struct trace_options){ 0 }, error);
}

static void judge_window(struct share *share, struct trace *whole)
{
	const struct filter window = { share->copy.from, share->copy.to, NO_ID, NULL };
	struct frames frames;

	if (frames_find(&frames, whole, &window, &(struct frame_options){ 0 }, share->error)) {
		for (size_t i = 0; i < frames.summaries.count; i++) {
			const struct frame_summary *summary = &frames.summaries.items[i];

			list_judged_thread(share, summary->set->thread);
			stored_set_put(&share->frame_parts, &frames, summary, summary->set->name);
		}
		frames_judge(&frames, put_judged_frame, share);
		for (size_t i = 0; i < frames.summaries.count; i++)
			stored_runs_put(&share->frame_parts, &frames, &frames.summaries.items[i]);
	}
	frames_finish(&frames);
}

/*
 * A verdict compares a frame with usual ones from all over the trace. It is taken from an
 * anonymised copy of the whole, and not from the original, so that it cannot name what the file
 * hides.
 */
static bool store_verdicts(struct share *share)
{
	struct copy whole = { .file = share->file,
			      .programs = &share->programs,
			      .from = INT64_MIN,
			      .to = INT64_MAX };
	const int fd = scratch_open(share->error);
	struct trace *trace = NULL;

	if (fd >= 0 && copy_records(&whole))
		write_whole(share, &whole, fd, scratch_folder());
	copy_finish(&whole);
	if (!share->error->failed && (trace = open_written(fd, share->error)))
		judge_window(share, trace);
	trace_close(trace);
	close_if_open(fd);
	return !share->error->failed;
}

static void note_frame(void *context, const struct frame *frame)
{
	struct share_result *result = context;

	if (frame->summary->place == 0) {
		result->first_frame = MIN(result->first_frame, frame->span.index);
		result->last_frame = frame->span.index;
	}
}

static void list_thread_names(struct share *share)
{
	struct inventory *inventory = &share->result->inventory;

	for (size_t i = 0; i < share->copy.threads.count; i++) {
		const struct thread *thread = share->copy.threads.items[i];
		const enum thread_role role = thread_role(&share->programs, thread);
		const struct text name = name_text(public_name(&share->programs, thread));

		if (role == ROLE_KERNEL)
			inventory_add(inventory, NAMED_KERNEL_THREADS, name);
		else if (role == ROLE_KEPT)
			inventory_add(inventory,
				      process_index(thread) == thread->index ? NAMED_PROGRAMS
									     : NAMED_THREADS,
				      name);
	}
}

/* Reads the file back, as whoever gets it will. */
static void describe(struct share *share, int fd)
{
	struct share_result *result = share->result;
	struct trace *trace = open_written(fd, share->error);
	struct frames frames = { 0 };

	list_thread_names(share);
	if (trace && inventory_read(&result->inventory, trace) &&
	    frames_find(&frames, trace, &KEEP_EVERYTHING, &(struct frame_options){ 0 },
			share->error)) {
		const struct trace_facts *facts = trace_facts(trace);

		result->events = facts->events;
		result->length = facts->events ? facts->end - facts->start : 0;
		frames_list(&frames, note_frame, result);
	}
	frames_finish(&frames);
	trace_close(trace);
}

static void write_copy(struct share *share, int fd, const char *label)
{
	struct copy *copy = &share->copy;

	choose_program(share);
	if (!choose_window(share) || !find_private_names(share) || !copy_records(copy))
		return;
	share->result->inventory.hidden_programs = share->programs.hidden.count;
	if (copy->from == INT64_MIN && copy->to == INT64_MAX)
		share->result->size = write_whole(share, copy, fd, label);
	else if (!share->frames.summaries.count || store_verdicts(share))
		share->result->size = copy_write(copy, buffer_text(&share->frame_parts), fd, label);
	if (!share->error->failed)
		describe(share, fd);
}

bool share_write(const struct share_request *request, int fd, const char *label,
		 struct share_result *result, struct error *error)
{
	struct share share = {
		.request = request,
		.result = result,
		.error = error,
		.file = trace_reader(request->trace, "dat"),
		.programs = { .facts = trace_facts(request->trace),
			      .scrubber = request->scrubber,
			      .rules = request->rules,
			      .rule_count = request->rule_count },
	};

	*result = (struct share_result){ .first_frame = NO_FRAME,
					 .last_frame = NO_FRAME,
					 .inventory.error = error };
	if (!share.file)
		return error_set(error, "only a .dat file can be shared, and this trace is %s",
				 share.programs.facts->format);
	share.copy = (struct copy){ .file = share.file,
				    .programs = &share.programs,
				    .inventory = &result->inventory };
	buffer_init(&share.frame_parts, error);
	if (frames_find(&share.frames, request->trace, &KEEP_EVERYTHING, &request->frames, error))
		write_copy(&share, fd, label);
	frames_finish(&share.frames);
	copy_finish(&share.copy);
	programs_finish(&share.programs);
	buffer_finish(&share.frame_parts);
	names_finish(&share.verdict_keys);
	return !error->failed;
}
