/*
 * tracemark.h: mark zones, frames and values in a C or C++ program, for `tracemark record`.
 * SPDX-License-Identifier: MIT
 *
 * Include it anywhere; there is nothing to define, link or initialise. In a function:
 *
 *	TRACEMARK_ZONE("update");
 *	TRACEMARK_PRINTF("%d enemies", count);
 *	TRACEMARK_FRAME();
 *
 * While nothing records, a macro tests one word and does not evaluate its arguments. While
 * something does, it makes one write(), or with `--markers batch` adds to memory that they share.
 * Macros keep errno, ignore the locale, never print, and work from any thread or library.
 *
 * -DTRACEMARK_DISABLE compiles them all to nothing. TRACEMARK_FTRACE=1 in the environment
 * sends markers to the top-level trace_marker, for trace-cmd and gpuvis's scripts.
 * On Windows, markers are ETW events, and tracemark_windows.h must lie beside this file.
 */
#ifndef TRACEMARK_H
#define TRACEMARK_H

/* A message: (format, ...) or (0xRRGGBB, format, ...). */
#define TRACEMARK_PRINTF(...) TRACEMARK_NOTEF(TRACEMARK_TAG_MESSAGE, 0, __VA_ARGS__)
#define TRACEMARK_PRINTF_COLOR(rgb, ...) TRACEMARK_NOTEF(TRACEMARK_TAG_COLORED, rgb, __VA_ARGS__)

/* A zone from here to the end of the scope: (name) or (format, ...). These are declarations. */
#define TRACEMARK_ZONE(name) TRACEMARK_SCOPE(TRACEMARK_OPEN(TRACEMARK_SCOPED, name))
#define TRACEMARK_ZONEF(...) TRACEMARK_SCOPE(TRACEMARK_OPENF(TRACEMARK_SCOPED, __VA_ARGS__))
#define TRACEMARK_ZONE_IF(on, name) \
	TRACEMARK_SCOPE((on) ? TRACEMARK_OPEN(TRACEMARK_SCOPED, name) : 0)
#define TRACEMARK_FUNCTION() TRACEMARK_SCOPE(TRACEMARK_OPEN_AS(TRACEMARK_SCOPED, TRACEMARK_HERE))

/* A zone, nested on this thread: (format, ...). END closes the innermost one. */
#define TRACEMARK_BEGIN(...) TRACEMARK_DO(TRACEMARK_OPENF(TRACEMARK_UNSCOPED, __VA_ARGS__))
#define TRACEMARK_END() TRACEMARK_DO(tracemark_end())

/* A new name, a text, an integer and a colour for this thread's innermost open zone. */
#define TRACEMARK_ZONE_NAME(...) TRACEMARK_NOTEF(TRACEMARK_TAG_ZONE_NAME, 0, __VA_ARGS__)
#define TRACEMARK_ZONE_TEXT(...) TRACEMARK_NOTEF(TRACEMARK_TAG_ZONE_TEXT, 0, __VA_ARGS__)
#define TRACEMARK_ZONE_VALUE(value) \
	TRACEMARK_TAG("", "%c %lld", TRACEMARK_TAG_ZONE_VALUE, TRACEMARK_AS(int64_t, value) + 0LL)
#define TRACEMARK_ZONE_COLOR(rgb) TRACEMARK_NOTEF(TRACEMARK_TAG_ZONE_COLOR, rgb, "%s", "")

/* A zone that may overlap others and end on another thread of the process: (id, format, ...). */
#define TRACEMARK_BEGIN_CTX(id, ...) TRACEMARK_KEYEDF(TRACEMARK_TAG_CTX_ZONE, id, __VA_ARGS__)
#define TRACEMARK_END_CTX(id) TRACEMARK_DO(tracemark_end_id(TRACEMARK_U64(id)))

/* From here on this thread runs the fiber of that name, which has zones of its own; or none. */
#define TRACEMARK_FIBER_ENTER(name) TRACEMARK_DO(tracemark_switch(name))
#define TRACEMARK_FIBER_LEAVE() TRACEMARK_DO(tracemark_switch(""))

/* A zone of `ns` nanoseconds that ended just now: (ns, format, ...). */
#define TRACEMARK_DURATION(ns, ...) TRACEMARK_KEYEDF(TRACEMARK_TAG_DURATION, ns, __VA_ARGS__)

/* A point of a plot. The value has any arithmetic type; 64-bit integers stay exact. */
#define TRACEMARK_COUNTER(name, value) TRACEMARK_COUNTER_UNIT(name, value, "")
#define TRACEMARK_COUNTER_UNIT(name, value, unit) TRACEMARK_DO(TRACEMARK_PLOT(name, value, unit))

/* The boundary between two frames; the same in a named set; a frame with its own two ends. */
#define TRACEMARK_FRAME() TRACEMARK_NOTE(TRACEMARK_TAG_FRAME, "frame")
#define TRACEMARK_FRAME_NAMED(set) TRACEMARK_NOTE(TRACEMARK_TAG_NAMED_FRAME, set)
#define TRACEMARK_FRAME_BEGIN(set) TRACEMARK_NOTE(TRACEMARK_TAG_FRAME_BEGIN, set)
#define TRACEMARK_FRAME_END(set) TRACEMARK_NOTE(TRACEMARK_TAG_FRAME_END, set)

/* Asks a flight recorder to save, and says why: (format, ...). */
#define TRACEMARK_SNAPSHOT(...) TRACEMARK_NOTEF(TRACEMARK_TAG_SNAPSHOT, 0, __VA_ARGS__)

/* This thread's name: (format, ...). A fact: (key, format, ...). These two run even while idle. */
#define TRACEMARK_THREAD_NAME(...) \
	TRACEMARK_IF(1, tracemark_statef(TRACEMARK_TAG_THREAD_NAME, "", __VA_ARGS__))
#define TRACEMARK_INFO(key, ...) \
	TRACEMARK_IF(1, tracemark_statef(TRACEMARK_TAG_FACT, key, __VA_ARGS__))

/* For optional headers: (text, "K format", ...) gives "TEXT<tab>[tm K ...]", both escaped. */
#define TRACEMARK_TAG(text, ...) TRACEMARK_DO(tracemark_tagf(text, __VA_ARGS__))

/* That is the whole interface. The recorder and the parser include parts 1 and 2 of the rest. */

/* ==== 1. Marker syntax; see docs/markers.md ==== */

#include <stdint.h>

/* A marker is "TEXT<tab>[tm TAG ARGUMENTS]". A zone's also has one of gpuvis's keys. */
#define TRACEMARK_TAG_START "[tm "
#define TRACEMARK_KEY_BEGIN "(begin_ctx="
#define TRACEMARK_KEY_END "(end_ctx="
#define TRACEMARK_KEY_DURATION "(lduration=-"

enum tracemark_tag {
	TRACEMARK_UNTAGGED_END = 1,
	TRACEMARK_UNTAGGED_TEXT, /* which is written as it is */
	TRACEMARK_TAG_NESTED_ZONE = 'z',
	TRACEMARK_TAG_CTX_ZONE = 'x',
	TRACEMARK_TAG_DURATION = 'd',
	TRACEMARK_TAG_MOVED_END = 'o', /* of a nested zone that began on another thread */
	TRACEMARK_TAG_ZONE_NAME = 'n',
	TRACEMARK_TAG_ZONE_TEXT = 't',
	TRACEMARK_TAG_ZONE_VALUE = 'v',
	TRACEMARK_TAG_ZONE_COLOR = 'k',
	TRACEMARK_TAG_FIBER = 'y', /* with no name, the thread runs none */
	TRACEMARK_TAG_MESSAGE = 'm',
	TRACEMARK_TAG_COLORED = 'M',
	TRACEMARK_TAG_COUNTER = 'c',
	TRACEMARK_TAG_FRAME = 'f',
	TRACEMARK_TAG_NAMED_FRAME = 'F',
	TRACEMARK_TAG_FRAME_BEGIN = 'B',
	TRACEMARK_TAG_FRAME_END = 'E',
	TRACEMARK_TAG_SNAPSHOT = 'S',
	TRACEMARK_TAG_THREAD_NAME = 'T',
	TRACEMARK_TAG_FACT = 'i' /* tracemark_support.h has the tags of the optional headers */
};

/* The bits of a zone's style. Above them lies its colour, 0xRRGGBB, unless that is 0. */
#define TRACEMARK_LITERAL 1u   /* the name's address stands for the name */
#define TRACEMARK_TRANSIENT 2u /* the file's address does not stand for the file */
#define TRACEMARK_SIGNATURE 4u /* the name is a C++ function's, with its types */
#define TRACEMARK_COLOR_SHIFT 8

/* Nested zones have the ids above this one, which itself ends whichever zone is innermost. */
#define TRACEMARK_INNERMOST_ID 4000000000u
#define TRACEMARK_IDS_PER_MODULE 100000u
#define TRACEMARK_FIBER_DEPTH 32768u /* that a fiber counts from, so its ids are not a thread's */
#define TRACEMARK_MAX_MARKER 1023    /* older kernels and gpuvis cut what is longer */
#define TRACEMARK_MAX_TEXT 960	     /* leaves room for all keys and numbers */
#define TRACEMARK_MAX_ARGUMENTS 900
#define TRACEMARK_MAX_FILE 200

