/*
 * Tracy.hpp: the Tracy profiler's C++ macros, which here mark for tracemark.
 * SPDX-License-Identifier: MIT
 *
 * Without TRACY_ENABLE they compile to nothing. See docs/tracy.md.
 */
#ifndef TRACEMARK_TRACY_HPP
#define TRACEMARK_TRACY_HPP
#ifdef __GNUC__
#pragma GCC system_header
#endif

#include "../client/TracyLock.hpp"
#include "../client/TracyScoped.hpp"
#include "../common/TracyColor.hpp"
#include "../common/TracySystem.hpp"

/* ---- Zones ---- */

#ifdef _MSC_VER /* an inner ZoneScoped hides the outer one's variable, as it is meant to */
#define TRACEMARK_TRACY_MAY_HIDE __pragma(warning(suppress : 4456))
#else
#define TRACEMARK_TRACY_MAY_HIDE
#endif

#define TRACEMARK_TRACY_ZONE(zone, name, color, style, depth, on)                                 \
	TRACEMARK_TRACY(TRACEMARK_TRACY_MAY_HIDE ::tracy::ScopedZone zone(tracemark_tracy_begin(  \
		!!(on), tracemark_tracy_either(name, TracyFunction), TracyFile, TracyLine, color, \
		style));                                                                          \
			TRACEMARK_TRACY_ZONE_STACK(depth, zone.IsActive()))

#define ZoneNamedNCS(zone, name, color, depth, on) \
	TRACEMARK_TRACY_ZONE(zone, name, color, TRACEMARK_LITERAL, depth, on)
#define ZoneNamedNS(zone, name, depth, on) ZoneNamedNCS(zone, name, 0, depth, on)
#define ZoneNamedCS(zone, color, depth, on) ZoneNamedNCS(zone, nullptr, color, depth, on)
#define ZoneNamedS(zone, depth, on) ZoneNamedCS(zone, 0, depth, on)
#define ZoneNamedNC(zone, name, color, on) ZoneNamedNCS(zone, name, color, TRACY_CALLSTACK, on)
#define ZoneNamedN(zone, name, on) ZoneNamedNC(zone, name, 0, on)
#define ZoneNamedC(zone, color, on) ZoneNamedNC(zone, nullptr, color, on)
#define ZoneNamed(zone, on) ZoneNamedC(zone, 0, on)

#define ZoneTransientNC(zone, name, color, on) \
	TRACEMARK_TRACY_ZONE(zone, name, color, 0, TRACY_CALLSTACK, on)
#define ZoneTransientNS(zone, name, depth, on) TRACEMARK_TRACY_ZONE(zone, name, 0, 0, depth, on)
#define ZoneTransientN(zone, name, on) ZoneTransientNC(zone, name, 0, on)
#define ZoneTransientS(zone, depth, on) ZoneTransientNS(zone, nullptr, depth, on)
#define ZoneTransient(zone, on) ZoneTransientN(zone, nullptr, on)

/* Programs name this variable, and leave the semicolon off the last four. */
#define ZoneScopedNCS(name, color, depth) \
	ZoneNamedNCS(___tracy_scoped_zone, name, color, depth, true)
#define ZoneScopedNS(name, depth) ZoneScopedNCS(name, 0, depth)
#define ZoneScopedCS(color, depth) ZoneScopedNCS(nullptr, color, depth)
#define ZoneScopedS(depth) ZoneScopedCS(0, depth)
#define ZoneScopedNC(name, color) TRACEMARK_TRACY(ZoneScopedNCS(name, color, TRACY_CALLSTACK);)
#define ZoneScopedN(name) ZoneScopedNC(name, 0)
#define ZoneScopedC(color) ZoneScopedNC(nullptr, color)
#define ZoneScoped ZoneScopedC(0)

