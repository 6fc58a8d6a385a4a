/* An index that follows a history: it takes each new slice, and forgets the time that has gone. */
#pragma once

#include "analysis/live/running_frames.h"
#include "parser/dat/growing.h"
#include "viewer/index/rows.h"
#include "viewer/live/history.h"

/* A late frame of the time that is kept. */
struct late_frame {
	struct frame_span span;
	struct track *track;
	int64_t late_after;
	/* From its verdict, if it has one yet. The first three are labels. */
	uint32_t key, gist, cause;
	int64_t cost;
};

struct live_thread {
	ARRAY(int64_t) children; /* by depth: their time so far, in the zone that is open there */
	/* As its track shows them. */
	const struct name *name, *process;
	int32_t pid;
};

struct file_mark {
	int64_t time;
	uint64_t size; /* of the index's file then */
};

struct live_index {
	struct index index;
	struct indexer indexer;
	struct sink rows; /* the indexer's own callbacks, of which it replaces some */
	struct history *history;
	const struct frame_options *options;
	struct growing_trace *trace;
	struct running_frames frames;
	bool is_catching_up; /* with slices that an earlier index has read */
	int64_t time;	     /* of the trace, up to which it has read */

	ARRAY(struct live_thread) threads; /* by index */
	ARRAY(struct track *) set_tracks;  /* by a set's index; NULL for one that is not shown */
	ARRAY(struct late_frame) late;	   /* in the order of their ends */
	size_t judged;			   /* how many of those have been */
	ARRAY(struct file_mark) marks;
};

/* Reads what the history holds. It must not move. Finish it even if the history's error gets set.
 */
void live_index_init(struct live_index *live, struct history *history,
		     const struct frame_options *options, const char *title);
void live_index_finish(struct live_index *live);

/* Reads the history's newest slice. */
void live_index_advance(struct live_index *live);
/* Makes the index cover the history's time, and forgets the rest. */
void live_index_show(struct live_index *live);
/* How many names, threads and tracks it holds. Only a new index forgets those. */
size_t live_index_size(const struct live_index *live);

/* frames.c */

/* Adds the frames that have ended, and shows those that have not. */
void live_frames_advance(struct live_index *live);
/* Sets the figures and the ranked causes of each set, for the index's time. */
void live_frames_sum_up(struct live_index *live);

/* verdicts.c */

/*
 * Judges the late frames that wait, beside the frames just before them. It holds `lock` to write
 * for each change. Returns whether a frame of the index's time got its verdict.
 */
bool live_verdicts_add(struct live_index *live, pthread_rwlock_t *lock);
