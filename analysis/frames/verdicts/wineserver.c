#include "analysis/frames/verdicts/wineserver.h"

static bool was_ended_by_server(const struct frame_row *stretch)
{
	return stretch->activity == AWAITING_THREAD &&
	       text_starts_with(name_text(stretch->other->name), TEXT("wineserver"));
}

bool wineserver_served(const struct frame_row *stretch, struct frame_row *row)
{
	if (!was_ended_by_server(stretch))
		return false;
	*row = (struct frame_row){ stretch->end,
				   stretch->end,
				   stretch->thread,
				   .amount = stretch->start,
				   .place = stretch->other->index,
				   .kind = ROW_SERVED };
	return true;
}

static bool is_idle(const struct frame_row *stretch)
{
	return stretch->activity > AWAITING_QUOTA && stretch->activity != AWAITING_DISK &&
	       stretch->activity != UNSEEN_SWITCH;
}

/* The server's last idle stretch before the wait's end, or NULL; and when it next went idle. */
static const struct frame_row *find_busy_run(struct frame_index *index,
					     const struct frame_row *wait, int64_t *until)
{
	const uint32_t server = wait->other->index;
	const struct frame_rows during = frame_index_after(index, ROW_STRETCH, server, wait->start);
	const struct frame_row *waking =
		frame_index_after(index, ROW_STRETCH, server, wait->end).at;
	const struct frame_row *later = waking;

	while (later != during.end && !is_idle(later))
		later++;
	*until = later != during.end ? later->start : INT64_MAX;
	for (const struct frame_row *earlier = waking; earlier != during.at; earlier--)
		if (is_idle(earlier - 1))
			return earlier - 1;
	return NULL;
}

/*
 * The server takes one request at a time, and answers it after the wakeups that it causes. So the
 * request is the one that woke the server, unless that was answered already; then it is the next to
 * be answered. Returns that answer, or NULL for the first case and where no answer woke anyone.
 */
static const struct frame_row *find_later_request(struct frame_index *index,
						  const struct frame_row *wait,
						  const struct frame_row *idle, int64_t until)
{
	struct frame_rows served =
		frame_index_after(index, ROW_SERVED, wait->other->index, idle->end);
	bool is_answered = idle->activity != AWAITING_THREAD;

	for (; served.at != served.end && served.at->end <= until; served.at++) {
		const struct frame_row *answer = served.at;

		if (answer->end < wait->end)
			is_answered |= answer->thread == idle->other;
		else if (is_answered && answer->thread != wait->thread &&
			 answer->amount >= idle->end)
			return answer;
	}
	return NULL;
}

const struct frame_row *wineserver_bypass(struct frame_index *index,
					  const struct frame_row *stretch, struct period *period,
					  struct frame_row *storage)
{
	const struct frame_row *idle, *answer;
	int64_t until;

	if (!stretch || !was_ended_by_server(stretch) || stretch->end > index->end ||
	    !(idle = find_busy_run(index, stretch, &until)))
		return stretch;
	answer = find_later_request(index, stretch, idle, until);
	*storage = *idle;
	storage->start = stretch->start;
	storage->thread = stretch->thread;
	if (answer) {
		storage->end = MIN(answer->amount, stretch->end);
		storage->activity = AWAITING_THREAD;
		storage->other = answer->thread;
	}
	if (period->from >= storage->end)
		return stretch;
	period->to = MIN(period->to, storage->end);
	return storage;
}
