/*
 * One row of the timeline. Its items are packed into leaves, which go to a scratch file as they
 * fill. Above the leaves stands a tree, in which each node has a summary of its time in a few
 * boxes. A view reads the highest nodes whose boxes are narrow enough, so it costs by its pixels.
 *
 * A lane can be read at any moment between two additions, by several threads at once. Nodes are
 * written in the order of time and never change, so the oldest are a prefix of each level.
 */
#pragma once

#include "common/spill_buffer.h"
#include "viewer/index/item.h"

/* In the order in which a track shows them. The comments say what an item's members hold. */
enum lane_kind {
	LANE_FRAMES,   /* value: the frame's number; other: its thread */
	LANE_VERDICTS, /* of late frames. name: the cause; place: the verdict's key; value as above
			*/
	LANE_STATES,   /* value: its unrecorded time; other: the waker; place: the CPU, from 1 */
	LANE_ZONES,    /* a lane for each depth. value: its children's time; place: FILE:LINE */
	LANE_OVERLAPS, /* zones that do not nest */
	LANE_STALLS,   /* the kernel's search for memory */
	LANE_LOCKS,    /* waits and holds. other: who held it; place: FILE:LINE */
	LANE_SAMPLES,  /* a lane for each event. name: the function; place: a call; value: weight */
	LANE_MESSAGES, /* text: the message */
	LANE_IMAGES,   /* of a process's frames. value: how many frames ago */
	LANE_STAYS,    /* on a CPU. other: the thread */
	LANE_JOBS,     /* other: the owner; value: when it was submitted */
	LANE_GPU_ZONES, /* as zones; other: who reported it */
	LANE_VBLANKS,	/* value: its number */
	LANE_FLIPS,	/* other: who asked for it; value: when */
	LANE_PLOT,	/* each lasts until the next. value: see real_of_value() */
	LANE_GAPS, /* name: the reason; value: how many events were lost; place: as for states */
	LANE_UNRECORDED,
	LANE_KIND_COUNT,
};

/* Stands for items that lie too close together to be told apart. */
struct box {
	int64_t start, end;
	int64_t busy;	  /* their lengths, added up; a thread's sleep does not count */
	int64_t longest;  /* of those lengths */
	double low, high; /* of a plot's values */
	uint32_t count;	  /* at most UINT32_MAX */
	uint32_t name;	  /* of the longest */
};

/* What a run of items covers. A search skips the runs that cannot hold what it wants. */
struct extent {
	int64_t start, end;
	int64_t longest;
	uint64_t names; /* label_bit() of each */
	uint32_t count;
	bool has_text;
};

struct lane_node {
	struct extent extent; /* above the leaves, only its times are set */
	uint64_t offset;      /* of its boxes in the file; a leaf's items follow them */
	uint32_t box_count, items_size;
};

struct lane_level {
	size_t forgotten; /* how many nodes came before these */
	ARRAY(struct lane_node) nodes;
};

/* Set the first four members, and zero the rest. */
struct lane {
	uint32_t id, track;
	enum lane_kind kind;
	uint32_t depth;

	uint64_t count;
	int64_t end;	  /* the latest of its items' */
	int64_t last_end; /* of the item that came last */
	struct extent tail_extent;
	ARRAY(uint8_t) tail;		 /* the leaf that is being filled */
	ARRAY(struct lane_level) levels; /* the leaves first */
	/* In a trace that is still growing: what has not ended. Views show it, and cursors do not.
	 */
	struct item open;
	bool has_open;
};

static inline uint64_t label_bit(uint32_t label)
{
	return UINT64_C(1) << label % 64;
}

/* Items may come in any order, but views are exact only if each follows the one before. */
void lane_add(struct lane *lane, struct spill_buffer *file, const struct item *item);
/*
 * For a trace that keeps growing: frees the oldest nodes, which end before `time`. Their bytes in
 * the file are never read again. Views and cursors must then not begin before that time.
 */
void lane_forget(struct lane *lane, int64_t time);
void lane_finish(struct lane *lane);

/* `item` is NULL unless the box is one item, read from a leaf. Both last for the call. */
typedef void box_visit(void *context, const struct box *box, const struct item *item);

struct lane_view {
	int64_t from, to;
	int64_t step;  /* the widest that a box of several items may be; -1 keeps all apart */
	bool by_start; /* takes what starts from `from` to `to`, not all that touches that time */
	box_visit *visit;
	void *context;
};

void lane_view(const struct lane *lane, const struct spill_buffer *file,
	       const struct lane_view *view, struct error *error);

/* Walks the items that touch a time. The bounds may be narrowed on the way. */
struct lane_cursor {
	int64_t from, to;
	int64_t shortest;
	uint64_t names;	 /* leaves that have none of these bits are skipped, */
	bool wants_text; /* unless this is set and they have texts */
	bool backwards; /* takes the leaves from the last; each is still read from its first item */

	struct item item;
	uint64_t position; /* of `item`; it is greater for those that were added later */

	const struct lane *lane;
	const struct spill_buffer *file;
	struct error *error;
	size_t leaves_taken;
	uint32_t items_left;
	const uint8_t *at;
	ARRAY(uint8_t) bytes;
};

struct lane_cursor lane_cursor_open(const struct lane *lane, const struct spill_buffer *file,
				    int64_t from, int64_t to, struct error *error);
bool lane_cursor_next_leaf(struct lane_cursor *cursor);
/* Moves to an item that a cursor on this lane has been at. */
bool lane_cursor_seek(struct lane_cursor *cursor, uint64_t position);
void lane_cursor_close(struct lane_cursor *cursor);

static ALWAYS_INLINE bool lane_cursor_next(struct lane_cursor *cursor)
{
	struct item *item = &cursor->item;

	while (cursor->items_left || lane_cursor_next_leaf(cursor)) {
		cursor->at = item_unpack(cursor->at, item);
		cursor->items_left--;
		cursor->position++;
		if (item->start <= cursor->to && item->end >= cursor->from &&
		    item->end - item->start >= cursor->shortest)
			return true;
	}
	return false;
}
