/*
 * tracemark_support.h: what tracemark's optional headers share. Include those, not this.
 * SPDX-License-Identifier: MIT
 */
#ifndef TRACEMARK_SUPPORT_H
#define TRACEMARK_SUPPORT_H

#include "tracemark.h"

#include <time.h>

/* Their tags, and the first argument of each; see docs/optional-headers.md. */
enum tracemark_optional_tag {
	TRACEMARK_TAG_STACK = 's',
	TRACEMARK_TAG_LOCK = 'l',
	TRACEMARK_TAG_MEMORY = 'a',
	TRACEMARK_TAG_GPU = 'g',
	TRACEMARK_TAG_CALLS = 'h',
	TRACEMARK_TAG_IMAGE = 'I',
	TRACEMARK_TAG_PRESENT = 'P', /* and the next: those of `record --presents` */
	TRACEMARK_TAG_PRESENTED = 'R'
};

#define TRACEMARK_STACK_OF_ZONE "zone"
#define TRACEMARK_STACK_OF_NEXT "next"

/* A thumbnail's largest size. Each block of 4 by 4 pixels is so many of these digits. */
#define TRACEMARK_IMAGE_WIDTH 128u
#define TRACEMARK_IMAGE_HEIGHT 72u
#define TRACEMARK_IMAGE_BLOCK_DIGITS 12u
#define TRACEMARK_IMAGE_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"

enum tracemark_verb {
	TRACEMARK_VERB_WAIT = 'w',
	TRACEMARK_VERB_WAIT_SHARED = 'W',
	TRACEMARK_VERB_ACQUIRE = 'a',
	TRACEMARK_VERB_ACQUIRE_SHARED = 'A',
	TRACEMARK_VERB_REACQUIRE = 'c', /* after a condition variable */
	TRACEMARK_VERB_ABANDON = 'q',
	TRACEMARK_VERB_RELEASE = 'r',
	TRACEMARK_VERB_RELEASED = 'u',	/* told after the unlock, so another may hold it by now */
	TRACEMARK_VERB_HELD_HERE = 'm', /* gives the thread's hold its place in the source */

	TRACEMARK_VERB_ALLOCATE = 'a',
	TRACEMARK_VERB_FREE = 'f',
	TRACEMARK_VERB_FREE_ALL = 'e',

	TRACEMARK_VERB_CALIBRATE = 'c',
	TRACEMARK_VERB_GPU_ZONE = 'z',
	TRACEMARK_VERB_JOB = 'j', /* these four come from `record --graphics` */
	TRACEMARK_VERB_PIPELINE = 'p',
	TRACEMARK_VERB_PIPELINE_NAME = 'n',
	TRACEMARK_VERB_UNTIMED = 'u',

	TRACEMARK_VERB_BEGIN_RUN = 'b',
	TRACEMARK_VERB_END_RUN = 'e'
};

/* "TEXT<tab>[tm TAG VERB ARGUMENTS]". The format of the arguments is a literal. */
#define TRACEMARK_VERB(tag, verb, text, format, ...) \
	TRACEMARK_TAG(text, "%c %c " format, tag, verb, __VA_ARGS__)

#ifdef __cplusplus
#define TRACEMARK_NULL nullptr
#define TRACEMARK_CAST(type, value) static_cast<type>(value)
#else
#define TRACEMARK_NULL NULL
#define TRACEMARK_CAST(type, value) ((type)(value))
#endif
#define TRACEMARK_WIDE(value) TRACEMARK_CAST(unsigned long long, value)
/* Of a pointer, or an integer no wider than one. */
#define TRACEMARK_ADDRESS(pointer) TRACEMARK_WIDE(TRACEMARK_AS(uintptr_t, pointer))

/* One of two expressions. Both are checked even when only the second can run. */
#ifdef TRACEMARK_DISABLE
#define TRACEMARK_EITHER(recorded, idle) ((void)sizeof(recorded), idle)
#else
#define TRACEMARK_EITHER(recorded, idle) (tracemark_active() ? (recorded) : (idle))
#endif

/* tracemark_time_ns() is in nanoseconds of CLOCK_MONOTONIC, or of Windows's performance counter. */
#if defined(_WIN32)
#ifndef _WINDOWS_ /* windows.h would bring its macros */
#ifdef __cplusplus
extern "C" {
#endif
union _LARGE_INTEGER;
__declspec(dllimport) int __stdcall QueryPerformanceCounter(union _LARGE_INTEGER *count);
__declspec(dllimport) int __stdcall QueryPerformanceFrequency(union _LARGE_INTEGER *rate);
#ifdef __cplusplus
}
#endif
#endif

static inline uint64_t tracemark_time_ns(void)
{
	uint64_t count = 0, rate = 1;

	QueryPerformanceFrequency(
		TRACEMARK_CAST(union _LARGE_INTEGER *, TRACEMARK_CAST(void *, &rate)));
	QueryPerformanceCounter(
		TRACEMARK_CAST(union _LARGE_INTEGER *, TRACEMARK_CAST(void *, &count)));
	return count / rate * 1000000000u + count % rate * 1000000000u / rate;
}
#else
#ifdef CLOCK_MONOTONIC
typedef struct timespec tracemark_timespec;
#define TRACEMARK_READ_CLOCK(time) clock_gettime(CLOCK_MONOTONIC, time)
#else /* Strict C hides it. Where time_t has two sizes, this symbol takes the one of a long. */
typedef struct {
	long tv_sec, tv_nsec;
} tracemark_timespec;
extern int tracemark_read_clock(int clock, tracemark_timespec *time) __asm__("clock_gettime");
#define TRACEMARK_READ_CLOCK(time) tracemark_read_clock(1, time)
#endif

static inline uint64_t tracemark_time_ns(void)
{
	tracemark_timespec now;

	TRACEMARK_READ_CLOCK(&now);
	return TRACEMARK_CAST(uint64_t, now.tv_sec) * 1000000000u +
	       TRACEMARK_CAST(uint64_t, now.tv_nsec);
}
#endif

#endif /* TRACEMARK_SUPPORT_H */
