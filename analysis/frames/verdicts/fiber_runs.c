#include "analysis/frames/verdicts/fiber_runs.h"

void fiber_runs_store(struct row_store *store, const struct fiber_run *run)
{
	struct frame_row row = { run->start, run->end, run->thread, .other = run->fiber,
				 .kind = ROW_FIBER_RUN };

	row_store_add(store, &row);
	row.thread = run->fiber;
	row.other = run->thread;
	row_store_add(store, &row);
}

const struct thread *fiber_of_frame(struct frame_index *index, const struct thread *thread)
{
	const struct frame_rows runs =
		frame_index_after(index, ROW_FIBER_RUN, thread->index, index->end - 1);

	if (thread->fiber_name) /* the frames are its zones */
		return thread;
	return runs.at != runs.end && runs.at->start < index->end ? runs.at->other : NULL;
}

void fibers_of_thread(struct frame_index *index, const struct thread *thread,
		      struct fiber_list *list)
{
	struct frame_rows runs =
		frame_index_after(index, ROW_FIBER_RUN, thread->index, index->start);

	for (; runs.at != runs.end && list->count < ARRAY_SIZE(list->fibers); runs.at++) {
		size_t at = 0;

		while (at < list->count && list->fibers[at] != runs.at->other)
			at++;
		if (at == list->count)
			list->fibers[list->count++] = runs.at->other;
	}
}

const struct thread *fiber_runner(struct frame_index *index, const struct thread *fiber,
				  struct period *period)
{
	struct frame_rows runs =
		frame_index_after(index, ROW_FIBER_RUN, fiber->index, period->from);

	if (runs.at == runs.end)
		return NULL;
	while (runs.at + 1 != runs.end && runs.at[1].other == runs.at->other)
		runs.at++;
	period->to = MIN(period->to, runs.at->end);
	return runs.at->other;
}
