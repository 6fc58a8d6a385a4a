/* What a function, module, thread or zone says about the kind of work, by its name. */
#pragma once

#include "analysis/frames/frames.h"

enum name_kind {
	NAME_OF_FUNCTION,
	NAME_OF_KERNEL_FUNCTION,
	NAME_OF_MODULE, /* its file's name */
	NAME_OF_THREAD,
	NAME_OF_ZONE,
	NAME_KIND_COUNT,
};

/* A name's traits are a bit for each enum work_kind, and these. */
#define WORK_BIT(work) (UINT32_C(1) << (work))
#define IS_WAIT_LOOP WORK_BIT(31) /* it spins, unless it has called more of the program */
#define IS_BUSY_WAIT WORK_BIT(WORK_KIND_COUNT)
#define IS_GPU_WAIT (IS_BUSY_WAIT << 1)
#define IS_ENTRY_POINT (IS_BUSY_WAIT << 2)  /* it starts every program or thread */
#define IS_DISPLAY_WAIT (IS_BUSY_WAIT << 3) /* a present, or a wait for an image */
#define MAY_COMPILE (IS_BUSY_WAIT << 4)	    /* a call in which a GL driver often does */

/* `name` may be NULL. */
uint32_t name_traits(enum name_kind kind, const struct name *name);
/* The first kind of work among the traits. */
enum work_kind work_among(uint32_t traits);
/* "compiling shaders"; it can follow "which was". */
const char *work_phrase(enum work_kind work);
