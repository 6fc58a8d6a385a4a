/*
 * tracemark.h: mark zones, frames and values in a C or C++ program, for `tracemark record`.
 * SPDX-License-Identifier: MIT
 *
 * Include it anywhere; there is nothing to define, link or initialise.
 *
 *	void frame(void)
 *	{
 *		TRACEMARK_ZONE("update");
 *		TRACEMARK_PRINTF("%d enemies", count);
 *		TRACEMARK_FRAME();
 *	}
 *
 * While nothing records, a macro tests one word and does not evaluate its arguments. While
 * something does, it makes one write(), so its marker is in the kernel when it returns.
 * Macros keep errno, ignore the locale, never print, and work from any thread or library.
 *
 * -DTRACEMARK_DISABLE compiles them all to nothing. TRACEMARK_FTRACE=1 in the environment
 * sends markers to the top-level trace_marker, for trace-cmd and gpuvis's scripts.
 * On Windows, markers are ETW events, and tracemark_windows.h must lie beside this file.
 */
#ifndef TRACEMARK_H
#define TRACEMARK_H

/* A message: (format, ...) or (0xRRGGBB, format, ...). */
#define TRACEMARK_PRINTF(...) TRACEMARK_DO(TRACEMARK_NOTE(TAG, 'm', "", 0, __VA_ARGS__))
#define TRACEMARK_PRINTF_COLOR(rgb, ...) \
	TRACEMARK_DO(TRACEMARK_NOTE(RGB, 'M', "", rgb, __VA_ARGS__))

/* A zone from here to the end of the scope: (name) or (format, ...). These are declarations. */
#define TRACEMARK_ZONE(name) TRACEMARK_SCOPE(TRACEMARK_MARK(SCOPE, 0, name))
#define TRACEMARK_ZONEF(...) TRACEMARK_SCOPE(TRACEMARK_MARKF(SCOPE, 0, __VA_ARGS__))
#define TRACEMARK_ZONE_IF(on, name) TRACEMARK_SCOPE((on) ? TRACEMARK_MARK(SCOPE, 0, name) : 0)

/* A zone, nested on this thread: (format, ...). END closes the innermost one. */
#define TRACEMARK_BEGIN(...) TRACEMARK_DO(TRACEMARK_MARKF(BEGIN, 0, __VA_ARGS__))
#define TRACEMARK_END() TRACEMARK_DO(TRACEMARK_MARK(END, 0, ""))

/* A new name, a text, an integer and a colour for this thread's innermost open zone. */
#define TRACEMARK_ZONE_NAME(...) TRACEMARK_DO(TRACEMARK_NOTE(TAG, 'n', "", 0, __VA_ARGS__))
#define TRACEMARK_ZONE_TEXT(...) TRACEMARK_DO(TRACEMARK_NOTE(TAG, 't', "", 0, __VA_ARGS__))
#define TRACEMARK_ZONE_VALUE(value) TRACEMARK_TAG("", "v %lld", TRACEMARK_AS(long long, value))
#define TRACEMARK_ZONE_COLOR(rgb) TRACEMARK_DO(TRACEMARK_NOTE(RGB, 'k', "", rgb, "%s", ""))

/* A zone that may overlap others and end on another thread of the process: (id, format, ...). */
#define TRACEMARK_BEGIN_CTX(id, ...) TRACEMARK_DO(TRACEMARK_MARKF(BEGIN_CTX, id, __VA_ARGS__))
#define TRACEMARK_END_CTX(id) TRACEMARK_DO(TRACEMARK_MARK(END_CTX, id, ""))

/* A zone of `ns` nanoseconds that ended just now: (ns, format, ...). */
#define TRACEMARK_DURATION(ns, ...) TRACEMARK_DO(TRACEMARK_MARKF(DURATION, ns, __VA_ARGS__))

/* A point of a plot. The value has any arithmetic type; 64-bit integers stay exact. */
#define TRACEMARK_COUNTER(name, value) TRACEMARK_COUNTER_UNIT(name, value, "")
#define TRACEMARK_COUNTER_UNIT(name, value, unit) TRACEMARK_DO(TRACEMARK_PLOT(name, value, unit))

/* The boundary between two frames; the same in a named set; a frame with its own two ends. */
#define TRACEMARK_FRAME() TRACEMARK_TAG("frame", "f")
#define TRACEMARK_FRAME_NAMED(set) TRACEMARK_TAG(set, "F")
#define TRACEMARK_FRAME_BEGIN(set) TRACEMARK_TAG(set, "B")
#define TRACEMARK_FRAME_END(set) TRACEMARK_TAG(set, "E")

