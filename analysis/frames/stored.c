#include "analysis/frames/stored.h"

#include <fnmatch.h>

#include "analysis/frames/store.h"
#include "format/private_option.h"

/* In the keys of `judgements`, it tells a slow run from the frame that begins it. */
#define RUN_KEY (UINT64_C(1) << 32)
#define WHOLE_SHARE 1000000000

enum set_flag {
	SET_LEADS_PROCESS = 1,
	SET_HAS_PAUSES = 2,
};

enum frame_flag {
	FRAME_LACKS_EVENTS = 1,
	FRAME_IS_UNFINISHED = 2,
};

/* A verdict's texts, in the order in which they are stored. Add new ones at the end. */
static const size_t verdict_texts[] = {
	offsetof(struct verdict, culprit),  offsetof(struct verdict, zone),
	offsetof(struct verdict, function), offsetof(struct verdict, lock),
	offsetof(struct verdict, sentence), offsetof(struct verdict, caller),
	offsetof(struct verdict, gist),
};

/* It lives in the cutter's arena. */
struct judgement {
	int64_t parts[FRAME_PART_COUNT];
	struct verdict *verdict; /* or NULL */
};

struct loader {
	struct frame_store *store;
	struct map threads; /* by thread id and process id */
	struct map sets;    /* by their place in the file */
};

static void put_numbers(struct buffer *out, const int64_t *numbers, size_t count)
{
	buffer_put_bytes(out, numbers, count * sizeof(*numbers));
}

#define PUT_NUMBERS(out, ...) \
	put_numbers(out, (const int64_t[]){ __VA_ARGS__ }, ARRAY_SIZE(((int64_t[]){ __VA_ARGS__ })))

static void put_text(struct buffer *out, struct text text)
{
	PUT_NUMBERS(out, (int64_t)text.length);
	buffer_put(out, text.length ? text : TEXT(""));
}

static void put_thread(struct buffer *out, const struct thread *thread)
{
	const int32_t ids[] = { thread ? thread->tid : NO_ID, thread ? thread->pid : NO_ID };

	buffer_put_bytes(out, ids, sizeof(ids));
}

void stored_set_put(struct buffer *out, const struct frames *frames,
		    const struct frame_summary *summary, struct text name)
{
	const struct frame_set *set = summary->set;
	const struct set_facts *facts = &frames->store->sets.items[set->index];
	const size_t start = part_open(out, PART_FRAME_SET);

	PUT_NUMBERS(out, (int64_t)summary->place, set->kind, set->surface,
		    (facts->leads_process ? SET_LEADS_PROCESS : 0) |
			    (set->has_pauses ? SET_HAS_PAUSES : 0),
		    facts->nearness, facts->budget_origin, facts->budget, facts->late_after,
		    facts->usual_from, facts->usual_to);
	put_thread(out, set->thread);
	put_text(out, name);
	part_close(out, start);
}

static void put_verdict(struct buffer *out, const struct verdict *verdict)
{
	put_text(out, text_of(frame_cause_name(verdict->cause)));
	put_text(out, text_of(work_kind_name(verdict->work)));
	PUT_NUMBERS(out, verdict->time, verdict->usual,
		    (int64_t)(verdict->function_share * WHOLE_SHARE), (int64_t)verdict->key,
		    (int64_t)verdict->thread_count);
	for (size_t i = 0; i < verdict->thread_count; i++)
		put_thread(out, verdict->threads[i]);
	for (size_t i = 0; i < ARRAY_SIZE(verdict_texts); i++) {
		struct text text;

		memcpy(&text, (const char *)verdict + verdict_texts[i], sizeof(text));
		put_text(out, text);
	}
}

