/*
 * The plot of workload.c, for the tests to expect. A game draws frames. One is late because the
 * game loads a level, and one because an encoder, a second process, holds the GPU.
 */
#pragma once

#define FRAMES 30
#define LOADING_FRAME 12
#define ENCODING_FRAME 22
#define JOBS_PER_FRAME 2
#define ENCODER_JOBS 4