#define ZoneTextV(zone, text, size) TRACEMARK_TRACY(zone.Text(text, size))
#define ZoneNameV(zone, text, size) TRACEMARK_TRACY(zone.Name(text, size))
#define ZoneTextVF(zone, ...) TRACEMARK_TRACY(zone.TextFmt(__VA_ARGS__))
#define ZoneNameVF(zone, ...) TRACEMARK_TRACY(zone.NameFmt(__VA_ARGS__))
#define ZoneColorV(zone, color) TRACEMARK_TRACY(zone.Color(color))
#define ZoneValueV(zone, value) TRACEMARK_TRACY(zone.Value(value))
#define ZoneIsActiveV(zone) TRACEMARK_TRACY_OR(false, zone.IsActive())

#define ZoneText(text, size) ZoneTextV(___tracy_scoped_zone, text, size)
#define ZoneName(text, size) ZoneNameV(___tracy_scoped_zone, text, size)
#define ZoneTextF(...) ZoneTextVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneNameF(...) ZoneNameVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneColor(color) ZoneColorV(___tracy_scoped_zone, color)
#define ZoneValue(value) ZoneValueV(___tracy_scoped_zone, value)
#define ZoneIsActive ZoneIsActiveV(___tracy_scoped_zone)

#define TracySectionEnter(...) \
	TRACEMARK_TRACY_OR(0, ::tracy::detail::enter_section(TracyFile, TracyLine, __VA_ARGS__))
#define TracySectionEnterCategory(category, ...) \
	TRACEMARK_TRACY_OR(0, ((void)(category), TracySectionEnter(__VA_ARGS__)))
#define TracySectionLeave(section) TRACEMARK_TRACY(::tracy::detail::leave_section(section))

/* ---- Frames, plots and messages ---- */

#define FrameMark FrameMarkNamed(nullptr)
#define FrameMarkNamed(set) TRACEMARK_TRACY(tracemark_tracy_frame(set))
#define FrameMarkStart(set) TRACEMARK_TRACY(TRACEMARK_FRAME_BEGIN(set))
#define FrameMarkEnd(set) TRACEMARK_TRACY(TRACEMARK_FRAME_END(set))
#define FrameImage(rgba, width, height, frames_ago, flip) \
	TRACEMARK_TRACY(TRACEMARK_FRAME_IMAGE_OF(rgba, width, height, frames_ago, flip))

#define TracyPlot(name, value) TRACEMARK_TRACY(::tracy::detail::plot(name, value))

#define TracyLogString(severity, color, depth, ...)                      \
	TRACEMARK_TRACY(((void)(severity), TRACEMARK_TRACY_STACK(depth), \
			 ::tracy::detail::log(color, __VA_ARGS__)))
#define TracyMessageCS(text, size, color, depth) \
	TRACEMARK_TRACY(TRACEMARK_TRACY_MESSAGE(text, size, color, depth))
#define TracyMessageLCS(text, color, depth) TracyMessageCS(text, SIZE_MAX, color, depth)
#define TracyMessageS(text, size, depth) TracyMessageCS(text, size, 0, depth)
#define TracyMessageLS(text, depth) TracyMessageLCS(text, 0, depth)
#define TracyMessageC(text, size, color) TracyMessageCS(text, size, color, TRACY_CALLSTACK)
#define TracyMessageLC(text, color) TracyMessageLCS(text, color, TRACY_CALLSTACK)
#define TracyMessage(text, size) TracyMessageC(text, size, 0)
#define TracyMessageL(text) TracyMessageLC(text, 0)

#define TracyAppInfo(text, size) TRACEMARK_TRACY(tracemark_tracy_fact(text, size))
#define TracySetProgramName(name) TRACEMARK_TRACY(TRACEMARK_INFO("program", "%s", name))

/* ---- Memory ---- */

#define TracyAllocNS(block, size, depth, pool) \
	TRACEMARK_TRACY(TRACEMARK_TRACY_ALLOC(pool, block, size, depth))
