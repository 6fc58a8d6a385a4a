/*
 * Pairs the halves of zones, and finds those that do not nest. These calls take the timeline,
 * and do nothing (but claim success) in a pass that has no use for zones.
 */
#pragma once

#include "parser/timeline/timeline.h"

/* One marker that begins, ends or is a zone. */
struct zone_mark {
	int64_t time;
	const struct thread *thread;
	const struct name *name; /* may be NULL in an end */
	const struct name *file; /* or NULL */
	uint32_t line;
	uint32_t color; /* of a nested zone; or 0 */
};

/* Each thread has one stack for each family of markers that close innermost first. */
enum zone_stack {
	STACK_NUMBERED, /* an end names its zone's id */
	STACK_PLAIN,
	STACK_COUNT,
};

/* Whose ids a key counts in. Dialects pair within their own space, never across. */
enum key_space {
	KEYS_OF_THREAD,
	KEYS_OF_PROCESS,
	KEYS_OF_TRACE,
	KEYS_OF_PHRASE,
	KEYS_OF_NAME,
	KEYS_OF_TRACK,
	KEYS_OF_ACTIVITY,
	KEYS_OF_WAIT,
};

struct zone_key {
	enum key_space space;
	uint64_t owner; /* a thread, a process or the like; 60 bits count */
	uint64_t id;
};

#define LABEL_SHIFT 31

/* The owner of a key in KEYS_OF_NAME or KEYS_OF_TRACK. */
static inline uint64_t labelled_owner(const struct name *label, uint64_t pid)
{
	return (uint64_t)label->index << LABEL_SHIFT | pid;
}

/* What a begin does when its key is open already. */
enum on_repeat {
	REPEAT_IGNORED,	 /* unless its name differs and the ends name theirs */
	REPEAT_REPLACES, /* the earlier begin becomes a message */
	REPEAT_NESTS,
};

#define ANY_ZONE_ID UINT64_MAX

struct zones *zones_create(struct timeline *timeline);
/* Hands over what the trace's end cuts off, and frees the zones. */
void zones_finish(struct zones *zones);
void zones_prefetch(const struct zones *zones, const struct thread *const *threads, size_t count);

void zone_push(struct timeline *timeline, const struct zone_mark *mark, enum zone_stack stack,
	       uint64_t id);
/* Closes the innermost zone with that id, and cuts off those inside it. False if there is none. */
bool zone_pop(struct timeline *timeline, const struct zone_mark *mark, enum zone_stack stack,
	      uint64_t id);

/* A fiber ends, on the mark's thread, the numbered zone that it began on `first`. No other is cut.
 */
void zone_end_moved(struct timeline *timeline, const struct zone_mark *mark,
		    const struct thread *first, uint64_t id);

/* From the mark on, the thread's zones are those of the fiber of its name; or if NULL its own. */
void zones_switch_fiber(struct timeline *timeline, const struct zone_mark *mark);

/* The name of the innermost zone on the stacks of the thread's fiber or else its own; or NULL. */
const struct name *zone_innermost_name(const struct timeline *timeline,
				       const struct thread *thread);

/* The thread has exited or called exec, which cuts off the zones on its stacks. */
void zones_cut_thread(struct timeline *timeline, const struct thread *thread, int64_t time);

/* The innermost open zone with that id and line. The id 0 is any zone's. */
struct zone_target {
	uint64_t id;
	uint32_t line;
};

#define INNERMOST_ZONE ((struct zone_target){ 0, 0 })

/*
 * These two change one of the thread's open zones, and are false if it has none such. Text is added
 * as another line; the other notes, where set, replace the earlier.
 */
bool zone_rename(struct timeline *timeline, const struct zone_mark *mark,
		 struct zone_target target);
bool zone_annotate_target(struct timeline *timeline, const struct thread *thread,
			  struct zone_target target, const struct zone_notes *notes);

static inline bool zone_annotate(struct timeline *timeline, const struct thread *thread,
				 const struct zone_notes *notes)
{
	return zone_annotate_target(timeline, thread, INNERMOST_ZONE, notes);
}

/* An `asynchronous` zone is not work of its thread, and so is never a parent. */
void zone_begin(struct timeline *timeline, const struct zone_mark *mark, struct zone_key key,
		enum on_repeat on_repeat, bool asynchronous);
/* False if no zone is open under the key. The mark's name serves where the begin had none. */
bool zone_end(struct timeline *timeline, const struct zone_mark *mark, struct zone_key key);

/* Where an open zone waits for its end. The stack is STACK_COUNT if it waits under a key. */
struct zone_place {
	enum zone_stack stack;
	uint64_t id;
	/* For a fiber's zone: the thread that runs the fiber, or else one of its process. */
	const struct thread *host;
	bool is_running;
	int64_t running_since;
};

/* Shows each zone that has begun and not ended. */
void zones_visit_open(struct timeline *timeline,
		      void (*visit)(void *context, const struct zone *zone,
				    struct zone_place place),
		      void *context);
/* How many zones are open around this one, which is open too or has just been handed over. */
uint32_t zone_open_depth(const struct timeline *timeline, const struct zone *zone);
size_t zones_open_count(const struct timeline *timeline);
/*
 * Opens, in a new timeline of a growing trace, the zones that living threads have open in the old
 * one, without their notes. A thread that forgets its ends keeps only its latest, and so do
 * all fibers together. Each thread goes on in the fiber that it runs.
 */
void zones_carry(struct timeline *to, const struct timeline *from);
/* Pushes a zone that was open already at the mark's time, and so will not be complete. */
void zone_resume(struct timeline *timeline, const struct zone_mark *mark, struct zone_place place);
/* The same for all that are open under a key now. */
void zones_doubt_starts(struct zones *zones);

/* The thread's next edge at that time is to count as having so many before it. */
void zones_set_edge_order(struct timeline *timeline, const struct thread *owner, int64_t time,
			  uint16_t order);

/* A zone that states its own times, which may lie before or after the mark's. */
void zone_whole(struct timeline *timeline, const struct zone_mark *mark, int64_t start,
		int64_t end);
