/* A game that plants hitches in its own frames, and prints what it did. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MS INT64_C(1000000)

/* What a verdict must say of a hitch. */
struct truth {
	const char *cause;
	const char *culprit; /* NULL for the zone that it happened in */
};

struct hitch_kind {
	const char *name;
	/* Holds up the calling thread for about `length` ns. */
	struct truth (*plant)(int64_t length);
};

/* hitch_kinds.c */

#define HITCH_KINDS 9
extern const struct hitch_kind hitch_kinds[HITCH_KINDS];
/* Starts the other threads and processes, and makes a file in `folder`. */
void hitches_prepare(const char *folder);

/* plant.c */

/* Ends the program unless `ok`. */
void require(bool ok, const char *what);
/* For the frame's thread alone. */
int64_t random_between(int64_t least, int64_t most);
int64_t now(void);
/* Uses that much CPU time. */
void spin(int64_t length);
void pause_for(int64_t length);
/* Starts a thread with that name. */
void start_thread(const char *name, void *(*run)(void *), void *argument);
