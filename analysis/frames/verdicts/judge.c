/* The second pass: takes the frames in batches, and gives each its parts and its verdict. */
#include "analysis/frames/store.h"
#include "analysis/frames/verdicts/critical_path.h"
#include "analysis/frames/verdicts/evidence.h"
#include "analysis/frames/verdicts/recurrence.h"
#include "analysis/frames/verdicts/sentence.h"

/* Each batch costs a pass over the trace, and about 100 bytes a frame. */
#define BATCH_FRAMES (512 * 1024)

struct set_state {
	struct usual_frame usual;
	struct hitches hitches;
	/* In this batch. */
	uint64_t usual_count, usual_seen;
	size_t visited;
};

struct judge {
	struct frames *frames;
	struct frame_store *store;
	struct error *error;
	frame_visit *visit;
	void *context;
	struct set_state *sets; /* by their summary's place */

	struct evidence *evidence; /* of the batch under way, or NULL */
	uint64_t from, to;	   /* its positions */
	ARRAY(struct frame_span) usual_cases;
	struct frame_index index;
	struct breakdown breakdown;
	struct buffer sentence;
};

static bool is_usual(const struct frame_store *store, const struct frame *frame)
{
	const struct set_facts *set = &store->sets.items[frame->span.set->index];
	const int64_t length = frame->span.end - frame->span.start;

	return frame_is_complete(&frame->span) && length >= set->usual_from &&
	       length <= set->usual_to;
}

/* Adds the next frames to the evidence, counts the usual ones, and returns where they end. */
static uint64_t measure_batch(struct judge *judge, uint64_t from, bool *has_selected)
{
	struct frame_reader reader = frame_reader_open(judge->store, from, UINT64_MAX);
	struct frame frame;

	for (size_t i = 0; i < judge->frames->summaries.count; i++) {
		judge->sets[i].usual_count = judge->sets[i].usual_seen = 0;
		judge->sets[i].visited = 0;
	}
	for (size_t count = 0; count < BATCH_FRAMES && frame_reader_next(&reader, &frame);
	     count++) {
		if (!frame.summary)
			continue;
		evidence_add_frame(judge->evidence, frame.summary->place, &frame.span);
		judge->sets[frame.summary->place].usual_count += is_usual(judge->store, &frame);
		*has_selected |= reader.selected;
	}
	frame_reader_close(&reader);
	return reader.position;
}

/* Spreads the sample evenly over the set's usual frames. */
static bool is_in_sample(struct set_state *set)
{
	const uint64_t seen = set->usual_seen++;

	return (seen + 1) * USUAL_FRAMES / set->usual_count >
	       seen * USUAL_FRAMES / set->usual_count;
}

static void open_cases(struct judge *judge, uint64_t from, uint64_t to)
{
	struct frame_reader reader = frame_reader_open(judge->store, from, to);
	struct frame frame;

	judge->usual_cases.count = 0;
	for (size_t i = 0; i < judge->frames->summaries.count; i++)
		usual_frame_finish(&judge->sets[i].usual);
	while (frame_reader_next(&reader, &frame)) {
		if (frame.late && reader.selected)
			evidence_add_case(judge->evidence, &frame.span);
		if (frame.summary && is_usual(judge->store, &frame) &&
		    is_in_sample(&judge->sets[frame.summary->place]) &&
		    array_extend(&judge->usual_cases, judge->error)) {
			judge->usual_cases.items[judge->usual_cases.count - 1] = frame.span;
			evidence_add_case(judge->evidence, &frame.span);
		}
	}
	frame_reader_close(&reader);
}

static void charge_frame(struct judge *judge, const struct frame_span *span)
{
	frame_index_open(&judge->index, &judge->evidence->rows, span->start, span->end);
	breakdown_clear(&judge->breakdown);
	critical_path_charge(&judge->breakdown, &judge->index, span->thread, span->start,
			     span->end);
}

static void learn_usual_frames(struct judge *judge)
{
	for (size_t i = 0; i < judge->usual_cases.count && !judge->error->failed; i++) {
		const struct frame_span *span = &judge->usual_cases.items[i];
		const size_t set = judge->store->sets.items[span->set->index].summary->place;

		charge_frame(judge, span);
		usual_frame_learn(&judge->sets[set].usual, &judge->breakdown,
				  span->end - span->start);
	}
}

static struct verdict judge_frame(struct judge *judge, const struct frame *frame)
{
	struct blame blame;

	charge_frame(judge, &frame->span);
	blame = blame_frame(&judge->breakdown, &judge->sets[frame->summary->place].usual, frame);
	return verdict_spell(&blame, trace_facts(judge->store->trace), &judge->sentence,
			     &judge->store->names);
}

static void set_parts(struct judge *judge, struct frame *frame)
{
	const size_t set = frame->summary->place;
	const struct frame_parts *known =
		&judge->evidence->sets.items[set].frames.items[judge->sets[set].visited++];

	/* In a damaged trace a thread can be in two states at once. */
	for (size_t part = 0; part < PART_UNKNOWN; part++) {
		frame->parts[part] = MIN(known->parts[part], frame->parts[PART_UNKNOWN]);
		frame->parts[PART_UNKNOWN] -= frame->parts[part];
	}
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
		if (frame.late) {
			verdict = judge_frame(judge, &frame);
			frame.verdict = &verdict;
			summary->late++;
			summary->late_by_cause[verdict.cause]++;
			hitches_add(&judge->sets[summary->place].hitches, &frame, judge->error);
		}
		if (judge->visit)
			judge->visit(judge->context, &frame);
	}
	frame_reader_close(&reader);
}

/* Moves on to the next batch that has a selected frame, and returns the sink for its evidence. */
static struct sink *open_batch(struct judge *judge)
{
	while (judge->to < spill_size(&judge->store->spill) && !judge->error->failed) {
		bool has_selected = false;

		judge->evidence = evidence_create(judge->frames->summaries.count,
						  &judge->store->names, judge->error);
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
		.index.error = error,
		.breakdown.error = error,
	};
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
	for (size_t i = 0; judge->sets && i < frames->summaries.count; i++) {
		hitches_finish(&judge->sets[i].hitches, &frames->summaries.items[i], judge->error);
		usual_frame_finish(&judge->sets[i].usual);
	}
	free(judge->sets);
	free(judge->usual_cases.items);
	frame_index_finish(&judge->index);
	breakdown_finish(&judge->breakdown);
	buffer_finish(&judge->sentence);
	free(judge);
	frames->judge = NULL;
}
