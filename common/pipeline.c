#include "common/pipeline.h"

#include "common/workers.h"

static bool produce_one(struct pipeline *pipeline)
{
	struct chunk *chunk = &pipeline->chunks[pipeline->produced % PIPELINE_DEPTH];

	chunk->bytes.count = 0;
	return pipeline->produce(pipeline->context, chunk);
}

static void *run_producer(void *context)
{
	struct pipeline *pipeline = context;

	for (bool more = true; more;) {
		more = produce_one(pipeline);
		pthread_mutex_lock(&pipeline->lock);
		pipeline->produced++;
		pipeline->ended = !more;
		/* Each side wakes the other only at half way, because a wakeup costs as much as a
		 * chunk. */
		if (!more || pipeline->produced - pipeline->consumed == PIPELINE_DEPTH / 2)
			pthread_cond_signal(&pipeline->changed);
		while (pipeline->produced - pipeline->consumed == PIPELINE_DEPTH &&
		       !pipeline->stopping)
			pthread_cond_wait(&pipeline->changed, &pipeline->lock);
		more &= !pipeline->stopping;
		pthread_mutex_unlock(&pipeline->lock);
	}
	return NULL;
}

void pipeline_start(struct pipeline *pipeline, pipeline_produce *produce, void *context,
		    bool threaded)
{
	*pipeline = (struct pipeline){
		.produce = produce,
		.context = context,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	pipeline->threaded = threaded && workers_usable() > 1 &&
			     pthread_create(&pipeline->thread, NULL, run_producer, pipeline) == 0;
}

const struct chunk *pipeline_next(struct pipeline *pipeline)
{
	if (!pipeline->threaded) {
		if (pipeline->ended)
			return NULL;
		pipeline->ended = !produce_one(pipeline);
		return pipeline->chunks;
	}

	pthread_mutex_lock(&pipeline->lock);
	pipeline->consumed += pipeline->holding;
	if (pipeline->produced - pipeline->consumed == PIPELINE_DEPTH / 2)
		pthread_cond_signal(&pipeline->changed);
	while (pipeline->produced == pipeline->consumed && !pipeline->ended)
		pthread_cond_wait(&pipeline->changed, &pipeline->lock);
	pipeline->holding = pipeline->produced > pipeline->consumed;
	pthread_mutex_unlock(&pipeline->lock);
	return pipeline->holding ? &pipeline->chunks[pipeline->consumed % PIPELINE_DEPTH] : NULL;
}

void pipeline_finish(struct pipeline *pipeline)
{
	if (pipeline->threaded) {
		pthread_mutex_lock(&pipeline->lock);
		pipeline->stopping = true;
		pthread_cond_signal(&pipeline->changed);
		pthread_mutex_unlock(&pipeline->lock);
		pthread_join(pipeline->thread, NULL);
	}
	for (size_t i = 0; i < PIPELINE_DEPTH; i++)
		free(pipeline->chunks[i].bytes.items);
}
