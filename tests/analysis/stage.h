/* Plays a game's frames as a trace: usual ones, and among them one that a test scripts. */
#pragma once

#include "tests/support/scene.h"

#define US UINT64_C(1000)
#define MS UINT64_C(1000000)

/* GAME, STREAMER and INFLATER are one process. GAME runs on CPU 0, and the others on their own. */
enum actor {
	GAME = 10,
	STREAMER,
	INFLATER,
	OTHER,
	KWORKER,
};

enum sleep_kind {
	PREEMPTED = 0,
	ASLEEP = 1,
	UNINTERRUPTIBLE = 2,
	EXITED = 16,
};

/* What ends a wait. Interrupts land on CPU 0, whoever is on it. */
enum waker {
	BY_TIMER = -1,
	BY_DISK = -2,
	BY_VBLANK = -3,
	BY_SOCKET_TIMEOUT = -4,
	BY_NETWORK = -5,
	BY_BARE_INTERRUPT = -6, /* only the wakeup's flags show it */
	BY_FENCE = -7,
	BY_FLIP = -8,		    /* a vblank, and then the flip's fence */
	BY_FENCE_AFTER_VBLANK = -9, /* in the interrupt that follows the vblank's */
};

/* The time that the calls below write at. */
extern uint64_t stage_time;

/* Starts a trace with GAME running, and marks a frame. */
struct datgen *stage_open(void);
void stage_mark(const char *text);
void stage_frame(void);
/* Frames of 16 ms: 5 in "physics", 4 in "draw", and 7 asleep in "pace". */
void stage_usual_frames(int count);
/* Saves TRACE. */
void stage_close(void);

void stage_begin(enum actor actor, const char *zone);
void stage_end(enum actor actor);
/* GAME spends that long in a zone. */
void stage_work(const char *zone, uint64_t length);
void stage_switch(uint32_t cpu, enum sleep_kind kind, int next);
void stage_sleep(enum actor actor, enum sleep_kind kind);
/* `waker` is an actor or an enum waker. */
void stage_make_ready(enum actor actor, int waker);
/* The same, and the actor runs at once. */
void stage_wake(enum actor actor, int waker);
/* The same, by the interrupt handler of that name. */
void stage_wake_by_device(enum actor actor, const char *handler);
void stage_wait(enum actor actor, const char *zone, enum sleep_kind kind, uint64_t length,
		int waker);
/* Writes an event on the actor's CPU, in its thread. */
void stage_event(enum actor actor, const char *name, const char *values);

/* Jobs on one ring, which end in the order of their numbers. The end wakes nobody. */
void stage_submit(enum actor actor, int job);
void stage_finish_job(int job);
void stage_vblank(void);
