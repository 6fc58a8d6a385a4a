/* The second pass: takes the frames in batches, and gives each its parts and its verdict. */
#include "analysis/frames/store.h"
#include "analysis/frames/stored.h"
#include "analysis/frames/verdicts/comparison.h"
#include "analysis/frames/verdicts/critical_path.h"
#include "analysis/frames/verdicts/evidence.h"
#include "analysis/frames/verdicts/ranking.h"
#include "analysis/frames/verdicts/recurrence.h"
#include "analysis/frames/verdicts/sentence.h"

/* Each batch costs a pass over the trace, and about 100 bytes a frame. */
#define BATCH_FRAMES (512 * 1024)

/* What is usual, in this batch, for a set or for one of its slow runs. */
struct baseline {
	struct usual_frame usual;
	uint64_t candidates, seen;
	ARRAY(struct frame_span) frames; /* a sample of them */
};

struct set_state {
	struct hitches hitches;
	const struct thread *client; /* for flips: the program that they show, or NULL */
	size_t visited;		     /* in this batch */
};

struct judge {
	struct frames *frames;
	struct frame_store *store;
	struct error *error;
	frame_visit *visit;
	void *context;
	struct set_state *sets;	    /* by their summary's place */
	struct baseline *baselines; /* the sets', and then the slow runs' */
	size_t baseline_count;
	struct sites sites;
	struct ranking ranking;

	struct evidence *evidence; /* of the batch under way, or NULL */
	uint64_t from, to;	   /* its positions */
	struct frame_index index;
	struct breakdown breakdown;
	struct buffer sentence;
};

static struct baseline *baseline_of(const struct judge *judge, const struct frame_summary *summary,
				    const struct slow_run *run)
{
	return &judge->baselines[run ? judge->frames->summaries.count + run->index
				     : summary->place];
}

/* A frame that is late only with all its run is held against the set's usual frames. */
static struct baseline *baseline_for(const struct judge *judge, const struct frame *frame)
{
	return baseline_of(judge, frame->summary, frame->is_hitch ? frame->slow_run : NULL);
}

/* Fills `baselines` with those for which the frame is a usual one, and returns their number. */
static size_t usual_for(const struct judge *judge, const struct frame *frame,
			struct baseline *baselines[2])
{
	const struct set_facts *set = &judge->store->sets.items[frame->span.set->index];
	const struct slow_run *run = frame->slow_run;
	const int64_t length = frame->span.end - frame->span.start;
	size_t count = 0;

	if (!frame->summary || !frame_is_complete(&frame->span))
		return 0;
	if (length >= set->usual_from && length <= set->usual_to)
		baselines[count++] = baseline_of(judge, frame->summary, NULL);
	if (run && length >= run->usual_from && length <= run->usual_to)
		baselines[count++] = baseline_of(judge, frame->summary, run);
	return count;
}

static bool is_compared(const struct judge *judge, const struct frame *frame)
{
	const struct frame_options *options = &judge->store->options;

	return options->compares && frame->summary->place == 0 &&
	       frame->span.index == options->compared_index;
}

static void clear_baselines(struct judge *judge)
{
	for (size_t i = 0; judge->baselines && i < judge->baseline_count; i++) {
		usual_frame_finish(&judge->baselines[i].usual);
		free(judge->baselines[i].frames.items);
		judge->baselines[i] = (struct baseline){ 0 };
	}
}

/* Adds the next frames to the evidence, counts the usual ones, and returns where they end. */
static uint64_t measure_batch(struct judge *judge, uint64_t from, bool *has_selected)
{
	struct frame_reader reader = frame_reader_open(judge->store, from, UINT64_MAX);
	struct baseline *baselines[2];
	struct frame frame;

	clear_baselines(judge);
	for (size_t i = 0; i < judge->frames->summaries.count; i++)
		judge->sets[i].visited = 0;
	for (size_t count = 0; count < BATCH_FRAMES && frame_reader_next(&reader, &frame);
	     count++) {
		if (frame.summary)
			evidence_add_frame(judge->evidence, frame.summary->place, &frame.span);
		for (size_t i = usual_for(judge, &frame, baselines); i-- > 0;)
			baselines[i]->candidates++;
		*has_selected |= reader.selected;
	}
	frame_reader_close(&reader);
	return reader.position;
}

