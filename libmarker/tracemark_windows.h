/*
 * tracemark_windows.h: the part of tracemark.h for Windows and Wine. Include that, not this.
 * SPDX-License-Identifier: MIT
 *
 * The provider is "tracemark", 4e2151d7-7387-5fb6-c405-e0af6e2f540c. Each marker is the
 * TraceLogging event "Marker", whose one field, "text", holds what Linux would get.
 * Under Wine, which has no ETW, markers go to `tracemark record` through shared memory instead.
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
#undef TRACEMARK_HERE
#undef TRACEMARK_IS_LITERAL
#undef TRACEMARK_OPENF
#undef TRACEMARK_RARELY
#undef TRACEMARK_SCOPE
#define TRACEMARK_CHECKED(text, first)
#define TRACEMARK_HERE __FUNCTION__, TRACEMARK_LITERAL
#define TRACEMARK_IS_LITERAL(text) 0
#define TRACEMARK_OPENF(ending, ...) tracemark_beginf(ending, __FILE__, __LINE__, __VA_ARGS__)
#define TRACEMARK_RARELY(condition) (condition)
#define TRACEMARK_INLINE static __forceinline
#define TRACEMARK_THREAD_LOCAL __declspec(thread)
#define TRACEMARK_READ_TSC() __rdtsc()
#define TRACEMARK_SWAP_IF(place, old, value)                                                  \
	(_InterlockedCompareExchange((volatile long *)(place), (long)(value), (long)(old)) == \
	 (long)(old))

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
#define TRACEMARK_READ_TSC() __builtin_ia32_rdtsc()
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
#if defined(__x86_64__) || defined(__i386__) || defined(_M_IX86) || \
	(defined(_M_X64) && !defined(_M_ARM64EC))
#define TRACEMARK_TICKS() TRACEMARK_READ_TSC()
#else
#define TRACEMARK_TICKS() 0 /* no recorder grants that mode here */
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- What is needed of Windows, without the macros that windows.h would bring ---- */

typedef intptr_t(__stdcall *tracemark_procedure)(void);
#ifndef _WINDOWS_
struct HINSTANCE__;
__declspec(dllimport) unsigned long __stdcall GetCurrentThreadId(void);
__declspec(dllimport) unsigned long __stdcall GetLastError(void);
__declspec(dllimport) void __stdcall SetLastError(unsigned long code);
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

#define TRACEMARK_IMPORT(module, name) \
	((void (*)(void))GetProcAddress(GetModuleHandleA(module), name))
/* Every process has ntdll.dll, where advapi32's Event functions lead; so nothing is linked. */
#define TRACEMARK_ETW(type, name) ((type *)TRACEMARK_IMPORT("ntdll.dll", name))

/* ---- The state of a module, which is an executable or a DLL ---- */

#define TRACEMARK_ETW_CALL 2u /* a session listens */

struct tracemark_module {
	/* 0 while idle. Under Wine it is the page's word, and else the next one. */
	volatile uint32_t *volatile call;
	volatile uint32_t own_call, answered;
	volatile uint32_t epoch; /* changes at a recording's end, which voids open zones */
	uint64_t handle;
	tracemark_etw_write *volatile write;

	struct tracemark_page *volatile page; /* NULL but under Wine, as are the rest */
	volatile uint32_t lock, mode, linux_pid, ring_key;
	void(__stdcall *read_clock)(uint64_t *time_of_day);
};

struct tracemark_thread {
	uint32_t epoch, tid, depth, ringless;
	struct tracemark_ring *ring;
};

/* One of each for every module. A new layout takes new names. */
#define tracemark_self tracemark_module_4
#define tracemark_local tracemark_thread_4
/* clang-format off */
__declspec(selectany) struct tracemark_module tracemark_self = { &tracemark_self.own_call,
	TRACEMARK_FIRST_CALL, TRACEMARK_ETW_CALL, 1, 0, NULL, NULL, 0, 0, 0, 0, NULL };
