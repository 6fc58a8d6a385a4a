#include "analysis/frames/verdicts/ranking.h"

static void describe(struct ranking *ranking, struct ranked_cause *cause,
		     const struct verdict *verdict)
{
	cause->cause = verdict->cause;
	cause->work = verdict->work;
	cause->culprit = verdict->culprit;
	cause->function = verdict->function;
	cause->caller = verdict->caller;
	cause->gist = name_text(names_intern(ranking->names, verdict->gist, ranking->error));
}

void ranking_add_frame(struct ranking *ranking, const struct frame *frame)
{
	struct frames *frames = ranking->frames;
	size_t *place = map_get(&ranking->places, frame->summary->place, frame->verdict->key);
	struct ranked_cause *cause;

	if (!frame->summary->is_main)
		return;
	if (!place) {
		place = arena_allocate(&ranking->arena, sizeof(*place), ranking->error);
		if (!place || !array_extend(&frames->causes, ranking->error))
			return;
		*place = frames->causes.count - 1;
		map_put(&ranking->places, frame->summary->place, frame->verdict->key, place,
			ranking->error);
	}
	cause = &frames->causes.items[*place];
	cause->summary = frame->summary;
	cause->cost = saturating_add(cause->cost, frame->cost);
	if (!cause->count++ || frame->cost > cause->worst_cost) {
		cause->worst_cost = frame->cost;
		cause->worst_index = frame->span.index;
		describe(ranking, cause, frame->verdict);
	}
}

void ranking_add_slow_run(struct ranking *ranking, const struct frame_summary *summary,
			  const struct slow_run *run, const struct verdict *verdict)
{
	struct ranked_cause *cause =
		summary->is_main ? array_push(&ranking->frames->causes, ranking->error) : NULL;

	if (!cause)
		return;
	*cause = (struct ranked_cause){ .cost = run->cost,
					.count = run->count,
					.summary = summary,
					.slow_run = run,
					.worst_index = run->first + (run->last - run->first) / 2 };
	describe(ranking, cause, verdict);
}

static int compare_causes(const void *a, const void *b)
{
	const struct ranked_cause *left = a, *right = b;

	if (left->cost != right->cost)
		return left->cost > right->cost ? -1 : 1;
	if (left->summary != right->summary)
		return left->summary < right->summary ? -1 : 1;
	return (left->worst_index > right->worst_index) - (left->worst_index < right->worst_index);
}

void ranking_finish(struct ranking *ranking)
{
	array_sort(&ranking->frames->causes, compare_causes);
	map_finish(&ranking->places);
	arena_finish(&ranking->arena);
}
