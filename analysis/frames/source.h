/* Where frames come from, and a sink that cuts a stream of rows into them. See docs/frames.md. */
#pragma once

#include "analysis/frames/idle.h"
#include "common/map.h"

/* Where several kinds have frames, the earliest here is the best. */
enum source_kind {
	SOURCE_AUTO, /* marks, presents and flips, or with a name: that set, zone or message */
	SOURCE_MARKS,
	SOURCE_TIMELINE, /* Android's frame timeline */
	SOURCE_PRESENTS,
	SOURCE_ZONE, /* from the start of one zone to the start of the next */
	SOURCE_SPAN, /* each zone is a frame */
	SOURCE_MESSAGE,
	SOURCE_FLIPS,
	SOURCE_KIND_COUNT,
};

/* Zeroed, it is automatic. */
struct frame_source {
	enum source_kind kind;
	bool tries_zones; /* SOURCE_AUTO takes well-known zones too */
	bool finds_idle;  /* of sets that are drawn on demand, which is dear */
	const char *name; /* borrowed; NULL takes every set, call or display, or well-known zones */
};

#define FRAME_SOURCE_SYNTAX \
	"marks, set:NAME, timeline, presents, zone:NAME, span:NAME, message:TEXT or flips"

/* Reads the argument of --frames, which must outlive the source. */
bool frame_source_parse(const char *string, struct frame_source *source);
/* As --frames spells it. */
const char *source_kind_name(enum source_kind kind);

/* One run of frames that do not overlap: a set of one process, say. It lives as its cutter does. */
struct frame_set {
	uint32_t index;
	enum source_kind kind;	     /* never SOURCE_AUTO */
	struct text name;	     /* of the set, call, zone, message or display */
	const struct thread *thread; /* of its latest edge; NULL if a flip names none */
	int64_t open_since;	     /* the start of the frame under way, or NO_TIME */
	int64_t first_start;	     /* of its first frame, or NO_TIME */
	int64_t last_end;	     /* of the latest finished one, or NO_TIME */
	uint64_t count;		     /* of finished frames */
	bool has_pauses;	     /* its frames have their own begin and end */
	bool is_on_demand;	     /* it has frames only while there is something to draw */
	bool is_from_kernel;	     /* as in struct frame_mark */
	uint32_t surface;	     /* as in struct frame_mark */
	int64_t deadline;	     /* likewise, of its latest mark */
	struct frame_idle idle;	     /* in the frame under way */
};

/* The lowest is the best of a process's sets. */
static inline int frame_set_rank(const struct frame_set *set)
{
	return 2 * (int)set->kind + !text_equals(set->name, TEXT(MAIN_FRAME_SET));
}

struct frame_span {
	int64_t start, end;
	const struct frame_set *set;
	const struct thread *thread; /* that ended it, or NULL */
	uint64_t index;		     /* in its set, from 0 */
	struct frame_idle idle;
	bool lacks_events;  /* part of it was not recorded, so it may be several frames */
	bool is_unfinished; /* the trace ended first, or its process was killed */
};

static inline bool frame_is_complete(const struct frame_span *span)
{
	return !span->lacks_events && !span->is_unfinished;
}

/* Tells processes apart. A thread whose process is unknown stands for itself. */
static inline uint64_t process_key(const struct thread *thread)
{
	return thread->pid == NO_ID ? (uint64_t)1 << 32 | thread->index : (uint32_t)thread->pid;
}

struct frame_cutter;
typedef void frame_span_visit(struct frame_cutter *cutter, const struct frame_span *span);

struct frame_cutter {
	/* Read a trace into it, or pass rows on to those of its callbacks that are not NULL. */
	struct sink sink;
	ARRAY(struct frame_set *) sets; /* so far, by index */

	struct frame_source source;
	frame_span_visit *visit;
	struct error *error;
	int64_t lossless_since;
	int64_t lossless_until; /* its owner may lower this */
	struct frame_set *unclaimed_flip;
	struct flip_work flip_work;
	struct map sets_by_key;
	ARRAY(uint8_t) name_matches;
	struct arena arena;
};

/* `visit` gets each frame as it ends. Memory follows the number of sets, not of frames. */
void frame_cutter_init(struct frame_cutter *cutter, struct frame_source source,
		       frame_span_visit *visit, struct error *error);
/* Visits the set's frame under way, as an unfinished one that ends at `time`. */
void frame_cutter_flush(struct frame_cutter *cutter, struct frame_set *set, int64_t time);
/*
 * Lets another cutter's set go on in this one, after a growing trace was compacted. `name` and
 * `thread` are the set's, in the new catalog. Returns NULL on failure.
 */
struct frame_set *frame_cutter_carry(struct frame_cutter *cutter, const struct frame_set *old,
				     const struct name *name, const struct thread *thread);
/* Accepts a zeroed cutter. */
void frame_cutter_finish(struct frame_cutter *cutter);
