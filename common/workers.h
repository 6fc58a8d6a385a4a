/* Threads that share the items of a loop with their caller. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* Memory, not the CPU, sets the pace beyond this. */
#define MOST_WORKERS 8

/* How many threads are worth running, the caller's included: from 1 to MOST_WORKERS. */
size_t workers_usable(void);

/* `worker` is below the count, and 0 on the caller's thread. */
typedef void workers_task(void *context, size_t worker, size_t item);

struct workers {
	workers_task *task;
	void *context;
	size_t count, started;
	pthread_t threads[MOST_WORKERS];
	pthread_mutex_t lock;
	pthread_cond_t has_items, is_done;
	size_t numbered;	       /* threads that know their number */
	size_t items, taken, finished; /* of the loop under way */
	bool stopping;
};

/* Cannot fail: the caller does the work of threads that do not start. They start when needed. */
void workers_init(struct workers *workers, size_t count, workers_task *task, void *context);
/* Runs the task once for each item, in any order, and returns when all are done. */
void workers_run(struct workers *workers, size_t items);
void workers_finish(struct workers *workers);