__declspec(selectany) TRACEMARK_THREAD_LOCAL struct tracemark_thread tracemark_local = {
	0, 0, 0, 0, NULL };
/* clang-format on */
#define TRACEMARK_LOAD(place) (place)

/* ---- On Windows: the provider ---- */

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
		tracemark_self.own_call = TRACEMARK_ETW_CALL;
	} else if (code == 0) { /* not 2, which asks for a rundown */
		tracemark_self.own_call = 0;
		tracemark_self.epoch = tracemark_self.epoch + 1;
	}
}

/* At exit, or when a DLL is unloaded and ETW must call it no more. */
static inline void tracemark_unregister(void)
{
	TRACEMARK_ETW(tracemark_etw_unregister, "EtwEventUnregister")(tracemark_self.handle);
	tracemark_self.own_call = 0;
}

static inline void tracemark_register(struct tracemark_module *self)
{
	static const struct tracemark_guid provider = {
		0x4e2151d7, 0x7387, 0x5fb6, { 0xc4, 0x05, 0xe0, 0xaf, 0x6e, 0x2f, 0x54, 0x0c }
	};
	tracemark_etw_register *enrol = TRACEMARK_ETW(tracemark_etw_register, "EtwEventRegister");
	tracemark_etw_set *set = TRACEMARK_ETW(tracemark_etw_set, "EtwEventSetInformation");

	/* Without `set`, on Windows 7, the descriptions would become part of the payload. */
	if (!enrol || !set || enrol(&provider, tracemark_on_control, NULL, &self->handle) != 0)
		return;
	set(self->handle, 2, TRACEMARK_PROVIDER_TRAITS, sizeof(TRACEMARK_PROVIDER_TRAITS));
	self->write = TRACEMARK_ETW(tracemark_etw_write, "EtwEventWriteTransfer");
	if (atexit(tracemark_unregister) != 0)
		tracemark_unregister();
}

/* The marker's newline gives way to a NUL. */
static inline int tracemark_write_event(const char *text, uint32_t length)
{
	static const struct tracemark_event event = { 0, 0, 11 /* TraceLogging */, 4, 0, 0, 1 };
	tracemark_etw_write *const send = tracemark_self.write;
	struct tracemark_data data[] = {
		{ (uintptr_t)TRACEMARK_PROVIDER_TRAITS, sizeof(TRACEMARK_PROVIDER_TRAITS), 2 },
		{ (uintptr_t)TRACEMARK_EVENT_SCHEMA, sizeof(TRACEMARK_EVENT_SCHEMA) - 1, 1 },
		{ (uintptr_t)text, length - 1, 0 },
		{ (uintptr_t) "", 1, 0 },
	};

	return send && send(tracemark_self.handle, &event, NULL, NULL, 4, data) == 0;
}

/* ---- Under Wine: the page and the rings of docs/format.md, made by Windows calls alone ---- */

#define TRACEMARK_KERNEL32(result, name, ...) \
	((result(__stdcall *)(__VA_ARGS__))TRACEMARK_IMPORT("kernel32.dll", name))
#define TRACEMARK_CLOSE(handle) TRACEMARK_KERNEL32(int, "CloseHandle", void *)(handle)
#define TRACEMARK_NAP() TRACEMARK_KERNEL32(void, "Sleep", uint32_t)(1)
#define TRACEMARK_NO_HANDLE ((void *)(intptr_t)-1)
#define TRACEMARK_PROC "\\\\?\\unix\\proc\\" /* which needs no drive Z: */
#define TRACEMARK_PATIENCE_MS 2000
#define TRACEMARK_RETRY_PERIOD 1024 /* in dropped markers */
#define TRACEMARK_SHARED(place) (*(volatile uint32_t *)&(place))

