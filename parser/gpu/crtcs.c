#include "parser/gpu/crtcs.h"

#include <inttypes.h>

#include "parser/timeline/displays.h"

#define OUT_OF_REACH UINT32_MAX

struct count {
	int64_t time; /* of its latest vblank, or NO_TIME */
	uint32_t seq;
};

struct crtc {
	struct count counts[2];
	/* Until the first count goes on after the second began, the second may be its reset. */
	bool is_shared;
};

/* How far `seq` is from the count's next number, if the count can have reached it by now. */
static uint32_t distance_to(const struct count *count, int64_t time, uint32_t seq)
{
	const uint32_t step = seq - count->seq;

	if (count->time == NO_TIME || step > 1 + MAX(time - count->time, 0) / SHORTEST_PERIOD_NS)
		return OUT_OF_REACH;
	return step ? step - 1 : 1;
}

/* The count that is nearest to `seq`, or -1. */
static int nearest_count(const struct crtc *crtc, int64_t time, uint32_t seq)
{
	const uint32_t first = distance_to(&crtc->counts[0], time, seq),
		       second = distance_to(&crtc->counts[1], time, seq);

	return MIN(first, second) == OUT_OF_REACH ? -1 : second <= first;
}

static const struct name *display_name(const struct event *event, int32_t number, bool is_second)
{
	return name_printf(event->timeline, "%" PRId32 "%s", number,
			   is_second ? " (second device)" : "");
}

const struct name *crtcs_count(struct crtcs *crtcs, const struct event *event, int32_t number,
			       uint32_t seq)
{
	struct error *error = event->timeline->error;
	struct crtc *crtc = map_get(&crtcs->by_number, (uint32_t)number, 0);
	int index;

	if (!crtc) {
		crtc = arena_allocate(&crtcs->arena, sizeof(*crtc), error);
		if (!crtc || !map_put(&crtcs->by_number, (uint32_t)number, 0, crtc, error))
			return display_name(event, number, false);
		*crtc = (struct crtc){ .counts = { { event->time, seq }, { NO_TIME, 0 } } };
	}

	index = nearest_count(crtc, event->time, seq);
	if (index == 0) {
		crtc->is_shared |= crtc->counts[1].time != NO_TIME;
	} else if (index < 0 && crtc->is_shared) {
		index = crtc->counts[1].time <= crtc->counts[0].time;
	} else if (index < 0) {
		if (crtc->counts[1].time != NO_TIME)
			crtc->counts[0] = crtc->counts[1];
		index = 1;
	}
	crtc->counts[index] = (struct count){ event->time, seq };
	return display_name(event, number, crtc->is_shared && index == 1);
}

const struct name *crtcs_find(const struct crtcs *crtcs, const struct event *event, int32_t number,
			      uint32_t seq)
{
	const struct crtc *crtc = map_get(&crtcs->by_number, (uint32_t)number, 0);

	return display_name(event, number,
			    crtc && crtc->is_shared && nearest_count(crtc, event->time, seq) == 1);
}

const struct name *crtcs_shared_name(const struct crtcs *crtcs, const struct event *event,
				     int32_t number)
{
	const struct crtc *crtc = map_get(&crtcs->by_number, (uint32_t)number, 0);

	return crtc && crtc->is_shared ? display_name(event, number, false) : NULL;
}

void crtcs_finish(struct crtcs *crtcs)
{
	map_finish(&crtcs->by_number);
	arena_finish(&crtcs->arena);
}
