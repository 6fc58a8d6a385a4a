/*
 * tracemark_tracy_calls.h: the functions of TracyC.h, which wrappers also call. Include that.
 * SPDX-License-Identifier: MIT
 */
#ifndef TRACEMARK_TRACY_CALLS_H
#define TRACEMARK_TRACY_CALLS_H

/* ---- Zones ---- */

TRACEMARK_INLINE TracyCZoneCtx ___tracy_emit_zone_begin_callstack(
	const struct ___tracy_source_location_data *site, int32_t depth, int32_t on)
{
	const TracyCZoneCtx zone = TRACEMARK_TRACY_BEGIN_AT(site, on);

	TRACEMARK_TRACY_ZONE_STACK(depth, zone.active);
	return zone;
}

static inline TracyCZoneCtx
___tracy_emit_zone_begin(const struct ___tracy_source_location_data *site, int32_t on)
{
	return TRACEMARK_TRACY_BEGIN_AT(site, on);
}

/* The place serves one zone, whose beginning frees it. It is 0 while nothing records. */
static inline uint64_t ___tracy_alloc_srcloc_name(uint32_t line, const char *file, size_t file_size,
						  const char *function, size_t function_size,
						  const char *name, size_t name_size,
						  uint32_t color)
{
	struct tracemark_tracy_place *place =
		(struct tracemark_tracy_place *)(tracemark_active() ? malloc(sizeof(*place))
								    : NULL);

	if (place)
		tracemark_tracy_set_place(place, line, file, file_size, name_size ? name : function,
					  name_size ? name_size : function_size, color);
	return (uintptr_t)place;
}

static inline uint64_t ___tracy_alloc_srcloc(uint32_t line, const char *file, size_t file_size,
					     const char *function, size_t function_size,
					     uint32_t color)
{
	return ___tracy_alloc_srcloc_name(line, file, file_size, function, function_size, "", 0,
					  color);
}

static inline TracyCZoneCtx ___tracy_emit_zone_begin_alloc_callstack(uint64_t site, int32_t depth,
								     int32_t on)
{
	struct tracemark_tracy_place *place = (struct tracemark_tracy_place *)(uintptr_t)site;
	TracyCZoneCtx zone = { 0, 0, 0 };

	if (place)
		zone = tracemark_tracy_begin_place(place, on);
	free(place);
	TRACEMARK_TRACY_ZONE_STACK(depth, zone.active);
	return zone;
}

static inline TracyCZoneCtx ___tracy_emit_zone_begin_alloc(uint64_t site, int32_t on)
{
	return ___tracy_emit_zone_begin_alloc_callstack(site, 0, on);
}

TRACEMARK_INLINE void ___tracy_emit_zone_end(TracyCZoneCtx zone)
{
	tracemark_tracy_end(zone);
}

static inline void ___tracy_emit_zone_text(TracyCZoneCtx zone, const char *text, size_t size)
{
	tracemark_tracy_note_text(zone, TRACEMARK_TAG_ZONE_TEXT, text, size);
}

static inline void ___tracy_emit_zone_name(TracyCZoneCtx zone, const char *text, size_t size)
{
	tracemark_tracy_note_text(zone, TRACEMARK_TAG_ZONE_NAME, text, size);
}

TRACEMARK_CHECKED(2, 3)
static inline void ___tracy_emit_zone_text_fmt(TracyCZoneCtx zone, const char *format, ...)
{
	TRACEMARK_TRACY_NOTEF(zone, TRACEMARK_TAG_ZONE_TEXT);
}

TRACEMARK_CHECKED(2, 3)
static inline void ___tracy_emit_zone_name_fmt(TracyCZoneCtx zone, const char *format, ...)
{
	TRACEMARK_TRACY_NOTEF(zone, TRACEMARK_TAG_ZONE_NAME);
}

#define ___tracy_emit_zone_color tracemark_tracy_note_color
#define ___tracy_emit_zone_value tracemark_tracy_note_value

