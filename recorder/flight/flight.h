/* The flight recorder: keeps the latest pages in a ring, and saves them around each trigger. */
#pragma once

#include "analysis/triggers/rules.h"
#include "recorder/flight/snapshot.h"
#include "recorder/kernel/instance.h"
#include "recorder/loop.h"

struct flight_options {
	int64_t before, after; /* the time to save around a trigger */
	int64_t cooldown;      /* from one snapshot to the next; triggers wait for its end */
	uint64_t ring_bytes;
	uint64_t most_snapshots;
	const struct trigger_rules *rules;
	/* Runs in the saving child. `readable` opens the very file, or is NULL if there is none. */
	void (*report)(const struct flight_options *options, const struct snapshot *snapshot,
		       const char *readable);
	void (*report_limit)(const struct flight_options *options);
};

struct flight_status {
	int64_t running_ns, held_ns;
	uint64_t held_bytes, lost_events;
	uint64_t saved, failed, waiting; /* snapshots */
	uint64_t ignored;		 /* triggers, after the limit */
	bool has_presents;
	struct file_path latest;
	struct error latest_failure;
};

/* Told of each snapshot's end, in the recorder's own process. */
struct flight_observer {
	void (*on_snapshot)(struct flight_observer *observer, const struct snapshot *snapshot);
};

/* What to suggest for -b when events were lost. */
static inline uint64_t larger_buffer_kb(uint64_t buffer_kb)
{
	return MAX(4 * buffer_kb, 16384);
}

/* Borrows its arguments. `instance` is asked only about losses. */
struct flight *flight_create(const struct flight_options *options,
			     const struct destination *destination, const struct layout *layout,
			     struct instance *instance, struct loop *loop, struct error *error);
void flight_destroy(struct flight *flight);
void flight_observe(struct flight *flight, struct flight_observer *observer);

struct page_sink *flight_sink(struct flight *flight);
/* Returns the serial of the snapshot that will hold it, or 0 after the limit. */
uint64_t flight_trigger_now(struct flight *flight, enum trigger_kind kind, const char *format, ...)
	PRINTF_LIKE(3);
/* Call it on a timer, once the sink has all up to `time`. `recording` has all but the streams. */
bool flight_advance(struct flight *flight, int64_t time, const struct recording *recording,
		    struct error *error);
/* The last such call. It saves at once whatever waits, and returns when that is done. */
void flight_land(struct flight *flight, int64_t time, const struct recording *recording,
		 struct error *error);
void flight_get_status(const struct flight *flight, struct flight_status *status);
