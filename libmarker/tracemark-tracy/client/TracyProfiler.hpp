/*
 * TracyProfiler.hpp: the types that programs name beside Tracy's macros.
 * SPDX-License-Identifier: MIT
 */
#ifndef TRACEMARK_TRACY_PROFILER_HPP
#define TRACEMARK_TRACY_PROFILER_HPP
#ifdef __GNUC__
#pragma GCC system_header
#endif

#include "../common/tracemark_tracy.h"

#ifdef TRACEMARK_TRACY_ENABLED
#include <atomic>

namespace tracy
{
struct SourceLocationData {
	const char *name; /* or nullptr for the function's */
	const char *function;
	const char *file;
	uint32_t line;
	uint32_t color; /* or 0 */
};

enum class PlotFormatType : uint8_t {
	Number,
	Memory,
	Percentage,
	Watt
};
enum class MessageSeverity : uint8_t {
	Trace,
	Debug,
	Info,
	Warning,
	Error,
	Fatal
};

/* There is no client to start or stop. */
inline void StartupProfiler()
{
}
inline void ShutdownProfiler()
{
}
inline bool IsProfilerStarted()
{
	return true;
}
inline bool ProfilerAvailable()
{
	return true;
}

namespace detail
{
/* Keeps the arguments of a macro that has no meaning here from seeming unused. */
template <typename... Arguments> inline void ignore(const Arguments &...)
{
}

inline void log(uint32_t color, size_t size, const char *text)
{
	tracemark_tracy_message(color, size, text);
}

inline void log(uint32_t color, const char *text)
{
	tracemark_tracy_message(color, SIZE_MAX, text);
}

template <typename Number> inline void plot(const char *name, const Number &value)
{
	TRACEMARK_COUNTER(name, +value);
}

/* A section is a ctx zone, whose id lies apart from pointers and small numbers. */
inline uint64_t section_key(uint32_t section)
{
	return UINT64_C(0xfffe) << 48 | section;
}

TRACEMARK_CHECKED(3, 4)
inline uint32_t enter_section(const char *file, int line, const char *format, ...)
{
	static std::atomic<uint32_t> latest{ 0 };
	const char *name;

	if (!tracemark_active())
		return 0;
	const uint32_t section = ++latest;
	TRACEMARK_FORMAT_INTO(name);
	tracemark_keyedf(TRACEMARK_TAG_CTX_ZONE, section_key(section), file, line, "%s", name);
	return section;
}

inline void leave_section(uint32_t section)
{
	if (section)
		TRACEMARK_END_CTX(section_key(section));
}
} // namespace detail
} // namespace tracy
#endif
#endif /* TRACEMARK_TRACY_PROFILER_HPP */