/* ==== 2. The attach protocol; see docs/format.md ==== */

#define TRACEMARK_MAGIC 0x6b72616du
#define TRACEMARK_PROTOCOL 3u
#define TRACEMARK_TICKET_VARIABLE "TRACEMARK_RECORDER"
#define TRACEMARK_TICKET_SIZE 64
#define TRACEMARK_SOCKET_PREFIX "tracemark-"
#define TRACEMARK_ROOT_KEY 'r' /* begins the key of a recorder that is root */

/* A ticket has these fields with slashes between them, and is padded with NULs. */
enum tracemark_ticket_field {
	TRACEMARK_TICKET_SOCKET, /* the recorder's abstract address */
	TRACEMARK_TICKET_KEY,
	TRACEMARK_TICKET_FILTERS, /* how many seccomp filters the recorder has found harmless */
	TRACEMARK_TICKET_NETWORK  /* the inode of its network namespace */
};

/* Shared memory is a memfd of these names or, under a seccomp filter, an unnamed file there. */
#define TRACEMARK_PAGE_NAME "tracemark"
#define TRACEMARK_RING_NAME "tracemark-ring"
#define TRACEMARK_SHARED_FOLDER "/dev/shm"

enum tracemark_mode {
	TRACEMARK_MODE_IDLE,
	TRACEMARK_MODE_TEXT,   /* writes to a descriptor */
	TRACEMARK_MODE_CLOCK,  /* batches, timed by CLOCK_MONOTONIC */
	TRACEMARK_MODE_COUNTER /* batches, timed by the CPU's counter */
};

#define TRACEMARK_FIRST_CALL 1u /* the program's own, to try the ticket that it inherited */
#define TRACEMARK_FILTERS_OF_WINE 0xffffffffu /* in a page: its program can only be polled */

/* Each executable or library has one. Its first four members are the same in every protocol. */
struct tracemark_page {
	uint32_t magic, protocol;
	uint32_t call; /* 0 while idle; each new value makes the program look for its recorder */
	char ticket[TRACEMARK_TICKET_SIZE];
	uint32_t filters; /* the number of seccomp filters when the page was made */
	uint32_t dropped; /* markers, by threads that had no ring at the time */
	uint32_t lacks_ring, is_unloaded;
	/* These stand in for the socket, where the program cannot use that. */
	uint32_t awaits_grant, granted_mode, needs_polling;
	uint32_t offer_tid, offer_fd; /* of a new ring; the recorder sets them back to 0 and -1 */
	uint32_t prefers_batches, facts_length;
	char facts[3976]; /* the markers of TRACEMARK_INFO so far */
};

enum tracemark_request_kind {
	TRACEMARK_ASK_ATTACH, /* with the page's descriptor; the answer is the mode, in 32 bits */
	TRACEMARK_ASK_RING,   /* with a new ring's; the recorder sizes it if it is empty */
	TRACEMARK_ASK_DRAIN,
	TRACEMARK_TELL_PRIVILEGED /* the program gives its markers to root alone */
};

/* A connection has one message: the page, with its facts only to attach, and then this. */
struct tracemark_request {
	uint32_t kind, tid;
};

/*
 * A ring's entry is two words. The first holds the time, TRACEMARK_HAS_TEXT and a site. With text,
 * the second is its length, and the text follows and defines the site. Without, the second is the
 * value for the key in the site's text.
 */
#define TRACEMARK_ENTRY_SIZE 16u
#define TRACEMARK_TIME_SHIFT 16
#define TRACEMARK_HAS_TEXT 0x8000u
#define TRACEMARK_SITES 4096u /* which is also the site of a marker that defines none */
#define TRACEMARK_RING_SIZE (1u << 20)
#define TRACEMARK_RING_SLACK 2048u /* an entry runs over the end, rather than wrap */

/* One thread's batched markers. `head` and `tail` count bytes. */
struct tracemark_ring {
	uint32_t head, dropped;
	uint32_t tail, is_closed;	       /* set by the recorder */
	uint32_t epoch, is_due, misses, spare; /* the thread's own notes */
	uint64_t sites[TRACEMARK_SITES + 1]; /* likewise: hashes of the zones that it has defined */
	uint64_t words[(TRACEMARK_RING_SIZE + TRACEMARK_RING_SLACK) / 8];
};

/* ==== 3. The macros' parts ==== */

struct tracemark_marker {
	int tag;
	const char *text;   /* NULL in an end */
	uint64_t key_value; /* what follows gpuvis's key, in a zone or an end */
	const char *file;   /* NULL unless it is a zone */
	int line;
	uint32_t style;
	const char *value, *arguments; /* of the rest: "TEXT: VALUE<tab>[tm TAG ARGUMENTS]" */
};

enum tracemark_ending {
	TRACEMARK_SCOPED,  /* by tracemark_leave() */
	TRACEMARK_UNSCOPED /* by tracemark_end() */
};

#ifdef __cplusplus
#define TRACEMARK_AS(type, value) type(value) /* takes pointers too, without the warning */
#define TRACEMARK_HERE __PRETTY_FUNCTION__, TRACEMARK_LITERAL | TRACEMARK_SIGNATURE
#else
#define TRACEMARK_AS(type, value) ((type)(value))
#define TRACEMARK_HERE __func__, TRACEMARK_LITERAL
#endif
#define TRACEMARK_U64(value) TRACEMARK_AS(uint64_t, value)
#define TRACEMARK_PASTE(a, b) a##b
#define TRACEMARK_UNIQUE(number) TRACEMARK_PASTE(tracemark_scope_, number)
#define TRACEMARK_LOCAL(...) __attribute__((__VA_ARGS__)) uint64_t TRACEMARK_UNIQUE(__COUNTER__)
#define TRACEMARK_RARELY(condition) __builtin_expect(condition, 0)
#define TRACEMARK_CHECKED(text, first) __attribute__((format(printf, text, first)))

#define TRACEMARK_DO(call) TRACEMARK_IF(tracemark_active(), call)
#define TRACEMARK_NOTE(tag, text) TRACEMARK_DO(tracemark_note(tag, text, "", ""))
#define TRACEMARK_NOTEF(tag, rgb, ...) \
	TRACEMARK_DO(tracemark_notef(tag, TRACEMARK_U64(rgb), __VA_ARGS__))
#define TRACEMARK_KEYEDF(tag, key_value, ...) \
	TRACEMARK_DO(                         \
		tracemark_keyedf(tag, TRACEMARK_U64(key_value), __FILE__, __LINE__, __VA_ARGS__))

/* A literal format without conversions is taken as a name, which is quicker. */
#define TRACEMARK_IS_LITERAL(text) __builtin_constant_p(text)
#define TRACEMARK_IS_PLAIN(text) (TRACEMARK_IS_LITERAL(text) && !__builtin_strchr(text, '%'))
#define TRACEMARK_FIRST(first, ...) first
#define TRACEMARK_OPEN_AS(ending, ...) tracemark_begin(ending, __FILE__, __LINE__, __VA_ARGS__)
#define TRACEMARK_OPEN(ending, name) \
	TRACEMARK_OPEN_AS(ending, name, TRACEMARK_IS_LITERAL(name) ? TRACEMARK_LITERAL : 0)
#define TRACEMARK_OPENF(ending, ...)                                       \
	(TRACEMARK_IS_PLAIN(TRACEMARK_FIRST(__VA_ARGS__, 0))               \
		 ? TRACEMARK_OPEN(ending, TRACEMARK_FIRST(__VA_ARGS__, 0)) \
		 : tracemark_beginf(ending, __FILE__, __LINE__, __VA_ARGS__))

/* These tell a value's type without evaluating it, in C99 and C++ alike. */
#define TRACEMARK_IN_TYPE_OF(value, constant) (1 ? (constant) : (value) + 0)
#define TRACEMARK_IS_REAL(value) (TRACEMARK_IN_TYPE_OF(value, 1) / 2 > 0)
#define TRACEMARK_IS_SIGNED(value) (TRACEMARK_IN_TYPE_OF(value, 0) - 1 < 1)
#define TRACEMARK_PLOT(name, value, unit)                                                   \
	(TRACEMARK_IS_REAL(value) ? tracemark_real(name, TRACEMARK_AS(double, value), unit) \
				  : tracemark_integer(name, TRACEMARK_U64(value),           \
						      TRACEMARK_IS_SIGNED(value), unit))

#ifdef TRACEMARK_DISABLE /* calls are checked and their arguments used, but no code comes of it */
#define TRACEMARK_IF(condition, call) ((void)sizeof(call))
#define TRACEMARK_SCOPE(call) TRACEMARK_LOCAL(unused) = sizeof(call)
#define TRACEMARK_API extern
#else
#define TRACEMARK_IF(condition, call) ((condition) ? (void)(call) : (void)0)
#define TRACEMARK_SCOPE(call) \
	TRACEMARK_LOCAL(unused, cleanup(tracemark_leave)) = tracemark_active() ? (call) : 0
