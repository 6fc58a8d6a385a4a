#include "parser/timeline/measured_jobs.h"

#include <inttypes.h>

#include "parser/timeline/jobs.h"

/* A key of the catalog's findings. */
#define OF_PROCESS JOB_FAMILY('m', 'j', 'p')
/* Many more than end between two calibrations. */
#define RECENT_JOBS 2048

struct interval {
	int64_t start, end;
};

struct measured_jobs {
	struct timeline *timeline;
	struct {
		struct interval time;
		uint32_t process;
	} recent[RECENT_JOBS]; /* a ring of the kernel's, in the order of their ends */
	size_t count;
};

struct measured_jobs *measured_jobs_create(struct timeline *timeline)
{
	struct measured_jobs *jobs = allocate(1, sizeof(*jobs), timeline->error);

	if (jobs)
		jobs->timeline = timeline;
	return jobs;
}

void measured_jobs_finish(struct measured_jobs *jobs)
{
	free(jobs);
}

/* The survey may not know a thread's process yet, but the recorder's table of them comes first. */
static struct interval *measured_time(const struct catalog *catalog, const struct thread *thread)
{
	return map_get(&catalog->findings, OF_PROCESS, process_index(thread));
}

void measured_jobs_survey(struct catalog *catalog, const struct job *job)
{
	struct interval *time = measured_time(catalog, job->owner);

	catalog->facts.has_measured_jobs = true;
	if (time) {
		*time = (struct interval){ MIN(time->start, job->submit),
					   MAX(time->end, job->end) };
	} else if ((time = arena_allocate(&catalog->arena, sizeof(*time), catalog->error))) {
		*time = (struct interval){ job->submit, job->end };
		map_put(&catalog->findings, OF_PROCESS, process_index(job->owner), time,
			catalog->error);
	}
}

bool measured_jobs_admit(struct measured_jobs *jobs, const struct job *job)
{
	const struct interval *time =
		job->owner ? measured_time(jobs->timeline->catalog, job->owner) : NULL;
	const size_t at = jobs->count % RECENT_JOBS;

	if (!time || job->status == JOB_INCOMPLETE || job->end < time->start ||
	    job->start > time->end)
		return true;
	if (job->timing == TIMING_ESTIMATED)
		return false;
	jobs->recent[at].time = (struct interval){ job->start, job->end };
	jobs->recent[at].process = process_index(job->owner);
	jobs->count++;
	return true;
}

static bool kernel_has(const struct measured_jobs *jobs, const struct job *job)
{
	for (size_t age = 1; age <= MIN(jobs->count, RECENT_JOBS); age++) {
		const size_t at = (jobs->count - age) % RECENT_JOBS;
		const struct interval *time = &jobs->recent[at].time;

		if (time->end < job->submit)
			break;
		/* The clocks differ a little, and a job may be shorter than that. */
		if (jobs->recent[at].process == process_index(job->owner) &&
		    time->start <= job->end + KERNEL_JOB_DELAY / 10)
			return true;
	}
	return false;
}

/* Each process has queues of its own, whatever it calls them. */
static const struct gpu_queue *queue_of(struct timeline *timeline, const struct thread *owner,
					const struct name *track)
{
	const struct text whole = name_text(track), queue = text_after_last(whole, ':');
	const struct name *device =
		queue.length < whole.length
			? catalog_name(timeline->catalog, text_between(whole.data, queue.data - 1))
			: NULL;
	const struct text name = text_trim(queue);

	return &jobs_queue(timeline->jobs, device,
			   name_printf(timeline, "%.*s of %" PRId32, (int)name.length, name.data,
				       owner->pid == NO_ID ? owner->tid : owner->pid))
			->public;
}

void measured_jobs_add(struct measured_jobs *jobs, struct job *job, const struct name *track)
{
	struct timeline *timeline = jobs->timeline;

	if (kernel_has(jobs, job))
		return;
	job->queue = queue_of(timeline, job->owner, track);
	job->submit = MIN(job->submit, job->start);
	job->has_gaps = text_equals(text_after_last(name_text(track), ':'), TEXT(" GL"));
	job->run = NO_TIME;
	job->timing = TIMING_MEASURED;
	if (!timeline->error->failed && timeline_keeps(timeline, job->start, job->end, job->owner))
		timeline->sink->job(timeline->sink, job);
}
