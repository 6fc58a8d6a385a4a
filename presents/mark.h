/*
 * The library that `record --presents` loads into other people's programs. It must change
 * nothing that they can see, and load beside a C library older than the one it was built with.
 */
#pragma once

#include <stdint.h>

#define EXPORTED __attribute__((visibility("default")))

enum graphics_api {
	API_GL,
	API_VULKAN,
};

/* Brackets a call that presents. Pass what the first returns to the second. */
uint64_t present_begin(enum graphics_api api, const char *call);
void present_end(uint64_t zone);