#define TRACEMARK_API static __attribute__((noinline, unused))
#endif

#ifdef _WIN32 /* it redefines what its compilers need, and stands in for the parts for Linux */
#include "tracemark_windows.h"
#endif

#ifdef TRACEMARK_DISABLE /* the calls of part 9, for sizeof */
uint64_t tracemark_begin(enum tracemark_ending, const char *, int, const char *, uint32_t);
TRACEMARK_CHECKED(4, 5)
uint64_t tracemark_beginf(enum tracemark_ending, const char *, int, const char *, ...);
TRACEMARK_CHECKED(5, 6) int tracemark_keyedf(int, uint64_t, const char *, int, const char *, ...);
int tracemark_end(void);
int tracemark_switch(const char *);
int tracemark_end_id(uint64_t);
int tracemark_note(int, const char *, const char *, const char *);
TRACEMARK_CHECKED(3, 4) int tracemark_notef(int, uint64_t, const char *, ...);
TRACEMARK_CHECKED(2, 3) int tracemark_tagf(const char *, const char *, ...);
TRACEMARK_CHECKED(3, 4) int tracemark_statef(int, const char *, const char *, ...);
int tracemark_integer(const char *, uint64_t, int, const char *);
int tracemark_real(const char *, double, const char *);
#else
#ifndef _WIN32
/* ==== 4. Linux: libc, and the state of a module, which is an executable or a library ==== */

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>
#ifndef SO_PEERCRED /* hidden in strict C */
#include <asm/socket.h>
#endif

#pragma GCC diagnostic push
#define TRACEMARK_RESTORE_WARNINGS _Pragma("GCC diagnostic pop")
#ifdef __cplusplus /* where all source files of a module share one copy of the code */
#pragma GCC diagnostic ignored "-Wold-style-cast"
#pragma GCC diagnostic ignored "-Wzero-as-null-pointer-constant"
#define TRACEMARK_HELPER inline __attribute__((visibility("hidden"), abi_tag("v3")))
#else
#define TRACEMARK_HELPER static __attribute__((unused))
#endif
#define TRACEMARK_CALL TRACEMARK_HELPER __attribute__((noinline))
#define TRACEMARK_COLD TRACEMARK_HELPER __attribute__((cold))
#define TRACEMARK_RARE TRACEMARK_HELPER __attribute__((cold, noinline))
#define TRACEMARK_INLINE static inline __attribute__((always_inline))
#define TRACEMARK_LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define TRACEMARK_STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define TRACEMARK_SWAP(place, value) __atomic_exchange_n(&(place), value, __ATOMIC_SEQ_CST)
#define TRACEMARK_SWAP_IF(place, old, value) __sync_bool_compare_and_swap(&(place), old, value)
#define TRACEMARK_ADD(place, value) __atomic_fetch_add(&(place), value, __ATOMIC_SEQ_CST)

/* Strict C hides these, and it is too late here to ask for them with a feature macro. */
extern long tracemark_syscall(long number, ...) __asm__("syscall");
extern unsigned long tracemark_getauxval(unsigned long type) __asm__("getauxval");
extern int tracemark_clock_gettime(int clock, long *time) __asm__("clock_gettime");
extern void *tracemark_newlocale(int mask, const char *name, void *base) __asm__("newlocale");
extern void *tracemark_uselocale(void *locale) __asm__("uselocale");
#ifdef O_TMPFILE
#define TRACEMARK_O(flag) O_##flag
#else
#define TRACEMARK_O(flag) __O_##flag
#endif
/* Before glibc 2.34, only a program that has threads links these. NOLINTNEXTLINE */
#define TRACEMARK_WEAK(our, name) static __typeof__(name) our __attribute__((weakref(#name)))
TRACEMARK_WEAK(tracemark_create_key, pthread_key_create);
TRACEMARK_WEAK(tracemark_delete_key, pthread_key_delete);
TRACEMARK_WEAK(tracemark_set_key, pthread_setspecific);
/* The C locale is built into libc, so this allocates nothing. Returns the thread's own. */
#define TRACEMARK_USE_C_LOCALE() tracemark_uselocale(tracemark_newlocale(0, "C", NULL))
/* Whether the program is set-user-ID or has file capabilities. */
#define TRACEMARK_IS_PRIVILEGED() (tracemark_getauxval(23 /* AT_SECURE */) != 0)
#define TRACEMARK_NUMBER(text) ((uint32_t)strtoul(text, NULL, 10))
#define TRACEMARK_MAP(at, like, how, fd) \
	mmap(at, sizeof(*(like)), PROT_READ | PROT_WRITE, how, fd, 0)

#define TRACEMARK_BRAND 33 /* a signal that libc reserves, so only marker files have it */
#define TRACEMARK_PATIENCE_MS 1000
#define TRACEMARK_SLOTS 4096u	   /* the threads that can have a ring at one time */
#define TRACEMARK_NAMED_SLOTS 256u /* those of them whose zones' ends have names */
#define TRACEMARK_NAMES 32u	   /* in each such slot */
#define TRACEMARK_NESTED_NAMES 24u /* of those, by depth; the rest are for ctx zones */

/* A descriptor that the program may close, and reuse, behind our back. */
struct tracemark_file {
	int fd;
	uint64_t device, inode;
};

/* The start of an open zone's marker. gpuvis labels a zone with its end, which needs the name. */
struct tracemark_name {
	char text[56];
	uint64_t id;
};

/* What other threads must reach of a thread, whose thread-local storage may be gone by then. */
struct __attribute__((aligned(64))) tracemark_slot {
	void *owner; /* NULL if it was never used, and the slot itself while it is free */
	struct tracemark_ring *ring;
	int is_busy; /* with the ring */
};

struct __attribute__((aligned(32))) tracemark_thread { /* at 16, LeakSanitizer may misread it */
	uint32_t epoch, tid, depth, ringless;
	int is_attaching;      /* for a signal handler, or a hook in malloc(), to see */
	uint32_t checked_link; /* the link whose descriptor was still ours at `checked_at` */
	uint64_t checked_at;
	struct tracemark_slot *slot;  /* or NULL */
	struct tracemark_name *names; /* or NULL */
};

struct tracemark_module {
	uint32_t *call, first_call; /* `call` is the page's or, until that is made, the other */
	uint32_t link;		    /* counts the attempts to reach a recorder */
	uint32_t epoch; /* changes at a fork and with the recorder, which voids zones and rings */
	struct tracemark_file marker, page_file;
	uint32_t lock, answered; /* the latter is the call that led to `mode`, or 0 */
	int mode, uses_ftrace, has_key;
	pthread_key_t key; /* frees a thread's slot at its end */
};

/* Shared memory is mapped over `page`, so that dlclose() unmaps it with the rest of the module. */
struct tracemark_tables {
	struct tracemark_page page;
	char rest_of_largest_page[65536 - sizeof(struct tracemark_page)];
	struct tracemark_slot slots[TRACEMARK_SLOTS];
	struct tracemark_name names[TRACEMARK_NAMED_SLOTS][TRACEMARK_NAMES];
};

/* One of each for every module. A new layout takes new symbols. */
#define TRACEMARK_OWN(symbol, kind) __asm__(symbol) __attribute__((visibility("hidden"), kind))
extern __thread struct tracemark_thread tracemark_local TRACEMARK_OWN("tracemark_thread_3", weak);
extern struct tracemark_module tracemark_self TRACEMARK_OWN("tracemark_module_3", weak);
extern struct tracemark_tables tracemark_all TRACEMARK_OWN("tracemark_tables_3", unused);
extern const char tracemark_elf_header[] TRACEMARK_OWN("__ehdr_start", weak);
extern char tracemark_marks_often TRACEMARK_OWN("tracemark_often", weak); /* if it is defined */
/* clang-format off */
__thread struct tracemark_thread tracemark_local;
struct tracemark_module tracemark_self = { &tracemark_self.first_call, TRACEMARK_FIRST_CALL, 1, 1,
	{ -1, 0, 0 }, { -1, 0, 0 }, 0, 0, 0, 0, 0, 0 };
/* clang-format on */

/* The tables are a common symbol, since a weak one would take its room for each source file. */
typedef char tracemark_tables_have_their_size[sizeof(tracemark_all) == 851968 ? 1 : -1];
#if defined(__x86_64__) || defined(__i386__)
__asm__(".hidden tracemark_tables_3\n.comm tracemark_tables_3, 851968, 4096");
#define TRACEMARK_TICKS() __builtin_ia32_rdtsc() /* the quickest clock; a tick is at most 1 ns */
#else
__asm__(".hidden tracemark_tables_3\n.comm tracemark_tables_3, 851968, 65536");
#define TRACEMARK_TICKS() tracemark_clock()
#endif

TRACEMARK_CALL uint64_t tracemark_clock(void)
{
	long now[2];

	tracemark_clock_gettime(1 /* CLOCK_MONOTONIC */, now);
	return (uint64_t)now[0] * 1000000000 + (uint64_t)now[1];
}