#define TracyAllocS(block, size, depth) TracyAllocNS(block, size, depth, TRACEMARK_TRACY_POOL)
#define TracyAllocN(block, size, pool) TracyAllocNS(block, size, TRACY_CALLSTACK, pool)
#define TracyAlloc(block, size) TracyAllocS(block, size, TRACY_CALLSTACK)
#define TracyFreeN(block, pool) TRACEMARK_TRACY(TRACEMARK_FREE(pool, block))
#define TracyFree(block) TracyFreeN(block, TRACEMARK_TRACY_POOL)
#define TracyFreeNS(block, depth, pool) TracyFreeN(block, pool)
#define TracyFreeS(block, depth) TracyFree(block)
#define TracyMemoryDiscard(pool) TRACEMARK_TRACY(TRACEMARK_FREE_ALL(pool))
#define TracyMemoryDiscardS(pool, depth) TracyMemoryDiscard(pool)

/* Tracy had these until 0.14. */
#define TracySecureAlloc TracyAlloc
#define TracySecureAllocN TracyAllocN
#define TracySecureAllocS TracyAllocS
#define TracySecureAllocNS TracyAllocNS
#define TracySecureFree TracyFree
#define TracySecureFreeN TracyFreeN
#define TracySecureFreeS TracyFreeS
#define TracySecureFreeNS TracyFreeNS
#define TracySecureMemoryDiscard TracyMemoryDiscard
#define TracySecureMemoryDiscardS TracyMemoryDiscardS

/* ---- Locks ---- */

/* An expression, so that it can initialise a member. */
#define TRACEMARK_TRACY_SITE(name)                                                                \
	[]() -> const ::tracy::SourceLocationData * {                                             \
		static const ::tracy::SourceLocationData site = { name, "", TracyFile, TracyLine, \
								  0 };                            \
		return &site;                                                                     \
	}()

#define LockableBase(type) TRACEMARK_TRACY_OR(type, ::tracy::Lockable<type>)
#define SharedLockableBase(type) TRACEMARK_TRACY_OR(type, ::tracy::SharedLockable<type>)
#define TracyLockableN(type, lock, name) \
	LockableBase(type) lock TRACEMARK_TRACY({ TRACEMARK_TRACY_SITE(name) })
#define TracySharedLockableN(type, lock, name) \
	SharedLockableBase(type) lock TRACEMARK_TRACY({ TRACEMARK_TRACY_SITE(name) })
#define TracyLockable(type, lock) TracyLockableN(type, lock, #type " " #lock)
#define TracySharedLockable(type, lock) TracySharedLockableN(type, lock, #type " " #lock)
#define LockMark(lock) TRACEMARK_TRACY_OR((void)lock, lock.Mark(TRACEMARK_TRACY_SITE("")))
#define LockableName(lock, name, size) TRACEMARK_TRACY(lock.CustomName(name, size))

/* ---- Fibers, and the profiler's state ---- */

#ifdef TRACY_FIBERS
#define TracyFiberEnter(name) TRACEMARK_TRACY(TRACEMARK_FIBER_ENTER(name))
#define TracyFiberEnterHint(name, group) TRACEMARK_TRACY(((void)(group), TracyFiberEnter(name)))
#define TracyFiberLeave TRACEMARK_TRACY(TRACEMARK_FIBER_LEAVE())
#endif

#define TracyIsConnected TRACEMARK_TRACY_OR(false, (tracemark_active() != 0))
#define TracyIsStarted TRACEMARK_TRACY_OR(false, true)

/* ---- These have no meaning here ---- */

#define TRACEMARK_TRACY_IGNORE(...) TRACEMARK_TRACY(::tracy::detail::ignore(__VA_ARGS__))
#define TracyNoop TRACEMARK_TRACY((void)0)
#define TracyPlotConfig(...) TRACEMARK_TRACY_IGNORE(__VA_ARGS__)
#define TracySectionSetup(...) TRACEMARK_TRACY_IGNORE(__VA_ARGS__)
#define TracySourceCallbackRegister(...) TRACEMARK_TRACY_IGNORE(__VA_ARGS__)
#define TracyParameterRegister(...) TRACEMARK_TRACY_IGNORE(__VA_ARGS__)
#define TracyParameterSetup(...) TRACEMARK_TRACY_IGNORE(__VA_ARGS__)
#define TracyParamTypeInt 0
#define TracyParamTypeBool 1
#define TracyParamTypeTrigger 2

#endif /* TRACEMARK_TRACY_HPP */
