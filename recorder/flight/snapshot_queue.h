/* Groups triggers into the snapshots that will answer them, and says when each is due. */
#pragma once

#include "recorder/flight/flight.h"

/* The triggers that one snapshot will answer. */
struct demand {
	struct snapshot snapshot; /* its serial is 0 while there are none */
	int64_t first, latest, first_urgent;
	bool is_automatic;
};

/* Starts zeroed but for its first member. */
struct demands {
	const struct flight_options *options;
	struct demand current, next;
	uint64_t serials, automatic; /* snapshots so far: all, and those that count for the limit */
	int64_t cooldown_end;
};

/* Returns the serial of the snapshot that will hold it, or 0 after the limit. */
uint64_t demands_add(struct demands *demands, const struct trigger *trigger);
/* See flight_excuse_frame(). */
void demands_excuse_frame(struct demands *demands, int64_t start, int64_t time);

uint64_t demands_count(const struct demands *demands);
/* The earliest time that any of them wants; far ahead if there are none. */
int64_t demands_earliest(const struct demands *demands);
bool demands_is_due(const struct demands *demands, int64_t time);
/* Ends the cool-down if the first's trigger is in the older half of a nearly full ring. */
void demands_heed_ring(struct demands *demands, const struct ring *ring, int64_t time);
/* Removes the first, and begins the cool-down. */
struct snapshot demands_take(struct demands *demands, int64_t time);
