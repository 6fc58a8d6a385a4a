/* What the flight recorder says of the slow frames that triggered a snapshot. */
#pragma once

#include "analysis/frames/source.h"

/* Prints a line for each. A failure is only mentioned: the snapshot is saved already. */
void say_snapshot_verdicts(const char *path, struct frame_source source);