/* Sleeps for a millisecond, by a call that no seccomp filter can deny a program with threads. */
TRACEMARK_COLD void tracemark_nap(void)
{
	const long timeout[2] = { 0, 1000000 }, zero = 0;

	tracemark_syscall(SYS_futex, &zero, 128L /* FUTEX_WAIT_PRIVATE */, 0L, timeout);
}

/* Waits for the recorder to change the word from `value`. Returns 0, or else -ECONNREFUSED. */
TRACEMARK_COLD int tracemark_await_change(const uint32_t *word, uint32_t value)
{
	const uint64_t deadline = tracemark_clock() + TRACEMARK_PATIENCE_MS * 1000000ull;

	while (TRACEMARK_LOAD(*word) == value && tracemark_clock() < deadline)
		tracemark_nap();
	return TRACEMARK_LOAD(*word) != value ? 0 : -ECONNREFUSED;
}

TRACEMARK_RARE int tracemark_holds(const struct tracemark_file *file)
{
	struct stat status;

	return file->fd >= 0 && fstat(file->fd, &status) == 0 && status.st_dev == file->device &&
	       status.st_ino == file->inode;
}

/* Replaces the file with `fd` or -1, and moves that to a number which programs seldom reach. */
TRACEMARK_COLD void tracemark_keep(struct tracemark_file *file, int fd)
{
	struct stat status;
	int high = -1;

	if (tracemark_holds(file)) /* the bare system call is no cancellation point */
		tracemark_syscall(SYS_close, (long)TRACEMARK_SWAP(file->fd, -1));
	if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) { /* pipes can block */
		const long limit = sysconf(_SC_OPEN_MAX), top = limit < 4096 ? limit : 4096;

		for (int shift = 4; high < 0 && shift; shift--)
			high = fcntl(fd, 1030 /* F_DUPFD_CLOEXEC */, top - (top >> shift));
		file->device = status.st_dev;
		file->inode = status.st_ino;
	}
	if (fd >= 0)
		close(fd);
	TRACEMARK_STORE(file->fd, high);
}

/* ==== 5. The page, and a module's life ==== */

TRACEMARK_COLD const char *tracemark_ticket(enum tracemark_ticket_field field)
{
	const char *at = tracemark_all.page.ticket;

	for (int slashes = 0; *at && slashes < (int)field; at++)
		slashes += *at == '/';
	return at;
}

/* The number of filters on this thread. Before Linux 5.9, or without /proc, it is 0 or 1. */
TRACEMARK_COLD uint32_t tracemark_count_filters(void)
{
	const int fd = open("/proc/thread-self/status", O_RDONLY | TRACEMARK_O(CLOEXEC));
	const char *const key = "Seccomp_filters:\t", *found;
	char status[2560] = "";

	if (fd < 0 && errno == EMFILE)
		return UINT32_MAX; /* there is no telling */
	found = read(fd, status, sizeof(status) - 1) > 0 ? strstr(status, key) : NULL;
	close(fd);
	return found ? TRACEMARK_NUMBER(found + strlen(key))
		     : tracemark_syscall(SYS_prctl, 21L /* PR_GET_SECCOMP */) > 0;
}

/* Under a filter that the recorder has not tried, a socket or a memfd might get us killed. */
TRACEMARK_COLD int tracemark_are_harmless(uint32_t filters)
{
	return filters <= TRACEMARK_NUMBER(tracemark_ticket(TRACEMARK_TICKET_FILTERS));
}

/* Passing the limit on a file's size would raise SIGXFSZ. */
TRACEMARK_COLD int tracemark_may_write(size_t size)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= size;
}

/* An empty file in memory, or -1. A filter allows open(), which the dynamic linker needed. */
TRACEMARK_COLD int tracemark_create_file(const char *name, uint32_t filters)
{
	const int flags = TRACEMARK_O(TMPFILE) | TRACEMARK_O(CLOEXEC) | O_RDWR | O_EXCL;

	return tracemark_are_harmless(filters)
		       ? (int)tracemark_syscall(SYS_memfd_create, name, 1L /* MFD_CLOEXEC */)
		       : open(TRACEMARK_SHARED_FOLDER, flags, 0600);
}

/* Without a file, root can still reach the page through its mapping, and the ticket still works. */
TRACEMARK_COLD void tracemark_make_page(const char *ticket, uint32_t call)
{
	struct tracemark_page *page = &tracemark_all.page;
	int fd;

	if (TRACEMARK_MAP(page, page, MAP_SHARED | MAP_FIXED | 0x20 /* ANONYMOUS */, -1) != page)
		return;
	page->magic = TRACEMARK_MAGIC;
	page->protocol = TRACEMARK_PROTOCOL;
	page->call = call;
	page->offer_fd = UINT32_MAX;
	page->prefers_batches = &tracemark_marks_often != NULL;
	page->filters = tracemark_count_filters();
	snprintf(page->ticket, sizeof(page->ticket), "%s", ticket ? ticket : "");
	fd = tracemark_create_file(TRACEMARK_PAGE_NAME, page->filters);
	if (!tracemark_may_write(sizeof(*page)) ||
	    write(fd, page, sizeof(*page)) != (ssize_t)sizeof(*page) ||
	    TRACEMARK_MAP(page, page, MAP_SHARED | MAP_FIXED, fd) != page) {
		close(fd);
		fd = -1;
	}
	tracemark_keep(&tracemark_self.page_file, fd);
}

TRACEMARK_COLD void tracemark_drop_ring(struct tracemark_slot *slot)
{
	struct tracemark_ring *ring = TRACEMARK_SWAP(slot->ring, NULL);

	if (ring)
		munmap(ring, sizeof(*ring));
}

TRACEMARK_COLD void tracemark_free_slot(void *data)
{
	struct tracemark_slot *slot = (struct tracemark_slot *)data;

	if (tracemark_local.slot == slot) /* a marker from a later destructor starts anew */
		memset(&tracemark_local, 0, sizeof(tracemark_local));
	tracemark_drop_ring(slot);
	slot->is_busy = 0;
	TRACEMARK_STORE(slot->owner, data);
}

/* A slot that has our address was left by an earlier thread, which marked after its destructors. */
TRACEMARK_RARE void tracemark_start_thread(struct tracemark_thread *thread)
{
	thread->tid = (uint32_t)tracemark_syscall(SYS_gettid);
	thread->depth = thread->ringless = 0;
	thread->epoch = TRACEMARK_LOAD(tracemark_self.epoch);
	for (uint32_t i = 0; !thread->slot && i < TRACEMARK_SLOTS; i++) {
		struct tracemark_slot *slot = &tracemark_all.slots[i];
		void *owner = TRACEMARK_LOAD(slot->owner);

		if ((owner && owner != slot && owner != thread) ||
		    !TRACEMARK_SWAP_IF(slot->owner, owner, thread))
			continue;
		tracemark_drop_ring(slot);
		thread->slot = slot;
		thread->names = i < TRACEMARK_NAMED_SLOTS ? tracemark_all.names[i] : NULL;
		if (TRACEMARK_LOAD(tracemark_self.has_key))
			tracemark_set_key(tracemark_self.key, slot);
	}
}

/* A child gets its own page at once, since by its first marker it may have sandboxed itself. */
TRACEMARK_COLD void tracemark_after_fork(void)
{
	const int saved_errno = errno;
	char ticket[TRACEMARK_TICKET_SIZE];
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	memcpy(ticket, tracemark_all.page.ticket, sizeof(ticket));
	tracemark_make_page(ticket, tracemark_all.page.call ? TRACEMARK_FIRST_CALL : 0);
	for (uint32_t i = 0; i < TRACEMARK_SLOTS && tracemark_all.slots[i].owner; i++)
		if (&tracemark_all.slots[i] != tracemark_local.slot)
			tracemark_free_slot(&tracemark_all.slots[i]);
	tracemark_self.answered = tracemark_self.lock = 0;
	tracemark_self.epoch++;
	pthread_setcancelstate(cancel_state, &cancel_state);
	errno = saved_errno;
}

/* Frees what a library holds. At exit other threads may still mark, so a ring in use stays. */
TRACEMARK_COLD void tracemark_stop(struct tracemark_module *self)
{
	const uintptr_t executable = tracemark_getauxval(3 /* AT_PHDR */) / 4096 * 4096;

	if (executable == (uintptr_t)tracemark_elf_header || TRACEMARK_SWAP(self->lock, 1))
		return;
	TRACEMARK_STORE(tracemark_all.page.is_unloaded, 1);
	tracemark_keep(&self->marker, -1);
	tracemark_keep(&self->page_file, -1);
	if (TRACEMARK_SWAP(self->has_key, 0))
		tracemark_delete_key(self->key);
	for (uint32_t i = 0; i < TRACEMARK_SLOTS && tracemark_all.slots[i].owner; i++) {
		struct tracemark_slot *slot = &tracemark_all.slots[i];
		struct tracemark_ring *ring = TRACEMARK_SWAP(slot->ring, NULL);

		if (ring && slot != tracemark_local.slot)
			tracemark_nap(); /* for its owner's store to `is_busy` to arrive */
		if (ring && !TRACEMARK_LOAD(slot->is_busy))
			munmap(ring, sizeof(*ring));
	}
	TRACEMARK_STORE(self->lock, 0);
}

