/*
 * TracySystem.hpp: names for threads, under Tracy's names for the calls.
 * SPDX-License-Identifier: MIT
 */
#ifndef TRACEMARK_TRACY_SYSTEM_HPP
#define TRACEMARK_TRACY_SYSTEM_HPP
#ifdef __GNUC__
#pragma GCC system_header
#endif

#include "tracemark_tracy.h"

namespace tracy
{
static inline void SetThreadName(const char *name)
{
	TRACEMARK_TRACY_OR((void)name, TRACEMARK_THREAD_NAME("%s", name));
}

static inline void SetThreadNameWithHint(const char *name, int32_t)
{
	SetThreadName(name);
}
} // namespace tracy

#endif /* TRACEMARK_TRACY_SYSTEM_HPP */
