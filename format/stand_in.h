/* The names that a shared file gives to hidden threads: "process N", or "process N.M". */
#pragma once

#include "common/text.h"

#define STAND_IN_PREFIX "process "

/*
 * A number that two such names share if the true ones differed only in digits; 0 for any other
 * name. N stands for a process's name, and M for a thread's in whichever process.
 */
static inline uint64_t stand_in_kind(struct text name)
{
	uint64_t process, thread = 0;

	if (!text_take(&name, TEXT(STAND_IN_PREFIX)) || !text_take_u64(&name, &process) ||
	    (text_take(&name, TEXT(".")) && !text_take_u64(&name, &thread)) || name.length)
		return 0;
	return thread ? 2 * thread : 2 * process + 1;
}
