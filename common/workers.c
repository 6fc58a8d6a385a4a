#include "common/workers.h"

#include <sched.h>

#include "common/memory.h"

size_t workers_usable(void)
{
	cpu_set_t allowed;

	/* It fails only where there are more CPUs than the set has room for. */
	if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0)
		return MOST_WORKERS;
	return (size_t)MIN(CPU_COUNT(&allowed), MOST_WORKERS);
}

void workers_init(struct workers *workers, size_t count, workers_task *task, void *context)
{
	*workers = (struct workers){
		.task = task,
		.context = context,
		.count = count,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.has_items = PTHREAD_COND_INITIALIZER,
		.is_done = PTHREAD_COND_INITIALIZER,
	};
}

/* The lock is held before and after. */
static void take_items(struct workers *workers, size_t worker)
{
	while (workers->taken < workers->items) {
		const size_t item = workers->taken++;

		pthread_mutex_unlock(&workers->lock);
		workers->task(workers->context, worker, item);
		pthread_mutex_lock(&workers->lock);
		if (++workers->finished == workers->items)
			pthread_cond_signal(&workers->is_done);
	}
}

static void *run_worker(void *context)
{
	struct workers *workers = context;
	size_t worker;

	pthread_mutex_lock(&workers->lock);
	worker = ++workers->numbered;
	for (take_items(workers, worker); !workers->stopping; take_items(workers, worker))
		pthread_cond_wait(&workers->has_items, &workers->lock);
	pthread_mutex_unlock(&workers->lock);
	return NULL;
}

void workers_run(struct workers *workers, size_t items)
{
	while (workers->started + 1 < MIN(workers->count, items)) {
		if (pthread_create(&workers->threads[workers->started], NULL, run_worker,
				   workers) == 0)
			workers->started++;
		else
			workers->count = workers->started + 1;
	}
	pthread_mutex_lock(&workers->lock);
	workers->items = items;
	workers->taken = workers->finished = 0;
	if (items > 1)
		pthread_cond_broadcast(&workers->has_items);
	take_items(workers, 0);
	while (workers->finished < items)
		pthread_cond_wait(&workers->is_done, &workers->lock);
	pthread_mutex_unlock(&workers->lock);
}

void workers_finish(struct workers *workers)
{
	pthread_mutex_lock(&workers->lock);
	workers->stopping = true;
	pthread_cond_broadcast(&workers->has_items);
	pthread_mutex_unlock(&workers->lock);
	for (size_t i = 0; i < workers->started; i++)
		pthread_join(workers->threads[i], NULL);
}