/* Asks a flight recorder to save, and says why: (format, ...). */
#define TRACEMARK_SNAPSHOT(...) TRACEMARK_DO(TRACEMARK_NOTE(TAG, 'S', "", 0, __VA_ARGS__))

/* This thread's name: (format, ...). A fact: (key, format, ...). These two run even while idle. */
#define TRACEMARK_THREAD_NAME(...) TRACEMARK_ALWAYS(TRACEMARK_NOTE(NAME, 'T', "", 0, __VA_ARGS__))
#define TRACEMARK_INFO(key, ...) TRACEMARK_ALWAYS(TRACEMARK_NOTE(FACT, 'i', key, 0, __VA_ARGS__))

/*
 * For optional headers: the marker "TEXT<tab>[tm K ...]", from (text, "K format", ...). Both parts
 * are escaped, and reach the parser as given. The tag gets up to 900 bytes, the text the rest.
 */
#define TRACEMARK_TAG(text, ...) TRACEMARK_DO(tracemark_tag(text, __VA_ARGS__))

/* ---- That is the whole interface. Next, what a program and a recorder share. ---- */

#include <stdint.h>

#define TRACEMARK_MAGIC 0x6b72616du
#define TRACEMARK_PROTOCOL 1u
#define TRACEMARK_TICKET_VARIABLE "TRACEMARK_RECORDER"
#define TRACEMARK_TICKET_SIZE 64
#define TRACEMARK_MODE_TEXT 1u

/* The start of a sealed memfd named "tracemark", and the message that asks for a descriptor. */
struct tracemark_page {
	uint32_t magic, protocol;
	uint32_t call; /* 0 while idle; each new value makes the program present the ticket */
	char ticket[TRACEMARK_TICKET_SIZE]; /* "SOCKET/KEY", padded with NULs */
};

/* The recorder's answer, which carries the descriptor. */
struct tracemark_grant {
	uint32_t magic, mode;
};

/* ---- The macros' parts ---- */

/* clang-format off */
enum tracemark_kind { /* each line is a range that the code tests for */
	TRACEMARK_IS_SCOPE, TRACEMARK_IS_BEGIN, TRACEMARK_IS_BEGIN_CTX,
	TRACEMARK_IS_END_SCOPE, TRACEMARK_IS_END, TRACEMARK_IS_END_CTX,
	TRACEMARK_IS_DURATION,
	TRACEMARK_IS_SIGNED, TRACEMARK_IS_UNSIGNED, TRACEMARK_IS_REAL,
	TRACEMARK_IS_TAG, TRACEMARK_IS_RGB,
	TRACEMARK_IS_NAME, TRACEMARK_IS_FACT
};
/* clang-format on */

