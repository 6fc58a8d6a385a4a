#include "viewer/index/index.h"

#include <stdarg.h>
#include <stdio.h>

#define MAX_FREE_LANES 8
#define MAX_ANCESTORS 64

uint32_t index_label(struct index *index, struct text text)
{
	const struct name *name = names_intern(&index->label_names, text, index->error);
	const struct name **label =
		index->error->failed ? NULL : array_at(&index->labels, name->index, index->error);

	if (!label)
		return 0;
	*label = name;
	return name->index;
}

uint32_t index_label_printf(struct index *index, const char *format, ...)
{
	uint32_t label = 0;
	va_list args;
	char *text;
	int length;

	va_start(args, format);
	length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0) {
		error_no_memory(index->error);
	} else {
		label = index_label(index, (struct text){ text, (size_t)length });
		free(text);
	}
	return label;
}

uint32_t index_new_label_of(struct index *index, const struct name *name)
{
	const uint32_t label = index_label(index, name_text(name));
	uint32_t *known = name_is_lent(name)
				  ? NULL
				  : array_at(&index->label_by_name, name->index, index->error);

	if (known)
		*known = label;
	return label;
}

struct track *index_add_track(struct index *index, enum track_kind kind, uint32_t title,
			      uint32_t note)
{
	struct track *track = arena_allocate(&index->arena, sizeof(*track), index->error);

	if (!track || !array_extend(&index->tracks, index->error))
		return NULL;
	*track = (struct track){ (uint32_t)index->tracks.count - 1, kind, title, .note = note };
	return index->tracks.items[track->id] = track;
}

static enum kinship kinship_of(const struct thread *thread, const struct thread *command)
{
	for (int up = 0; command && thread && up < MAX_ANCESTORS; up++) {
		if (process_index(thread) == process_index(command))
			return up ? KIN_DESCENDANT : KIN_COMMAND;
		thread = (thread->leader ? thread->leader : thread)->creator;
	}
	return KIN_NONE;
}

void index_describe_thread(struct index *index, struct track *track, const struct thread *thread)
{
	const struct name *process = process_name(thread);

	track->title = thread->name ? index_label_of(index, thread->name)
				    : index_label_printf(index, "thread %d", thread->tid);
	track->note = thread->name && !thread->fiber_name
			      ? index_label_printf(index, "%d", thread->tid)
			      : 0;
	if (thread->pid != NO_ID)
		track->process = index_label_printf(
			index, "%s (%d)", process ? process->data : "process", thread->pid);
	track->kinship = MAX(track->kinship, kinship_of(thread, index->facts->command));
}

struct track *index_new_thread_track(struct index *index, const struct thread *thread)
{
	struct track **known = array_at(&index->track_by_thread, thread->index, index->error);
	struct track *track = index_add_track(index, TRACK_THREAD, 0, 0);

	if (!known || !track)
		return NULL;
	index_describe_thread(index, track, thread);
	return *known = track;
}

struct lane *index_lane(struct index *index, struct track *track, enum lane_kind kind,
			uint32_t depth)
{
	struct lane **known =
		track ? array_at(&track->lanes[kind].by_depth, depth, index->error) : NULL;
	struct lane *lane;

	if (!known || *known)
		return known ? *known : NULL;
	lane = arena_allocate(&index->arena, sizeof(*lane), index->error);
	if (!lane || !array_extend(&index->lanes, index->error))
		return NULL;
	*lane = (struct lane){ (uint32_t)index->lanes.count - 1, track->id, kind, .depth = depth };
	return *known = index->lanes.items[lane->id] = lane;
}

void index_add(struct index *index, struct track *track, enum lane_kind kind, uint32_t depth,
	       const struct item *item)
{
	struct lane *lane = index_lane(index, track, kind, depth);

	if (lane)
		lane_add(lane, &index->file, item);
}

void index_add_where_free(struct index *index, struct track *track, enum lane_kind kind,
			  const struct item *item)
{
	struct lane *lane = index_lane(index, track, kind, 0);

	while (lane && lane->count && lane->end > item->start && lane->depth + 1 < MAX_FREE_LANES)
		lane = index_lane(index, track, kind, lane->depth + 1);
	if (lane)
		lane_add(lane, &index->file, item);
}

static struct text title_of(const char *path)
{
	const char *slash = strrchr(path, '/');

	return text_of(slash ? slash + 1 : strcmp(path, "-") == 0 ? "standard input" : path);
}

void index_init(struct index *index, const struct trace_facts *facts, const struct filter *filter,
		const char *path, struct error *error)
{
	*index = (struct index){
		.lock = PTHREAD_RWLOCK_INITIALIZER,
		.error = error,
		.facts = facts,
		.origin = facts->events ? facts->start : 0,
		.cpus = facts->cpus,
		.events = facts->events,
		.lost_events = facts->lost_events,
	};
	spill_init(&index->file, error);
	buffer_init(&index->report, error);
	if (facts->events) {
		index->from = index_time(index, MIN(MAX(filter->from, facts->start), facts->end));
		index->to = MAX(index_time(index, MIN(filter->to, facts->end)), index->from);
	}
	index_label(index, TEXT(""));
	index->title = index_label(index, title_of(path));
	index->host = index_label_of(index, facts->host);
	index_add_track(index, TRACK_GAPS, index_label(index, TEXT("Gaps")), 0);
}

static bool subscribe_frames(struct frames *frames, struct trace *trace,
			     const struct filter *filter, const struct frame_options *options,
			     struct error *error)
{
	struct sink *cutter = frames_open(frames, trace, filter, options, error);

	if (cutter)
		trace_subscribe(trace, cutter, &KEEP_EVERYTHING);
	return cutter;
}

bool index_read(struct index *index, struct trace *trace, const struct filter *filter,
		struct frames *frames, const struct frame_options *options, struct frames *twin)
{
	const struct trace_facts *facts = index->facts;

	if (!subscribe_frames(frames, trace, filter, options, index->error) ||
	    (twin && !subscribe_frames(twin, trace, filter, options, index->error)) ||
	    !index_add_rows(index, trace, filter) || !frames_settle_twins(frames, twin) ||
	    !index_add_frames(index, frames))
		return false;
	for (size_t i = 0; i < facts->warnings.count; i++)
		if (array_extend(&index->warnings, index->error))
			index->warnings.items[i] = index_label_of(index, facts->warnings.items[i]);
	index->revision = !index->error->failed;
	return !index->error->failed;
}

void index_finish(struct index *index)
{
	for (size_t i = 0; i < index->lanes.count; i++)
		lane_finish(index->lanes.items[i]);
	for (size_t i = 0; i < index->tracks.count; i++)
		for (size_t kind = 0; kind < LANE_KIND_COUNT; kind++)
			free(index->tracks.items[i]->lanes[kind].by_depth.items);
	for (size_t i = 0; i < index->sets.count; i++)
		free(index->sets.items[i].causes.items);
	free(index->warnings.items);
	free(index->tracks.items);
	free(index->lanes.items);
	free(index->sets.items);
	free(index->sample_events.items);
	free(index->labels.items);
	free(index->label_by_name.items);
	free(index->track_by_thread.items);
	call_tree_finish(&index->calls);
	buffer_finish(&index->report);
	names_finish(&index->label_names);
	arena_finish(&index->arena);
	spill_finish(&index->file);
	pthread_rwlock_destroy(&index->lock);
}
