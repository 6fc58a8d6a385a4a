/* Verdicts for a live index. They come from a file of the latest slices, as `frames` gives them. */
#include <sys/mman.h>
#include <unistd.h>

#include "common/file.h"
#include "viewer/live/live_index.h"

/* What the file holds before a late frame, for the usual ones that it is compared with. */
#define LEAST_USUAL_TIME (500 * NS_PER_MS)
#define LEAST_USUAL_FRAMES 30
/* And after it, so that what its threads were doing has ended. */
#define TIME_AFTER (100 * NS_PER_MS)

struct judging {
	struct live_index *live;
	pthread_rwlock_t *lock;
	ARRAY(struct path_piece) path;
	bool is_in_sight;
};

/* The file has a catalog of its own. */
static const struct thread *own_thread(const struct live_index *live, const struct thread *thread)
{
	return thread ? thread_if_known(growing_trace_timeline(live->trace)->catalog, thread->tid)
		      : NULL;
}

static struct late_frame *find_waiting(const struct live_index *live, const struct frame_span *span)
{
	for (size_t i = live->judged; i < live->late.count; i++) {
		struct late_frame *late = &live->late.items[i];

		if (!late->key && late->span.start == span->start && late->span.end == span->end &&
		    late->span.set->kind == span->set->kind)
			return late;
	}
	return NULL;
}

static void take_verdict(void *context, const struct frame *judged)
{
	struct judging *judging = context;
	struct live_index *live = judging->live;
	struct index *index = &live->index;
	struct late_frame *late = judged->verdict ? find_waiting(live, &judged->span) : NULL;
	struct frame frame = *judged;
	struct verdict verdict;

	if (!late || !array_reserve(&judging->path, judged->verdict->path_length + 1, index->error))
		return;
	verdict = *judged->verdict;
	for (size_t i = 0; i < verdict.thread_count; i++)
		verdict.threads[i] = own_thread(live, verdict.threads[i]);
	for (size_t i = 0; i < verdict.path_length; i++) {
		judging->path.items[i] = verdict.path[i];
		judging->path.items[i].thread = own_thread(live, verdict.path[i].thread);
	}
	verdict.path = judging->path.items;
	frame.verdict = &verdict;
	frame.span = late->span;

	pthread_rwlock_wrlock(judging->lock);
	/* Keys hold only within one file. */
	verdict.key = late->gist = index_label(index, verdict.gist);
	late->key = index_add_verdict(index, late->track, &frame);
	late->cause = index_label(index, text_of(frame_cause_name(verdict.cause)));
	late->cost = frame.cost;
	judging->is_in_sight |= index_time(index, frame.span.start) <= index->to;
	pthread_rwlock_unlock(judging->lock);
}

static void judge_file(struct judging *judging, int fd, const struct filter *filter,
		       const struct frame_options *options)
{
	struct error *error = judging->live->index.error;
	struct trace *trace =
		trace_open(descriptor_path(fd).text, (struct trace_options){ 0 }, error);
	struct frames frames = { 0 };

	if (trace && frames_find(&frames, trace, filter, options, error))
		frames_judge(&frames, take_verdict, judging);
	frames_finish(&frames);
	trace_close(trace);
}

bool live_verdicts_add(struct live_index *live, pthread_rwlock_t *lock)
{
	struct filter filter = { INT64_MAX, INT64_MIN, NO_ID, NULL };
	struct judging judging = { .live = live, .lock = lock };
	struct frame_options options = *live->options;
	struct error *error = live->index.error;
	int64_t usual_time = LEAST_USUAL_TIME;
	int fd;

	if (live->judged == live->late.count)
		return false;
	/* What was late against the running pace gets a verdict, whatever the file's own would say.
	 */
	options.late_beyond = INT64_MAX;
	for (size_t i = live->judged; i < live->late.count; i++) {
		const struct late_frame *late = &live->late.items[i];

		filter.from = MIN(filter.from, late->span.start);
		filter.to = MAX(filter.to, late->span.start);
		options.late_beyond = MIN(options.late_beyond, late->late_after);
		usual_time = MAX(usual_time, LEAST_USUAL_FRAMES * MIN(late->late_after, NS_PER_S));
	}
	fd = memfd_create("latest slices", MFD_CLOEXEC);
	if (fd < 0)
		return error_set_errno(error, "cannot copy the latest pages");
	if (history_write(live->history, filter.from - usual_time,
			  live->late.items[live->late.count - 1].span.end + TIME_AFTER, fd,
			  "a copy of the latest pages", error))
		judge_file(&judging, fd, &filter, &options);
	close(fd);
	free(judging.path.items);
	pthread_rwlock_wrlock(lock);
	live->judged = live->late.count;
	pthread_rwlock_unlock(lock);
	return judging.is_in_sight;
}