/* ==== 6. Finding the recorder ==== */

/* Anyone may take an ended recorder's socket name. Root, in a container, shows as /proc's owner. */
TRACEMARK_COLD int tracemark_connect(int fd, struct tracemark_request *request)
{
	const char *key = tracemark_ticket(TRACEMARK_TICKET_KEY);
	const size_t size = sizeof(sa_family_t) + (size_t)(key - tracemark_all.page.ticket);
	struct sockaddr_un address = { AF_UNIX, "" };
	struct {
		uint32_t pid, uid, gid;
	} peer;
	socklen_t peer_size = sizeof(peer);
	struct stat proc;

	memcpy(address.sun_path + 1, tracemark_all.page.ticket, TRACEMARK_TICKET_SIZE);
	if (connect(fd, (struct sockaddr *)&address, (socklen_t)size) != 0 ||
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) != 0)
		return 0;
	if (peer.uid == 0 ||
	    (*key == TRACEMARK_ROOT_KEY && stat("/proc", &proc) == 0 && peer.uid == proc.st_uid))
		return 1;
	errno = ECONNREFUSED;
	if (!TRACEMARK_IS_PRIVILEGED())
		return peer.uid == geteuid();
	request->kind = TRACEMARK_TELL_PRIVILEGED;
	return peer.uid == getuid();
}

/* Sends any `*fd`, and sets it to the grant's or -1. Returns -errno, 0 or the granted mode. */
TRACEMARK_COLD int tracemark_ask(enum tracemark_request_kind kind, int *fd, int patience_ms)
{
	struct tracemark_page *page = &tracemark_all.page;
	const int type = SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC;
	const uint64_t deadline = tracemark_clock() + (uint64_t)patience_ms * 1000000;
	struct tracemark_request request = { kind, tracemark_local.tid };
	uint32_t grant = TRACEMARK_MODE_IDLE;
	struct pollfd peer = { socket(AF_UNIX, type, 0), POLLIN, 0 };
	struct {
		size_t length; /* a cmsghdr, whose flexible array C++ would not let us embed */
		int level, type, fd, padding;
	} rights = { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS, *fd, 0 };
	struct iovec parts[] = { { page, sizeof(*page) }, { &request, sizeof(request) } };
	struct msghdr message;
	int failure = tracemark_connect(peer.fd, &request) ? 0 : errno;

	memset(&message, 0, sizeof(message));
	message.msg_iov = parts;
	message.msg_iovlen = 2;
	message.msg_control = &rights;
	if (request.kind != TRACEMARK_ASK_ATTACH)
		parts[0].iov_len -= sizeof(page->facts);
	if (*fd >= 0 && request.kind != TRACEMARK_TELL_PRIVILEGED)
		message.msg_controllen = CMSG_LEN(sizeof(int));
	if (!failure && sendmsg(peer.fd, &message, MSG_NOSIGNAL) < 0)
		failure = errno;
	while (!failure && tracemark_clock() < deadline && poll(&peer, 1, 10) <= 0)
		continue; /* signals must neither end the wait nor prolong it */

	/* A recorder that answers after this sees an error, and calls through the page. */
	shutdown(peer.fd, SHUT_RD);
	parts[0].iov_base = &grant;
	parts[0].iov_len = sizeof(grant);
	rights.fd = -1;
	message.msg_controllen = CMSG_LEN(sizeof(int));
	if (!failure)
		(void)recvmsg(peer.fd, &message, MSG_CMSG_CLOEXEC); /* NOLINT: no grant is idle */
	close(peer.fd);
	*fd = rights.fd;
	return failure ? -failure : (int)grant;
}

/* Returns the mode that the recorder grants, and for text sets `*fd`. */
TRACEMARK_COLD int tracemark_find_recorder(struct tracemark_module *self, uint32_t call, int *fd)
{
	const uint32_t network = TRACEMARK_NUMBER(tracemark_ticket(TRACEMARK_TICKET_NETWORK));
	struct tracemark_page *page = &tracemark_all.page;
	struct stat ours;
	int mode;

	if (call == self->answered) /* the link has failed, so nobody polls */
		TRACEMARK_STORE(page->granted_mode, TRACEMARK_MODE_IDLE);
	if (TRACEMARK_LOAD(page->granted_mode) != TRACEMARK_MODE_IDLE ||
	    strncmp(page->ticket, TRACEMARK_SOCKET_PREFIX, strlen(TRACEMARK_SOCKET_PREFIX)) != 0)
		return (int)page->granted_mode;
	if (tracemark_are_harmless(tracemark_count_filters())) {
		*fd = tracemark_holds(&self->page_file) ? self->page_file.fd : -1;
		mode = tracemark_ask(TRACEMARK_ASK_ATTACH, fd, TRACEMARK_PATIENCE_MS);
		/* A refusal means that the recorder is gone only if we share its network. */
		if (mode != -ECONNREFUSED || !network ||
		    (stat("/proc/self/ns/net", &ours) == 0 && ours.st_ino == network))
			return mode;
	}
	/* The recorder that started us is looking for our page, and will call through that. */
	TRACEMARK_STORE(page->awaits_grant, 1);
	if (call == TRACEMARK_FIRST_CALL && !self->answered)
		tracemark_await_change(&page->call, call);
	return TRACEMARK_MODE_IDLE;
}

TRACEMARK_COLD int tracemark_open_ftrace(void)
{
	const char *setting = TRACEMARK_IS_PRIVILEGED() ? NULL : getenv("TRACEMARK_FTRACE");
	const int flags = O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY;
	const int is_top = setting && strcmp(setting, "1") == 0;
	const int fd = is_top ? open("/sys/kernel/tracing/trace_marker", flags) : -1;
	const char *other = is_top ? "/sys/kernel/debug/tracing/trace_marker" : setting;

	return fd < 0 && other && other[0] == '/' ? open(other, flags) : fd;
}

/* Finds where markers go, in answer to `call`, or goes idle. The lock is held. */
TRACEMARK_COLD void tracemark_link(struct tracemark_module *self, uint32_t call)
{
	int mode = TRACEMARK_MODE_TEXT, fd = -1;

	if (self->answered || !tracemark_holds(&self->marker)) { /* else it came through a fork */
		mode = tracemark_find_recorder(self, call, &fd);
		self->uses_ftrace = mode <= TRACEMARK_MODE_IDLE;
		tracemark_keep(&self->marker, self->uses_ftrace ? tracemark_open_ftrace() : fd);
		fcntl(self->marker.fd, 10 /* F_SETSIG */, TRACEMARK_BRAND);
		if (mode <= TRACEMARK_MODE_TEXT)
			mode = self->marker.fd >= 0 ? TRACEMARK_MODE_TEXT : TRACEMARK_MODE_IDLE;
	}
	if (mode == TRACEMARK_MODE_IDLE || call != self->answered)
		TRACEMARK_ADD(self->epoch, 1);
	TRACEMARK_STORE(self->mode, mode);
	TRACEMARK_STORE(self->answered, mode == TRACEMARK_MODE_IDLE ? 0 : call);
	if (mode == TRACEMARK_MODE_IDLE)
		(void)TRACEMARK_SWAP_IF(*self->call, call, 0);
	TRACEMARK_ADD(self->link, 1);
}

/* Answers a new call, or replaces the link of that number. Returns whether there is one. */
TRACEMARK_RARE int tracemark_attach(uint32_t failed_link)
{
	struct tracemark_module *self = &tracemark_self;
	const int saved_errno = errno;
	int cancel_state, is_linked;

	if (TRACEMARK_SWAP(tracemark_local.is_attaching, 1))
		return 0;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	while (TRACEMARK_SWAP(self->lock, 1))
		tracemark_nap();
	if (self->call == &self->first_call) {
		tracemark_make_page(getenv(TRACEMARK_TICKET_VARIABLE), TRACEMARK_FIRST_CALL);
		TRACEMARK_STORE(self->call, &tracemark_all.page.call);
		pthread_atfork(NULL, NULL, tracemark_after_fork);
		if (tracemark_create_key)
			self->has_key = !tracemark_create_key(&self->key, tracemark_free_slot);
	}
	for (int round = 0; round < 2; round++) { /* a new call may come while the first waits */
		const uint32_t call = TRACEMARK_LOAD(*self->call);
		/* Under trace-cmd, writes fail while tracing is off, and later work again. */
		const int has_failed = failed_link == self->link &&
				       !(self->uses_ftrace && tracemark_holds(&self->marker));

		if (call && (call != self->answered || has_failed))
			tracemark_link(self, call);
	}
	is_linked = self->mode != TRACEMARK_MODE_IDLE && failed_link != self->link;
	TRACEMARK_STORE(self->lock, 0);
	pthread_setcancelstate(cancel_state, &cancel_state);
	TRACEMARK_STORE(tracemark_local.is_attaching, 0);
	errno = saved_errno;
	return is_linked;
}

