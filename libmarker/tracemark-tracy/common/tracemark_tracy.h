/*
 * tracemark_tracy.h: what the headers for Tracy's C and C++ macros share. Include those, not this.
 * SPDX-License-Identifier: MIT
 */
#ifndef TRACEMARK_TRACY_H
#define TRACEMARK_TRACY_H

#include <stddef.h>
#include <stdint.h>

#ifndef TracyFunction
#define TracyFunction __FUNCTION__
#endif
#ifndef TracyFile
#define TracyFile __FILE__
#endif
#ifndef TracyLine
#define TracyLine __LINE__
#endif
#ifndef TracyConcat
#define TracyConcat(a, b) TracyConcatIndirect(a, b)
#endif
#ifndef TracyConcatIndirect
#define TracyConcatIndirect(a, b) a##b
#endif

/* TRACEMARK_TRACY() is its code or nothing, and TRACEMARK_TRACY_OR() has a value either way. */
#if !defined(TRACY_ENABLE) || defined(TRACEMARK_DISABLE)
#define TRACEMARK_TRACY(...)
#define TRACEMARK_TRACY_OR(disabled, ...) disabled
#else
#define TRACEMARK_TRACY_ENABLED
#define TRACEMARK_TRACY(...) __VA_ARGS__
#define TRACEMARK_TRACY_OR(disabled, ...) __VA_ARGS__

#include "../../tracemark_images.h"
#include "../../tracemark_locks.h"
#include "../../tracemark_memory.h"
#include "../../tracemark_stacks.h"
#include "tracemark_tracy_ring.h"

#ifndef TRACY_CALLSTACK
#define TRACY_CALLSTACK 0
#endif

#define TRACEMARK_TRACY_POOL "default"
#define TRACEMARK_TRACY_NAME_SIZE 128
/* A precision for "%.*s". No marker has room for more. */
#define TRACEMARK_TRACY_LENGTH(size) \
	((int)((size) < TRACEMARK_MAX_TEXT ? (size) : TRACEMARK_MAX_TEXT))

/* Stacks are taken in the macros, so that they end in the program's own function. */
#define TRACEMARK_TRACY_STACK(depth) ((depth) > 0 ? TRACEMARK_STACK() : (void)0)
#define TRACEMARK_TRACY_ZONE_STACK(depth, is_open) \
	((depth) > 0 && (is_open) ? TRACEMARK_ZONE_STACK() : (void)0)

#define TRACEMARK_TRACY_MESSAGE(text, size, color, depth) \
	(TRACEMARK_TRACY_STACK(depth), tracemark_tracy_message(color, size, text))
#define TRACEMARK_TRACY_ALLOC(pool, address, size, depth) \
	(TRACEMARK_TRACY_STACK(depth), TRACEMARK_ALLOC(pool, address, size))

#ifndef _WIN32
/* That it is defined makes the recorder batch this executable's or library's markers. */
char tracemark_marks_often = 1;
#endif

