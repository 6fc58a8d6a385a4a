/*
 * The library that `record --presents` loads into other people's programs. It must change
 * nothing that they can see, and load beside a C library older than the one it was built with.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define EXPORTED __attribute__((visibility("default")))

enum graphics_api {
	API_GL,
	API_VULKAN,
};

/* A call that presents to more surfaces than this makes frames of the first ones. */
#define MOST_SURFACES 16

/* One call that presents. */
struct present {
	const char *call;
	uint64_t surfaces[MOST_SURFACES]; /* any numbers that tell the process's windows apart */
	uint32_t count;
	uint32_t failed; /* a bit for each surface; set it before present_end() */

	uint64_t zone;
	bool is_frame;
};

/* These bracket the call. */
void present_begin(struct present *present, enum graphics_api api);
void present_end(const struct present *present);
