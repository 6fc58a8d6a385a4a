/* Groups triggers into the snapshots that will answer them, and says when each is due. */
#pragma once

#include "recorder/flight/flight.h"

/* The triggers that one snapshot will answer. */
struct queued_snapshot {
	struct snapshot snapshot; /* its serial is 0 while there are none */
	int64_t first, latest, first_urgent;
	bool is_automatic;
};

/* Starts zeroed but for its first member. */
struct snapshot_queue {
	const struct flight_options *options;
	struct queued_snapshot current, next;
	uint64_t serials, automatic; /* snapshots so far: all, and those that count for the limit */
	int64_t cooldown_end;
};

/* Returns the serial of the snapshot that will hold it, or 0 after the limit. */
uint64_t snapshot_queue_add(struct snapshot_queue *queue, const struct trigger *trigger);
/*
 * The frame that began at `start` was its program's last, which ended at `time`. If that was within
 * `after` of its trigger, the program was only quitting, and the trigger is taken back.
 */
void snapshot_queue_excuse_frame(struct snapshot_queue *queue, int64_t start, int64_t time);

uint64_t snapshot_queue_count(const struct snapshot_queue *queue);
/* The earliest time that any of them wants; far ahead if there are none. */
int64_t snapshot_queue_earliest(const struct snapshot_queue *queue);
bool snapshot_queue_is_due(const struct snapshot_queue *queue, int64_t time);
/* Ends the cool-down if the first's trigger is in the older half of a nearly full ring. */
void snapshot_queue_heed_ring(struct snapshot_queue *queue, const struct page_ring *ring,
			      int64_t time);
/* Removes the first, and begins the cool-down. */
struct snapshot snapshot_queue_take(struct snapshot_queue *queue, int64_t time);
