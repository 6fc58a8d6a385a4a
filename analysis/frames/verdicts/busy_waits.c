#include "analysis/frames/verdicts/busy_waits.h"

#define FEWEST_POLLS 3
#define LONGEST_POLL (12 * NS_PER_MS)
/* Between two polls a thread only looks. */
#define LONGEST_LOOK (300 * NS_PER_US)
#define FEWEST_SAMPLES 3
/* This many samples in a row that do not spin end a spin. */
#define SAMPLES_THAT_END 3
#define SHORTEST_WAIT NS_PER_MS

/* What looks like a wait. The thread noticed its end in the last `notice` of it. */
struct candidate {
	struct period period;
	int64_t notice;
};

typedef bool candidate_search(struct frame_index *index, uint32_t thread, struct period period,
			      struct candidate *found);

static bool find_polling(struct frame_index *index, uint32_t thread, struct period period,
			 struct candidate *found)
{
	const struct frame_rows rows = frame_index_after(index, ROW_STRETCH, thread, period.from);
	int64_t looked = 0;
	size_t polls = 0;

	for (const struct frame_row *row = rows.at; row != rows.end && row->start < period.to;
	     row++) {
		const int64_t length = row->end - row->start;

		if (row->activity == AWAITING_TIMER && length <= LONGEST_POLL &&
		    (polls < FEWEST_POLLS || length <= 4 * found->notice)) {
			if (!polls++)
				*found = (struct candidate){ { row->start, row->start }, 0 };
			found->notice = MAX(found->notice, row->end - found->period.to);
			found->period.to = row->end;
			looked = 0;
			continue;
		}
		looked += row->activity == DOING_WORK ? length : 0;
		if (looked <= LONGEST_LOOK &&
		    (row->activity <= AWAITING_CPU || row->activity == UNSEEN_SWITCH))
			continue;
		if (polls >= FEWEST_POLLS)
			break;
		polls = 0;
	}
	return polls >= FEWEST_POLLS;
}

/* A job system's wait may run jobs, so only the program's innermost function counts. */
static bool is_spinning(const struct call_node *stack)
{
	if (stack->traits & IS_BUSY_WAIT)
		return true;
	while (stack && !stack->is_programs)
		stack = stack->caller;
	return stack && stack->function->traits & IS_WAIT_LOOP;
}

static bool find_spinning(struct frame_index *index, uint32_t thread, struct period period,
			  struct candidate *found)
{
	const struct frame_rows rows = frame_index_after(index, ROW_SAMPLE, thread, period.from);
	size_t spins = 0, others = 0;

	for (const struct frame_row *row = rows.at; row != rows.end && row->start < period.to;
	     row++) {
		if (is_spinning(row->stack)) {
			if (!spins++)
				found->period.from = row->start;
			found->period.to = row->start;
			others = 0;
		} else if (++others == SAMPLES_THAT_END) {
			if (spins >= FEWEST_SAMPLES)
				break;
			spins = 0;
		}
	}
	if (spins < FEWEST_SAMPLES)
		return false;
	/* It ended at some time before the samples that no longer spin. */
	found->notice =
		SAMPLES_THAT_END * (found->period.to - found->period.from) / (int64_t)(spins - 1);
	found->period.to += found->notice;
	return true;
}

static bool find_waiting_zone(struct frame_index *index, uint32_t thread, struct period period,
			      struct candidate *found)
{
	const struct frame_rows rows = frame_index_after(index, ROW_ZONE, thread, period.from);

	for (const struct frame_row *row = rows.at; row != rows.end && row->start < period.to;
	     row++) {
		if (row->zone->traits & IS_BUSY_WAIT && row->end - row->start >= SHORTEST_WAIT) {
			*found = (struct candidate){ { row->start, row->end }, WORK_END_SLACK };
			return true;
		}
	}
	return false;
}

static int64_t time_in(struct frame_index *index, const struct thread *thread, struct period period,
		       bool (*counts)(enum activity))
{
	struct frame_rows rows = frame_index_after(index, ROW_STRETCH, thread->index, period.from);
	int64_t time = 0;

	for (; rows.at != rows.end && rows.at->start < period.to; rows.at++)
		if (counts(rows.at->activity))
			time += row_overlap(period, rows.at).to - row_overlap(period, rows.at).from;
	return time;
}

static bool has_work(enum activity activity)
{
	return activity != AWAITING_THREAD && activity != UNSEEN_END && activity != UNSEEN_DEATH;
}

/* Any other sleep has its own explanation. */
static bool may_be_busy_wait(enum activity activity)
{
	return activity <= AWAITING_QUOTA || activity == AWAITING_TIMER ||
	       activity == UNSEEN_SWITCH;
}

static bool is_mostly(struct frame_index *index, const struct thread *thread, struct period period,
		      bool (*counts)(enum activity))
{
	return time_in(index, thread, period, counts) > (period.to - period.from) / 4 * 3;
}

/* The thread of the process that had work for most of the wait, and finished it just then. */
static bool find_awaited(struct frame_index *index, const struct thread *thread,
			 const struct candidate *candidate, struct busy_wait *wait)
{
	const struct period period = candidate->period;
	struct frame_rows ends = frame_index_after(index, ROW_WORK_END, process_index(thread),
						   period.to - candidate->notice - WORK_END_SLACK);

	wait->awaited = NULL;
	for (; ends.at != ends.end && ends.at->end <= period.to + WORK_END_SLACK; ends.at++) {
		const struct period worked = { period.from, MIN(ends.at->end, period.to) };

		if (ends.at->thread != thread && worked.to - worked.from >= SHORTEST_WAIT &&
		    is_mostly(index, ends.at->thread, worked, has_work)) {
			wait->awaited = ends.at->thread;
			wait->period = worked;
		}
	}
	return wait->awaited && is_mostly(index, thread, wait->period, may_be_busy_wait);
}

bool busy_wait_find(struct frame_index *index, const struct thread *thread, struct period period,
		    struct busy_wait *wait)
{
	static candidate_search *const searches[] = { find_polling, find_waiting_zone,
						      find_spinning };
	bool has_found = false;

	for (size_t i = 0; thread->leader && i < ARRAY_SIZE(searches); i++) {
		struct busy_wait found = { .polls = searches[i] == find_polling };
		struct candidate candidate;

		for (struct period rest = period;
		     rest.to - rest.from >= SHORTEST_WAIT &&
		     searches[i](index, thread->index, rest, &candidate);
		     rest.from = MAX(candidate.period.to, rest.from + 1)) {
			candidate.period.from = MAX(candidate.period.from, period.from);
			if (!find_awaited(index, thread, &candidate, &found))
				continue;
			/* A later search must find one that is over before this begins. */
			found.period.to = MIN(found.period.to, period.to);
			if (!has_found || candidate.period.to <= wait->period.from)
				*wait = found;
			has_found = true;
			break;
		}
	}
	return has_found;
}
