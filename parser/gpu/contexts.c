#include "parser/gpu/contexts.h"

struct context {
	struct queue *queue;
	uint32_t first_seqno, last_seqno;
};

void contexts_note_run(struct contexts *contexts, const struct event *event, uint64_t context,
		       uint64_t seqno, struct queue *queue)
{
	struct error *error = event->timeline->error;
	struct context *known = map_get(&contexts->by_number, context, 0);

	if (!known) {
		known = arena_allocate(&contexts->arena, sizeof(*known), error);
		if (!known || !map_put(&contexts->by_number, context, 0, known, error))
			return;
		known->first_seqno = known->last_seqno = (uint32_t)seqno;
	}
	known->queue = queue;
	if (seqno_after((uint32_t)seqno, known->last_seqno + 1))
		known->first_seqno = (uint32_t)seqno;
	if (seqno_after((uint32_t)seqno, known->last_seqno))
		known->last_seqno = (uint32_t)seqno;
}

struct queue *contexts_queue(const struct contexts *contexts, uint64_t context)
{
	const struct context *known = map_get(&contexts->by_number, context, 0);

	return known ? known->queue : NULL;
}

bool contexts_saw_run(const struct contexts *contexts, uint64_t context, uint64_t seqno)
{
	const struct context *known = map_get(&contexts->by_number, context, 0);

	return known && !seqno_after(known->first_seqno, (uint32_t)seqno) &&
	       !seqno_after((uint32_t)seqno, known->last_seqno);
}

void contexts_note_end(const struct contexts *contexts, const struct event *event, uint64_t context,
		       uint64_t seqno)
{
	struct queue *queue = contexts_queue(contexts, context);

	if (queue && !contexts_saw_run(contexts, context, seqno))
		queue_unseen_end(jobs_queue_on_cpu(event_jobs(event), queue, event->cpu),
				 event->time);
}

void contexts_finish(struct contexts *contexts)
{
	map_finish(&contexts->by_number);
	arena_finish(&contexts->arena);
}
