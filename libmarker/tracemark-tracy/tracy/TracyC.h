/*
 * TracyC.h: the Tracy profiler's C macros and calls, which here mark for tracemark.
 * SPDX-License-Identifier: MIT
 *
 * Without TRACY_ENABLE they compile to nothing. Programs leave the semicolon off the macros that
 * have their own in Tracy, so the same ones have it here. See docs/tracy.md.
 */
#ifndef TRACEMARK_TRACY_C_H
#define TRACEMARK_TRACY_C_H
#ifdef __GNUC__
#pragma GCC system_header /* a program's own warnings were not chosen for these macros */
#endif

#include "../common/tracemark_tracy.h"

/* ---- Zones ---- */

#define TracyCZoneNCS(zone, name, color, depth, on)                                        \
	TRACEMARK_TRACY(TracyCZoneCtx zone = tracemark_tracy_begin(                        \
				!!(on), tracemark_tracy_either(name, __func__), TracyFile, \
				TracyLine, color, TRACEMARK_LITERAL);                      \
			TRACEMARK_TRACY_ZONE_STACK(depth, zone.active);)
#define TracyCZoneNS(zone, name, depth, on) TracyCZoneNCS(zone, name, 0, depth, on)
#define TracyCZoneCS(zone, color, depth, on) TracyCZoneNCS(zone, __func__, color, depth, on)
#define TracyCZoneS(zone, depth, on) TracyCZoneCS(zone, 0, depth, on)
#define TracyCZoneNC(zone, name, color, on) TracyCZoneNCS(zone, name, color, TRACY_CALLSTACK, on)
#define TracyCZoneN(zone, name, on) TracyCZoneNC(zone, name, 0, on)
#define TracyCZoneC(zone, color, on) TracyCZoneNC(zone, __func__, color, on)
#define TracyCZone(zone, on) TracyCZoneC(zone, 0, on)
#define TracyCZoneEnd(zone) TRACEMARK_TRACY(___tracy_emit_zone_end(zone);)

#define TracyCZoneText(zone, text, size) TRACEMARK_TRACY(___tracy_emit_zone_text(zone, text, size);)
#define TracyCZoneName(zone, text, size) TRACEMARK_TRACY(___tracy_emit_zone_name(zone, text, size);)
#define TracyCZoneTextF(zone, ...) TRACEMARK_TRACY(___tracy_emit_zone_text_fmt(zone, __VA_ARGS__);)
#define TracyCZoneNameF(zone, ...) TRACEMARK_TRACY(___tracy_emit_zone_name_fmt(zone, __VA_ARGS__);)
#define TracyCZoneColor(zone, color) TRACEMARK_TRACY(___tracy_emit_zone_color(zone, color);)
#define TracyCZoneValue(zone, value) TRACEMARK_TRACY(___tracy_emit_zone_value(zone, value);)

/* ---- Frames, plots and messages ---- */

#define TracyCFrameMark TracyCFrameMarkNamed(NULL)
#define TracyCFrameMarkNamed(set) TRACEMARK_TRACY(___tracy_emit_frame_mark(set);)
#define TracyCFrameMarkStart(set) TRACEMARK_TRACY(___tracy_emit_frame_mark_start(set);)
#define TracyCFrameMarkEnd(set) TRACEMARK_TRACY(___tracy_emit_frame_mark_end(set);)
#define TracyCFrameImage(rgba, width, height, frames_ago, flip) \
	TRACEMARK_TRACY(___tracy_emit_frame_image(rgba, width, height, frames_ago, flip);)

#define TracyCPlot(name, value) TRACEMARK_TRACY(___tracy_emit_plot(name, value);)
#define TracyCPlotF(name, value) TRACEMARK_TRACY(___tracy_emit_plot_float(name, value);)
#define TracyCPlotI(name, value) TRACEMARK_TRACY(___tracy_emit_plot_int(name, value);)
#define TracyCPlotConfig(name, type, step, fill, color) \
	TRACEMARK_TRACY(___tracy_emit_plot_config(name, type, step, fill, color);)

#define TracyCMessageCS(text, size, color, depth) \
	TRACEMARK_TRACY(TRACEMARK_TRACY_MESSAGE(text, size, color, depth))
#define TracyCMessageLCS(text, color, depth) TracyCMessageCS(text, SIZE_MAX, color, depth)
#define TracyCMessageS(text, size, depth) TracyCMessageCS(text, size, 0, depth)
#define TracyCMessageLS(text, depth) TracyCMessageLCS(text, 0, depth)
#define TracyCMessageC(text, size, color) TracyCMessageCS(text, size, color, TRACY_CALLSTACK)
#define TracyCMessageLC(text, color) TracyCMessageLCS(text, color, TRACY_CALLSTACK)
#define TracyCMessage(text, size) TracyCMessageC(text, size, 0)
#define TracyCMessageL(text) TracyCMessageLC(text, 0)
#define TracyCAppInfo(text, size) TRACEMARK_TRACY(___tracy_emit_message_appinfo(text, size);)

/* ---- Memory ---- */

#define TracyCAllocNS(block, size, depth, pool) \
	TRACEMARK_TRACY(TRACEMARK_TRACY_ALLOC(pool, block, size, depth))
