/* Says what each stretch was spent on. */
#pragma once

#include "analysis/frames/verdicts/frame_row.h"

/* An interrupt's wakeup may be logged a little before the vblank or the job's end behind it. */
#define HELD_WAITS 32

struct waits;
/* For a wait on the display, `gpu_until` is when its process's last job ended; else the start. */
typedef void wait_visit(struct waits *waits, const struct frame_row *stretch, int64_t gpu_until);

struct waits {
	wait_visit *visit;
	struct error *error;
	int64_t vblank_time, vblank_period;
	ARRAY(int64_t) job_ends; /* the latest, by the index of a process's leader */
	struct frame_row held[HELD_WAITS];
	size_t held_from, held_until;
};

void waits_init(struct waits *waits, wait_visit *visit, struct error *error);
/* Visits those that are still held. */
void waits_flush(struct waits *waits);
void waits_finish(struct waits *waits);

/* Each stretch is visited once, now or somewhat later. */
void waits_add_stretch(struct waits *waits, const struct stretch *stretch);
void waits_add_job(struct waits *waits, const struct job *job);
void waits_add_vblank(struct waits *waits, const struct vblank *vblank);