TRACEMARK_INLINE int tracemark_active(void)
{
	const uint32_t call = TRACEMARK_LOAD(*TRACEMARK_LOAD(tracemark_self.call));

	return TRACEMARK_RARELY(call != 0) &&
	       (call == TRACEMARK_LOAD(tracemark_self.answered) || tracemark_attach(0));
}

/* Not left to the first marker: a high descriptor costs a program that has threads 10 ms. */
#ifndef TRACEMARK_START_AT_FIRST_MARKER
static __attribute__((constructor(101))) void tracemark_load(void)
{
	(void)tracemark_active();
}
#endif

static __attribute__((destructor(101))) void tracemark_unload(void)
{
	tracemark_stop(&tracemark_self);
}
#endif /* !_WIN32 */

TRACEMARK_INLINE struct tracemark_thread *tracemark_this_thread(void)
{
	struct tracemark_thread *thread = &tracemark_local;

	if (TRACEMARK_RARELY(thread->epoch != TRACEMARK_LOAD(tracemark_self.epoch)))
		tracemark_start_thread(thread);
	return thread;
}

/* ==== 7. Marker text. Each tracemark_put function returns the end of what it wrote. ==== */

TRACEMARK_INLINE char *tracemark_put(char *at, const char *text)
{
	const size_t length = strlen(text);

	return (char *)memcpy(at, text, length) + length; /* NOLINT(bugprone-not-null-*) */
}

TRACEMARK_CALL char *tracemark_put_number(char *start, uint64_t value)
{
	char *end = start + 1;

	for (uint64_t limit = 1; limit <= value / 10; limit *= 10)
		end++;
	for (char *at = end; at > start; value /= 10)
		*--at = (char)('0' + value % 10);
	return end;
}

#define TRACEMARK_IS_MID_CHARACTER(byte) (((byte)&0xc0) == 0x80)

/* Whether an '=' after these three bytes could complete one of gpuvis's keys, in either case. */
TRACEMARK_RARE int tracemark_ends_key(const char *last)
{
	char lower[4] = "";

	for (int i = 0; i < 3; i++)
		lower[i] = (char)(last[i] | ('a' - 'A'));
	return strstr("ime\ttid\tset\tion\tctx", lower) != NULL;
}

/* Escapes as much of `text` as fits in `room` bytes, in whole characters. */
TRACEMARK_CALL char *tracemark_put_text(char *start, size_t room, const char *text)
{
	static const char specials[] = "\\\t\n\r=", escaped[] = "\\tnr=";

	for (char *at = start;; text++) {
		const size_t left = room - (size_t)(at - start), plain = strcspn(text, specials);
		size_t length = plain < left ? plain : left;

		while (length && left - length < 3 && length < plain &&
		       TRACEMARK_IS_MID_CHARACTER(text[length]))
			length--;
		at = (char *)memcpy(at, text, length) + length;
		text += length;
		if (!*text || plain + 2 > left)
			return at;
		if (*text != '=' || (at - start >= 3 && tracemark_ends_key(at - 3)))
			*at++ = '\\';
		*at++ = escaped[strchr(specials, *text) - specials];
	}
}

TRACEMARK_INLINE char *tracemark_put_zone(char *at, const struct tracemark_marker *zone)
{
	const char *file = zone->file;
	size_t length = strlen(file); /* the end of a long path says the most */

	for (; length > TRACEMARK_MAX_FILE || TRACEMARK_IS_MID_CHARACTER(*file); length--)
		file++;
	at = tracemark_put_text(at, TRACEMARK_MAX_TEXT - 2 * length, zone->text);
	at = zone->tag == TRACEMARK_TAG_DURATION ? tracemark_put(at, "\t" TRACEMARK_KEY_DURATION)
						 : tracemark_put(at, "\t" TRACEMARK_KEY_BEGIN);
	at = tracemark_put(tracemark_put_number(at, zone->key_value), ") " TRACEMARK_TAG_START);
	*at++ = (char)zone->tag;
	at = tracemark_put_text(tracemark_put(at, " "), 2 * length + 1, file);
	at = tracemark_put_number(tracemark_put(at, ":"), (unsigned)zone->line);
	if (zone->style >= TRACEMARK_SIGNATURE)
		at = tracemark_put_number(tracemark_put(at, " "), zone->style);
	return at;
}

TRACEMARK_COLD char *tracemark_put_note(char *at, const struct tracemark_marker *note)
{
	/* This copy of the arguments only measures them. */
	const char *end = tracemark_put_text(at, TRACEMARK_MAX_ARGUMENTS, note->arguments);
	const size_t length = (size_t)(end - at);

	at = tracemark_put_text(at, TRACEMARK_MAX_TEXT - length, note->text);
	if (*note->value)
		at = tracemark_put(tracemark_put(at, ": "), note->value);
	at = tracemark_put(at, "\t" TRACEMARK_TAG_START);
	*at++ = (char)note->tag;
	return length ? tracemark_put_text(tracemark_put(at, " "), length, note->arguments) : at;
}

/* Writes at most TRACEMARK_MAX_MARKER bytes. */
TRACEMARK_CALL char *tracemark_put_marker(char *at, const struct tracemark_marker *marker)
{
	if (marker->tag == TRACEMARK_UNTAGGED_END) {
		at = tracemark_put(at, TRACEMARK_KEY_END);
		return tracemark_put(tracemark_put_number(at, marker->key_value), ")\n");
	}
	if (marker->tag == TRACEMARK_UNTAGGED_TEXT) /* whose sender has cut it */
		return tracemark_put(tracemark_put(at, marker->text), "\n");
	at = marker->file ? tracemark_put_zone(at, marker) : tracemark_put_note(at, marker);
	return tracemark_put(at, "]\n");
}

#ifndef _WIN32
/* ==== 8. Linux: sending a marker as text, or through a ring that the recorder empties ==== */

/* Where the name of the zone with that id is kept, or NULL. */
TRACEMARK_INLINE struct tracemark_name *tracemark_name_of(struct tracemark_name *names, uint64_t id)
{
	const uint32_t depth = (uint32_t)(id - 1) % TRACEMARK_IDS_PER_MODULE;
	const uint32_t hash = (uint32_t)id * 0x9e3779b1u >> 29;

	if (names && (id <= TRACEMARK_INNERMOST_ID || id > UINT32_MAX))
		return &names[TRACEMARK_NAMES - 1 - hash];
	return names && depth < TRACEMARK_NESTED_NAMES ? &names[depth] : NULL;
}

TRACEMARK_INLINE char *tracemark_put_name(char *at, const struct tracemark_name *name)
{
	char *tab = (char *)memchr(memcpy(at, name->text, sizeof(name->text)), '\t',
				   sizeof(name->text));
	char *end = tab ? tab : at + sizeof(name->text) - 1;

	while (end > at && TRACEMARK_IS_MID_CHARACTER(*end))
		end--;
	return tracemark_put(end, "\t");
}

/* A closed descriptor comes back only after all lower ones, so a check lasts for these ticks. */
#define TRACEMARK_CHECK_LASTS(fd) (64u * (uint32_t)((fd) < 1024 ? (fd) : 1024))

/* The bare system call is no cancellation point. A short count is final: the kernel cut it. */
TRACEMARK_INLINE int tracemark_write(struct tracemark_thread *thread,
				     const struct tracemark_marker *marker)
{
	struct tracemark_name *name = tracemark_name_of(thread->names, marker->key_value);
	const struct tracemark_file *file = &tracemark_self.marker;
	const int saved_errno = errno;
	char text[TRACEMARK_MAX_MARKER], *end = text;
	long count = -1, tries = 0, fd;
	uint32_t link;

	if (name && !marker->text && name->text[0] && name->id == marker->key_value)
		end = tracemark_put_name(text, name);
	end = tracemark_put_marker(end, marker);
	do {
		const uint64_t now = TRACEMARK_TICKS();

		link = TRACEMARK_LOAD(tracemark_self.link);
		fd = TRACEMARK_LOAD(file->fd);
		if (link != thread->checked_link ||
		    now - thread->checked_at > TRACEMARK_CHECK_LASTS(fd)) {
			const int brand =
				fcntl((int)fd, 11 /* F_GETSIG; fstat() is much slower */, 0);

			thread->checked_link =
				brand == TRACEMARK_BRAND || tracemark_holds(file) ? link : 0;
			thread->checked_at = now;
		}
		if (link == thread->checked_link)
			count = tracemark_syscall(SYS_write, fd, text, end - text);
	} while (count < 0 && tries++ == 0 && tracemark_attach(link));
	if (name && marker->file && marker->tag != TRACEMARK_TAG_DURATION) {
		memcpy(name->text, text, sizeof(name->text));
		name->id = marker->key_value;
	}
	errno = saved_errno;
	return count > 0;
}

