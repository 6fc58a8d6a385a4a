/*
 * A context's jobs run in the order of their seqnos. So an end that matches no open job is either a
 * second report of one that we saw, or the end of a job that held the ring unseen.
 */
#pragma once

#include "parser/gpu/gpu.h"

/* Starts zeroed. */
struct contexts {
	struct map by_number;
	struct arena arena;
};

void contexts_note_run(struct contexts *contexts, const struct event *event, uint64_t context,
		       uint64_t seqno, struct queue *queue);
/* Where the context's latest job ran, or NULL. */
struct queue *contexts_queue(const struct contexts *contexts, uint64_t context);
/* Whether this is among the context's latest unbroken series of runs. */
bool contexts_saw_run(const struct contexts *contexts, uint64_t context, uint64_t seqno);
/* For an end that matches no open job. */
void contexts_note_end(const struct contexts *contexts, const struct event *event, uint64_t context,
		       uint64_t seqno);
void contexts_finish(struct contexts *contexts);
