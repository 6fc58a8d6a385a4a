/* A thread that does the recorder's writing, so that a slow disk does not keep it from draining. */
#pragma once

#include "common/text.h"
#include "recorder/pages.h"

struct write_queue;

/* Passes pages on to `sink`, which only the queue may use until it is finished. */
struct write_queue *write_queue_create(struct page_sink *sink, uint32_t page_size,
				       struct error *error);
/* Waits until all is written, and frees the queue. Accepts NULL. */
void write_queue_finish(struct write_queue *queue, struct error *error);

/* Until this call the caller's thread writes, which spares a copy and loses nothing to a kill. */
void write_queue_engage(struct write_queue *queue);

struct page_sink *write_queue_sink(struct write_queue *queue);
/* Has the thread call `store` with a copy of the bytes, after all that came before. */
void write_queue_add(struct write_queue *queue, void (*store)(void *context, struct text bytes),
		     void *context, struct text bytes, struct error *error);
/* Whether so much is waiting that no more should be drained. It still takes what it is given. */
bool write_queue_is_full(const struct write_queue *queue);
