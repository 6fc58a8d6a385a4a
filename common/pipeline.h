/*
 * Runs a producer on a thread of its own, a few chunks of bytes ahead of the caller. The
 * producer must touch nothing that the caller changes meanwhile, its error included.
 */
#pragma once

#include <pthread.h>

#include "common/error.h"
#include "common/memory.h"

#define PIPELINE_DEPTH 8
/* A producer ends its chunk once it holds this much. */
#define PIPELINE_CHUNK_SIZE (256 * 1024)

struct chunk {
	ARRAY(char) bytes;
} __attribute__((aligned(64)));

/* Appends to an empty chunk. Returns false when that was the last one. */
typedef bool pipeline_produce(void *context, struct chunk *chunk);

struct pipeline {
	struct chunk chunks[PIPELINE_DEPTH];
	pipeline_produce *produce;
	void *context;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	size_t produced, consumed;
	bool threaded, holding, ended, stopping;
};

/* Cannot fail: unless `threaded`, or where there can be no thread, pipeline_next() runs the
 * producer. */
void pipeline_start(struct pipeline *pipeline, pipeline_produce *produce, void *context,
		    bool threaded);
/* The next chunk, which lasts until the next call; NULL after the last. */
const struct chunk *pipeline_next(struct pipeline *pipeline);
/* May be called early. Afterwards the producer's state is the caller's again. */
void pipeline_finish(struct pipeline *pipeline);