#define TRACEMARK_STRIDE (TRACEMARK_RING_SIZE / 4) /* a thread tends its ring this often */
#define TRACEMARK_RETRY_PERIOD 1024		   /* in dropped markers */
#define TRACEMARK_FILL(ring) ((ring)->head - TRACEMARK_LOAD((ring)->tail))
#define TRACEMARK_IS_FULL(ring) (TRACEMARK_FILL(ring) > 3 * TRACEMARK_STRIDE - TRACEMARK_RING_SLACK)
#define TRACEMARK_SERVES(ring, now) ((ring) && (ring)->epoch == (now) && !(ring)->is_closed)

/* The next three return 0 or -errno, where -ECONNREFUSED means that the recorder is gone. */
TRACEMARK_COLD int tracemark_offer(struct tracemark_page *page, uint32_t tid, int fd)
{
	uint32_t other;

	while ((other = __sync_val_compare_and_swap(&page->offer_tid, 0, tid)) != 0)
		if (tracemark_await_change(&page->offer_tid, other) != 0)
			return -ECONNREFUSED;
	TRACEMARK_STORE(page->offer_fd, (uint32_t)fd);
	return tracemark_await_change(&page->offer_tid, tid);
}

TRACEMARK_COLD int tracemark_make_ring(struct tracemark_thread *thread, uint32_t filters,
				       int is_polled)
{
	const int fd = tracemark_create_file(TRACEMARK_RING_NAME, filters);
	struct tracemark_ring *ring = (struct tracemark_ring *)MAP_FAILED;
	struct stat status;
	int sent = fd, result;

	if (fd < 0)
		return 0; /* the caller sees that there is no ring */
	if (!is_polled && tracemark_may_write(sizeof(*ring))) /* so that it needs no answer */
		tracemark_syscall(SYS_ftruncate, (long)fd, sizeof(*ring));
	result = is_polled ? tracemark_offer(&tracemark_all.page, thread->tid, fd)
			   : tracemark_ask(TRACEMARK_ASK_RING, &sent, TRACEMARK_PATIENCE_MS / 10);
	if (result == 0 && fstat(fd, &status) == 0 && status.st_size == (off_t)sizeof(*ring))
		ring = (struct tracemark_ring *)TRACEMARK_MAP(NULL, ring, MAP_SHARED, fd);
	if (ring != MAP_FAILED) {
		ring->epoch = thread->epoch;
		TRACEMARK_STORE(thread->slot->ring, ring);
	}
	close(fd);
	return result;
}

/* Has `ring` drained or, if it is NULL, makes one. A stuck recorder is waited for only once. */
TRACEMARK_COLD int tracemark_renew(struct tracemark_thread *thread, struct tracemark_ring *ring)
{
	const uint32_t filters = tracemark_count_filters();
	const int is_polled = tracemark_all.page.granted_mode || !tracemark_are_harmless(filters);
	const int must_wait = ring && TRACEMARK_IS_FULL(ring) && !ring->misses;
	int no_fd = -1;

	if (is_polled)
		TRACEMARK_STORE(tracemark_all.page.needs_polling, 1);
	if (!ring)
		return tracemark_make_ring(thread, filters, is_polled);
	if (!is_polled)
		return tracemark_ask(TRACEMARK_ASK_DRAIN, &no_fd,
				     must_wait * TRACEMARK_PATIENCE_MS);
	for (uint32_t tail = ring->tail; must_wait && TRACEMARK_IS_FULL(ring); tail = ring->tail)
		if (tracemark_await_change(&ring->tail, tail) != 0)
			return -ECONNREFUSED;
	return 0;
}

/* Returns a ring with room for a stride; or NULL, having counted the marker as dropped. */
TRACEMARK_RARE struct tracemark_ring *tracemark_tend(struct tracemark_thread *thread,
						     struct tracemark_ring *ring)
{
	const uint32_t link = TRACEMARK_LOAD(tracemark_self.link);
	const int saved_errno = errno;
	int cancel_state, is_due;

	if (TRACEMARK_SERVES(ring, thread->epoch)) {
		is_due = TRACEMARK_FILL(ring) >= TRACEMARK_STRIDE &&
			 ring->misses % TRACEMARK_RETRY_PERIOD == 0;
	} else {
		is_due = thread->ringless++ % TRACEMARK_RETRY_PERIOD == 0;
		tracemark_drop_ring(thread->slot);
		ring = NULL;
	}
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	if (is_due && tracemark_renew(thread, ring) == -ECONNREFUSED)
		tracemark_attach(link);
	pthread_setcancelstate(cancel_state, &cancel_state);
	errno = saved_errno;
	ring = TRACEMARK_LOAD(thread->slot->ring);
	if (ring) {
		thread->ringless = 0;
		ring->misses = TRACEMARK_IS_FULL(ring) ? ring->misses + 1 : 0;
		if (!ring->misses)
			return ring;
	} else {
		TRACEMARK_STORE(tracemark_all.page.lacks_ring, 1);
	}
	TRACEMARK_ADD(*(ring ? &ring->dropped : &tracemark_all.page.dropped), 1);
	return NULL;
}

#define TRACEMARK_MIX(hash, word) (((hash) ^ (hash) >> 32 ^ (word)) * 0x9e3779b97f4a7c15u)
#define TRACEMARK_SITE_OF(hash) ((hash) >> 52)

TRACEMARK_INLINE uint64_t tracemark_hash(const struct tracemark_marker *zone)
{
	const size_t length = zone->style & TRACEMARK_LITERAL ? 0 : strlen(zone->text);
	uint64_t hash = (uint64_t)(uintptr_t)zone->file << 8 | (unsigned)zone->tag;
	uint64_t word = zone->style & TRACEMARK_LITERAL ? (uintptr_t)zone->text : 0;

	hash = TRACEMARK_MIX(hash, ((uint64_t)zone->line << 12 ^ length) << 32 | zone->style);
	for (size_t i = 0; i < length && length < 8; i++)
		word = word << 8 | (unsigned char)zone->text[i];
	for (size_t i = 0; i < length && length >= 8; i += 8) { /* the last two words may overlap */
		hash = TRACEMARK_MIX(hash, word);
		memcpy(&word, zone->text + (i + 8 < length ? i : length - 8), 8);
	}
	return TRACEMARK_MIX(hash, word);
}

TRACEMARK_INLINE void tracemark_add_entry(struct tracemark_ring *ring,
					  const struct tracemark_marker *marker)
{
	uint64_t *entry = &ring->words[ring->head % TRACEMARK_RING_SIZE / 8];
	uint64_t hash = 1, site = marker->tag == TRACEMARK_UNTAGGED_END ? 0 : TRACEMARK_SITES, now;
	char *text = (char *)entry + TRACEMARK_ENTRY_SIZE;
	uint32_t length = 0, head;

	if (marker->file && !(marker->style & TRACEMARK_TRANSIENT)) {
		hash = tracemark_hash(marker);
		site = TRACEMARK_SITE_OF(hash);
		site ^= ring->sites[site] && ring->sites[site] != hash; /* its second choice */
	}
	if (site == TRACEMARK_SITES || ring->sites[site] != hash) {
		ring->sites[site] = hash;
		length = (uint32_t)(tracemark_put_marker(text, marker) - text);
	}
	now = TRACEMARK_LOAD(tracemark_self.mode) == TRACEMARK_MODE_COUNTER ? TRACEMARK_TICKS()
									    : tracemark_clock();
	entry[0] = now << TRACEMARK_TIME_SHIFT | (length ? TRACEMARK_HAS_TEXT : 0) | site;
	entry[1] = length ? length : marker->key_value;
	head = ring->head + TRACEMARK_ENTRY_SIZE + (length + 7) / 8 * 8;
	ring->is_due = (head ^ ring->head) >= TRACEMARK_STRIDE; /* it has crossed into the next */
	TRACEMARK_STORE(ring->head, head);
}

/* Returns whether the marker was written. */
TRACEMARK_CALL int tracemark_send(const struct tracemark_marker *marker)
{
	struct tracemark_thread *thread = tracemark_this_thread();
	struct tracemark_slot *slot = thread->slot;
	struct tracemark_ring *ring;

	if (TRACEMARK_LOAD(tracemark_self.mode) <= TRACEMARK_MODE_TEXT)
		return tracemark_write(thread, marker);
	if (TRACEMARK_RARELY(!slot || slot->is_busy)) { /* a signal handler has cut into a marker */
		ring = slot ? TRACEMARK_LOAD(slot->ring) : NULL;
		TRACEMARK_ADD(*(ring ? &ring->dropped : &tracemark_all.page.dropped), 1);
		return 0;
	}
	__atomic_store_n(&slot->is_busy, 1, __ATOMIC_RELAXED);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	ring = TRACEMARK_LOAD(slot->ring);
	if (TRACEMARK_RARELY(!TRACEMARK_SERVES(ring, thread->epoch) || ring->is_due))
		ring = tracemark_tend(thread, ring);
	if (ring)
		tracemark_add_entry(ring, marker);
	TRACEMARK_STORE(slot->is_busy, 0);
	return ring != NULL;
}

