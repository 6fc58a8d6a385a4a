/* The frames in which hitches.c plants its hitches. Each lasts several times a usual frame. */
#pragma once

enum {
	LONG_JOB_FRAME = 6,
	FOREIGN_JOB_FRAME = 12,
	RECLAIM_FRAME = 18,
	HITCH_FRAMES = 24,
};