#define TracyCAllocS(block, size, depth) TracyCAllocNS(block, size, depth, TRACEMARK_TRACY_POOL)
#define TracyCAllocN(block, size, pool) TracyCAllocNS(block, size, TRACY_CALLSTACK, pool)
#define TracyCAlloc(block, size) TracyCAllocS(block, size, TRACY_CALLSTACK)
#define TracyCFreeN(block, pool) TRACEMARK_TRACY(TRACEMARK_FREE(pool, block))
#define TracyCFree(block) TracyCFreeN(block, TRACEMARK_TRACY_POOL)
#define TracyCFreeNS(block, depth, pool) TracyCFreeN(block, pool)
#define TracyCFreeS(block, depth) TracyCFree(block)
#define TracyCMemoryDiscard(pool) TRACEMARK_TRACY(TRACEMARK_FREE_ALL(pool);)
#define TracyCMemoryDiscardS(pool, depth) TRACEMARK_TRACY(TRACEMARK_FREE_ALL(pool))

/* Tracy had these until 0.14. */
#define TracyCSecureAlloc TracyCAlloc
#define TracyCSecureAllocN TracyCAllocN
#define TracyCSecureAllocS TracyCAllocS
#define TracyCSecureAllocNS TracyCAllocNS
#define TracyCSecureFree TracyCFree
#define TracyCSecureFreeN TracyCFreeN
#define TracyCSecureFreeS TracyCFreeS
#define TracyCSecureFreeNS TracyCFreeNS
#define TracyCSecureMemoryDiscard TracyCMemoryDiscard
#define TracyCSecureMemoryDiscardS TracyCMemoryDiscardS

/* ---- Locks ---- */

#define TRACEMARK_TRACY_LOCK(lock, verb) \
	TRACEMARK_TRACY(tracemark_tracy_lock(lock, TRACEMARK_VERB_##verb, TracyFile, TracyLine);)
#define TRACEMARK_TRACY_TRIED(lock, verb, is_held) \
	TRACEMARK_TRACY(tracemark_tracy_tried(lock, TRACEMARK_VERB_##verb, !!(is_held));)

#define TracyCLockAnnounce(lock) TRACEMARK_TRACY((lock) = tracemark_tracy_new_lock(#lock);)
#define TracyCLockTerminate(lock) TRACEMARK_TRACY(free(lock);)
#define TracyCLockCustomName(lock, name, size) \
	TRACEMARK_TRACY(tracemark_tracy_name_lock(lock, name, size);)
#define TracyCLockBeforeLock(lock) TRACEMARK_TRACY_LOCK(lock, WAIT)
#define TracyCLockAfterLock(lock) TRACEMARK_TRACY_LOCK(lock, ACQUIRE)
#define TracyCLockAfterTryLock(lock, is_held) TRACEMARK_TRACY_TRIED(lock, ACQUIRE, is_held)
#define TracyCLockAfterUnlock(lock) TRACEMARK_TRACY_LOCK(lock, RELEASED)
#define TracyCLockMark(lock) TRACEMARK_TRACY_LOCK(lock, HELD_HERE)

#define TracyCSharedLockAnnounce TracyCLockAnnounce
#define TracyCSharedLockTerminate TracyCLockTerminate
#define TracyCSharedLockCustomName TracyCLockCustomName
#define TracyCSharedLockBeforeLock TracyCLockBeforeLock
#define TracyCSharedLockAfterLock TracyCLockAfterLock
#define TracyCSharedLockAfterTryLock TracyCLockAfterTryLock
#define TracyCSharedLockAfterUnlock TracyCLockAfterUnlock
#define TracyCSharedLockMark TracyCLockMark
#define TracyCSharedLockBeforeSharedLock(lock) TRACEMARK_TRACY_LOCK(lock, WAIT_SHARED)
#define TracyCSharedLockAfterSharedLock(lock) TRACEMARK_TRACY_LOCK(lock, ACQUIRE_SHARED)
#define TracyCSharedLockAfterTrySharedLock(lock, is_held) \
	TRACEMARK_TRACY_TRIED(lock, ACQUIRE_SHARED, is_held)
#define TracyCSharedLockAfterSharedUnlock TracyCLockAfterUnlock

/* ---- Threads, fibers and the profiler's state ---- */

#define TracyCSetThreadName(name) TRACEMARK_TRACY(___tracy_set_thread_name(name);)
#ifdef TRACY_FIBERS
#define TracyCFiberEnter(name) TRACEMARK_TRACY(___tracy_fiber_enter(name);)
#define TracyCFiberLeave TRACEMARK_TRACY(___tracy_fiber_leave();)
#endif

#define TracyCIsConnected TRACEMARK_TRACY_OR(0, ___tracy_connected())
#define TracyCIsStarted TRACEMARK_TRACY_OR(0, 1)
#define TracyCBeginSamplingProfiling() 0
#define TracyCEndSamplingProfiling()

enum TracyPlotFormatEnum {
	TracyPlotFormatNumber,
	TracyPlotFormatMemory,
	TracyPlotFormatPercentage,
	TracyPlotFormatWatt
};

enum TracyMessageSeverity {
	TracyMessageSeverityTrace,
	TracyMessageSeverityDebug,
	TracyMessageSeverityInfo,
	TracyMessageSeverityWarning,
	TracyMessageSeverityError,
	TracyMessageSeverityFatal
};

#ifndef TRACEMARK_TRACY_ENABLED
typedef const void *TracyCZoneCtx, *TracyCLockCtx, *TracyCSharedLockCtx;
#else
typedef struct ___tracy_c_zone_context TracyCZoneCtx;
typedef struct __tracy_lockable_context_data *TracyCLockCtx, *TracyCSharedLockCtx;

#include "../client/tracemark_tracy_calls.h"
#endif
#endif /* TRACEMARK_TRACY_C_H */