/* For a later recorder, leaves a thread's name with the kernel and a fact in the page. */
TRACEMARK_COLD void tracemark_keep_state(const struct tracemark_marker *marker)
{
	struct tracemark_page *page = &tracemark_all.page;
	char text[TRACEMARK_MAX_MARKER];
	const uint32_t length = (uint32_t)(tracemark_put_marker(text, marker) - text);
	uint32_t start;

	if (marker->tag == TRACEMARK_TAG_THREAD_NAME)
		tracemark_syscall(SYS_prctl, 15L /* PR_SET_NAME */, marker->text);
	else if (TRACEMARK_LOAD(page->facts_length) < sizeof(page->facts) &&
		 (start = TRACEMARK_ADD(page->facts_length, length)) + length <=
			 sizeof(page->facts))
		memcpy(page->facts + start, text, length);
}
#endif /* !_WIN32 */

/* ==== 9. The calls behind the macros. Each returns 0 if nothing was written. ==== */

#define TRACEMARK_OR_NULL(text) ((text) ? (text) : "(null)")

/* `buffer` has TRACEMARK_MAX_MARKER bytes. A format that fails is returned as it stands. */
TRACEMARK_CHECKED(2, 0)
TRACEMARK_RARE const char *tracemark_format(char *buffer, const char *format, va_list args)
{
	const int saved_errno = errno;
	const char *text = TRACEMARK_OR_NULL(format);

	if (strchr(text, '%')) {
		void *locale = TRACEMARK_USE_C_LOCALE();

		if (vsnprintf(buffer, TRACEMARK_MAX_MARKER, format, args) >= 0)
			text = buffer;
		tracemark_uselocale(locale);
	}
	errno = saved_errno;
	return text;
}

/* Sets `text` from the calling function's `format` and `...`. It lasts to the function's end. */
#define TRACEMARK_FORMAT_INTO(text)                      \
	char buffer[TRACEMARK_MAX_MARKER];               \
	va_list args;                                    \
	va_start(args, format);                          \
	(text) = tracemark_format(buffer, format, args); \
	va_end(args)

TRACEMARK_CALL int tracemark_note(int tag, const char *text, const char *value,
				  const char *arguments)
{
	struct tracemark_marker note = { tag, TRACEMARK_OR_NULL(text), 0, NULL, 0, 0, value, "" };

	note.arguments = arguments ? arguments : "";
	return tracemark_send(&note);
}

/* `rgb` counts for the two tags that have a colour. */
TRACEMARK_CHECKED(3, 4)
TRACEMARK_RARE int tracemark_notef(int tag, uint64_t rgb, const char *format, ...)
{
	char color[8] = "";
	const char *text;
	TRACEMARK_FORMAT_INTO(text);

	if (tag == TRACEMARK_TAG_COLORED || tag == TRACEMARK_TAG_ZONE_COLOR)
		snprintf(color, sizeof(color), "%06x", (unsigned)rgb & 0xffffffu);
	return tracemark_note(tag, text, "", color);
}

TRACEMARK_CHECKED(2, 3) TRACEMARK_RARE int tracemark_tagf(const char *text, const char *format, ...)
{
	const char *tag;
	TRACEMARK_FORMAT_INTO(tag);

	return *tag && tracemark_note(tag[0], text, "", tag[1] == ' ' ? tag + 2 : tag + 1);
}

TRACEMARK_CHECKED(3, 4)
TRACEMARK_RARE int tracemark_statef(int tag, const char *key, const char *format, ...)
{
	struct tracemark_marker note = { tag, NULL, 0, NULL, 0, 0, "", key ? key : "" };
	TRACEMARK_FORMAT_INTO(note.text);

	(void)tracemark_active(); /* so that the page has been made */
	tracemark_keep_state(&note);
	return tracemark_active() && tracemark_send(&note);
}

TRACEMARK_RARE int tracemark_integer(const char *name, uint64_t bits, int is_signed,
				     const char *unit)
{
	const int is_negative = is_signed && (int64_t)bits < 0;
	char digits[24] = "-";

	*tracemark_put_number(&digits[is_negative], is_negative ? 0 - bits : bits) = '\0';
	return tracemark_note(TRACEMARK_TAG_COUNTER, name, digits, unit);
}

/* Writes the fewest digits, of 15 or 17, that give the value back. */
TRACEMARK_RARE int tracemark_real(const char *name, double value, const char *unit)
{
	const int saved_errno = errno;
	void *locale = TRACEMARK_USE_C_LOCALE();
	char digits[28];
	double read_back;

	snprintf(digits, sizeof(digits), "%.15g", value);
	read_back = strtod(digits, NULL);
	if (read_back < value || read_back > value)
		snprintf(digits, sizeof(digits), "%.17g", value);
	tracemark_uselocale(locale);
	errno = saved_errno;
	for (char *at = digits; *at; at++) /* Windows formats in the program's locale */
		*at = (char)(*at == ',' ? '.' : *at);
	return tracemark_note(TRACEMARK_TAG_COUNTER, name, digits, unit);
}

/* A ctx zone's beginning, or a duration. */
TRACEMARK_CHECKED(5, 6)
TRACEMARK_RARE int tracemark_keyedf(int tag, uint64_t key_value, const char *file, int line,
				    const char *format, ...)
{
	struct tracemark_marker zone = { tag, "", key_value, file, line, 0, "", "" };
	TRACEMARK_FORMAT_INTO(zone.text);

	if (tag == TRACEMARK_TAG_DURATION && (int64_t)key_value < 0)
		zone.key_value = 0;
	return tracemark_send(&zone);
}

TRACEMARK_CALL int tracemark_end_id(uint64_t id)
{
	struct tracemark_marker end = { TRACEMARK_UNTAGGED_END, NULL, id, NULL, 0, 0, "", "" };

	return tracemark_send(&end);
}

/* The module's address keeps the ids of its zones apart from those of other libraries. */
TRACEMARK_INLINE uint32_t tracemark_nested_id(uint32_t depth)
{
	const uint32_t module = (uint32_t)((uintptr_t)&tracemark_self / 4096 % 2048);

	return TRACEMARK_INNERMOST_ID + module * TRACEMARK_IDS_PER_MODULE + 1 + (uint16_t)depth;
}

#define TRACEMARK_SCOPE_OF(of, depth) ((uint64_t)(of)->tid << 32 | (of)->epoch << 16 | (depth))

TRACEMARK_CALL uint64_t tracemark_begin(enum tracemark_ending ending, const char *file, int line,
					const char *name, uint32_t style)
{
	struct tracemark_thread *thread = tracemark_this_thread();
	const uint32_t depth = thread->depth++;
	struct tracemark_marker zone = { 0, TRACEMARK_OR_NULL(name), 0, file, line, style, "", "" };

	zone.tag = TRACEMARK_TAG_NESTED_ZONE;
	zone.key_value = tracemark_nested_id(depth);
	if (tracemark_send(&zone))
		return TRACEMARK_SCOPE_OF(thread, (uint16_t)depth);
	if (ending == TRACEMARK_SCOPED) /* so it will have no end either */
		thread->depth = depth;
	return 0;
}

TRACEMARK_CHECKED(4, 5)
TRACEMARK_RARE uint64_t tracemark_beginf(enum tracemark_ending ending, const char *file, int line,
					 const char *format, ...)
{
	const char *name;
	TRACEMARK_FORMAT_INTO(name);

	return tracemark_begin(ending, file, line, name, 0);
}

TRACEMARK_CALL int tracemark_end(void)
{
	struct tracemark_thread *thread = tracemark_this_thread();

	if (thread->depth % TRACEMARK_FIBER_DEPTH == 0)
		return tracemark_end_id(TRACEMARK_INNERMOST_ID);
	return tracemark_end_id(tracemark_nested_id(--thread->depth));
}

/* Which zones are open after a switch is known only to the reader, so the count starts anew. */
TRACEMARK_CALL int tracemark_switch(const char *fiber)
{
	tracemark_this_thread()->depth = fiber && !*fiber ? 0 : TRACEMARK_FIBER_DEPTH;
	return tracemark_note(TRACEMARK_TAG_FIBER, fiber, "", "");
}

TRACEMARK_CALL int tracemark_end_scope(uint64_t scope)
{
	struct tracemark_thread *thread = tracemark_this_thread();
	const uint32_t tid = (uint32_t)(scope >> 32), id = tracemark_nested_id((uint16_t)scope);
	char arguments[24];

	if ((uint16_t)(scope >> 16) != (uint16_t)thread->epoch)
		return 0;
	if (TRACEMARK_RARELY(tid != thread->tid)) { /* its fiber has moved */
		snprintf(arguments, sizeof(arguments), "%u %u", tid, id);
		return tracemark_note(TRACEMARK_TAG_MOVED_END, "", "", arguments);
	}
	thread->depth = (uint16_t)scope;
	return tracemark_end_id(id);
}

TRACEMARK_INLINE void tracemark_leave(const uint64_t *scope)
{
	if (TRACEMARK_RARELY(*scope != 0))
		tracemark_end_scope(*scope);
}

TRACEMARK_RESTORE_WARNINGS
#endif /* !TRACEMARK_DISABLE */
#endif /* TRACEMARK_H */
