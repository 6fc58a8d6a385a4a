#include "recorder/saving/write_queue.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"

/* Half a minute of a million zones a second. */
#define MOST_WAITING_BYTES ((size_t)256 * 1024 * 1024)
#define WANTED_PIPE_SIZE (1024 * 1024)

struct job {
	struct job *next;
	void (*store)(void *context, struct text bytes); /* NULL for pages */
	void *context;
	uint32_t stream;
	size_t size;
	char bytes[];
};

struct write_queue {
	struct page_sink sink, *next_sink;
	pthread_t thread;
	int pipe[2];
	size_t pipe_size;
	bool is_engaged;
	struct error error; /* the thread's */

	pthread_mutex_t lock;
	pthread_cond_t has_work;
	struct job *first, **end;
	size_t waiting_bytes;
	bool is_closed;
};

static void write_pages(struct write_queue *queue, const struct job *job)
{
	for (size_t at = 0; at < job->size && !queue->error.failed; at += queue->pipe_size) {
		const size_t size = MIN(job->size - at, queue->pipe_size);

		if (write_all(queue->pipe[1], job->bytes + at, size))
			queue->next_sink->take(queue->next_sink, job->stream, queue->pipe[0], size,
					       &queue->error);
		else
			error_set_errno(&queue->error, "cannot pass pages on to the disk");
	}
}

/* Returns all that are waiting, or NULL at the end. */
static struct job *await_jobs(struct write_queue *queue)
{
	struct job *jobs;

	pthread_mutex_lock(&queue->lock);
	while (!queue->first && !queue->is_closed)
		pthread_cond_wait(&queue->has_work, &queue->lock);
	jobs = queue->first;
	queue->first = NULL;
	queue->end = &queue->first;
	pthread_mutex_unlock(&queue->lock);
	return jobs;
}

static void *work(void *data)
{
	struct write_queue *queue = data;

	for (struct job *job = NULL, *next; job || (job = await_jobs(queue)); job = next) {
		if (job->store)
			job->store(job->context, (struct text){ job->bytes, job->size });
		else
			write_pages(queue, job);
		__atomic_fetch_sub(&queue->waiting_bytes, job->size, __ATOMIC_RELAXED);
		next = job->next;
		free(job);
	}
	return NULL;
}

static struct job *create_job(size_t size, struct error *error)
{
	struct job *job = malloc(sizeof(*job) + size);

	if (job)
		*job = (struct job){ .size = size };
	else
		error_no_memory(error);
	return job;
}

static void add_job(struct write_queue *queue, struct job *job)
{
	__atomic_fetch_add(&queue->waiting_bytes, job->size, __ATOMIC_RELAXED);
	pthread_mutex_lock(&queue->lock);
	*queue->end = job;
	queue->end = &job->next;
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_signal(&queue->has_work);
}

static bool take_pages(struct page_sink *sink, uint32_t stream, int pipe, size_t size,
		       struct error *error)
{
	struct write_queue *queue = container_of(sink, struct write_queue, sink);
	struct job *job;

	if (!queue->is_engaged)
		return queue->next_sink->take(queue->next_sink, stream, pipe, size, error);
	if (!(job = create_job(size, error)))
		return false;
	if (read(pipe, job->bytes, size) != (ssize_t)size) {
		free(job);
		return error_set_errno(error, "cannot queue pages for the disk");
	}
	job->stream = stream;
	add_job(queue, job);
	return true;
}

void write_queue_add(struct write_queue *queue, void (*store)(void *context, struct text bytes),
		     void *context, struct text bytes, struct error *error)
{
	struct job *job = queue->is_engaged ? create_job(bytes.length, error) : NULL;

	if (!queue->is_engaged)
		store(context, bytes);
	if (!job)
		return;
	job->store = store;
	job->context = context;
	memcpy(job->bytes, bytes.data, bytes.length);
	add_job(queue, job);
}

void write_queue_engage(struct write_queue *queue)
{
	queue->is_engaged = true;
}

bool write_queue_is_full(const struct write_queue *queue)
{
	return __atomic_load_n(&queue->waiting_bytes, __ATOMIC_RELAXED) > MOST_WAITING_BYTES;
}

struct page_sink *write_queue_sink(struct write_queue *queue)
{
	return &queue->sink;
}

static void destroy(struct write_queue *queue)
{
	close_if_open(queue->pipe[0]);
	close_if_open(queue->pipe[1]);
	free(queue);
}

struct write_queue *write_queue_create(struct page_sink *sink, uint32_t page_size,
				       struct error *error)
{
	struct write_queue *queue = allocate(1, sizeof(*queue), error);

	if (!queue)
		return NULL;
	*queue = (struct write_queue){ { take_pages },
				       sink,
				       .pipe = { -1, -1 },
				       .lock = PTHREAD_MUTEX_INITIALIZER,
				       .has_work = PTHREAD_COND_INITIALIZER,
				       .end = &queue->first };
	if (pipe2(queue->pipe, O_CLOEXEC | O_NONBLOCK) == 0) {
		fcntl(queue->pipe[1], F_SETPIPE_SZ, WANTED_PIPE_SIZE);
		queue->pipe_size =
			MAX((size_t)fcntl(queue->pipe[1], F_GETPIPE_SZ) / page_size, 1) * page_size;
		errno = pthread_create(&queue->thread, NULL, work, queue);
		if (!errno)
			return queue;
	}
	error_set_errno(error, "cannot start the thread that writes");
	destroy(queue);
	return NULL;
}

void write_queue_finish(struct write_queue *queue, struct error *error)
{
	if (!queue)
		return;
	pthread_mutex_lock(&queue->lock);
	queue->is_closed = true;
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_signal(&queue->has_work);
	pthread_join(queue->thread, NULL);
	error_pass_on(&queue->error, error);
	destroy(queue);
}
