#include "parser/timeline/displays.h"

/* A counter that steps further than this was reset, and says nothing of the period. */
#define MAX_SEQ_STEP 1000000

struct display_state {
	struct display display;
	int64_t vblank_time; /* of the latest, or NO_TIME */
	uint32_t seq;
	int64_t request_time;
	const struct thread *requester;
	bool has_commit;
};

struct displays {
	struct timeline *timeline;
	struct map states; /* by name */
	struct arena arena;
};

struct displays *displays_create(struct timeline *timeline)
{
	struct displays *displays = allocate(1, sizeof(*displays), timeline->error);

	if (displays)
		displays->timeline = timeline;
	return displays;
}

void displays_finish(struct displays *displays)
{
	struct sink *sink = displays->timeline->sink;
	const struct display_state *state;

	for (size_t at = 0; sink->pending_flip && (state = map_next(&displays->states, &at));)
		if (state->request_time != NO_TIME)
			sink->pending_flip(
				sink,
				&(struct flip){ .time = displays->timeline->catalog->facts.end,
						.request = state->request_time,
						.display = &state->display,
						.requester = state->requester });
	map_finish(&displays->states);
	arena_finish(&displays->arena);
	free(displays);
}

static struct display_state *state_of(struct displays *displays, const struct name *name)
{
	struct display_state *state = map_get(&displays->states, name->index, 0);

	if (!state &&
	    (state = arena_allocate(&displays->arena, sizeof(*state), displays->timeline->error))) {
		state->display = (struct display){ (uint32_t)displays->states.count, name };
		state->vblank_time = state->request_time = NO_TIME;
		map_put(&displays->states, name->index, 0, state, displays->timeline->error);
	}
	return state;
}

static void deliver_vblank(struct timeline *timeline, const struct vblank *vblank)
{
	if (timeline->sink->vblank && timeline_keeps_time(timeline, vblank->time, vblank->time))
		timeline->sink->vblank(timeline->sink, vblank);
}

void display_vblank(struct displays *displays, const struct name *name, int64_t time, uint32_t seq,
		    bool from_hardware)
{
	struct display_state *state = state_of(displays, name);
	struct vblank vblank = {
		.time = time, .seq = seq, .from_hardware = from_hardware, .period = NO_TIME
	};

	if (!state)
		return;
	vblank.display = &state->display;
	if (state->vblank_time != NO_TIME && time > state->vblank_time &&
	    seq - state->seq - 1 <=
		    MIN((time - state->vblank_time) / SHORTEST_PERIOD_NS, MAX_SEQ_STEP)) {
		vblank.refreshes = seq - state->seq;
		vblank.period = (time - state->vblank_time) / vblank.refreshes;
	}
	state->vblank_time = time;
	state->seq = seq;
	deliver_vblank(displays->timeline, &vblank);
}

void display_unnumbered_vblank(struct displays *displays, const struct name *name, int64_t time,
			       uint32_t ordinal, int64_t period)
{
	const struct display_state *state = state_of(displays, name);

	if (state)
		deliver_vblank(displays->timeline, &(struct vblank){ .time = time,
								     .display = &state->display,
								     .seq = ordinal,
								     .refreshes = period != NO_TIME,
								     .period = period });
}

void display_commit(struct displays *displays, const struct name *name)
{
	struct display_state *state = state_of(displays, name);

	if (state)
		state->has_commit = true;
}

bool display_take_commit(struct displays *displays, const struct name *name)
{
	struct display_state *state = map_get(&displays->states, name->index, 0);
	const bool had_commit = state && state->has_commit;

	if (state)
		state->has_commit = false;
	return had_commit;
}

void display_request_flip(struct displays *displays, const struct name *name, int64_t time,
			  const struct thread *thread)
{
	struct display_state *state = state_of(displays, name);

	if (state) {
		state->request_time = time;
		state->requester = thread;
	}
}

void display_flip(struct displays *displays, const struct name *name, int64_t time,
		  const uint32_t *seq)
{
	struct timeline *timeline = displays->timeline;
	struct display_state *state = state_of(displays, name);
	struct flip flip;

	if (!state)
		return;
	flip = (struct flip){
		.time = time,
		.request = state->request_time,
		.display = &state->display,
		.requester = state->requester,
		.seq = seq ? *seq : 0,
		.has_seq = seq,
	};
	state->request_time = NO_TIME;
	state->requester = NULL;
	if (timeline->sink->flip && timeline_keeps_time(timeline, time, time))
		timeline->sink->flip(timeline->sink, &flip);
}
