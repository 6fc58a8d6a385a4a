#include "parser/timeline/displays.h"

/* A counter that steps further than this was reset, and says nothing of the period. */
#define MAX_SEQ_STEP 1000000

struct screen {
	struct display display;
	int64_t vblank_time; /* of the latest, or NO_TIME */
	uint32_t seq;
	int64_t request_time;
	const struct thread *requester;
	bool has_commit;
};

struct displays {
	struct timeline *timeline;
	struct map screens; /* by name */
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
	const struct screen *screen;

	for (size_t at = 0; sink->pending_flip && (screen = map_next(&displays->screens, &at));)
		if (screen->request_time != NO_TIME)
			sink->pending_flip(
				sink,
				&(struct flip){ .time = displays->timeline->catalog->facts.end,
						.request = screen->request_time,
						.display = &screen->display,
						.requester = screen->requester });
	map_finish(&displays->screens);
	arena_finish(&displays->arena);
	free(displays);
}

static struct screen *screen_named(struct displays *displays, const struct name *name)
{
	struct screen *screen = map_get(&displays->screens, name->index, 0);

	if (!screen && (screen = arena_allocate(&displays->arena, sizeof(*screen),
						displays->timeline->error))) {
		screen->display = (struct display){ (uint32_t)displays->screens.count, name };
		screen->vblank_time = screen->request_time = NO_TIME;
		map_put(&displays->screens, name->index, 0, screen, displays->timeline->error);
	}
	return screen;
}

static void deliver_vblank(struct timeline *timeline, const struct vblank *vblank)
{
	if (timeline->sink->vblank && timeline_keeps_time(timeline, vblank->time, vblank->time))
		timeline->sink->vblank(timeline->sink, vblank);
}

void display_vblank(struct displays *displays, const struct name *name, int64_t time, uint32_t seq,
		    bool from_hardware)
{
	struct screen *screen = screen_named(displays, name);
	struct vblank vblank = {
		.time = time, .seq = seq, .from_hardware = from_hardware, .period = NO_TIME
	};

	if (!screen)
		return;
	vblank.display = &screen->display;
	if (screen->vblank_time != NO_TIME && time > screen->vblank_time &&
	    seq - screen->seq - 1 <=
		    MIN((time - screen->vblank_time) / SHORTEST_PERIOD_NS, MAX_SEQ_STEP)) {
		vblank.refreshes = seq - screen->seq;
		vblank.period = (time - screen->vblank_time) / vblank.refreshes;
	}
	screen->vblank_time = time;
	screen->seq = seq;
	deliver_vblank(displays->timeline, &vblank);
}

void display_unnumbered_vblank(struct displays *displays, const struct name *name, int64_t time,
			       uint32_t ordinal, int64_t period)
{
	const struct screen *screen = screen_named(displays, name);

	if (screen)
		deliver_vblank(displays->timeline, &(struct vblank){ .time = time,
								     .display = &screen->display,
								     .seq = ordinal,
								     .refreshes = period != NO_TIME,
								     .period = period });
}

void display_commit(struct displays *displays, const struct name *name)
{
	struct screen *screen = screen_named(displays, name);

	if (screen)
		screen->has_commit = true;
}

bool display_take_commit(struct displays *displays, const struct name *name)
{
	struct screen *screen = map_get(&displays->screens, name->index, 0);
	const bool had_commit = screen && screen->has_commit;

	if (screen)
		screen->has_commit = false;
	return had_commit;
}

void display_request_flip(struct displays *displays, const struct name *name, int64_t time,
			  const struct thread *thread)
{
	struct screen *screen = screen_named(displays, name);

	if (screen) {
		screen->request_time = time;
		screen->requester = thread;
	}
}

void display_flip(struct displays *displays, const struct name *name, int64_t time,
		  const uint32_t *seq)
{
	struct timeline *timeline = displays->timeline;
	struct screen *screen = screen_named(displays, name);
	struct flip flip;

	if (!screen)
		return;
	flip = (struct flip){
		.time = time,
		.request = screen->request_time,
		.display = &screen->display,
		.requester = screen->requester,
		.seq = seq ? *seq : 0,
		.has_seq = seq,
	};
	screen->request_time = NO_TIME;
	screen->requester = NULL;
	if (timeline->sink->flip && timeline_keeps_time(timeline, time, time))
		timeline->sink->flip(timeline->sink, &flip);
}
