/*
 * Calls that present. One begins a frame at its start, but only if it succeeds, so its mark is held
 * until it returns. These calls do nothing in a pass that has no use for frames.
 */
#pragma once

#include "parser/timeline/timeline.h"

struct presents *presents_create(struct timeline *timeline);
/* Hands over the marks of calls that are still under way, as if they had succeeded. */
void presents_release(struct presents *presents);
/* Does that too, and frees them. */
void presents_finish(struct presents *presents);

/* `handle` is the swap chain or drawable. One call may begin several. */
void present_begins(struct timeline *timeline, const struct frame_mark *mark, uint64_t handle);
/* The thread's call did not present to that handle. */
void present_fails(struct timeline *timeline, const struct thread *thread, uint64_t handle);
/* The thread's call has returned. With `failed`, it presented nothing. */
void present_returns(struct timeline *timeline, const struct thread *thread, bool failed);
/* Keeps the numbers of the surfaces that are in use, in a new timeline of a growing trace. */
void presents_carry(struct timeline *to, const struct timeline *from);