/* Spreads the sample evenly over the usual frames. */
static void offer_usual(struct judge *judge, struct baseline *baseline,
			const struct frame_span *span)
{
	const uint64_t seen = baseline->seen++;

	if ((seen + 1) * USUAL_FRAMES / baseline->candidates >
		    seen * USUAL_FRAMES / baseline->candidates &&
	    array_extend(&baseline->frames, judge->error)) {
		baseline->frames.items[baseline->frames.count - 1] = *span;
		evidence_add_case(judge->evidence, span);
	}
}

static void open_cases(struct judge *judge, uint64_t from, uint64_t to)
{
	struct frame_reader reader = frame_reader_open(judge->store, from, to);
	struct baseline *baselines[2];

	judge->evidence->keeps_whole_zones = judge->store->options.compares;
	for (struct frame frame; frame_reader_next(&reader, &frame);) {
		if (reader.selected && (frame.late || is_compared(judge, &frame)))
			evidence_add_case(judge->evidence, &frame.span);
		for (size_t i = usual_for(judge, &frame, baselines); i-- > 0;)
			offer_usual(judge, baselines[i], &frame.span);
	}
	frame_reader_close(&reader);
}

/* Adds the frame to the breakdown, and leaves the index open on it. */
static void add_frame(struct judge *judge, const struct frame_span *span)
{
	const struct frame_summary *summary = judge->store->sets.items[span->set->index].summary;

	frame_index_open(&judge->index, &judge->evidence->rows, span->start, span->end);
	critical_path_charge(&judge->breakdown, &judge->index, span->thread,
			     judge->sets[summary->place].client);
}

static void charge_frame(struct judge *judge, const struct frame_span *span)
{
	breakdown_clear(&judge->breakdown);
	add_frame(judge, span);
}

/* A display shows the work of the program that has most of the GPU in a usual frame. */
static const struct thread *find_client(struct judge *judge, const struct baseline *baseline)
{
	const struct share *most = NULL;

	breakdown_clear(&judge->breakdown);
	for (size_t i = 0; i < baseline->frames.count; i++) {
		const struct frame_span *span = &baseline->frames.items[i];
		struct frame_rows jobs;

		frame_index_open(&judge->index, &judge->evidence->rows, span->start, span->end);
		jobs = frame_index_after(&judge->index, ROW_JOB, 0, span->start);
		for (; jobs.at != jobs.end; jobs.at++) {
			const struct period held =
				row_overlap((struct period){ span->start, span->end }, jobs.at);
			struct share *owner =
				jobs.at->thread ? breakdown_add(&judge->breakdown, SHARE_ROW,
								process_index(jobs.at->thread),
								NULL, held.to - held.from)
						: NULL;

			if (owner)
				owner->reason.rival = jobs.at->thread;
			if (owner && (!most || owner->amount > most->amount))
				most = owner;
		}
	}
	return most ? most->reason.rival : NULL;
}

static void learn_usual_frames(struct judge *judge)
{
	for (size_t i = 0; i < judge->frames->summaries.count; i++)
		if (judge->frames->summaries.items[i].set->kind == SOURCE_FLIPS)
			judge->sets[i].client = find_client(judge, &judge->baselines[i]);
	for (size_t i = 0; i < judge->baseline_count; i++) {
		struct baseline *baseline = &judge->baselines[i];

		for (size_t at = 0; at < baseline->frames.count && !judge->error->failed; at++) {
			const struct frame_span *span = &baseline->frames.items[at];

			charge_frame(judge, span);
			usual_frame_learn(&baseline->usual, &judge->breakdown,
					  span->end - span->start);
			usual_frame_learn_stacks(&baseline->usual, &judge->breakdown);
		}
	}
}

