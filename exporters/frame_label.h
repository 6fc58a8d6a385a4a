/* What a track of frames is called in other programs' viewers. */
#pragma once

#include "analysis/frames/source.h"
#include "common/buffer.h"

/* As in "present of game, window 2". It is not escaped. */
void frame_label_put(struct buffer *out, const struct frame_set *set);