/* Returns whether the recorder changed the word from `value` in time. */
static inline int tracemark_await_change(const volatile uint32_t *word, uint32_t value)
{
	const uint32_t start = TRACEMARK_KERNEL32(uint32_t, "GetTickCount", void)();

	while (*word == value &&
	       TRACEMARK_KERNEL32(uint32_t, "GetTickCount", void)() - start < TRACEMARK_PATIENCE_MS)
		TRACEMARK_NAP();
	return *word != value;
}

/* The recorder can find the memory through /proc for as long as the handle is open. */
static inline void *tracemark_share(uint32_t size, void **handle)
{
	*handle = TRACEMARK_KERNEL32(void *, "CreateFileMappingA", void *, void *, uint32_t,
				     uint32_t, uint32_t, const char *)(
		TRACEMARK_NO_HANDLE, NULL, 4 /* PAGE_READWRITE */, 0, size, NULL);
	return TRACEMARK_KERNEL32(void *, "MapViewOfFile", void *, uint32_t, uint32_t, uint32_t,
				  size_t)(*handle, 2 /* FILE_MAP_WRITE */, 0, 0, 0);
}

/* The first id in a folder of /proc that `is_ours` accepts, or 0. */
static inline uint32_t tracemark_find_id(const char *pattern, int (*is_ours)(uint32_t id))
{
	struct { /* WIN32_FIND_DATAA */
		uint32_t facts[11];
		char name[276];
	} entry;
	void *search =
		TRACEMARK_KERNEL32(void *, "FindFirstFileA", const char *, void *)(pattern, &entry);
	uint32_t id = 0;

	if (search == TRACEMARK_NO_HANDLE)
		return 0;
	do {
		id = (uint32_t)strtoul(entry.name, NULL, 10);
		id = id && is_ours(id) ? id : 0;
	} while (!id && TRACEMARK_KERNEL32(int, "FindNextFileA", void *, void *)(search, &entry));
	TRACEMARK_KERNEL32(int, "FindClose", void *)(search);
	return id;
}

/* wineserver opens files for us, and has a /proc/self of its own. But we look names up ourselves.
 */
static inline int tracemark_is_our_process(uint32_t id)
{
	char path[64];

	snprintf(path, sizeof(path), TRACEMARK_PROC "self\\task\\%u", (unsigned)id);
	return TRACEMARK_KERNEL32(uint32_t, "GetFileAttributesA", const char *)(path) != UINT32_MAX;
}

/* The file lists the arguments of the thread's system call. In ours, that is this very read. */
static inline int tracemark_is_our_thread(uint32_t id)
{
	char path[64], text[256] = "", address[24];
	uint32_t size;
	void *file;

	snprintf(path, sizeof(path), TRACEMARK_PROC "%u\\task\\%u\\syscall", (unsigned)id,
		 (unsigned)id);
	file = TRACEMARK_KERNEL32(void *, "CreateFileA", const char *, uint32_t, uint32_t, void *,
				  uint32_t, uint32_t,
				  void *)(path, 1 /* FILE_READ_DATA */, 7 /* share all */, NULL,
					  3 /* OPEN_EXISTING */, 0, NULL);
	if (file == TRACEMARK_NO_HANDLE)
		return 0;
	TRACEMARK_KERNEL32(int, "ReadFile", void *, void *, uint32_t, uint32_t *, void *)
	(file, text, sizeof(text) - 1, &size, NULL);
	TRACEMARK_CLOSE(file);
	snprintf(address, sizeof(address), " 0x%llx ", (unsigned long long)(uintptr_t)text);
	return strstr(text, address) != NULL;
}

/* Linux's id for the calling thread, which Wine does not tell; or 0. */
static inline uint32_t tracemark_find_linux_tid(struct tracemark_module *self)
{
	char pattern[64];

	if (!self->linux_pid)
		self->linux_pid = tracemark_find_id(TRACEMARK_PROC "*", tracemark_is_our_process);
	snprintf(pattern, sizeof(pattern), TRACEMARK_PROC "%u\\task\\*", (unsigned)self->linux_pid);
	return tracemark_find_id(pattern, tracemark_is_our_thread);
}

