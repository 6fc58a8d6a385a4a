/* The second pass: takes the frames in batches, and gives each its parts and its verdict. */
#include "parser/analysis/frame_store.h"
#include "parser/analysis/verdicts/evidence.h"
#include "parser/analysis/verdicts/path.h"
#include "parser/analysis/verdicts/recurrence.h"
#include "parser/analysis/verdicts/sentence.h"

/* Each batch costs a pass over the trace, and about 100 bytes a frame. */
#define BATCH_FRAMES (512 * 1024)
#define NO_CASE INT64_MAX

struct set_state {
	struct usual_frame usual;
	struct hitches hitches;
	/* In this batch. */
	uint64_t usual_count, usual_seen;
	size_t visited;
};

struct usual_case {
	struct frame_span span;
	size_t set;
};

/* A late frame's case has its offset in the stash for a number; usual ones count from INT64_MIN. */
struct judge {
	struct frames *frames;
	struct frame_store *store;
	struct error *error;
	frame_visit *visit;
	void *context;
	struct set_state *sets; /* by their summary's place */

	struct evidence *evidence;
	struct frame_reader unvisited;
	ARRAY(struct usual_case) usual_cases;
	int64_t open_case;
	struct scene scene;
	struct ledger ledger;
	struct buffer sentence;
};

static bool is_usual(const struct frame_store *store, const struct frame *frame)
{
	const struct set_facts *set = &store->sets.items[frame->span.set->index];
	const int64_t length = frame->span.end - frame->span.start;

	return frame->span.complete && !frame->span.is_unfinished && length >= set->usual_from &&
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
		if (judge->sets[i].usual_count)
			usual_frame_finish(&judge->sets[i].usual);
	while (frame_reader_next(&reader, &frame)) {
		const size_t set = frame.summary->place;
		struct frame_case wanted = { frame.span.start, frame.span.end,
					     (int64_t)reader.position };
		struct usual_case *usual;

		if (frame.late && reader.selected)
			evidence_add_case(judge->evidence, set, wanted);
		if (!is_usual(judge->store, &frame) || !is_in_sample(&judge->sets[set]))
			continue;
		wanted.number = INT64_MIN + (int64_t)judge->usual_cases.count;
		if ((usual = array_push(&judge->usual_cases, judge->error))) {
			*usual = (struct usual_case){ frame.span, set };
			evidence_add_case(judge->evidence, set, wanted);
		}
	}
	frame_reader_close(&reader);
}

static void charge_scene(struct judge *judge, const struct frame_span *span)
{
	ledger_clear(&judge->ledger);
	path_charge(&judge->ledger, &judge->scene, span->thread, span->start, span->end);
}

static struct verdict judge_scene(struct judge *judge, const struct frame *frame)
{
	struct blame blame = blame_nobody(&frame->span, UNSEEN_EVENTS);

	if (frame->span.complete) {
		charge_scene(judge, &frame->span);
		blame = blame_frame(&judge->ledger, &judge->sets[frame->summary->place].usual,
				    frame);
	}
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

/* Up to and including the next late one, whose clues the scene must hold. */
static void visit_frames(struct judge *judge)
{
	struct frame frame;

	while (frame_reader_next(&judge->unvisited, &frame)) {
		struct frame_summary *summary =
			&judge->frames->summaries.items[frame.summary->place];
		struct verdict verdict;

		set_parts(judge, &frame);
		if (!judge->unvisited.selected)
			continue;
		if (frame.late) {
			verdict = judge_scene(judge, &frame);
			frame.verdict = &verdict;
			summary->late++;
			summary->late_by_cause[verdict.cause]++;
			hitches_add(&judge->sets[summary->place].hitches, &frame, judge->error);
		}
		if (judge->visit)
			judge->visit(judge->context, &frame);
		if (frame.late)
			return;
	}
}

static void close_case(struct judge *judge)
{
	if (judge->open_case < 0) {
		const struct usual_case *usual =
			&judge->usual_cases.items[judge->open_case - INT64_MIN];

		charge_scene(judge, &usual->span);
		usual_frame_learn(&judge->sets[usual->set].usual, &judge->ledger,
				  usual->span.end - usual->span.start);
	} else if (judge->open_case != NO_CASE) {
		visit_frames(judge);
	}
	judge->open_case = NO_CASE;
	scene_clear(&judge->scene);
}

static void take_clue(void *context, int64_t number, const struct clue *clue)
{
	struct judge *judge = context;

	if (clue) {
		scene_add(&judge->scene, clue);
	} else {
		close_case(judge);
		judge->open_case = number;
	}
}

/* Returns where the next batch begins. */
static uint64_t judge_batch(struct judge *judge, uint64_t from)
{
	bool has_selected = false;
	uint64_t to;

	judge->evidence =
		evidence_create(judge->frames->summaries.count, &judge->store->names, judge->error);
	if (!judge->evidence)
		return from;
	to = measure_batch(judge, from, &has_selected);
	if (has_selected) {
		open_cases(judge, from, to);
		judge->unvisited = frame_reader_open(judge->store, from, to);
		evidence_gather(judge->evidence, judge->store->trace, take_clue, judge);
		close_case(judge);
		visit_frames(judge);
		frame_reader_close(&judge->unvisited);
	}
	evidence_destroy(judge->evidence);
	return to;
}

bool frames_judge(struct frames *frames, frame_visit *visit, void *context)
{
	struct error *error = frames->store->error;
	struct judge judge = { frames,
			       frames->store,
			       error,
			       visit,
			       context,
			       .open_case = NO_CASE,
			       .scene.error = error,
			       .ledger.error = error };

	if (!frames->summaries.count ||
	    !(judge.sets = allocate(frames->summaries.count, sizeof(*judge.sets), error)))
		return !error->failed;
	buffer_init(&judge.sentence, error);
	for (uint64_t at = 0; at < stash_size(&frames->store->stash) && !error->failed;)
		at = judge_batch(&judge, at);

	for (size_t i = 0; i < frames->summaries.count; i++) {
		hitches_finish(&judge.sets[i].hitches, &frames->summaries.items[i], error);
		usual_frame_finish(&judge.sets[i].usual);
	}
	free(judge.sets);
	free(judge.usual_cases.items);
	scene_finish(&judge.scene);
	ledger_finish(&judge.ledger);
	buffer_finish(&judge.sentence);
	return !error->failed;
}