/* ---- Frames, plots and messages ---- */

#define ___tracy_emit_frame_mark tracemark_tracy_frame
#define ___tracy_emit_frame_mark_start(set) TRACEMARK_FRAME_BEGIN(set)
#define ___tracy_emit_frame_mark_end(set) TRACEMARK_FRAME_END(set)
#define ___tracy_emit_frame_image(...) TRACEMARK_FRAME_IMAGE_OF(__VA_ARGS__)

static inline void ___tracy_emit_plot(const char *name, double value)
{
	TRACEMARK_COUNTER(name, value);
}

static inline void ___tracy_emit_plot_float(const char *name, float value)
{
	TRACEMARK_COUNTER(name, value);
}

static inline void ___tracy_emit_plot_int(const char *name, int64_t value)
{
	TRACEMARK_COUNTER(name, value);
}

static inline void ___tracy_emit_plot_config(const char *name, int32_t type, int32_t step,
					     int32_t fill, uint32_t color)
{
	(void)name, (void)type, (void)step, (void)fill, (void)color;
}

#define ___tracy_emit_logString(severity, color, depth, size, text) \
	((void)(severity), TRACEMARK_TRACY_MESSAGE(text, size, color, depth))
#define ___tracy_emit_logStringL(severity, color, depth, text) \
	___tracy_emit_logString(severity, color, depth, SIZE_MAX, text)
#define ___tracy_emit_message_appinfo tracemark_tracy_fact

/* Tracy had these until 0.14. */
#define ___tracy_emit_message(text, size, depth) TracyCMessageS(text, size, depth)
#define ___tracy_emit_messageL(text, depth) TracyCMessageLS(text, depth)
#define ___tracy_emit_messageC(text, size, color, depth) TracyCMessageCS(text, size, color, depth)
#define ___tracy_emit_messageLC(text, color, depth) TracyCMessageLCS(text, color, depth)

/* ---- Memory ---- */

#define ___tracy_emit_memory_alloc(block, size) TracyCAllocS(block, size, 0)
#define ___tracy_emit_memory_alloc_named(block, size, pool) TracyCAllocNS(block, size, 0, pool)
#define ___tracy_emit_memory_alloc_callstack TracyCAllocS
#define ___tracy_emit_memory_alloc_callstack_named TracyCAllocNS
#define ___tracy_emit_memory_free TracyCFree
#define ___tracy_emit_memory_free_named TracyCFreeN
#define ___tracy_emit_memory_free_callstack TracyCFreeS
#define ___tracy_emit_memory_free_callstack_named TracyCFreeNS
#define ___tracy_emit_memory_discard(pool) TRACEMARK_FREE_ALL(pool)
#define ___tracy_emit_memory_discard_callstack TracyCMemoryDiscardS

/* ---- Locks, threads, fibers and the profiler's state ---- */

/* NULL, which the other calls accept, if memory runs out. */
static inline TracyCLockCtx tracemark_tracy_new_lock(const char *name)
{
	const TracyCLockCtx lock = (TracyCLockCtx)malloc(sizeof(*lock));

	tracemark_tracy_name_lock(lock, name, strlen(name));
	return lock;
}

static inline void ___tracy_set_thread_name(const char *name)
{
	TRACEMARK_THREAD_NAME("%s", name);
}

#define ___tracy_fiber_enter(name) TRACEMARK_FIBER_ENTER(name)
#define ___tracy_fiber_leave() TRACEMARK_FIBER_LEAVE()

#define ___tracy_connected() tracemark_active()
#define ___tracy_get_time() ((int64_t)tracemark_time_ns())
#define ___tracy_startup_profiler() ((void)0)
#define ___tracy_shutdown_profiler() ((void)0)
#define ___tracy_profiler_started() 1

#endif /* TRACEMARK_TRACY_CALLS_H */