/* Also called at a thread's end, and for every thread's ring when the module is unloaded. */
static inline void __stdcall tracemark_drop_ring(void *ring)
{
	if (!ring || ring != tracemark_local.ring)
		return;
	tracemark_local.ring = NULL;
	TRACEMARK_KERNEL32(int, "UnmapViewOfFile", void *)(ring);
}

/* At exit other threads may still mark, so the page and their rings stay. */
static inline void tracemark_leave_wine(void)
{
	TRACEMARK_SHARED(tracemark_self.page->is_unloaded) = 1;
	TRACEMARK_KERNEL32(int, "FlsFree", uint32_t)(tracemark_self.ring_key);
	tracemark_self.ring_key = UINT32_MAX;
}

static inline void tracemark_make_page(struct tracemark_module *self)
{
	char ticket[TRACEMARK_TICKET_SIZE] = "";
	void *handle;
	struct tracemark_page *page =
		(struct tracemark_page *)tracemark_share(sizeof(*page), &handle);

	if (!page) {
		self->own_call = 0;
		return;
	}
	TRACEMARK_KERNEL32(uint32_t, "GetEnvironmentVariableA", const char *, char *, uint32_t)
	(TRACEMARK_TICKET_VARIABLE, ticket, sizeof(ticket));
	memcpy(page->ticket, ticket, sizeof(ticket));
	page->protocol = TRACEMARK_PROTOCOL;
	page->filters = TRACEMARK_FILTERS_OF_WINE;
	page->offer_fd = UINT32_MAX;
	page->call = ticket[0] ? TRACEMARK_FIRST_CALL : 0;
	page->awaits_grant = 1;
	(void)TRACEMARK_SWAP_IF(&page->magic, 0, TRACEMARK_MAGIC);
	self->read_clock = TRACEMARK_KERNEL32(void, "GetSystemTimePreciseAsFileTime", uint64_t *);
	self->ring_key = TRACEMARK_KERNEL32(uint32_t, "FlsAlloc",
					    void(__stdcall *)(void *))(tracemark_drop_ring);
	self->answered = 0;
	self->page = page;
	self->call = &page->call;
	if (atexit(tracemark_leave_wine) != 0)
		tracemark_leave_wine();
}

/* Takes the mode that the recorder has granted, or goes idle. */
static inline void tracemark_answer(struct tracemark_module *self, struct tracemark_page *page)
{
	uint32_t call;

	tracemark_await_change(&page->call, TRACEMARK_FIRST_CALL);
	call = TRACEMARK_SHARED(page->call);
	if (!call || call == self->answered)
		return;
	self->mode = call == TRACEMARK_FIRST_CALL ? 0 : TRACEMARK_SHARED(page->granted_mode);
	self->epoch = self->epoch + 1;
	self->answered = self->mode ? call : 0;
	if (!self->mode)
		(void)TRACEMARK_SWAP_IF(&page->call, call, 0);
}

static inline void tracemark_attach_under_wine(struct tracemark_module *self)
{
	while (!TRACEMARK_SWAP_IF(&self->lock, 0, 1))
		TRACEMARK_NAP();
	if (!self->page && self->own_call)
		tracemark_make_page(self);
	if (self->page)
		tracemark_answer(self, self->page);
	(void)TRACEMARK_SWAP_IF(&self->lock, 1, 0);
}

/* A recorder that has only paused will call again. */
static inline void tracemark_give_up(struct tracemark_module *self)
{
	const uint32_t call = self->answered;

	self->answered = 0;
	(void)TRACEMARK_SWAP_IF(self->call, call, 0);
}