static struct verdict judge_breakdown(struct judge *judge, const struct baseline *baseline,
				      const struct frame_bounds *bounds)
{
	const struct blame blame = blame_frame(&judge->breakdown, &baseline->usual, bounds);
	struct verdict verdict = verdict_spell(&blame, trace_facts(judge->store->trace),
					       &judge->sentence, &judge->store->names);

	verdict.path = judge->breakdown.path.items;
	verdict.path_length = judge->breakdown.path.count;
	return verdict;
}

static struct verdict judge_frame(struct judge *judge, const struct frame *frame)
{
	const struct slow_run *run = frame->is_hitch ? frame->slow_run : NULL;
	const struct frame_bounds bounds = { frame->span.thread,
					     frame->span.end - frame->span.start,
					     run ? run->median : frame->summary->budget,
					     run ? run->late_after : frame->summary->late_after };

	charge_frame(judge, &frame->span);
	return judge_breakdown(judge, baseline_for(judge, frame), &bounds);
}

/* Its usual frames are added up, which also gives enough samples to name a function. */
static void judge_slow_run(struct judge *judge, const struct frame_summary *summary,
			   struct slow_run *run)
{
	const struct baseline *own = baseline_of(judge, summary, run);
	struct verdict verdict;

	if (!run->count || !own->frames.count || run->sentence.length)
		return;
	breakdown_clear(&judge->breakdown);
	for (size_t i = 0; i < own->frames.count; i++)
		add_frame(judge, &own->frames.items[i]);
	verdict = judge_breakdown(judge, baseline_of(judge, summary, NULL),
				  &(struct frame_bounds){ own->frames.items[0].thread, run->median,
							  summary->budget, summary->late_after });
	stored_run_verdict_apply(judge->store, summary, run, &verdict);
	run->sentence =
		name_text(names_intern(&judge->store->names, verdict.sentence, judge->error));
	ranking_add_slow_run(&judge->ranking, summary, run, &verdict);
}

static void compare_frame(struct judge *judge, const struct frame *frame)
{
	const struct baseline *baseline = baseline_for(judge, frame);
	struct comparison comparison = { .threads = { frame->span.thread },
					 .thread_count = frame->span.thread != NULL,
					 .cpus = trace_facts(judge->store->trace)->cpus };

	for (size_t i = 0; i < COMPARED_SECTION_COUNT; i++)
		comparison.sections[i].error = judge->error;
	if (frame->verdict) {
		memcpy(comparison.threads, frame->verdict->threads, sizeof(comparison.threads));
		comparison.thread_count = frame->verdict->thread_count;
	}
	for (size_t i = 0; i < baseline->frames.count; i++) {
		charge_frame(judge, &baseline->frames.items[i]);
		comparison_learn(&comparison, &judge->index, &judge->breakdown);
	}
	charge_frame(judge, &frame->span);
	comparison_make(&comparison, &judge->index, &judge->breakdown, judge->frames,
			&judge->store->names);
	comparison_finish(&comparison);
}

static void set_parts(struct judge *judge, struct frame *frame)
{
	const size_t set = frame->summary->place;
	const size_t index = judge->sets[set].visited++;
	const struct frame_parts *known = &judge->evidence->sets.items[set].frames.items[index];

	/* In a damaged trace a thread can be in two states at once. */
	for (size_t part = 0; part < PART_UNKNOWN; part++) {
		frame->parts[part] = MIN(known->parts[part], frame->parts[PART_UNKNOWN]);
		frame->parts[PART_UNKNOWN] -= frame->parts[part];
	}
	balance_fill(&judge->evidence->balance, index, frame);
}

