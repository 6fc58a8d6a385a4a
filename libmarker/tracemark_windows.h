/*
 * tracemark_windows.h: the part of tracemark.h that sends markers to ETW. Include that, not this.
 * SPDX-License-Identifier: MIT
 *
 * The provider is "tracemark", 4e2151d7-7387-5fb6-c405-e0af6e2f540c. Each marker is the
 * TraceLogging event "Marker", whose one field, "text", holds what Linux would get.
 */
#ifndef TRACEMARK_WINDOWS_H
#define TRACEMARK_WINDOWS_H

#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Compilers ---- */

#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>

#undef TRACEMARK_API
#undef TRACEMARK_CHECKED
#undef TRACEMARK_IS_LITERAL
#undef TRACEMARK_OPENF
#undef TRACEMARK_RARELY
#undef TRACEMARK_SCOPE
#define TRACEMARK_CHECKED(text, first)
#define TRACEMARK_IS_LITERAL(text) 0
#define TRACEMARK_OPENF(ending, ...) tracemark_beginf(ending, __FILE__, __LINE__, __VA_ARGS__)
#define TRACEMARK_RARELY(condition) (condition)
#define TRACEMARK_INLINE static __forceinline
#define TRACEMARK_THREAD_LOCAL __declspec(thread)
#define TRACEMARK_SWAP_IF(place, old, value) \
	(_InterlockedCompareExchange(place, value, old) == (old))

#ifdef TRACEMARK_DISABLE
#define TRACEMARK_API extern
#define TRACEMARK_SCOPE(call)                                \
	enum {                                               \
		TRACEMARK_UNIQUE(__COUNTER__) = sizeof(call) \
	}
#else
#define TRACEMARK_API static __declspec(noinline) inline
#pragma warning(push)
#pragma warning(disable : 4146) /* the negative of an unsigned number */
#define TRACEMARK_RESTORE_WARNINGS __pragma(warning(pop))
#ifdef __cplusplus
#define TRACEMARK_SCOPE(call) \
	const tracemark_scope TRACEMARK_UNIQUE(__COUNTER__) = { tracemark_active() ? (call) : 0 }
TRACEMARK_INLINE void tracemark_leave(const uint64_t *scope);
namespace
{
struct tracemark_scope {
	uint64_t value;
	~tracemark_scope()
	{
		tracemark_leave(&value);
	}
};
} // namespace
#else /* Nothing can run at the end of a scope, so the error says what to do. */
#define TRACEMARK_SCOPE(call) tracemark_zones_in_msvc_c_need_TRACEMARK_BEGIN_and_END
#endif
#endif

#else /* gcc or clang */

#ifdef __MINGW_PRINTF_FORMAT
#undef TRACEMARK_CHECKED
#define TRACEMARK_CHECKED(text, first) __attribute__((format(__MINGW_PRINTF_FORMAT, text, first)))
#endif
#define TRACEMARK_INLINE static inline __attribute__((always_inline))
#define TRACEMARK_THREAD_LOCAL __thread
#define TRACEMARK_SWAP_IF(place, old, value) __sync_bool_compare_and_swap(place, old, value)

#ifndef TRACEMARK_DISABLE
#pragma GCC diagnostic push
#define TRACEMARK_RESTORE_WARNINGS _Pragma("GCC diagnostic pop")
#pragma GCC diagnostic ignored "-Wredundant-decls"
#ifdef __cplusplus
#pragma GCC diagnostic ignored "-Wold-style-cast"
#pragma GCC diagnostic ignored "-Wzero-as-null-pointer-constant"
#endif
#endif

#endif

#ifndef TRACEMARK_DISABLE
#define TRACEMARK_CALL TRACEMARK_API
#define TRACEMARK_COLD TRACEMARK_API
#define TRACEMARK_RARE TRACEMARK_API