/* The recorder finds the ring by the id in `spare`, and clears that if it takes it. */
static inline void tracemark_make_ring(struct tracemark_thread *thread, struct tracemark_page *page)
{
	void *handle;
	struct tracemark_ring *ring =
		(struct tracemark_ring *)tracemark_share(sizeof(*ring), &handle);
	int is_served = 1;

	thread->ring = ring;
	if (ring) {
		ring->epoch = thread->epoch;
		TRACEMARK_SHARED(ring->spare) = thread->tid;
		while (is_served && !TRACEMARK_SWAP_IF(&page->offer_tid, 0, thread->tid)) {
			const uint32_t other = TRACEMARK_SHARED(page->offer_tid);

			is_served = !other || tracemark_await_change(&page->offer_tid, other);
		}
		if (is_served)
			TRACEMARK_SHARED(page->offer_fd) = 0;
		if (!is_served || !tracemark_await_change(&page->offer_tid, thread->tid))
			tracemark_give_up(&tracemark_self);
		if (TRACEMARK_SHARED(ring->spare))
			tracemark_drop_ring(ring);
	}
	TRACEMARK_CLOSE(handle);
	TRACEMARK_KERNEL32(int, "FlsSetValue", uint32_t, void *)
	(tracemark_self.ring_key, thread->ring);
}

#define TRACEMARK_SERVES(ring, now) \
	((ring) && (ring)->epoch == (now) && !TRACEMARK_SHARED((ring)->is_closed))
#define TRACEMARK_IS_FULL(ring) \
	((ring)->head - TRACEMARK_SHARED((ring)->tail) > TRACEMARK_RING_SIZE / 4 * 3)

/* Returns a ring with room; or NULL, having counted the marker as dropped. */
TRACEMARK_API struct tracemark_ring *tracemark_tend(struct tracemark_thread *thread)
{
	struct tracemark_page *page = tracemark_self.page;
	const unsigned long saved_error = GetLastError();
	uint32_t dropped;

	if (!TRACEMARK_SERVES(thread->ring, thread->epoch)) {
		tracemark_drop_ring(thread->ring);
		if (thread->tid && thread->ringless++ % TRACEMARK_RETRY_PERIOD == 0)
			tracemark_make_ring(thread, page);
	}
	while (thread->ring) {
		const uint32_t tail = TRACEMARK_SHARED(thread->ring->tail);

		if (!TRACEMARK_IS_FULL(thread->ring))
			break;
		if (!tracemark_await_change(&thread->ring->tail, tail)) {
			tracemark_give_up(&tracemark_self);
			tracemark_drop_ring(thread->ring);
		}
	}
	SetLastError(saved_error);
	if (thread->ring) {
		thread->ringless = 0;
		return thread->ring;
	}
	TRACEMARK_SHARED(page->lacks_ring) = 1;
	do
		dropped = TRACEMARK_SHARED(page->dropped);
	while (!TRACEMARK_SWAP_IF(&page->dropped, dropped, dropped + 1));
	return NULL;
}

/* The recorder has left in `sites` what turns the time of day into its own clock. */
static inline uint64_t tracemark_now(const struct tracemark_ring *ring)
{
	uint64_t time_of_day;

	if (tracemark_self.mode == TRACEMARK_MODE_COUNTER)
		return TRACEMARK_TICKS();
	tracemark_self.read_clock(&time_of_day);
	return time_of_day * 100 + ring->sites[0];
}

/* Every entry has its marker's whole text. */
static inline int tracemark_batch(struct tracemark_thread *thread, const char *text,
				  uint32_t length)
{
	struct tracemark_ring *ring = thread->ring;
	uint64_t *entry;
	uint32_t head;

	if (TRACEMARK_RARELY(!TRACEMARK_SERVES(ring, thread->epoch) || TRACEMARK_IS_FULL(ring)))
		ring = tracemark_tend(thread);
	if (!ring)
		return 0;
	head = ring->head;
	entry = &ring->words[head % TRACEMARK_RING_SIZE / 8];
	memcpy(entry + 2, text, length);
	entry[1] = length;
	entry[0] =
		tracemark_now(ring) << TRACEMARK_TIME_SHIFT | TRACEMARK_HAS_TEXT | TRACEMARK_SITES;
	return TRACEMARK_SWAP_IF(&ring->head, head,
				 head + TRACEMARK_ENTRY_SIZE + (length + 7) / 8 * 8);
}

