/*
 * TracyScoped.hpp: the variable that Tracy's zone macros declare.
 * SPDX-License-Identifier: MIT
 */
#ifndef TRACEMARK_TRACY_SCOPED_HPP
#define TRACEMARK_TRACY_SCOPED_HPP
#ifdef __GNUC__
#pragma GCC system_header
#endif

#include "TracyProfiler.hpp"

#ifdef TRACEMARK_TRACY_ENABLED
namespace tracy
{
class ScopedZone
{
      public:
	explicit ScopedZone(const ___tracy_c_zone_context &zone) : zone_(zone)
	{
	}

	ScopedZone(const SourceLocationData *site, bool on = true)
	    : zone_(TRACEMARK_TRACY_BEGIN_AT(site, on))
	{
	}

	ScopedZone(const SourceLocationData *site, int32_t depth, bool on = true)
	    : ScopedZone(site, on)
	{
		TRACEMARK_TRACY_ZONE_STACK(depth, IsActive());
	}

	ScopedZone(uint32_t line, const char *file, size_t file_size, const char *function,
		   size_t function_size, const char *name, size_t name_size, uint32_t color,
		   int32_t depth = -1, bool on = true)
	    : zone_()
	{
		tracemark_tracy_place place;

		if (!on || !tracemark_active())
			return;
		tracemark_tracy_set_place(&place, line, file, file_size,
					  name_size ? name : function,
					  name_size ? name_size : function_size, color);
		zone_ = tracemark_tracy_begin_place(&place, on);
		TRACEMARK_TRACY_ZONE_STACK(depth, IsActive());
	}

	ScopedZone(uint32_t line, const char *file, size_t file_size, const char *function,
		   size_t function_size, const char *name, size_t name_size, int32_t depth,
		   bool on = true)
	    : ScopedZone(line, file, file_size, function, function_size, name, name_size, 0u, depth,
			 on)
	{
	}

	ScopedZone(uint32_t line, const char *file, size_t file_size, const char *function,
		   size_t function_size, const char *name, size_t name_size, bool on = true)
	    : ScopedZone(line, file, file_size, function, function_size, name, name_size, 0u, -1,
			 on)
	{
	}

	ScopedZone(const ScopedZone &) = delete;
	ScopedZone &operator=(const ScopedZone &) = delete;

	~ScopedZone()
	{
		tracemark_tracy_end(zone_);
	}

	void Text(const char *text, size_t size)
	{
		tracemark_tracy_note_text(zone_, TRACEMARK_TAG_ZONE_TEXT, text, size);
	}

	void Name(const char *text, size_t size)
	{
		tracemark_tracy_note_text(zone_, TRACEMARK_TAG_ZONE_NAME, text, size);
	}

	TRACEMARK_CHECKED(2, 3) void TextFmt(const char *format, ...)
	{
		TRACEMARK_TRACY_NOTEF(zone_, TRACEMARK_TAG_ZONE_TEXT);
	}

	TRACEMARK_CHECKED(2, 3) void NameFmt(const char *format, ...)
	{
		TRACEMARK_TRACY_NOTEF(zone_, TRACEMARK_TAG_ZONE_NAME);
	}

	void Color(uint32_t color)
	{
		tracemark_tracy_note_color(zone_, color);
	}

	void Value(uint64_t value)
	{
		tracemark_tracy_note_value(zone_, value);
	}

	bool IsActive() const
	{
		return zone_.active != 0;
	}

      private:
	___tracy_c_zone_context zone_;
};
} // namespace tracy
#endif
#endif /* TRACEMARK_TRACY_SCOPED_HPP */