#ifdef __cplusplus
#define TRACEMARK_AS(type, value) static_cast<type>(value)
#else
#define TRACEMARK_AS(type, value) ((type)(value))
#endif
#define TRACEMARK_PASTE(a, b) a##b
#define TRACEMARK_UNIQUE(number) TRACEMARK_PASTE(tracemark_scope_, number)
#define TRACEMARK_LOCAL(...) __attribute__((__VA_ARGS__)) uint64_t TRACEMARK_UNIQUE(__COUNTER__)
#define TRACEMARK_SITE(kind, number) kind, __FILE__, __LINE__, TRACEMARK_AS(uint64_t, number)
#define TRACEMARK_MARK(kind, number, text) \
	tracemark_mark(TRACEMARK_SITE(TRACEMARK_IS_##kind, number), text)
#define TRACEMARK_FIRST(first, ...) first
#define TRACEMARK_PLAIN(text) (__builtin_constant_p(text) && !__builtin_strchr(text, '%'))
#define TRACEMARK_MARKF(kind, number, ...)                                     \
	(TRACEMARK_PLAIN(TRACEMARK_FIRST(__VA_ARGS__, 0))                      \
		 ? tracemark_mark(TRACEMARK_SITE(TRACEMARK_IS_##kind, number), \
				  TRACEMARK_FIRST(__VA_ARGS__, 0))             \
		 : tracemark_markf(TRACEMARK_SITE(TRACEMARK_IS_##kind, number), __VA_ARGS__))
#define TRACEMARK_LIKE(value, constant) (1 ? (constant) : (value) + 0) /* in the value's type */
#define TRACEMARK_POINT(kind, name, value, unit) \
	tracemark_mark(TRACEMARK_IS_##kind, unit, 'c', TRACEMARK_AS(uint64_t, value), name)
#define TRACEMARK_PLOT(name, value, unit)                                                \
	(TRACEMARK_LIKE(value, 1) / 2 > 0                                                \
		 ? tracemark_plot(name, TRACEMARK_AS(double, value), unit)               \
	 : TRACEMARK_LIKE(value, 0) - 1 < 1 ? TRACEMARK_POINT(SIGNED, name, value, unit) \
					    : TRACEMARK_POINT(UNSIGNED, name, value, unit))
#define TRACEMARK_NOTE(kind, letter, detail, number, ...)                                    \
	tracemark_markf(TRACEMARK_IS_##kind, detail, letter, TRACEMARK_AS(uint64_t, number), \
			__VA_ARGS__)
#define TRACEMARK_RARELY(condition) __builtin_expect(condition, 0)
#define TRACEMARK_CHECKED __attribute__((format(printf, 5, 6)))

#ifdef TRACEMARK_DISABLE /* calls are checked and their arguments used, but no code comes of it */
#define TRACEMARK_DO(call) ((void)sizeof(call))
#define TRACEMARK_ALWAYS(call) ((void)sizeof(call))
#define TRACEMARK_SCOPE(call) TRACEMARK_LOCAL(unused) = sizeof(call)
#define TRACEMARK_API extern
#else
#define TRACEMARK_DO(call) (tracemark_active() ? (void)(call) : (void)0)
#define TRACEMARK_ALWAYS(call) ((void)(call))
#define TRACEMARK_SCOPE(call) \
	TRACEMARK_LOCAL(unused, cleanup(tracemark_leave)) = tracemark_active() ? (call) : 0
#define TRACEMARK_API static __attribute__((noinline, unused))
#endif

#ifdef _WIN32 /* it redefines what its compilers need, and stands in for the next section */
#include "tracemark_windows.h"
#endif

/*
 * Every marker passes through the first. They return 0 if nothing was written. What is no zone has
 * the letter of its tag for a `line`, and the rest of the tag for a `file`.
 */
TRACEMARK_API uint64_t tracemark_mark(enum tracemark_kind kind, const char *file, int line,
				      uint64_t number, const char *text);
TRACEMARK_API uint64_t tracemark_markf(enum tracemark_kind kind, const char *file, int line,
				       uint64_t number, const char *format, ...) TRACEMARK_CHECKED;
TRACEMARK_API uint64_t tracemark_plot(const char *name, double value, const char *unit);
TRACEMARK_API uint64_t tracemark_tag(const char *text, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#ifndef TRACEMARK_DISABLE
#ifndef _WIN32
/* ---- Finding the recorder; docs/format.md has the protocol. ---- */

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

#pragma GCC diagnostic push
#define TRACEMARK_RESTORE_WARNINGS _Pragma("GCC diagnostic pop")
#ifdef __cplusplus
#pragma GCC diagnostic ignored "-Wold-style-cast"
#pragma GCC diagnostic ignored "-Wzero-as-null-pointer-constant"
#endif

/* Strict C hides these, and it is too late here to ask for them with a feature macro. */
extern long tracemark_syscall(long number, ...) __asm__("syscall");
extern char *tracemark_getenv(const char *name) __asm__("secure_getenv");
extern void *tracemark_newlocale(int mask, const char *name, void *base) __asm__("newlocale");
extern void *tracemark_uselocale(void *locale) __asm__("uselocale");
/* The C locale is built into libc, so this allocates nothing. Returns the thread's own. */
#define TRACEMARK_USE_C_LOCALE() tracemark_uselocale(tracemark_newlocale(0, "C", NULL))
#define TRACEMARK_SET_COMM(name) tracemark_syscall(SYS_prctl, 15L /* PR_SET_NAME */, name)
#define TRACEMARK_F_DUPFD_CLOEXEC 1030
#define TRACEMARK_F_ADD_SEALS 1033
#define TRACEMARK_SEAL_SIZE 7 /* F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW */
/* With MFD_CLOEXEC | MFD_ALLOW_SEALING. */
#define TRACEMARK_CREATE_MEMFD(name) tracemark_syscall(SYS_memfd_create, name, 3L)

#define TRACEMARK_INLINE static inline __attribute__((always_inline))
#define TRACEMARK_LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define TRACEMARK_STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define TRACEMARK_PATIENCE_MS 1000

/* A descriptor that the program may close, and reuse, behind our back. */
struct tracemark_file {
	int fd;
	uint64_t device, inode;
};

struct tracemark_module {
	struct tracemark_page *page;
	uint32_t answered; /* the call that `marker` answers, or 0 */
	uint32_t links;	   /* counts the attempts to get `marker` */
	uint32_t epoch;	   /* changes at a fork and a recording's end, which void open zones */
	int lock, has_started, uses_ftrace;
	struct tracemark_file marker, memfd;
	struct tracemark_page first_page; /* serves while there is no shared one */
};

struct tracemark_thread {
	uint32_t epoch, depth;
	int is_attaching;
};

/* One of each for every executable or library. A new layout takes new symbols. */
#define TRACEMARK_PER_MODULE(symbol) __asm__(symbol) __attribute__((weak, visibility("hidden")))
extern __thread struct tracemark_thread tracemark_local TRACEMARK_PER_MODULE("tracemark_thread_1");
extern struct tracemark_module tracemark_self TRACEMARK_PER_MODULE("tracemark_module_1");
/* clang-format off */
__thread struct tracemark_thread tracemark_local;
struct tracemark_module tracemark_self = { &tracemark_self.first_page, 0, 1, 1, 0, 0, 0,
	{ -1, 0, 0 }, { -1, 0, 0 }, { TRACEMARK_MAGIC, TRACEMARK_PROTOCOL, 1, "" } };
/* clang-format on */

static inline int tracemark_holds(const struct tracemark_file *file)
{
	struct stat status;

	return file->fd >= 0 && fstat(file->fd, &status) == 0 && status.st_dev == file->device &&
	       status.st_ino == file->inode;
}

static inline void tracemark_release(struct tracemark_file *file)
{
	const int fd = tracemark_holds(file) ? file->fd : -1;

	TRACEMARK_STORE(file->fd, -1);
	if (fd >= 0)
		tracemark_syscall(SYS_close, (long)fd);
}

/*
 * Moves `fd` to a number that the program is unlikely to reach after closing everything.
 * Only a regular file will do, as trace_marker is: a pipe could block, or raise SIGPIPE.
 */
static inline int tracemark_keep(struct tracemark_file *file, int fd)
{
	struct rlimit limit;
	struct stat status;
	int top = 4096, high = -1;

	if (fd < 0)
		return 0;
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < (rlim_t)top)
		top = (int)limit.rlim_cur;
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
		for (int share = 16; high < 0 && share > 1; share /= 2)
			high = fcntl(fd, TRACEMARK_F_DUPFD_CLOEXEC, top - top / share);
		file->device = status.st_dev;
		file->inode = status.st_ino;
	}
	close(fd);
	TRACEMARK_STORE(file->fd, high);
	return high >= 0;
}

/* A child keeps the marker file, but gets its own page and has no open zones. */
static inline void tracemark_after_fork(void)
{
	struct tracemark_module *self = &tracemark_self;
	struct tracemark_page *shared = self->page;
	const int saved_errno = errno;

	self->page = &self->first_page;
	if (shared != self->page) {
		*self->page = *shared;
		munmap(shared, sizeof(*shared));
	}
	tracemark_release(&self->memfd);
	self->page->call = 1;
	self->answered = 0;
	self->epoch++;
	self->lock = self->has_started = 0;
	errno = saved_errno;
}

/* At dlclose(). This runs at exit too, while threads may still read the page, so that stays. */
static __attribute__((destructor(101))) void tracemark_unload(void)
{
	if (__atomic_exchange_n(&tracemark_self.lock, 1, __ATOMIC_ACQUIRE))
		return;
	tracemark_release(&tracemark_self.marker);
	tracemark_release(&tracemark_self.memfd);
	TRACEMARK_STORE(tracemark_self.lock, 0);
}

static inline void tracemark_share_page(struct tracemark_module *self)
{
	const char *ticket = tracemark_getenv(TRACEMARK_TICKET_VARIABLE);
	struct tracemark_page *first = &self->first_page;
	void *page = MAP_FAILED;
	struct rlimit limit; /* passing this one would raise SIGXFSZ */

	if (ticket && !first->ticket[0] && strlen(ticket) < sizeof(first->ticket))
		memcpy(first->ticket, ticket, strlen(ticket));
	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= sizeof(*first))
		tracemark_keep(&self->memfd, (int)TRACEMARK_CREATE_MEMFD("tracemark"));
	/* Writing leaves the offset at the sealed end, where a stray marker can do no harm. */
	if (write(self->memfd.fd, first, sizeof(*first)) == (ssize_t)sizeof(*first) &&
	    fcntl(self->memfd.fd, TRACEMARK_F_ADD_SEALS, TRACEMARK_SEAL_SIZE) == 0)
		page = mmap(NULL, sizeof(*first), PROT_READ | PROT_WRITE, MAP_SHARED,
			    self->memfd.fd, 0);
	if (page == MAP_FAILED)
		tracemark_release(&self->memfd);
	else
		TRACEMARK_STORE(self->page, (struct tracemark_page *)page);
}

/* Sends one message with `*fd` unless that is -1, or receives one and its `*fd`. Never waits. */
static inline int tracemark_transfer(int peer, int sending, void *data, size_t size, int *fd)
{
	struct {
		size_t length; /* a cmsghdr, whose flexible array C++ would not let us embed */
		int level, type, fd, padding;
	} rights = { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS, *fd, 0 };
	const int flags = MSG_DONTWAIT | (sending ? MSG_NOSIGNAL : MSG_CMSG_CLOEXEC);
	struct iovec part = { data, size };
	struct msghdr message;
	ssize_t count;

	memset(&message, 0, sizeof(message));
	message.msg_iov = &part;
	message.msg_iovlen = 1;
	message.msg_control = &rights;
	message.msg_controllen = sending && *fd < 0 ? 0 : CMSG_LEN(sizeof(int));
	count = sending ? sendmsg(peer, &message, flags) : recvmsg(peer, &message, flags);
	*fd = rights.fd;
	return count == (ssize_t)size;
}

/* Presents the page's ticket. Returns the recorder's trace_marker, or -1. */
static inline int tracemark_ask_recorder(const struct tracemark_module *self)
{
	struct tracemark_page request = *self->page;
	const char *slash = (const char *)memchr(request.ticket, '/', sizeof(request.ticket));
	const size_t length = slash ? (size_t)(slash - request.ticket) : 0;
	int memfd = tracemark_holds(&self->memfd) ? self->memfd.fd : -1, marker = -1;
	struct sockaddr_un address = { AF_UNIX, "" };
	struct tracemark_grant grant = { 0, 0 };
	struct pollfd peer = { -1, POLLIN, 0 };

	peer.fd = length ? socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0) : -1;
	if (peer.fd < 0)
		return -1;
	memcpy(address.sun_path + 1, request.ticket, length);
	if (connect(peer.fd, (struct sockaddr *)&address,
		    (socklen_t)(sizeof(address.sun_family) + 1 + length)) == 0 &&
	    tracemark_transfer(peer.fd, 1, &request, sizeof(request), &memfd)) {
		/* In steps, so that signals neither end the wait nor prolong it. */
		for (int step = 0; step < 100 && poll(&peer, 1, TRACEMARK_PATIENCE_MS / 100) <= 0;)
			step++;
		/* A recorder that answers after this sees an error, and calls through the page. */
		shutdown(peer.fd, SHUT_RD);
		tracemark_transfer(peer.fd, 0, &grant, sizeof(grant), &marker);
	}
	close(peer.fd);
	if (marker < 0 || (grant.magic == TRACEMARK_MAGIC && grant.mode == TRACEMARK_MODE_TEXT))
		return marker;
	close(marker);
	return -1;
}

static inline int tracemark_open_ftrace(void)
{
	const char *setting = tracemark_getenv("TRACEMARK_FTRACE");
	const int flags = O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY;
	int fd;

	if (!setting || strcmp(setting, "1") != 0)
		return setting && setting[0] == '/' ? open(setting, flags) : -1;
	fd = open("/sys/kernel/tracing/trace_marker", flags);
	return fd >= 0 ? fd : open("/sys/kernel/debug/tracing/trace_marker", flags);
}

/* Gets a marker file in answer to `call`, or goes idle. The lock is held. */
static inline void tracemark_link(struct tracemark_module *self, uint32_t call)
{
	if (self->has_started || !tracemark_holds(&self->marker)) { /* else it is inherited */
		tracemark_release(&self->marker);
		self->uses_ftrace = !tracemark_keep(&self->marker, tracemark_ask_recorder(self)) &&
				    tracemark_keep(&self->marker, tracemark_open_ftrace());
	}
	TRACEMARK_STORE(self->answered, self->marker.fd >= 0 ? call : 0);
	if (self->marker.fd < 0) {
		TRACEMARK_STORE(self->epoch, self->epoch + 1);
		__atomic_compare_exchange_n(&self->page->call, &call, 0, 0, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED);
	}
	TRACEMARK_STORE(self->links, self->links + 1);
}

/*
 * Answers a new call; or, given the number of a link on which a write failed, replaces that.
 * Returns whether there is a marker file.
 */
static __attribute__((noinline, cold, unused)) int tracemark_attach(uint32_t failed_link)
{
	struct tracemark_module *self = &tracemark_self;
	const int saved_errno = errno;
	int cancel_state, is_linked;
	uint32_t call;

	if (tracemark_local.is_attaching) /* a signal handler, or a hook in malloc() */
		return 0;
	TRACEMARK_STORE(tracemark_local.is_attaching, 1);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	while (__atomic_exchange_n(&self->lock, 1, __ATOMIC_ACQUIRE))
		poll(NULL, 0, 1);

	if (self->links == 1)
		pthread_atfork(NULL, NULL, tracemark_after_fork);
	if (!self->has_started)
		tracemark_share_page(self);
	call = TRACEMARK_LOAD(self->page->call);
	/* Under trace-cmd, writes fail while tracing is off, and later work again. */
	if (self->uses_ftrace && failed_link == self->links && tracemark_holds(&self->marker))
		call = 0;
	if (call && (call != self->answered || failed_link == self->links))
		tracemark_link(self, call);
	self->has_started = 1;
	is_linked = self->marker.fd >= 0 && failed_link != self->links;

	TRACEMARK_STORE(self->lock, 0);
	pthread_setcancelstate(cancel_state, &cancel_state);
	TRACEMARK_STORE(tracemark_local.is_attaching, 0);
	errno = saved_errno;
	return is_linked;
}

TRACEMARK_INLINE int tracemark_active(void)
{
	const uint32_t call = TRACEMARK_LOAD(TRACEMARK_LOAD(tracemark_self.page)->call);

	return TRACEMARK_RARELY(call != 0) &&
	       (call == TRACEMARK_LOAD(tracemark_self.answered) || tracemark_attach(0));
}

/* Not left to the first marker: a high descriptor costs a program that has threads 10 ms. */
static __attribute__((constructor(101))) void tracemark_load(void)
{
	(void)tracemark_active();
}

/* The bare system call is no cancellation point. A short count is final: the kernel cut it. */
TRACEMARK_INLINE int tracemark_write(const char *start, const char *end)
{
	const uint32_t link = TRACEMARK_LOAD(tracemark_self.links);
	const int saved_errno = errno;
	int tries = 0;
	long count;

	do
		count = tracemark_syscall(SYS_write, (long)TRACEMARK_LOAD(tracemark_self.marker.fd),
					  start, end - start);
	while (count < 0 && tries++ == 0 && tracemark_attach(link));
	errno = saved_errno;
	return count > 0;
}
#endif /* !_WIN32 */

/* ---- Marker text; docs/markers.md has the syntax. ---- */

#define TRACEMARK_MAX_MARKER 1023 /* older kernels and gpuvis cut what is longer */
#define TRACEMARK_MAX_TEXT 960	  /* leaves room for all keys and numbers */
#define TRACEMARK_MAX_FILE 200
#define TRACEMARK_MAX_TAG 900
#define TRACEMARK_INNERMOST_ID 4000000000u
#define TRACEMARK_DEPTHS 100000u
#define TRACEMARK_SALTS 2949u /* as many as keep ids below 2^32 */
#define TRACEMARK_IS_MID_CHARACTER(byte) ((unsigned char)(byte) >> 6 == 2)
#define TRACEMARK_PUT(at, literal) \
	((char *)memcpy(at, literal, sizeof(literal) - 1) + sizeof(literal) - 1)

static inline char *tracemark_put_number(char *start, uint64_t value)
{
	char *end = start + 1, *at;

	for (uint64_t limit = 10; value >= limit && end < start + 20; limit *= 10)
		end++;
	for (at = end; value >= 10; value /= 100) {
		*--at = (char)('0' + (unsigned)(value % 100) % 10);
		*--at = (char)('0' + (unsigned)(value % 100) / 10);
	}
	if (at > start)
		*start = (char)('0' + value);
	return end;
}

/* Whether an '=' after these bytes could complete one of gpuvis's keys. */
static inline int tracemark_ends_key(const char *start, const char *at)
{
	for (const char *ending = "imetidsetionctx"; *ending && at - start >= 3; ending += 3)
		if ((at[-3] | 32) == ending[0] && (at[-2] | 32) == ending[1] &&
		    (at[-1] | 32) == ending[2])
			return 1;
	return 0;
}

/* Escapes as much of `text` as fits in `room` bytes, in whole characters. */
static inline char *tracemark_put_text(char *start, size_t room, const char *text)
{
	const char *const specials = "\\\t\n\r=", *special;

	for (char *at = start;; text++) {
		const size_t left = room - (size_t)(at - start);
		size_t plain = strcspn(text, specials);

		if (plain > left) {
			plain = left;
			while (plain && left - plain < 3 && TRACEMARK_IS_MID_CHARACTER(text[plain]))
				plain--;
		}
		memcpy(at, text, plain);
		at += plain;
		text += plain;
		special = *text ? strchr(specials, *text) : NULL;
		if (!special || left - plain < 2)
			return at;
		if (*text != '=' || tracemark_ends_key(start, at))
			*at++ = '\\';
		*at++ = "\\tnr="[special - specials];
	}
}

/* Kind 'd' has a length for its number, the other zones an id. */
static inline char *tracemark_put_zone(char *at, char letter, const char *name, uint64_t number,
				       const char *file, int line)
{
	size_t length = strlen(file); /* the end of a long path says the most */

	for (; length > TRACEMARK_MAX_FILE || TRACEMARK_IS_MID_CHARACTER(*file); length--)
		file++;
	at = tracemark_put_text(at, TRACEMARK_MAX_TEXT - 2 * length, name);
	at = letter == 'd' ? TRACEMARK_PUT(at, "\t(lduration=-")
			   : TRACEMARK_PUT(at, "\t(begin_ctx=");
	at = TRACEMARK_PUT(tracemark_put_number(at, number), ") [tm ? ");
	at[-2] = letter;
	at = TRACEMARK_PUT(tracemark_put_text(at, 2 * length + 1, file), ":");
	return TRACEMARK_PUT(tracemark_put_number(at, (unsigned)line), "]\n");
}

/* Uses the fewest digits, of 15 or 17, that give the same number back. */
static inline char *tracemark_put_real(char *at, uint64_t bits)
{
	const int saved_errno = errno;
	void *locale = TRACEMARK_USE_C_LOCALE();
	double value, read_back;

	memcpy(&value, &bits, sizeof(value));
	snprintf(at, 32, "%.15g", value);
	read_back = strtod(at, NULL);
	if (read_back < value || read_back > value)
		snprintf(at, 32, "%.17g", value);
	tracemark_uselocale(locale);
	errno = saved_errno;
	for (; *at; at++) /* Windows formats in the program's locale */
		*at = (char)(*at == ',' ? '.' : *at);
	return at;
}

/* Inlined, because every return that follows a system call is mispredicted. */
TRACEMARK_INLINE int tracemark_send_text(enum tracemark_kind kind, const char *file, int line,
					 uint64_t number, const char *text)
{
	const int is_negative = number >> 63 && kind != TRACEMARK_IS_UNSIGNED;
	char marker[TRACEMARK_MAX_MARKER], *at = marker;

	if (kind <= TRACEMARK_IS_BEGIN_CTX) {
		at = tracemark_put_zone(at, kind == TRACEMARK_IS_BEGIN_CTX ? 'x' : 'z', text,
					number, file, line);
	} else if (kind <= TRACEMARK_IS_END_CTX) {
		at = tracemark_put_number(TRACEMARK_PUT(at, "(end_ctx="), number);
		at = TRACEMARK_PUT(at, ")\n");
	} else if (kind == TRACEMARK_IS_DURATION) {
		at = tracemark_put_zone(at, 'd', text, is_negative ? 0 : number, file, line);
	} else { /* the tag's first copy is a measure */
		const size_t length =
			*file ? (size_t)(tracemark_put_text(at, TRACEMARK_MAX_TAG, file) - at) : 0;

		at = tracemark_put_text(at, TRACEMARK_MAX_TEXT - length, text);
		if (kind == TRACEMARK_IS_REAL)
			at = tracemark_put_real(TRACEMARK_PUT(at, ": "), number);
		else if (kind < TRACEMARK_IS_REAL)
			at = tracemark_put_number(TRACEMARK_PUT(at, ": -") - !is_negative,
						  is_negative ? -number : number);
		at = TRACEMARK_PUT(at, "\t[tm ");
		if (line)
			*at++ = (char)line;
		if (kind == TRACEMARK_IS_RGB)
			at += snprintf(at, 8, " %06x", (unsigned)number & 0xffffffu);
		if (length)
			at = tracemark_put_text(line ? TRACEMARK_PUT(at, " ") : at, length, file);
		at = TRACEMARK_PUT(at, "]\n");
	}
	return tracemark_write(marker, at);
}

/* ---- The calls behind the macros ---- */

/* The module's address keeps its ids apart from those of other libraries on the thread. */
static inline uint32_t tracemark_nested_id(uint32_t depth)
{
	const uint32_t salt = (uint32_t)((uintptr_t)&tracemark_self >> 12) % TRACEMARK_SALTS;

	return TRACEMARK_INNERMOST_ID + 1 + salt * TRACEMARK_DEPTHS + depth % TRACEMARK_DEPTHS;
}

/* The result holds the epoch and the depth, and is the `number` of a scope's end. */
TRACEMARK_API uint64_t tracemark_mark(enum tracemark_kind kind, const char *file, int line,
				      uint64_t number, const char *text)
{
	struct tracemark_thread *thread = &tracemark_local;
	const uint32_t epoch = TRACEMARK_LOAD(tracemark_self.epoch);
	const uint32_t depth = thread->epoch == epoch ? thread->depth : 0;

	text = text ? text : "(null)";
	if (kind == TRACEMARK_IS_NAME)
		TRACEMARK_SET_COMM(text);
	if (kind >= TRACEMARK_IS_NAME && !tracemark_active())
		return 0;
	thread->epoch = epoch;
	thread->depth = depth;
	if (kind == TRACEMARK_IS_SCOPE || kind == TRACEMARK_IS_BEGIN) {
		number = tracemark_nested_id(thread->depth++);
	} else if (kind == TRACEMARK_IS_END) {
		number = depth ? tracemark_nested_id(--thread->depth) : TRACEMARK_INNERMOST_ID;
	} else if (kind == TRACEMARK_IS_END_SCOPE) {
		if (number >> 32 != epoch)
			return 0;
		thread->depth = (uint32_t)number;
		number = tracemark_nested_id(thread->depth);
	}
	if (tracemark_send_text(kind, file ? file : "", line, number, text))
		return (uint64_t)epoch << 32 | depth;
	if (kind == TRACEMARK_IS_SCOPE)
		thread->depth = depth;
	return 0;
}

/* Returns `text`, which has room for a marker and its NUL, or the format if that will do. */
static inline __attribute__((format(printf, 2, 0))) const char *
tracemark_format(char *text, const char *format, va_list args)
{
	int length = -1;

	if (format && strchr(format, '%')) {
		const int saved_errno = errno;
		void *locale = TRACEMARK_USE_C_LOCALE();

		length = vsnprintf(text, TRACEMARK_MAX_MARKER + 1, format, args);
		tracemark_uselocale(locale);
		errno = saved_errno;
	}
	return length < 0 ? format : text;
}

TRACEMARK_API uint64_t tracemark_markf(enum tracemark_kind kind, const char *file, int line,
				       uint64_t number, const char *format, ...)
{
	char text[TRACEMARK_MAX_MARKER + 1];
	va_list args;

	va_start(args, format);
	format = tracemark_format(text, format, args);
	va_end(args);
	return tracemark_mark(kind, file, line, number, format);
}

TRACEMARK_API uint64_t tracemark_tag(const char *text, const char *format, ...)
{
	char tag[TRACEMARK_MAX_MARKER + 1];
	va_list args;

	va_start(args, format);
	format = tracemark_format(tag, format, args);
	va_end(args);
	return tracemark_mark(TRACEMARK_IS_TAG, format, 0, 0, text);
}

TRACEMARK_API uint64_t tracemark_plot(const char *name, double value, const char *unit)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return tracemark_mark(TRACEMARK_IS_REAL, unit, 'c', bits, name);
}

TRACEMARK_INLINE void tracemark_leave(const uint64_t *scope)
{
	if (TRACEMARK_RARELY(*scope != 0))
		tracemark_mark(TRACEMARK_IS_END_SCOPE, "", 0, *scope, "");
}

TRACEMARK_RESTORE_WARNINGS
#endif /* !TRACEMARK_DISABLE */
#endif /* TRACEMARK_H */
