/*
 * Turns chunks of compact records into text on several threads, and writes each output's text in
 * the order of its chunks. So the bytes do not depend on the number of threads.
 */
#pragma once

#include "common/buffer.h"
#include "common/memory.h"
#include "common/workers.h"

/* A chunk is best handed over at about this size. */
#define FORMATTER_CHUNK_SIZE (128 * 1024)
#define FORMATTER_QUEUE_LENGTH (2 * MOST_WORKERS)

typedef ARRAY(char) formatter_chunk;

/* It runs on any thread. `worker` is below MOST_WORKERS, and tells them apart. */
typedef void formatter_print(void *context, size_t worker, struct text records, struct buffer *out);

/* Set the first three members. Nothing else may write to `out` until formatter_finish(). */
struct formatter_output {
	struct buffer *out;
	formatter_print *print;
	void *context;
	uint64_t submitted, written;
};

struct formatter_job {
	struct formatter_output *output;
	uint64_t number;
	formatter_chunk records;
};

struct formatter_worker {
	struct formatter *formatter;
	pthread_t thread;
	struct formatter_job job;
	struct buffer text;
	struct error error;
} __attribute__((aligned(64)));

struct formatter {
	struct formatter_worker workers[MOST_WORKERS]; /* the first is the caller */
	size_t count, started;
	struct error *error;
	pthread_mutex_t lock;
	pthread_cond_t has_jobs, has_written;
	struct formatter_job queue[FORMATTER_QUEUE_LENGTH];
	size_t added, taken;
	struct error failure; /* of any worker */
	bool stopping;
};

/* `threads` includes the caller's. The others start only if there is enough to do. */
void formatter_init(struct formatter *formatter, size_t threads, struct error *error);
/* Takes the records, and leaves an empty chunk in their place. */
void formatter_submit(struct formatter *formatter, struct formatter_output *output,
		      formatter_chunk *records);
/* Writes all that is left. */
void formatter_finish(struct formatter *formatter);