void stored_frame_put(struct buffer *out, const struct frame *frame, bool is_judged)
{
	const struct frame_span *span = &frame->span;
	const size_t start = part_open(out, PART_FRAME);

	PUT_NUMBERS(out, (int64_t)frame->summary->place, (int64_t)span->index, span->start,
		    span->end,
		    (span->lacks_events ? FRAME_LACKS_EVENTS : 0) |
			    (span->is_unfinished ? FRAME_IS_UNFINISHED : 0));
	put_thread(out, span->thread);
	if (is_judged) {
		PUT_NUMBERS(out, PART_UNKNOWN);
		put_numbers(out, frame->parts, PART_UNKNOWN);
	}
	if (frame->verdict)
		put_verdict(out, frame->verdict);
	part_close(out, start);
}

static void put_run_verdict(struct buffer *out, const struct frames *frames,
			    const struct slow_run *run)
{
	struct verdict verdict = { .cause = CAUSE_UNKNOWN, .sentence = run->sentence };

	for (size_t i = 0; i < frames->causes.count; i++) {
		const struct ranked_cause *cause = &frames->causes.items[i];

		if (cause->slow_run == run)
			verdict = (struct verdict){ .cause = cause->cause,
						    .work = cause->work,
						    .culprit = cause->culprit,
						    .function = cause->function,
						    .caller = cause->caller,
						    .sentence = run->sentence,
						    .gist = cause->gist };
	}
	put_verdict(out, &verdict);
}

void stored_runs_put(struct buffer *out, const struct frames *frames,
		     const struct frame_summary *summary)
{
	for (size_t i = 0; i < summary->slow_run_count; i++) {
		const struct slow_run *run = &summary->slow_runs[i];
		size_t start;

		if (!run->count)
			continue;
		start = part_open(out, PART_SLOW_RUN);
		PUT_NUMBERS(out, (int64_t)summary->place, (int64_t)run->first, (int64_t)run->last,
			    run->start, run->end, run->median, run->late_after, run->usual_from,
			    run->usual_to);
		if (run->sentence.length)
			put_run_verdict(out, frames, run);
		part_close(out, start);
	}
}

/* A number beyond the limit is damage. */
static uint64_t take_number(struct cursor *part, uint64_t limit)
{
	const uint64_t number = cursor_u64(part);

	part->overrun |= number > limit;
	return MIN(number, limit);
}

static int64_t take_length(struct cursor *part)
{
	return (int64_t)take_number(part, TIME_LIMIT);
}

static int64_t take_time(struct cursor *part)
{
	const int64_t time = (int64_t)cursor_u64(part);

	return MAX(MIN(time, TIME_LIMIT), -TIME_LIMIT);
}

static struct text take_text(struct loader *loader, struct cursor *part)
{
	const struct text text = cursor_text(part, cursor_u64(part));

	return name_text(names_intern(&loader->store->names, text, loader->store->error));
}

static const struct thread *take_thread(const struct loader *loader, struct cursor *part)
{
	const uint32_t tid = cursor_u32(part), pid = cursor_u32(part);

	return map_get(&loader->threads, tid, pid);
}

static bool is_asked_for(const struct frame_source *source, const struct frame_set *set)
{
	if (source->kind != SOURCE_AUTO && source->kind != set->kind)
		return false;
	return !source->name || text_equals(text_of(source->name), set->name) ||
	       fnmatch(source->name, set->name.data, 0) == 0;
}

/* The set's budget and verdicts hold unless the reader names another bound. */
static bool keeps_budget(const struct frame_options *options, const struct set_facts *facts)
{
	return !options->late_beyond &&
	       (!options->budget ||
		(options->budget == facts->budget && facts->budget_origin == BUDGET_GIVEN));
}

