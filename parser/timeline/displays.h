/* Each display's vblanks and flips. A display is known by its name. */
#pragma once

#include "common/units.h"
#include "parser/timeline/timeline.h"

/* A count of vblanks that jumps faster than this was reset, or is another display's. */
#define SHORTEST_PERIOD_NS (500 * NS_PER_US)

struct displays *displays_create(struct timeline *timeline);
void displays_finish(struct displays *displays);

void display_vblank(struct displays *displays, const struct name *name, int64_t time, uint32_t seq,
		    bool from_hardware);
/* For a source that does not count refreshes, and so says itself what `period` is, or NO_TIME. */
void display_unnumbered_vblank(struct displays *displays, const struct name *name, int64_t time,
			       uint32_t ordinal, int64_t period);
/* A new picture waits for the display's next vblank. Taking says whether one did, and clears it. */
void display_commit(struct displays *displays, const struct name *name);
bool display_take_commit(struct displays *displays, const struct name *name);
/* Remembered for the display's next flip. */
void display_request_flip(struct displays *displays, const struct name *name, int64_t time,
			  const struct thread *thread);
/* `seq` is NULL if the flip does not name its vblank. */
void display_flip(struct displays *displays, const struct name *name, int64_t time,
		  const uint32_t *seq);
