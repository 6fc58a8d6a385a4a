/* Applies trigger rules to a recording while it is being made. */
#pragma once

#include "analysis/triggers/rules.h"
#include "parser/dat/live.h"
#include "parser/timeline/zones.h"

/* Record these two, or a program that ends will seem to hang. */
#define EXIT_EVENT "sched:sched_process_exit"
#define EXEC_EVENT "sched:sched_process_exec"

struct evaluator;

/* Embedded in the evaluator's owner. */
struct evaluator_client {
	void (*on_trigger)(struct evaluator_client *client, const struct evaluator *evaluator,
			   const struct trigger *trigger);
	/* Each marker, as it was written. */
	void (*on_marker)(struct evaluator_client *client, const struct evaluator *evaluator,
			  const struct message *marker);
	void (*on_exit)(struct evaluator_client *client, const struct evaluator *evaluator,
			const struct thread *thread, int64_t time);
	/* The frame that began at `start` will never end, because its thread did, at `time`. */
	void (*on_last_frame)(struct evaluator_client *client, const struct evaluator *evaluator,
			      int64_t start, int64_t time);
	/* Asked before a hang fires, for recordings that have no exit events. */
	bool (*has_vanished)(struct evaluator_client *client, int32_t tid);
	/* At a thread's first marker. It may call live_name_thread(). */
	void (*on_new_thread)(struct evaluator_client *client, struct live *live, int32_t tid);
	/* Each zone that is open at a evaluator_advance(). */
	void (*on_open_zone)(struct evaluator_client *client, const struct evaluator *evaluator,
			     const struct zone *zone, struct zone_place place);
	/* A process has been dying of a fault from `start` to `time`. Comes until it is gone. */
	void (*on_dump)(struct evaluator_client *client, const struct evaluator *evaluator,
			int64_t start, int64_t time);
};

/* `front` is as for live_open(). Borrows its arguments. */
struct evaluator *evaluator_create(const struct trigger_rules *rules, struct text front,
				   struct evaluator_client *client, struct error *error);
void evaluator_destroy(struct evaluator *evaluator);

/* Where to add pages and markers. */
struct live *evaluator_live(struct evaluator *evaluator);
/* Judges all up to `time`, and whatever is still under way then. */
void evaluator_advance(struct evaluator *evaluator, int64_t time);
/* How many names, threads and open zones it remembers. It never forgets the first two. */
size_t evaluator_size(const struct evaluator *evaluator);