#ifdef __cplusplus
extern "C" {
#endif

#ifdef _WIN32
__declspec(selectany) long tracemark_tracy_facts = 0;
#define TRACEMARK_TRACY_NEXT_FACT() ++tracemark_tracy_facts
#else
__attribute__((weak)) long tracemark_tracy_facts = 0;
#define TRACEMARK_TRACY_NEXT_FACT() __atomic_add_fetch(&tracemark_tracy_facts, 1, __ATOMIC_RELAXED)
#endif

struct ___tracy_source_location_data {
	const char *name; /* or NULL for the function's */
	const char *function;
	const char *file;
	uint32_t line;
	uint32_t color; /* or 0 */
};

struct ___tracy_c_zone_context {
	uint64_t scope;
	uint32_t line;
	int32_t active;
};

/* A place whose texts need not outlive the call that named them. */
struct tracemark_tracy_place {
	char name[TRACEMARK_MAX_TEXT], file[TRACEMARK_MAX_FILE + 1];
	uint32_t line, color;
};

/* Copies what fits, in whole characters. */
static inline void tracemark_tracy_copy(char *to, size_t room, const char *text, size_t size)
{
	size_t length = size < room ? size : room - 1;

	while (length && length < size && TRACEMARK_IS_MID_CHARACTER(text[length]))
		length--;
	if (length)
		memcpy(to, text, length);
	to[length] = '\0';
}

static inline void tracemark_tracy_set_place(struct tracemark_tracy_place *place, uint32_t line,
					     const char *file, size_t file_size, const char *name,
					     size_t name_size, uint32_t color)
{
	const size_t skipped = file_size > TRACEMARK_MAX_FILE ? file_size - TRACEMARK_MAX_FILE : 0;

	tracemark_tracy_copy(place->name, sizeof(place->name), name, name_size);
	tracemark_tracy_copy(place->file, sizeof(place->file), file + skipped, file_size - skipped);
	place->line = line;
	place->color = color;
}

/* ---- Zones ---- */

TRACEMARK_INLINE const char *tracemark_tracy_either(const char *name, const char *function)
{
	return name ? name : function;
}

/* `style` has no colour yet. */
TRACEMARK_INLINE struct ___tracy_c_zone_context tracemark_tracy_begin(int is_on, const char *name,
								      const char *file,
								      uint32_t line, uint32_t color,
								      uint32_t style)
{
	struct ___tracy_c_zone_context zone = { 0, line, 0 };

	if (is_on && tracemark_active()) {
		zone.scope = tracemark_tracy_open(file ? file : "", (int)line, name,
						  color << TRACEMARK_COLOR_SHIFT | style);
		zone.active = zone.scope != 0;
	}
	return zone;
}

TRACEMARK_INLINE void tracemark_tracy_end(struct ___tracy_c_zone_context zone)
{
	if (zone.active)
		tracemark_tracy_close(zone.scope);
}

#define TRACEMARK_TRACY_BEGIN_AT(site, is_on)                                                \
	tracemark_tracy_begin(is_on, tracemark_tracy_either((site)->name, (site)->function), \
			      (site)->file, (site)->line, (site)->color, TRACEMARK_LITERAL)

static inline struct ___tracy_c_zone_context
tracemark_tracy_begin_place(const struct tracemark_tracy_place *place, int is_on)
{
	return tracemark_tracy_begin(is_on, place->name, place->file, place->line, place->color,
				     TRACEMARK_TRANSIENT);
}

/* `value` is empty, or ends in a space. The zone need not be the innermost. */
TRACEMARK_API void tracemark_tracy_note(struct ___tracy_c_zone_context zone, char tag,
					const char *text, const char *value)
{
	if (tracemark_active() && (uint16_t)(zone.scope >> 16) == (uint16_t)tracemark_self.epoch)
		tracemark_tagf(text, "%c %s%u %u", tag, value,
			       tracemark_nested_id((uint16_t)zone.scope), zone.line);
}

static inline void tracemark_tracy_note_text(struct ___tracy_c_zone_context zone, char tag,
					     const char *text, size_t size)
{
	char copy[TRACEMARK_MAX_TEXT];

	if (zone.active) {
		tracemark_tracy_copy(copy, sizeof(copy), text, size);
		tracemark_tracy_note(zone, tag, copy, "");
	}
}

TRACEMARK_CHECKED(3, 0)
static inline void tracemark_tracy_note_format(struct ___tracy_c_zone_context zone, char tag,
					       const char *format, va_list args)
{
	char buffer[TRACEMARK_MAX_MARKER];

	if (zone.active)
		tracemark_tracy_note(zone, tag, tracemark_format(buffer, format, args), "");
}

/* The body of a function that ends in `format, ...`. */
#define TRACEMARK_TRACY_NOTEF(zone, tag)                      \
	va_list args;                                         \
	va_start(args, format);                               \
	tracemark_tracy_note_format(zone, tag, format, args); \
	va_end(args)

static inline void tracemark_tracy_note_color(struct ___tracy_c_zone_context zone, uint32_t color)
{
	char digits[8];

	if (zone.active && color) {
		snprintf(digits, sizeof(digits), "%06x ", color & 0xffffffu);
		tracemark_tracy_note(zone, TRACEMARK_TAG_ZONE_COLOR, "", digits);
	}
}

static inline void tracemark_tracy_note_value(struct ___tracy_c_zone_context zone, uint64_t value)
{
	char digits[24];

	if (zone.active) {
		snprintf(digits, sizeof(digits), "%lld ", (long long)value);
		tracemark_tracy_note(zone, TRACEMARK_TAG_ZONE_VALUE, "", digits);
	}
}

/* ---- Frames, messages and facts ---- */

/* `set` is NULL for the main set. */
static inline void tracemark_tracy_frame(const char *set)
{
	if (set)
		TRACEMARK_FRAME_NAMED(set);
	else
		TRACEMARK_FRAME();
}

/* The text ends after `size` bytes or at a NUL. The colour 0 is none. */
static inline void tracemark_tracy_message(uint32_t color, size_t size, const char *text)
{
	TRACEMARK_NOTEF(color ? TRACEMARK_TAG_COLORED : TRACEMARK_TAG_MESSAGE, color, "%.*s",
			TRACEMARK_TRACY_LENGTH(size), text);
}

/* A fact replaces an earlier one of its key, so each of these takes a new key. */
static inline void tracemark_tracy_fact(const char *text, size_t size)
{
	char key[32];

	snprintf(key, sizeof(key), "app info %ld", TRACEMARK_TRACY_NEXT_FACT());
	TRACEMARK_INFO(key, "%.*s", TRACEMARK_TRACY_LENGTH(size), text);
}

/* ---- Locks that the program takes itself, and only tells of ---- */

struct __tracy_lockable_context_data {
	char name[TRACEMARK_TRACY_NAME_SIZE];
};

static inline void tracemark_tracy_name_lock(struct __tracy_lockable_context_data *lock,
					     const char *name, size_t size)
{
	if (lock)
		tracemark_tracy_copy(lock->name, sizeof(lock->name), name, size);
}

/* Returns 1, by which Tracy's callers know to report the acquisition too. */
static inline int32_t tracemark_tracy_lock(const struct __tracy_lockable_context_data *lock,
					   char verb, const char *file, uint32_t line)
{
	if (lock)
		TRACEMARK_LOCK_AT(verb, lock, lock->name, file, (int)line);
	return 1;
}

static inline void tracemark_tracy_tried(const struct __tracy_lockable_context_data *lock,
					 char verb, int is_held)
{
	if (is_held)
		tracemark_tracy_lock(lock, verb, "", 0);
}

#ifdef __cplusplus
}
#endif
#endif /* enabled */
#endif /* TRACEMARK_TRACY_H */