static void load_set(struct loader *loader, struct cursor part)
{
	struct frame_store *store = loader->store;
	struct frame_set *set = arena_allocate(&store->cutter.arena, sizeof(*set), store->error);
	const uint64_t place = cursor_u64(&part);
	struct set_facts facts = { .set = set, .is_used = true };
	uint64_t flags;

	if (!set)
		return;
	set->index = (uint32_t)store->sets.count;
	set->open_since = set->first_start = set->last_end = NO_TIME;
	set->kind = (enum source_kind)take_number(&part, SOURCE_KIND_COUNT - 1);
	set->surface = (uint32_t)cursor_u64(&part);
	flags = cursor_u64(&part);
	set->has_pauses = flags & SET_HAS_PAUSES;
	facts.leads_process = flags & SET_LEADS_PROCESS;
	facts.nearness = (uint32_t)cursor_u64(&part);
	facts.budget_origin = (enum budget_origin)take_number(&part, BUDGET_ASSUMED);
	facts.budget = take_length(&part);
	facts.late_after = take_length(&part);
	facts.usual_from = take_length(&part);
	facts.usual_to = take_length(&part);
	facts.has_stored_budget = keeps_budget(&store->options, &facts);
	set->thread = take_thread(loader, &part);
	set->name = take_text(loader, &part);
	if (part.overrun || set->kind == SOURCE_AUTO || !facts.budget ||
	    (!set->thread && set->kind != SOURCE_FLIPS) ||
	    !is_asked_for(&store->options.source, set) || !array_extend(&store->sets, store->error))
		return;
	store->sets.items[set->index] = facts;
	map_put(&loader->sets, place, 0, set, store->error);
}

static struct verdict *take_verdict(struct loader *loader, struct cursor *part)
{
	struct frame_store *store = loader->store;
	struct verdict *verdict =
		arena_allocate(&store->cutter.arena, sizeof(*verdict), store->error);
	const struct text cause = take_text(loader, part);
	const struct text work = take_text(loader, part);

	if (!verdict)
		return NULL;
	verdict->cause = CAUSE_UNKNOWN;
	for (enum frame_cause known = 0; known < CAUSE_COUNT; known++)
		if (text_equals(cause, text_of(frame_cause_name(known))))
			verdict->cause = known;
	for (enum work_kind known = 0; known < WORK_KIND_COUNT; known++)
		if (text_equals(work, text_of(work_kind_name(known))))
			verdict->work = known;
	verdict->time = take_time(part);
	verdict->usual = take_time(part);
	verdict->function_share = (double)take_number(part, WHOLE_SHARE) / WHOLE_SHARE;
	verdict->key = cursor_u64(part);
	for (uint64_t count = take_number(part, MAX_VERDICT_THREADS); count; count--) {
		const struct thread *thread = take_thread(loader, part);

		if (thread)
			verdict->threads[verdict->thread_count++] = thread;
	}
	for (size_t i = 0; i < ARRAY_SIZE(verdict_texts); i++) {
		const struct text text = part->left ? take_text(loader, part) : TEXT("");

		memcpy((char *)verdict + verdict_texts[i], &text, sizeof(text));
	}
	return verdict;
}

static void load_judgement(struct loader *loader, struct cursor part, const struct frame_span *span)
{
	struct frame_store *store = loader->store;
	struct judgement *judgement =
		arena_allocate(&store->cutter.arena, sizeof(*judgement), store->error);
	const uint64_t count = cursor_u64(&part);
	int64_t unknown = span->end - span->start;

	if (!judgement)
		return;
	for (uint64_t i = 0; i < count && !part.overrun; i++) {
		const int64_t length = take_length(&part);

		if (i < PART_UNKNOWN)
			unknown -= judgement->parts[i] = MIN(length, unknown);
	}
	judgement->parts[PART_UNKNOWN] = unknown;
	if (part.left && store->sets.items[span->set->index].has_stored_budget)
		judgement->verdict = take_verdict(loader, &part);
	if (!part.overrun)
		map_put(&store->judgements, span->set->index, span->index, judgement, store->error);
}