/* ---- What tracemark.h calls ---- */

TRACEMARK_API int tracemark_attach(void)
{
	struct tracemark_module *self = &tracemark_self;
	const unsigned long saved_error = GetLastError();
	const int saved_errno = errno;
	uint32_t call;

	if (TRACEMARK_IMPORT("ntdll.dll", "wine_get_version"))
		tracemark_attach_under_wine(self);
	else if (TRACEMARK_SWAP_IF(&self->own_call, TRACEMARK_FIRST_CALL, 0))
		tracemark_register(self); /* other threads are idle until it is done */
	errno = saved_errno;
	SetLastError(saved_error);
	call = *self->call;
	return call && call == self->answered;
}

TRACEMARK_INLINE int tracemark_active(void)
{
	const uint32_t call = *tracemark_self.call;

	return TRACEMARK_RARELY(call != 0) &&
	       (call == tracemark_self.answered || tracemark_attach());
}

TRACEMARK_API void tracemark_start_thread(struct tracemark_thread *thread)
{
	const unsigned long saved_error = GetLastError();

	thread->epoch = tracemark_self.epoch;
	thread->depth = thread->ringless = 0;
	if (!thread->tid)
		thread->tid = tracemark_self.page ? tracemark_find_linux_tid(&tracemark_self)
						  : (uint32_t)GetCurrentThreadId();
	SetLastError(saved_error);
}

TRACEMARK_CALL char *tracemark_put_marker(char *at, const struct tracemark_marker *marker);

TRACEMARK_CALL int tracemark_send(const struct tracemark_marker *marker)
{
	char text[TRACEMARK_MAX_MARKER];
	const uint32_t length = (uint32_t)(tracemark_put_marker(text, marker) - text);
	struct tracemark_thread *thread;

	if (!tracemark_self.page)
		return tracemark_write_event(text, length);
	thread = &tracemark_local;
	if (TRACEMARK_RARELY(thread->epoch != tracemark_self.epoch))
		tracemark_start_thread(thread);
	return tracemark_batch(thread, text, length);
}

/* Under Wine a later recorder finds a thread's name with Linux, and a fact in the page. */
TRACEMARK_API void tracemark_keep_state(const struct tracemark_marker *marker)
{
	struct tracemark_page *page = tracemark_self.page;
	const unsigned long saved_error = GetLastError();
	char text[TRACEMARK_MAX_MARKER];
	uint16_t name[TRACEMARK_MAX_MARKER];
	uint32_t start, length;

	if (page && marker->tag == TRACEMARK_TAG_THREAD_NAME) {
		if (TRACEMARK_IMPORT("kernel32.dll", "SetThreadDescription") &&
		    TRACEMARK_KERNEL32(int, "MultiByteToWideChar", uint32_t, uint32_t, const char *,
				       int, uint16_t *, int)(65001 /* UTF-8 */, 0, marker->text, -1,
							     name, TRACEMARK_MAX_MARKER))
			(void)TRACEMARK_KERNEL32(int, "SetThreadDescription", intptr_t,
						 uint16_t *)(-2 /* this thread */, name);
	} else if (page) {
		length = (uint32_t)(tracemark_put_marker(text, marker) - text);
		do
			start = TRACEMARK_SHARED(page->facts_length);
		while (start < sizeof(page->facts) &&
		       !TRACEMARK_SWAP_IF(&page->facts_length, start, start + length));
		if (start < sizeof(page->facts) && length <= sizeof(page->facts) - start)
			memcpy(page->facts + start, text, length);
	}
	SetLastError(saved_error);
}

/* Not every C runtime can change one thread's locale, so formats use the program's. */
#define TRACEMARK_USE_C_LOCALE() NULL
#define tracemark_uselocale(locale) (void)(locale)

#ifdef __cplusplus
}
#endif
#endif /* !TRACEMARK_DISABLE */
#endif /* TRACEMARK_WINDOWS_H */