#ifdef __cplusplus
extern "C" {
#endif

/* ---- What is needed of Windows, without the macros that windows.h would bring ---- */

typedef intptr_t(__stdcall *tracemark_procedure)(void);
#ifndef _WINDOWS_
struct HINSTANCE__;
__declspec(dllimport) unsigned long __stdcall GetCurrentThreadId(void);
__declspec(dllimport) struct HINSTANCE__ *__stdcall GetModuleHandleA(const char *name);
__declspec(dllimport) tracemark_procedure
	__stdcall GetProcAddress(struct HINSTANCE__ *module, const char *name);
#endif

struct tracemark_guid {
	uint32_t first;
	uint16_t second, third;
	uint8_t rest[8];
};

struct tracemark_event { /* EVENT_DESCRIPTOR */
	uint16_t id;
	uint8_t version, channel, level, opcode;
	uint16_t task;
	uint64_t keywords;
};

struct tracemark_data { /* EVENT_DATA_DESCRIPTOR */
	uint64_t address;
	uint32_t size;
	uint32_t type; /* 0 payload, 1 the event's description, 2 the provider's */
};

typedef void __stdcall tracemark_etw_callback(const void *session, uint32_t code, uint8_t level,
					      uint64_t any, uint64_t all, void *filter,
					      void *context);
typedef uint32_t __stdcall tracemark_etw_register(const struct tracemark_guid *provider,
						  tracemark_etw_callback *callback, void *context,
						  uint64_t *handle);
typedef uint32_t __stdcall tracemark_etw_set(uint64_t handle, int what, const void *data,
					     uint32_t size);
typedef uint32_t __stdcall tracemark_etw_write(uint64_t handle, const struct tracemark_event *event,
					       const void *activity, const void *parent,
					       uint32_t count, struct tracemark_data *data);
typedef uint32_t __stdcall tracemark_etw_unregister(uint64_t handle);

/* Every process has ntdll.dll, where advapi32's Event functions lead; so nothing is linked. */
#define TRACEMARK_ETW(type, name) \
	((type *)(void (*)(void))GetProcAddress(GetModuleHandleA("ntdll.dll"), name))

/* ---- The provider ---- */

enum tracemark_state {
	TRACEMARK_IDLE,
	TRACEMARK_HEARD,
	TRACEMARK_UNREGISTERED
};

struct tracemark_module {
	volatile long state;
	volatile uint32_t epoch; /* changes at a recording's end, which voids open zones */
	uint64_t handle;
	tracemark_etw_write *volatile write;
};

struct tracemark_thread {
	uint32_t epoch, tid, depth;
};

/* One of each for every executable or DLL. A new layout takes new names. */
#define tracemark_self tracemark_module_3
#define tracemark_local tracemark_thread_3
__declspec(selectany) struct tracemark_module tracemark_self = { TRACEMARK_UNREGISTERED, 1, 0,
								 NULL };
__declspec(selectany) TRACEMARK_THREAD_LOCAL struct tracemark_thread tracemark_local = { 0, 0, 0 };
#define TRACEMARK_LOAD(place) (place)

/* Each begins with its size, and ends with the literal's NUL. */
#define TRACEMARK_PROVIDER_TRAITS "\x0c\0tracemark"
/* No tags; the name; a field of 8-bit text, shown as UTF-8. Its NUL is not counted. */
#define TRACEMARK_EVENT_SCHEMA "\x11\0\0Marker\0text\0\x82\x23"

static inline void __stdcall tracemark_on_control(const void *session, uint32_t code, uint8_t level,
						  uint64_t any, uint64_t all, void *filter,
						  void *context)
{
	(void)session, (void)level, (void)any, (void)all, (void)filter, (void)context;
	if (code == 1) {
		tracemark_self.state = TRACEMARK_HEARD;
	} else if (code == 0) { /* not 2, which asks for a rundown */
		tracemark_self.state = TRACEMARK_IDLE;
		tracemark_self.epoch = tracemark_self.epoch + 1;
	}
}

/* At exit, or when a DLL is unloaded and ETW must call it no more. */
static inline void tracemark_unregister(void)
{
	TRACEMARK_ETW(tracemark_etw_unregister, "EtwEventUnregister")(tracemark_self.handle);
	tracemark_self.state = TRACEMARK_IDLE;
}

/* Returns whether a session listens. Other threads are idle until it is done. */
TRACEMARK_API int tracemark_register(void)
{
	static const struct tracemark_guid provider = {
		0x4e2151d7, 0x7387, 0x5fb6, { 0xc4, 0x05, 0xe0, 0xaf, 0x6e, 0x2f, 0x54, 0x0c }
	};
	struct tracemark_module *self = &tracemark_self;
	const int saved_errno = errno;

	if (TRACEMARK_SWAP_IF(&self->state, TRACEMARK_UNREGISTERED, TRACEMARK_IDLE)) {
		tracemark_etw_register *enrol =
			TRACEMARK_ETW(tracemark_etw_register, "EtwEventRegister");
		tracemark_etw_set *set = TRACEMARK_ETW(tracemark_etw_set, "EtwEventSetInformation");

		/* Without `set`, on Windows 7, the descriptions would become part of the payload.
		 */
		if (enrol && set &&
		    enrol(&provider, tracemark_on_control, NULL, &self->handle) == 0) {
			set(self->handle, 2, TRACEMARK_PROVIDER_TRAITS,
			    sizeof(TRACEMARK_PROVIDER_TRAITS));
			self->write = TRACEMARK_ETW(tracemark_etw_write, "EtwEventWriteTransfer");
			if (atexit(tracemark_unregister) != 0)
				tracemark_unregister();
		}
	}
	errno = saved_errno;
	return self->state == TRACEMARK_HEARD;
}

TRACEMARK_INLINE int tracemark_active(void)
{
	const long state = tracemark_self.state;

	return TRACEMARK_RARELY(state != TRACEMARK_IDLE) &&
	       (state == TRACEMARK_HEARD || tracemark_register());
}

TRACEMARK_CALL char *tracemark_put_marker(char *at, const struct tracemark_marker *marker);

/* The marker's newline gives way to a NUL. Nothing is batched. */
TRACEMARK_CALL int tracemark_send(const struct tracemark_marker *marker)
{
	char text[TRACEMARK_MAX_MARKER];
	const size_t length = (size_t)(tracemark_put_marker(text, marker) - text);
	static const struct tracemark_event event = { 0, 0, 11 /* TraceLogging */, 4, 0, 0, 1 };
	tracemark_etw_write *const send = tracemark_self.write;
	struct tracemark_data data[] = {
		{ (uintptr_t)TRACEMARK_PROVIDER_TRAITS, sizeof(TRACEMARK_PROVIDER_TRAITS), 2 },
		{ (uintptr_t)TRACEMARK_EVENT_SCHEMA, sizeof(TRACEMARK_EVENT_SCHEMA) - 1, 1 },
		{ (uintptr_t)text, (uint32_t)(length - 1), 0 },
		{ (uintptr_t) "", 1, 0 },
	};

	return send && send(tracemark_self.handle, &event, NULL, NULL, 4, data) == 0;
}

/* Not every C runtime can change one thread's locale, so formats use the program's. */
#define TRACEMARK_USE_C_LOCALE() NULL
#define tracemark_uselocale(locale) (void)(locale)

/* Nothing is kept for a session that comes later. */
#define tracemark_keep_state(marker) (void)(marker)

static inline void tracemark_start_thread(struct tracemark_thread *thread)
{
	thread->epoch = tracemark_self.epoch;
	thread->tid = (uint32_t)GetCurrentThreadId();
	thread->depth = 0;
}

#ifdef __cplusplus
}
#endif
#endif /* !TRACEMARK_DISABLE */
#endif /* TRACEMARK_WINDOWS_H */
