#include "viewer/live/live_view.h"

#include <errno.h>
#include <unistd.h>

#include "recorder/saving/destination.h"
#include "viewer/index/members.h"
#include "viewer/live/live_index.h"

/* Late frames that come thick and fast share one reading of the latest slices. */
#define VERDICT_PERIOD (500 * NS_PER_MS)
/* The index is made anew after this many new names, and as many as the last new one had. */
#define LEAST_GROWTH 65536

struct live_view {
	struct server_control control;
	FILE *stream;
	const struct live_options *options;
	struct error *error;
	struct destination destination;
	struct history history;
	struct live_index live;
	bool has_index;
	size_t fresh_size; /* of the index, when it was new */
	int64_t next_verdicts;
};

static void show_latest(struct live_view *view)
{
	history_forget(&view->history, view->history.end - view->options->history,
		       view->options->most_bytes);
	live_index_show(&view->live);
}

/* Nothing else forgets the names and threads that have come and gone. */
static void make_index(struct live_view *view)
{
	struct index *index = &view->live.index;
	const uint64_t revision = index->revision, generation = index->generation;

	if (view->has_index)
		live_index_finish(&view->live);
	live_index_init(&view->live, &view->history, &view->options->frames, view->options->title);
	view->has_index = true;
	index->revision = revision;
	index->generation = generation + 1;
	index->live_state = LIVE_FOLLOWING;
	if (!view->error->failed)
		view->fresh_size = live_index_size(&view->live);
}

/* While the user looks back nothing is forgotten, so once the history is full it takes no more. */
static void take_slice(struct live_view *view, struct history_slice slice)
{
	struct index *index = &view->live.index;
	const bool is_paused = index->live_state == LIVE_PAUSED;

	if (index->is_full ||
	    (is_paused && view->history.bytes + slice.size > view->options->most_bytes)) {
		history_leave_out(&view->history, slice);
		index->revision += !index->is_full;
		index->is_full = true;
		return;
	}
	history_keep(&view->history, slice);
	if (view->error->failed)
		return;
	live_index_advance(&view->live);
	if (!is_paused && live_index_size(&view->live) > 2 * view->fresh_size + LEAST_GROWTH)
		make_index(view);
	if (!is_paused && !view->error->failed) {
		show_latest(view);
		index->revision++;
	}
}

static void add_verdicts(struct live_view *view)
{
	if (view->live.judged == view->live.late.count || view->error->failed)
		return;
	view->next_verdicts = view->history.end + VERDICT_PERIOD;
	if (!live_verdicts_add(&view->live, &view->control.lock))
		return;
	pthread_rwlock_wrlock(&view->control.lock);
	live_frames_sum_up(&view->live);
	view->live.index.revision++;
	pthread_rwlock_unlock(&view->control.lock);
}

/* Only this thread changes the history, so it may read that without the lock. */
void live_view_follow(struct live_view *view)
{
	struct index *index = &view->live.index;
	struct history_slice slice;

	while (!view->error->failed && history_read_slice(&view->history, view->stream, &slice)) {
		pthread_rwlock_wrlock(&view->control.lock);
		take_slice(view, slice);
		pthread_rwlock_unlock(&view->control.lock);
		if (view->history.end >= view->next_verdicts)
			add_verdicts(view);
	}
	add_verdicts(view);
	pthread_rwlock_wrlock(&view->control.lock);
	index->live_state = LIVE_ENDED;
	if (!view->error->failed)
		live_index_show(&view->live);
	index->is_final = true;
	index->revision++;
	pthread_rwlock_unlock(&view->control.lock);
}

/* ---- What the page asks for ---- */

/* Returns the descriptor, or -1. */
static int create_numbered(const struct destination *destination, char name[static NAME_MAX],
			   struct error *error)
{
	const struct text stem = text_of(destination->name);
	const char *ending = strrchr(destination->name, '.');
	const int length =
		(int)(stem.length - (ending && strcmp(ending, ".dat") == 0 ? strlen(ending) : 0));

	destination_restore(destination);
	for (unsigned number = 1;; number++) {
		struct error failure = { 0 };
		int fd;

		snprintf(name, NAME_MAX, "%.*s-%03u.dat", MIN(length, NAME_MAX - 16), stem.data,
			 number);
		fd = destination_create(destination, destination->folder_fd, name, &failure);
		if (failure.errnum != EEXIST) {
			error_pass_on(&failure, error);
			return fd;
		}
	}
}

static void save(struct live_view *view, struct buffer *out)
{
	const struct destination *destination = &view->destination;
	const struct index *index = &view->live.index;
	char name[NAME_MAX];
	const int fd = create_numbered(destination, name, out->error);
	struct file_path path;

	if (fd < 0)
		return;
	path = destination_sibling(destination, name);
	if (history_write(&view->history, index->origin + index->from, index->origin + index->to,
			  fd, path.text, out->error))
		put_text_member(out, "path", text_of(path.text));
	else
		unlinkat(destination->folder_fd, name, 0);
	close(fd);
}

static bool act(struct server_control *control, struct text name, struct buffer *out)
{
	struct live_view *view = container_of(control, struct live_view, control);
	struct index *index = &view->live.index;
	const bool pauses = text_equals(name, TEXT("pause"));

	if (text_equals(name, TEXT("save"))) {
		pthread_rwlock_rdlock(&control->lock);
		save(view, out);
	} else if (pauses || text_equals(name, TEXT("resume"))) {
		pthread_rwlock_wrlock(&control->lock);
		if (index->live_state != LIVE_ENDED)
			index->live_state = pauses ? LIVE_PAUSED : LIVE_FOLLOWING;
		index->is_full &= pauses;
		index->revision++;
	} else {
		return false;
	}
	pthread_rwlock_unlock(&control->lock);
	return true;
}

struct live_view *live_view_open(FILE *stream, const struct live_options *options,
				 struct error *error)
{
	struct live_view *view = allocate(1, sizeof(*view), error);
	struct history_slice slice;

	if (!view)
		return NULL;
	view->control =
		(struct server_control){ PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP, act };
	view->stream = stream;
	view->options = options;
	view->error = error;
	if (history_open(&view->history, stream, error) &&
	    destination_open(&view->destination, options->output, options->owner, error))
		make_index(view);
	if (!error->failed && history_read_slice(&view->history, stream, &slice))
		take_slice(view, slice);
	else
		error_set(error, "the stream ends before its first event");
	if (!error->failed)
		return view;
	live_view_close(view);
	return NULL;
}

struct index *live_view_index(struct live_view *view)
{
	return &view->live.index;
}

struct server_control *live_view_control(struct live_view *view)
{
	return &view->control;
}

void live_view_close(struct live_view *view)
{
	if (!view)
		return;
	if (view->has_index)
		live_index_finish(&view->live);
	history_finish(&view->history);
	destination_close(&view->destination);
	free(view);
}
