/* The critical path of a frame: at each moment, what its thread was doing or who it waited for. */
#pragma once

#include "analysis/frames/verdicts/breakdown.h"
#include "analysis/frames/verdicts/frame_index.h"

/*
 * Adds the frame that the index is open on. `client` is the program that a compositor's frames
 * show. Either thread may be NULL.
 */
void critical_path_charge(struct breakdown *breakdown, struct frame_index *index,
			  const struct thread *thread, const struct thread *client);
