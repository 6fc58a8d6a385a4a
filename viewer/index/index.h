/*
 * A trace, arranged for looking at: tracks, each made of lanes of items. Tracks, lanes and labels
 * are only ever added, so their numbers hold while it grows.
 */
#pragma once

#include <pthread.h>

#include "analysis/frames/frames.h"
#include "viewer/index/calls.h"
#include "viewer/index/lane.h"

enum track_kind {
	TRACK_GAPS,
	TRACK_FRAMES,
	TRACK_THREAD,
	TRACK_PLOT,
	TRACK_QUEUE,
	TRACK_DISPLAY,
	TRACK_CPU,
};

/* How near a thread or a plot is to the recorded program. */
enum kinship {
	KIN_NONE,
	KIN_DESCENDANT,
	KIN_COMMAND,
	KIN_DRAWS, /* it makes the main set of frames */
};

struct lane_list {
	ARRAY(struct lane *) by_depth; /* may have NULLs */
};

struct track {
	uint32_t id;
	enum track_kind kind;
	uint32_t title, note; /* labels; the note tells equal titles apart */
	uint32_t process;     /* a label, or 0 */
	enum kinship kinship;
	int64_t busy; /* a thread's time on the CPU, or a display's events; the busiest come first
		       */
	double low, high;  /* of a plot */
	bool is_forgotten; /* all that it held is older than a live index's time */
	struct lane_list lanes[LANE_KIND_COUNT];
};

/* The verdicts that one fix would mend, or a run of slow frames. */
struct indexed_cause {
	uint32_t place; /* as its verdicts have it; 0 for a run */
	uint32_t sentence, cause;
	uint64_t count;
	int64_t cost;
	int64_t from, to; /* of a run */
};

struct indexed_set {
	struct track *track;
	uint32_t source;
	uint64_t count, late;
	int64_t budget, late_after, median, p99, worst;
	int64_t usual_start, usual_end;	    /* of the frame nearest to the median; or NO_TIME */
	ARRAY(struct indexed_cause) causes; /* the costliest first */
	int64_t cost;			    /* of all causes, */
	size_t cause_count;		    /* of which the list may lack the last */
};

struct indexed_event {
	uint32_t name;
	bool is_count, is_wait;
};

enum live_state {
	LIVE_NEVER, /* it is of a file */
	LIVE_FOLLOWING,
	LIVE_PAUSED,
	LIVE_ENDED,
};

struct index {
	/* Held to read by whoever answers a question, and to write for each change meanwhile. */
	pthread_rwlock_t lock;
	uint64_t revision; /* counts the changes that a page should fetch; 0 until it can be read */
	bool has_verdicts, is_final;
	enum live_state live_state;
	bool is_full;	     /* in this pause, it has had to leave time out */
	uint64_t generation; /* changes if it is made anew, with other numbers */

	struct error *error;
	struct spill_buffer file;
	int64_t origin;	  /* the trace's time at our 0 */
	int64_t from, to; /* what the timeline covers */
	uint32_t title, host;
	uint32_t cpus;
	uint64_t events, lost_events;
	ARRAY(uint32_t) warnings;

	ARRAY(struct track *) tracks; /* by id; the first holds the gaps */
	ARRAY(struct lane *) lanes;   /* by id */
	ARRAY(struct indexed_set) sets;
	ARRAY(struct indexed_event) sample_events; /* by their lanes' depth */
	struct call_tree calls;
	struct buffer report; /* as JSON; empty until it is known */

	ARRAY(const struct name *) labels; /* 0 is the empty one */
	struct names label_names;
	ARRAY(uint32_t) label_by_name;	       /* by the index of a trace's name */
	ARRAY(struct track *) track_by_thread; /* by its index */
	const struct trace_facts *facts;
	struct arena arena;
};

/* The index must not move. Call index_finish() even if the error gets set. */
void index_init(struct index *index, const struct trace_facts *facts, const struct filter *filter,
		const char *path, struct error *error);
void index_finish(struct index *index);

/*
 * Reads all that the timeline shows but for verdicts. It finds the frames in the same pass, and
 * once more into `twin` unless that is NULL. Call frames_finish() even if it fails.
 */
bool index_read(struct index *index, struct trace *trace, const struct filter *filter,
		struct frames *frames, const struct frame_options *options, struct frames *twin);
/* Reads the trace again. Questions may be answered meanwhile. */
bool index_add_verdicts(struct index *index, struct frames *frames);

static inline struct text index_label_text(const struct index *index, uint32_t label)
{
	return name_text(index->labels.items[label]);
}

/* For those who add to it. Labels are 0, and tracks NULL, on failure. */

uint32_t index_label(struct index *index, struct text text);
uint32_t index_label_printf(struct index *index, const char *format, ...) PRINTF_LIKE(2);
uint32_t index_new_label_of(struct index *index, const struct name *name);

/* 0 for NULL. */
static inline uint32_t index_label_of(struct index *index, const struct name *name)
{
	if (!name)
		return 0;
	return name->index < index->label_by_name.count && index->label_by_name.items[name->index]
		       ? index->label_by_name.items[name->index]
		       : index_new_label_of(index, name);
}

/* A time of the trace as the index counts it. */
static inline int64_t index_time(const struct index *index, int64_t time)
{
	return MIN(MAX(time - index->origin, -TIME_LIMIT), TIME_LIMIT);
}

struct track *index_add_track(struct index *index, enum track_kind kind, uint32_t title,
			      uint32_t note);
/* Sets the titles of its track. */
void index_describe_thread(struct index *index, struct track *track, const struct thread *thread);
struct track *index_new_thread_track(struct index *index, const struct thread *thread);

static inline struct track *index_thread_track(struct index *index, const struct thread *thread)
{
	return thread->index < index->track_by_thread.count &&
			       index->track_by_thread.items[thread->index]
		       ? index->track_by_thread.items[thread->index]
		       : index_new_thread_track(index, thread);
}

/* For an item's `other`: 0 for NULL, and for the idle thread. */
static inline uint32_t index_other(struct index *index, const struct thread *thread)
{
	const struct track *track =
		thread && thread->tid ? index_thread_track(index, thread) : NULL;

	return track ? track->id : 0;
}

/* These accept NULL for the track. A lane is made when it is first asked for. */
struct lane *index_lane(struct index *index, struct track *track, enum lane_kind kind,
			uint32_t depth);
void index_add(struct index *index, struct track *track, enum lane_kind kind, uint32_t depth,
	       const struct item *item);
/* To the first lane of that kind in which it overlaps nothing, of a few. */
void index_add_where_free(struct index *index, struct track *track, enum lane_kind kind,
			  const struct item *item);

/* Adds its track and its place in `sets`, which lasts until the next is added. NULL on failure. */
struct indexed_set *index_add_set(struct index *index, const struct frame_set *source);
struct item index_item_of_frame(struct index *index, const struct frame_span *span, bool is_late);
/* Counts the frame if it is late, and keeps it if it is the nearest to the median. */
void indexed_set_note_frame(struct indexed_set *set, const struct item *frame);
/* To the track of its set. Returns the label of its key, or 0. */
uint32_t index_add_verdict(struct index *index, struct track *track, const struct frame *frame);

/* The two halves of index_read(). */
bool index_add_rows(struct index *index, struct trace *trace, const struct filter *filter);
bool index_add_frames(struct index *index, struct frames *frames);
