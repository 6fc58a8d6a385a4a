/* The flight recorder: keeps the latest pages in a ring, and saves them around each trigger. */
#pragma once

#include "recorder/flight/snapshot.h"
#include "recorder/kernel/instance.h"
#include "recorder/loop.h"

struct flight_options {
	int64_t before, after; /* the time to save around a trigger */
	int64_t cooldown;      /* from one snapshot to the next; triggers wait for its end */
	uint64_t ring_bytes;
	uint64_t most_snapshots;
	struct page_observer *observer;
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
uint64_t flight_trigger(struct flight *flight, const struct trigger *trigger);
uint64_t flight_trigger_now(struct flight *flight, enum trigger_kind kind, const char *format, ...)
	PRINTF_LIKE(3);
/*
 * The frame that began at `start` was its program's last, which ended at `time`. If that was within
 * `after` of its trigger, the program was only quitting, and the trigger is taken back.
 */
void flight_excuse_frame(struct flight *flight, int64_t start, int64_t time);
/* A process has been dying of a fault from `start` to `time`. The command's crash may follow. */
void flight_note_dump(struct flight *flight, int64_t start, int64_t time);
/* A marker_watcher, for batched markers. */
void flight_take_marker(void *flight, int64_t time, uint32_t pid, uint32_t tid, struct text text);
/* If not, it records batched markers alone. */
bool flight_has_kernel_events(const struct flight *flight);
/* Call it on a timer, once the sink has all up to `time`. `recording` has all but the streams. */
bool flight_advance(struct flight *flight, int64_t time, const struct recording *recording,
		    struct error *error);
/* The last such call. It saves at once whatever waits, and returns when that is done. */
void flight_land(struct flight *flight, int64_t time, const struct recording *recording,
		 struct error *error);
void flight_get_status(const struct flight *flight, struct flight_status *status);