static void load_frame(struct loader *loader, struct cursor part)
{
	struct frame_set *set = map_get(&loader->sets, cursor_u64(&part), 0);
	struct frame_span span = { .set = set, .index = take_number(&part, INT64_MAX) };
	uint64_t flags;

	span.start = take_time(&part);
	span.end = take_time(&part);
	flags = cursor_u64(&part);
	span.lacks_events = flags & FRAME_LACKS_EVENTS;
	span.is_unfinished = flags & FRAME_IS_UNFINISHED;
	span.thread = take_thread(loader, &part);
	if (!set || part.overrun || span.end < span.start || span.end < set->last_end ||
	    span.index < set->count)
		return;
	set->last_end = span.end;
	set->count = span.index + !span.is_unfinished;
	loader->store->cutter.visit(&loader->store->cutter, &span);
	if (part.left)
		load_judgement(loader, part, &span);
}

static void load_run(struct loader *loader, struct cursor part)
{
	struct frame_store *store = loader->store;
	const struct frame_set *set = map_get(&loader->sets, cursor_u64(&part), 0);
	struct set_facts *facts = set ? &store->sets.items[set->index] : NULL;
	struct slow_run run = { .index = store->slow_run_count };
	struct verdict *verdict;

	run.first = take_number(&part, INT64_MAX);
	run.last = take_number(&part, INT64_MAX);
	run.start = take_time(&part);
	run.end = take_time(&part);
	run.median = take_length(&part);
	run.late_after = take_length(&part);
	run.usual_from = take_length(&part);
	run.usual_to = take_length(&part);
	verdict = part.left ? take_verdict(loader, &part) : NULL;
	if (!facts || !facts->has_stored_budget || part.overrun || !run.median ||
	    run.last < run.first || !array_extend(&facts->slow_runs, store->error))
		return;
	facts->slow_runs.items[facts->slow_runs.count - 1] = run;
	store->slow_run_count++;
	if (verdict)
		map_put(&store->judgements, RUN_KEY | set->index, run.first, verdict, store->error);
}

static void index_threads(struct loader *loader)
{
	const struct trace_facts *facts = trace_facts(loader->store->trace);

	for (size_t i = 0; i < facts->threads.count; i++) {
		struct thread *thread = facts->threads.items[i];

		map_put(&loader->threads, (uint32_t)thread->tid, (uint32_t)thread->pid, thread,
			loader->store->error);
	}
}

bool stored_frames_load(struct frame_store *store)
{
	struct cursor parts = trace_private_parts(store->trace), part;
	const size_t first = store->sets.count;
	struct loader loader = { .store = store };

	for (uint32_t tag; !store->error->failed && part_next(&parts, &tag, &part);) {
		if (tag == PART_FRAME_SET && !loader.threads.count)
			index_threads(&loader);
		if (tag == PART_FRAME_SET)
			load_set(&loader, part);
		else if (tag == PART_FRAME)
			load_frame(&loader, part);
		else if (tag == PART_SLOW_RUN)
			load_run(&loader, part);
	}
	for (size_t i = first; i < store->sets.count && array_extend(&store->used, store->error);
	     i++)
		store->used.items[i - first] = &store->sets.items[i];
	map_finish(&loader.threads);
	map_finish(&loader.sets);
	return store->sets.count > first;
}

static const struct judgement *judgement_of(const struct frame_store *store,
					    const struct frame *frame)
{
	return map_get(&store->judgements, frame->span.set->index, frame->span.index);
}

void stored_parts_apply(const struct frame_store *store, struct frame *frame)
{
	const struct judgement *judgement = judgement_of(store, frame);

	if (judgement)
		memcpy(frame->parts, judgement->parts, sizeof(frame->parts));
}

void stored_verdict_apply(const struct frame_store *store, const struct frame *frame,
			  struct verdict *verdict)
{
	const struct judgement *judgement = judgement_of(store, frame);
	const struct verdict own = *verdict;

	if (!judgement || !judgement->verdict)
		return;
	*verdict = *judgement->verdict;
	verdict->path = own.path;
	verdict->path_length = own.path_length;
}

void stored_run_verdict_apply(const struct frame_store *store, const struct frame_summary *summary,
			      const struct slow_run *run, struct verdict *verdict)
{
	const struct verdict *stored =
		map_get(&store->judgements, RUN_KEY | summary->set->index, run->first);

	if (stored)
		*verdict = *stored;
}
