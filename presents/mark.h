/*
 * The library that `record --presents` loads into other people's programs. It must change
 * nothing that they can see, and load beside a C library older than the one it was built with.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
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

/* The rest serves `--graphics`. A call's name must be a literal, and a NULL one makes no zone. */
bool mark_is_active(void);
uint64_t mark_call_begin(const char *name);
void mark_call_end(const uint64_t *zone);
void mark_duration(const char *name, uint64_t ns);
/* "TEXT<tab>[tm g ARGUMENTS]" */
void mark_gpu_tag(const char *text, const char *arguments);
