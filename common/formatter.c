#include "common/formatter.h"

#include "common/file.h"

void formatter_init(struct formatter *formatter, size_t threads, struct error *error)
{
	*formatter = (struct formatter){
		.count = threads,
		.error = error,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.has_jobs = PTHREAD_COND_INITIALIZER,
		.has_written = PTHREAD_COND_INITIALIZER,
	};
	for (size_t i = 0; i < MOST_WORKERS; i++) {
		formatter->workers[i].formatter = formatter;
		buffer_init(&formatter->workers[i].text, &formatter->workers[i].error);
	}
}

/* Leaves the job's old, emptied chunk in the queue, for the next submitter. */
static void take_job(struct formatter *formatter, struct formatter_job *job)
{
	struct formatter_job *oldest =
		&formatter->queue[formatter->taken++ % FORMATTER_QUEUE_LENGTH];
	const formatter_chunk spare = job->records;

	*job = *oldest;
	oldest->records = spare;
	oldest->records.count = 0;
}

/* Does the oldest job. The lock is held before and after. */
static void work(struct formatter_worker *worker)
{
	struct formatter *formatter = worker->formatter;
	const struct formatter_job *job = &worker->job;
	struct formatter_output *output;
	struct text text;
	bool has_failed;

	take_job(formatter, &worker->job);
	output = job->output;
	pthread_mutex_unlock(&formatter->lock);
	buffer_clear(&worker->text);
	output->print(output->context, (size_t)(worker - formatter->workers),
		      (struct text){ job->records.items, job->records.count }, &worker->text);
	text = buffer_text(&worker->text);

	pthread_mutex_lock(&formatter->lock);
	while (output->written != job->number)
		pthread_cond_wait(&formatter->has_written, &formatter->lock);
	has_failed = formatter->failure.failed || worker->error.failed;
	pthread_mutex_unlock(&formatter->lock);
	if (!has_failed && !write_all(output->out->fd, text.data, text.length))
		error_set_errno(&worker->error, "cannot write %s", output->out->label);

	pthread_mutex_lock(&formatter->lock);
	error_pass_on(&worker->error, &formatter->failure);
	output->written++;
	pthread_cond_broadcast(&formatter->has_written);
}

static void *run_worker(void *context)
{
	struct formatter_worker *worker = context;
	struct formatter *formatter = worker->formatter;

	pthread_mutex_lock(&formatter->lock);
	while (formatter->taken < formatter->added || !formatter->stopping) {
		if (formatter->taken < formatter->added)
			work(worker);
		else
			pthread_cond_wait(&formatter->has_jobs, &formatter->lock);
	}
	pthread_mutex_unlock(&formatter->lock);
	return NULL;
}

/* The caller does the work of one that does not start. */
static void start_worker(struct formatter *formatter)
{
	struct formatter_worker *worker = &formatter->workers[formatter->started + 1];

	if (pthread_create(&worker->thread, NULL, run_worker, worker) == 0)
		formatter->started++;
	else
		formatter->count = formatter->started + 1;
}

void formatter_submit(struct formatter *formatter, struct formatter_output *output,
		      formatter_chunk *records)
{
	struct formatter_job *job;
	formatter_chunk spare;

	if (!records->count || formatter->error->failed) {
		records->count = 0;
		return;
	}
	if (output->out->fd < 0) {
		output->print(output->context, 0, (struct text){ records->items, records->count },
			      output->out);
		records->count = 0;
		return;
	}
	if (!output->submitted)
		buffer_flush(output->out);
	if (records->count >= FORMATTER_CHUNK_SIZE / 2 && formatter->started + 1 < formatter->count)
		start_worker(formatter);

	pthread_mutex_lock(&formatter->lock);
	job = &formatter->queue[formatter->added++ % FORMATTER_QUEUE_LENGTH];
	spare = job->records;
	*job = (struct formatter_job){ output, output->submitted++, *records };
	*records = spare;
	pthread_cond_signal(&formatter->has_jobs);
	while (formatter->added - formatter->taken >=
	       (formatter->started ? FORMATTER_QUEUE_LENGTH : 1))
		work(formatter->workers);
	error_pass_on(&formatter->failure, formatter->error);
	pthread_mutex_unlock(&formatter->lock);
}

void formatter_finish(struct formatter *formatter)
{
	pthread_mutex_lock(&formatter->lock);
	formatter->stopping = true;
	pthread_cond_broadcast(&formatter->has_jobs);
	while (formatter->taken < formatter->added)
		work(formatter->workers);
	pthread_mutex_unlock(&formatter->lock);
	for (size_t i = 1; i <= formatter->started; i++)
		pthread_join(formatter->workers[i].thread, NULL);

	error_pass_on(&formatter->failure, formatter->error);
	for (size_t i = 0; i < MOST_WORKERS; i++) {
		free(formatter->workers[i].job.records.items);
		buffer_finish(&formatter->workers[i].text);
	}
	for (size_t i = 0; i < FORMATTER_QUEUE_LENGTH; i++)
		free(formatter->queue[i].records.items);
}