static void visit_frames(struct judge *judge, uint64_t from, uint64_t to)
{
	struct frame_reader reader = frame_reader_open(judge->store, from, to);
	struct frame frame;

	while (frame_reader_next(&reader, &frame)) {
		struct frame_summary *summary =
			judge->store->sets.items[frame.span.set->index].summary;
		struct verdict verdict;

		if (summary)
			set_parts(judge, &frame);
		if (!summary || !reader.selected)
			continue;
		stored_parts_apply(judge->store, &frame);
		summary_add_balance(summary, &frame, judge->error);
		if (frame.late) {
			verdict = judge_frame(judge, &frame);
			stored_verdict_apply(judge->store, &frame, &verdict);
			frame.verdict = &verdict;
			summary->late++;
			summary->late_by_cause[verdict.cause]++;
		}
		if (frame.is_hitch) {
			hitches_add(&judge->sets[summary->place].hitches, &frame, judge->error);
			ranking_add_frame(&judge->ranking, &frame);
		}
		if (judge->visit)
			judge->visit(judge->context, &frame);
		if (is_compared(judge, &frame))
			compare_frame(judge, &frame);
	}
	frame_reader_close(&reader);
}

/* Moves on to the next batch that has a selected frame, and returns the sink for its evidence. */
static struct sink *open_batch(struct judge *judge)
{
	while (judge->to < spill_size(&judge->store->spill) && !judge->error->failed) {
		bool has_selected = false;

		judge->evidence = evidence_create(judge->frames->summaries.count, &judge->sites,
						  judge->error);
		if (!judge->evidence)
			return NULL;
		judge->from = judge->to;
		judge->to = measure_batch(judge, judge->from, &has_selected);
		if (has_selected) {
			open_cases(judge, judge->from, judge->to);
			return evidence_open(judge->evidence);
		}
		evidence_destroy(judge->evidence);
		judge->evidence = NULL;
	}
	return NULL;
}

static void close_batch(struct judge *judge)
{
	evidence_close(judge->evidence);
	learn_usual_frames(judge);
	for (size_t i = 0; i < judge->frames->summaries.count; i++) {
		const struct frame_summary *summary = &judge->frames->summaries.items[i];

		for (size_t run = 0; run < summary->slow_run_count; run++)
			judge_slow_run(judge, summary, &summary->slow_runs[run]);
	}
	visit_frames(judge, judge->from, judge->to);
	evidence_destroy(judge->evidence);
	judge->evidence = NULL;
}

struct sink *frames_evidence(struct frames *frames)
{
	struct error *error = frames->store->error;
	struct judge *judge = frames->summaries.count ? allocate(1, sizeof(*judge), error) : NULL;

	if (!judge)
		return NULL;
	*judge = (struct judge){
		.frames = frames,
		.store = frames->store,
		.error = error,
		.sets = allocate(frames->summaries.count, sizeof(*judge->sets), error),
		.baseline_count = frames->summaries.count + frames->store->slow_run_count,
		.sites = { .names = &frames->store->names, .error = error },
		.ranking = { .frames = frames, .names = &frames->store->names, .error = error },
		.index.error = error,
		.breakdown.error = error,
	};
	judge->baselines = allocate(judge->baseline_count, sizeof(*judge->baselines), error);
	buffer_init(&judge->sentence, error);
	frames->judge = judge;
	return open_batch(judge);
}

bool frames_judge(struct frames *frames, frame_visit *visit, void *context)
{
	struct sink *sink = frames->judge ? NULL : frames_evidence(frames);
	struct judge *judge = frames->judge;

	for (; judge && judge->evidence; sink = open_batch(judge)) {
		if (sink)
			trace_read(judge->store->trace, sink, &KEEP_EVERYTHING);
		judge->visit = visit;
		judge->context = context;
		close_batch(judge);
	}
	frames_end_judging(frames);
	return !frames->store->error->failed;
}

void frames_end_judging(struct frames *frames)
{
	struct judge *judge = frames->judge;

	if (!judge)
		return;
	if (judge->evidence)
		evidence_destroy(judge->evidence);
	for (size_t i = 0; judge->sets && i < frames->summaries.count; i++)
		hitches_finish(&judge->sets[i].hitches, &frames->summaries.items[i], judge->error);
	clear_baselines(judge);
	free(judge->baselines);
	free(judge->sets);
	sites_finish(&judge->sites);
	ranking_finish(&judge->ranking);
	frame_index_finish(&judge->index);
	breakdown_finish(&judge->breakdown);
	buffer_finish(&judge->sentence);
	free(judge);
	frames->judge = NULL;
}
