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
#define TRACEMARK_PRINTF(...) TRACEMARK_DO(TRACEMARK_NOTE(TEXT, 'm', "", 0, __VA_ARGS__))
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
#define TRACEMARK_ZONE_NAME(...) TRACEMARK_DO(TRACEMARK_NOTE(TEXT, 'n', "", 0, __VA_ARGS__))
#define TRACEMARK_ZONE_TEXT(...) TRACEMARK_DO(TRACEMARK_NOTE(TEXT, 't', "", 0, __VA_ARGS__))
#define TRACEMARK_ZONE_VALUE(value) TRACEMARK_TAG("", "v %lld", TRACEMARK_AS(int64_t, value) + 0LL)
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
#define TRACEMARK_SNAPSHOT(...) TRACEMARK_DO(TRACEMARK_NOTE(TEXT, 'S', "", 0, __VA_ARGS__))

/* This thread's name: (format, ...). A fact: (key, format, ...). These two run even while idle. */
#define TRACEMARK_THREAD_NAME(...) TRACEMARK_IF(1, TRACEMARK_NOTE(NAME, 'T', "", 0, __VA_ARGS__))
#define TRACEMARK_INFO(key, ...) TRACEMARK_IF(1, TRACEMARK_NOTE(FACT, 'i', key, 0, __VA_ARGS__))

/* For optional headers: (text, "K format", ...) gives "TEXT<tab>[tm K ...]", both escaped. */
#define TRACEMARK_TAG(text, ...) TRACEMARK_DO(TRACEMARK_NOTE(TAG, 0, text, 0, __VA_ARGS__))

/* ---- That is the whole interface. Next, what a program and a recorder share. ---- */

#include <stdint.h>

#define TRACEMARK_MAGIC 0x6b72616du
#define TRACEMARK_PROTOCOL 2u
#define TRACEMARK_TICKET_VARIABLE "TRACEMARK_RECORDER"
#define TRACEMARK_MAX_MARKER 1023 /* older kernels and gpuvis cut what is longer */
#define TRACEMARK_MODE_TEXT 1	  /* a recorder grants one of these: a descriptor to write to, */
#define TRACEMARK_MODE_CLOCK 2	  /* batches timed by CLOCK_MONOTONIC, */
#define TRACEMARK_MODE_COUNTER 3  /* or batches timed by the CPU's counter */
#define TRACEMARK_PAGE_SIZE 4096
#define TRACEMARK_RING_SIZE (1u << 20)
#define TRACEMARK_SITES 4096u
#define TRACEMARK_HAS_TEXT 0x8000u

/* The start of a sealed memfd named "tracemark", where facts follow; and every request. */
struct tracemark_page {
	uint32_t magic, protocol;
	uint32_t call;	 /* 0 while idle; each new value makes the program present the ticket */
	char ticket[64]; /* "SOCKET/KEY", padded with NULs; the keys of root begin with r */
};

/* One thread's batched markers. Positions count bytes. The recorder sets the last two numbers. */
struct tracemark_ring {
	uint32_t tid, epoch, head, is_due, dropped, misses, tail, is_closed;
	uint64_t sites[TRACEMARK_SITES + 1]; /* hashes of the zones whose text was sent */
	uint64_t words[(TRACEMARK_RING_SIZE + 2048) / 8]; /* an entry runs over rather than wrap */
};

/* ---- The macros' parts ---- */

/* clang-format off */
enum tracemark_kind { /* each line is a range that the code tests for */
	TRACEMARK_IS_SCOPE, TRACEMARK_IS_BEGIN, TRACEMARK_IS_BEGIN_CTX, TRACEMARK_IS_DURATION,
	TRACEMARK_IS_END_SCOPE, TRACEMARK_IS_END, TRACEMARK_IS_END_CTX,
	TRACEMARK_IS_SIGNED, TRACEMARK_IS_UNSIGNED, TRACEMARK_IS_REAL,
	TRACEMARK_IS_TEXT, TRACEMARK_IS_TAG, TRACEMARK_IS_RGB, TRACEMARK_IS_RAW,
	TRACEMARK_IS_NAME, TRACEMARK_IS_FACT
};
/* clang-format on */

#ifdef __cplusplus
#define TRACEMARK_AS(type, value) type(value) /* takes pointers too, without the warning */
#else
#define TRACEMARK_AS(type, value) ((type)(value))
#endif
#define TRACEMARK_U64(value) TRACEMARK_AS(uint64_t, value)
#define TRACEMARK_PASTE(a, b) a##b
#define TRACEMARK_UNIQUE(number) TRACEMARK_PASTE(tracemark_scope_, number)
#define TRACEMARK_LOCAL(...) __attribute__((__VA_ARGS__)) uint64_t TRACEMARK_UNIQUE(__COUNTER__)
/* A line is negative where the text is a literal, which its address then stands for. */
#define TRACEMARK_HERE(text) __FILE__, __builtin_constant_p(text) ? -__LINE__ : __LINE__
#define TRACEMARK_MARK(kind, number, text) \
	tracemark_mark(TRACEMARK_IS_##kind, TRACEMARK_HERE(text), TRACEMARK_U64(number), text)
#define TRACEMARK_NOTE(kind, line, file, number, ...) \
	tracemark_markf(TRACEMARK_IS_##kind, file, line, TRACEMARK_U64(number), __VA_ARGS__)
#define TRACEMARK_FIRST(first, ...) first
#define TRACEMARK_PLAIN(text) (__builtin_constant_p(text) && !__builtin_strchr(text, '%'))
#define TRACEMARK_MARKF(kind, number, ...)                                       \
	(TRACEMARK_PLAIN(TRACEMARK_FIRST(__VA_ARGS__, 0))                        \
		 ? TRACEMARK_MARK(kind, number, TRACEMARK_FIRST(__VA_ARGS__, 0)) \
		 : TRACEMARK_NOTE(kind, __LINE__, __FILE__, number, __VA_ARGS__))
#define TRACEMARK_LIKE(value, constant) (1 ? (constant) : (value) + 0) /* in the value's type */
#define TRACEMARK_SIGN(value) \
	(TRACEMARK_LIKE(value, 0) - 1 < 1 ? TRACEMARK_IS_SIGNED : TRACEMARK_IS_UNSIGNED)
#define TRACEMARK_PLOT(name, value, unit)                                  \
	(TRACEMARK_LIKE(value, 1) / 2 > 0                                  \
		 ? tracemark_plot(name, TRACEMARK_AS(double, value), unit) \
		 : tracemark_mark(TRACEMARK_SIGN(value), unit, 'c', TRACEMARK_U64(value), name))
#define TRACEMARK_DO(call) TRACEMARK_IF(tracemark_active(), call)
#define TRACEMARK_RARELY(condition) __builtin_expect(condition, 0)
#define TRACEMARK_CHECKED __attribute__((format(printf, 5, 6)))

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

/* They return 0 if nothing was written. For a tag, `line` is its letter and `file` its rest. */
TRACEMARK_API uint64_t tracemark_mark(enum tracemark_kind kind, const char *file, int line,
				      uint64_t number, const char *text);
TRACEMARK_API uint64_t tracemark_markf(enum tracemark_kind kind, const char *file, int line,
				       uint64_t number, const char *format, ...) TRACEMARK_CHECKED;
TRACEMARK_API uint64_t tracemark_plot(const char *name, double value, const char *unit);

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
#ifndef SO_PEERCRED /* hidden in strict C */
#include <asm/socket.h>
#endif

#pragma GCC diagnostic push
#define TRACEMARK_RESTORE_WARNINGS _Pragma("GCC diagnostic pop")
#ifdef __cplusplus
#pragma GCC diagnostic ignored "-Wold-style-cast"
#pragma GCC diagnostic ignored "-Wzero-as-null-pointer-constant"
#endif

/* Strict C hides these, and it is too late here to ask for them with a feature macro. */
extern long tracemark_syscall(long number, ...) __asm__("syscall");
extern char *tracemark_getenv(const char *name) __asm__("secure_getenv");
extern int tracemark_clock_gettime(int clock, long *time) __asm__("clock_gettime");
extern void *tracemark_newlocale(int mask, const char *name, void *base) __asm__("newlocale");
extern void *tracemark_uselocale(void *locale) __asm__("uselocale");
/* Before glibc 2.34, only a program that has threads links these. NOLINTNEXTLINE */
#define TRACEMARK_WEAK(our, name) static __typeof__(name) our __attribute__((weakref(#name)))
TRACEMARK_WEAK(tracemark_create_key, pthread_key_create);
TRACEMARK_WEAK(tracemark_delete_key, pthread_key_delete);
TRACEMARK_WEAK(tracemark_set_key, pthread_setspecific);
/* The C locale is built into libc, so this allocates nothing. Returns the thread's own. */
#define TRACEMARK_USE_C_LOCALE() tracemark_uselocale(tracemark_newlocale(0, "C", NULL))
#define TRACEMARK_SET_COMM(name) tracemark_syscall(SYS_prctl, 15L /* PR_SET_NAME */, name)
#define TRACEMARK_APPEND(to, text, n) (void)(tracemark_holds(&(to)) && write((to).fd, text, n))
#define TRACEMARK_MEMFD(name) (int)tracemark_syscall(SYS_memfd_create, name, 3L /* to seal */)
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
	uint32_t links; /* counts the attempts to reach a recorder */
	uint32_t epoch; /* changes at a fork and with the recorder, which voids zones and rings */
	uint32_t lock, answered; /* the call that led to `mode`, or 0 */
	int mode, uses_ftrace, has_key;
	pthread_key_t key; /* unmaps a thread's ring at its end */
	struct tracemark_file marker, memfd;
	struct tracemark_page first_page; /* serves while there is no shared one */
};

struct tracemark_thread {
	uint32_t epoch, depth;
	int is_attaching, is_batching; /* for a signal handler, or a hook in malloc(), to see */
	struct tracemark_ring *ring;
};

/* One of each for every executable or library. A new layout takes new symbols. */
#define TRACEMARK_PER_MODULE(symbol) __asm__(symbol) __attribute__((weak, visibility("hidden")))
extern __thread struct tracemark_thread tracemark_local TRACEMARK_PER_MODULE("tracemark_thread_2");
extern struct tracemark_module tracemark_self TRACEMARK_PER_MODULE("tracemark_module_2");
/* clang-format off */
__thread struct tracemark_thread tracemark_local;
struct tracemark_module tracemark_self = { &tracemark_self.first_page, 1, 1, 0, 0, 0, 0, 0, 0,
	{ -1, 0, 0 }, { -1, 0, 0 }, { TRACEMARK_MAGIC, TRACEMARK_PROTOCOL, 1, "" } };
/* clang-format on */

static inline int tracemark_holds(const struct tracemark_file *file)
{
	struct stat status;

	return file->fd >= 0 && fstat(file->fd, &status) == 0 && status.st_dev == file->device &&
	       status.st_ino == file->inode;
}

/* Replaces the file with `fd` or -1, at a number that a program that closed all won't reach. */
static inline void tracemark_keep(struct tracemark_file *file, int fd)
{
	const long limit = sysconf(_SC_OPEN_MAX), top = limit < 4096 ? limit : 4096;
	struct stat status;
	int high = -1;

	if (tracemark_holds(file))
		tracemark_syscall(SYS_close, (long)file->fd);
	if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) { /* pipes can block */
		for (int share = 16; high < 0 && share > 1; share /= 2)
			high = fcntl(fd, 1030 /* F_DUPFD_CLOEXEC */, top - top / share);
		file->device = status.st_dev;
		file->inode = status.st_ino;
	}
	if (fd >= 0)
		close(fd);
	TRACEMARK_STORE(file->fd, high);
}

/* A child keeps the marker file, but gets its own page and has no open zones. */
static inline void tracemark_after_fork(void)
{
	tracemark_self.first_page = *tracemark_self.page;
	if (tracemark_self.page != &tracemark_self.first_page)
		munmap(tracemark_self.page, TRACEMARK_PAGE_SIZE);
	tracemark_self.page = &tracemark_self.first_page;
	tracemark_keep(&tracemark_self.memfd, -1);
	tracemark_self.page->call = 1;
	tracemark_self.answered = tracemark_self.lock = 0;
	tracemark_self.epoch++;
}

/* At dlclose(). This runs at exit too, while threads may still read the page, so that stays. */
static __attribute__((destructor(101))) void tracemark_unload(void)
{
	if (__atomic_exchange_n(&tracemark_self.lock, 1, __ATOMIC_ACQUIRE))
		return;
	tracemark_keep(&tracemark_self.marker, -1);
	tracemark_keep(&tracemark_self.memfd, -1);
	if (__atomic_exchange_n(&tracemark_self.has_key, 0, __ATOMIC_RELAXED))
		tracemark_delete_key(tracemark_self.key);
	TRACEMARK_STORE(tracemark_self.lock, 0);
}

static inline void tracemark_drop_ring(void *thread)
{
	struct tracemark_ring **ring = &((struct tracemark_thread *)thread)->ring;

	if (*ring)
		munmap(__atomic_exchange_n(ring, NULL, __ATOMIC_SEQ_CST), sizeof(**ring));
}

/* Sizes a new memfd for good, and maps it; or returns NULL. */
static inline void *tracemark_share(int fd, size_t size)
{
	void *memory = MAP_FAILED;
	struct rlimit limit; /* passing this one would raise SIGXFSZ */

	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= size &&
	    tracemark_syscall(SYS_ftruncate, (long)fd, size) == 0 &&
	    fcntl(fd, 1033 /* F_ADD_SEALS */, 7 /* SEAL, SHRINK and GROW */) == 0)
		memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	return memory == MAP_FAILED ? NULL : memory;
}

static inline void tracemark_start(struct tracemark_module *self)
{
	const char *ticket = tracemark_getenv(TRACEMARK_TICKET_VARIABLE);
	struct tracemark_page *first = &self->first_page, *page;

	if (self->links == 1) { /* no child of a fork */
		pthread_atfork(NULL, NULL, tracemark_after_fork);
		if (tracemark_create_key)
			self->has_key = !tracemark_create_key(&self->key, tracemark_drop_ring);
		snprintf(first->ticket, sizeof(first->ticket), "%s", ticket ? ticket : "");
	}
	tracemark_keep(&self->memfd, TRACEMARK_MEMFD("tracemark"));
	page = (struct tracemark_page *)tracemark_share(self->memfd.fd, TRACEMARK_PAGE_SIZE);
	if (page && write(self->memfd.fd, first, sizeof(*first)) > 0)
		TRACEMARK_STORE(self->page, page);
}

/* Anyone may take an ended recorder's socket name. Root, in a container, shows as /proc's owner. */
static inline int tracemark_trusts(int fd, const char *key)
{
	socklen_t peer[3], size = sizeof(peer); /* a struct ucred: pid, uid and gid */
	struct stat proc;

	errno = ECONNREFUSED;
	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, peer, &size) == 0 &&
	       (peer[1] == geteuid() || peer[1] == 0 ||
		(*key == 'r' && stat("/proc", &proc) == 0 && peer[1] == proc.st_uid));
}

TRACEMARK_INLINE uint64_t tracemark_now(int may_count)
{
	long now[2];

#if defined(__x86_64__) || defined(__i386__)
	if (may_count && TRACEMARK_LOAD(tracemark_self.mode) == TRACEMARK_MODE_COUNTER)
		return __builtin_ia32_rdtsc();
#endif
	(void)may_count;
	tracemark_clock_gettime(1 /* CLOCK_MONOTONIC */, now);
	return (uint64_t)now[0] * 1000000000 + (uint64_t)now[1];
}

/* Sends the page and any `*fd`. Gives the granted mode and `*fd`; 0 at a timeout; or -errno. */
static inline int tracemark_ask(uint32_t call, int *fd, int patience_ms)
{
	struct tracemark_page page = *TRACEMARK_LOAD(tracemark_self.page);
	const char *slash = (const char *)memchr(page.ticket, '/', sizeof(page.ticket));
	const socklen_t size = slash ? (socklen_t)(slash - page.ticket) + 3 : 3; /* family, NUL */
	const int type = SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC;
	struct pollfd peer = { slash ? socket(AF_UNIX, type, 0) : -1, POLLIN, 0 };
	const uint64_t deadline = tracemark_now(0) + (uint64_t)patience_ms * 1000000;
	struct sockaddr_un address = { AF_UNIX, "" };
	struct {
		size_t length; /* a cmsghdr, whose flexible array C++ would not let us embed */
		int level, type, fd, padding;
	} rights = { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS, *fd, 0 };
	struct iovec data = { &page, sizeof(page) };
	struct msghdr message;
	int mode = 0;

	page.call = call;
	memcpy(address.sun_path + 1, page.ticket, sizeof(page.ticket));
	memset(&message, 0, sizeof(message));
	message.msg_iov = &data;
	message.msg_iovlen = 1;
	message.msg_control = &rights;
	message.msg_controllen = *fd < 0 ? 0 : CMSG_LEN(sizeof(int));
	if (!slash || connect(peer.fd, (struct sockaddr *)&address, size) != 0 ||
	    !tracemark_trusts(peer.fd, slash + 1) || sendmsg(peer.fd, &message, MSG_NOSIGNAL) < 0)
		mode = -errno;
	while (!mode && tracemark_now(0) < deadline && poll(&peer, 1, 10) <= 0)
		continue; /* signals must neither end the wait nor prolong it */
	/* A recorder that answers after this sees an error, and calls through the page. */
	shutdown(peer.fd, SHUT_RD);
	rights.fd = -1;
	message.msg_controllen = CMSG_LEN(sizeof(int));
	if (!mode && recvmsg(peer.fd, &message, MSG_CMSG_CLOEXEC) > 0)
		mode = (int)page.protocol; /* the answer is the magic number and the mode */
	close(peer.fd);
	*fd = rights.fd;
	return mode;
}

static inline int tracemark_open_ftrace(void)
{
	const char *setting = tracemark_getenv("TRACEMARK_FTRACE");
	const int flags = O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY;
	const int is_top = setting && strcmp(setting, "1") == 0;
	const int fd = is_top ? open("/sys/kernel/tracing/trace_marker", flags) : -1;
	const char *other = is_top ? "/sys/kernel/debug/tracing/trace_marker" : setting;

	return fd < 0 && other && other[0] == '/' ? open(other, flags) : fd;
}

/* Finds where markers go, in answer to `call`, or goes idle. The lock is held. */
static inline void tracemark_link(struct tracemark_module *self, uint32_t call)
{
	int fd = tracemark_holds(&self->memfd) ? self->memfd.fd : -1, mode = TRACEMARK_MODE_TEXT;

	if (self->answered || !tracemark_holds(&self->marker)) { /* else it is inherited */
		mode = self->page->ticket[0] ? tracemark_ask(call, &fd, TRACEMARK_PATIENCE_MS) : 0;
		self->uses_ftrace = mode <= 0;
		tracemark_keep(&self->marker, self->uses_ftrace ? tracemark_open_ftrace() : fd);
		if (mode <= TRACEMARK_MODE_TEXT)
			mode = self->marker.fd >= 0 ? TRACEMARK_MODE_TEXT : 0;
	}
	TRACEMARK_STORE(self->epoch, self->epoch + (!mode || call != self->answered));
	TRACEMARK_STORE(self->mode, mode);
	TRACEMARK_STORE(self->answered, mode ? call : 0);
	if (!mode)
		__sync_bool_compare_and_swap(&self->page->call, call, 0);
	TRACEMARK_STORE(self->links, self->links + 1);
}

/* Answers a new call, or replaces the link of that number. Returns whether there is one. */
static __attribute__((noinline, cold, unused)) int tracemark_attach(uint32_t failed_link)
{
	struct tracemark_module *self = &tracemark_self;
	const int saved_errno = errno;
	int cancel_state, is_linked;
	uint32_t call;

	if (__atomic_exchange_n(&tracemark_local.is_attaching, 1, __ATOMIC_ACQUIRE))
		return 0;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	while (__atomic_exchange_n(&self->lock, 1, __ATOMIC_ACQUIRE))
		poll(NULL, 0, 1);

	if (self->page == &self->first_page)
		tracemark_start(self);
	call = TRACEMARK_LOAD(self->page->call);
	/* Under trace-cmd, writes fail while tracing is off, and later work again. */
	if (self->uses_ftrace && failed_link == self->links && tracemark_holds(&self->marker))
		call = 0;
	if (call && (call != self->answered || failed_link == self->links))
		tracemark_link(self, call);
	is_linked = self->mode && failed_link != self->links;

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
TRACEMARK_INLINE int tracemark_write(const char *marker, size_t length)
{
	const uint32_t link = TRACEMARK_LOAD(tracemark_self.links);
	const int saved_errno = errno;
	long count, tries = 0;

	do
		count = tracemark_syscall(SYS_write, (long)TRACEMARK_LOAD(tracemark_self.marker.fd),
					  marker, length);
	while (count < 0 && tries++ == 0 && tracemark_attach(link));
	errno = saved_errno;
	return count > 0;
}
#endif /* !_WIN32 */

/* ---- Marker text; docs/markers.md has the syntax. ---- */

#define TRACEMARK_MAX_TEXT 960 /* leaves room for all keys and numbers */
#define TRACEMARK_MAX_FILE 200
#define TRACEMARK_MAX_TAG 900
#define TRACEMARK_INNERMOST_ID 4000000000u
/* The module's address keeps the ids of nested zones apart from those of other libraries. */
#define TRACEMARK_SALT ((uintptr_t)&tracemark_self / 4096 % 2048 * 100000)
#define TRACEMARK_ID(depth) (TRACEMARK_INNERMOST_ID + 1 + TRACEMARK_SALT + (uint16_t)(depth))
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
static inline int tracemark_ends_key(const char *end)
{
	const char last[] = { (char)(end[-3] | 32), (char)(end[-2] | 32), (char)(end[-1] | 32), 0 };

	return strstr("ime\ntid\nset\nion\nctx", last) != NULL;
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
		if (*text != '=' || (at - start >= 3 && tracemark_ends_key(at)))
			*at++ = '\\';
		*at++ = "\\tnr="[special - specials];
	}
}

/* A duration has a length for its number, the other zones an id. */
static inline char *tracemark_put_zone(char *at, enum tracemark_kind kind, const char *file,
				       int line, uint64_t number, const char *name)
{
	size_t length = strlen(file); /* the end of a long path says the most */

	for (; length > TRACEMARK_MAX_FILE || TRACEMARK_IS_MID_CHARACTER(*file); length--)
		file++;
	at = tracemark_put_text(at, TRACEMARK_MAX_TEXT - 2 * length, name);
	at = kind == TRACEMARK_IS_DURATION ? TRACEMARK_PUT(at, "\t(lduration=-")
					   : TRACEMARK_PUT(at, "\t(begin_ctx=");
	at = TRACEMARK_PUT(tracemark_put_number(at, number), ") [tm ? ");
	at[-2] = "zzxd"[kind];
	at = TRACEMARK_PUT(tracemark_put_text(at, 2 * length + 1, file), ":");
	return TRACEMARK_PUT(tracemark_put_number(at, (unsigned)(line < 0 ? -line : line)), "]\n");
}

/* Puts at most TRACEMARK_MAX_MARKER bytes at `start`, and returns their number. */
static inline size_t tracemark_put(char *start, enum tracemark_kind kind, const char *file,
				   int line, uint64_t number, const char *text)
{
	const int is_negative = number >> 63 && kind == TRACEMARK_IS_SIGNED;
	char *at = start;

	file = file ? file : "";
	if (kind <= TRACEMARK_IS_DURATION) {
		at = tracemark_put_zone(at, kind, file, line, number, text);
	} else if (kind <= TRACEMARK_IS_END_CTX) {
		at = tracemark_put_number(TRACEMARK_PUT(at, "(end_ctx="), number);
		at = TRACEMARK_PUT(at, ")\n");
	} else if (kind == TRACEMARK_IS_RAW) {
		at = TRACEMARK_PUT(at + snprintf(at, TRACEMARK_MAX_MARKER, "%.1022s", text), "\n");
	} else { /* the tag's first copy is a measure */
		size_t length = (size_t)(tracemark_put_text(at, TRACEMARK_MAX_TAG, file) - at);

		at = tracemark_put_text(at, TRACEMARK_MAX_TEXT - length, text);
		if (kind == TRACEMARK_IS_REAL)
			at += snprintf(at, 32, ": %s", (char *)(uintptr_t)number); /* NOLINT */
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
	return (size_t)(at - start);
}

#ifndef _WIN32
/* ---- Batches: a ring for each thread, which the recorder empties. ---- */

#define TRACEMARK_STRIDE (TRACEMARK_RING_SIZE / 4) /* a thread tends its ring this often */
#define TRACEMARK_FILL(ring) ((ring)->head - TRACEMARK_LOAD((ring)->tail))
#define TRACEMARK_IS_FULL(ring) (TRACEMARK_FILL(ring) > 3 * TRACEMARK_STRIDE - 2048)
#define TRACEMARK_SERVES(ring, now) ((ring) && (ring)->epoch == (now) && !(ring)->is_closed)
#define TRACEMARK_MIX(hash, word) (((hash) ^ (hash) >> 32 ^ (word)) * 0x9e3779b97f4a7c15u)

/* Gets a ring with room for a stride, if it can. A stuck recorder is waited for only once. */
static __attribute__((noinline, cold, unused)) int tracemark_tend(struct tracemark_thread *thread)
{
	const uint32_t link = TRACEMARK_LOAD(tracemark_self.links);
	struct tracemark_ring *ring = thread->ring;
	const int saved_errno = errno;
	int cancel_state, fd = -1, answer = 0;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	if (!TRACEMARK_SERVES(ring, thread->epoch)) {
		const int memfd = fd = TRACEMARK_MEMFD("tracemark-ring");

		tracemark_drop_ring(thread);
		thread->ring = ring = (struct tracemark_ring *)tracemark_share(fd, sizeof(*ring));
		if (ring) {
			ring->tid = (uint32_t)tracemark_syscall(SYS_gettid);
			ring->epoch = thread->epoch;
		}
		if ((answer = tracemark_ask(0, &fd, TRACEMARK_PATIENCE_MS / 10)) < 0)
			tracemark_drop_ring(thread);
		close(memfd);
		if (TRACEMARK_LOAD(tracemark_self.has_key))
			tracemark_set_key(tracemark_self.key, thread);
	} else if (TRACEMARK_FILL(ring) > TRACEMARK_STRIDE / 2 && ring->misses % 1024 == 0) {
		const int must_wait = TRACEMARK_IS_FULL(ring) && !ring->misses;

		answer = tracemark_ask(0, &fd, must_wait ? TRACEMARK_PATIENCE_MS : 0);
	}
	if (answer == -ECONNREFUSED)
		tracemark_attach(link);
	pthread_setcancelstate(cancel_state, &cancel_state);
	errno = saved_errno;
	if ((ring = thread->ring))
		ring->misses = TRACEMARK_IS_FULL(ring) ? ring->misses + 1 : 0;
	return ring && !ring->misses;
}

TRACEMARK_INLINE uint64_t tracemark_hash(uint64_t hash, int line, const char *name)
{
	const size_t length = line < 0 ? 0 : strlen(name);
	uint64_t word = line < 0 ? (uintptr_t)name : 0;

	hash = TRACEMARK_MIX(hash, (uint64_t)line << 40 | length << 20);
	for (size_t i = 0; i < length && length < 8; i++)
		word = word << 8 | (unsigned char)name[i];
	for (size_t i = 0; i < length && length >= 8; i += 8) {
		hash = TRACEMARK_MIX(hash, word);
		memcpy(&word, name + (i + 8 < length ? i : length - 8), 8);
	}
	return TRACEMARK_MIX(hash, word);
}

/* An entry is a time and a site; then a number, or a length and the text that defines the site. */
TRACEMARK_INLINE int tracemark_batch(struct tracemark_thread *thread, enum tracemark_kind kind,
				     const char *file, int line, uint64_t number, const char *text)
{
	uint64_t hash = 1, site = kind <= TRACEMARK_IS_END_CTX ? 0 : TRACEMARK_SITES, length = 0;
	const int interrupts = thread->is_batching++;
	int has_room;

	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	has_room = !interrupts &&
		   ((TRACEMARK_SERVES(thread->ring, thread->epoch) && !thread->ring->is_due) ||
		    tracemark_tend(thread));
	if (has_room) {
		struct tracemark_ring *ring = thread->ring;
		const uint32_t head = ring->head;
		uint64_t *entry = &ring->words[head % TRACEMARK_RING_SIZE / 8];

		if (kind <= TRACEMARK_IS_DURATION) { /* all ends are site 0 */
			hash = tracemark_hash((uintptr_t)file << 2 | (unsigned)kind, line, text);
			site = hash >> 52;
			site ^= ring->sites[site] && ring->sites[site] != hash; /* a second place */
		}
		if (site == TRACEMARK_SITES || ring->sites[site] != hash) {
			ring->sites[site] = hash;
			length = tracemark_put((char *)&entry[2], kind, file, line, number, text);
		}
		entry[0] = tracemark_now(1) << 16 | site | (length ? TRACEMARK_HAS_TEXT : 0);
		entry[1] = length ? length : number;
		TRACEMARK_STORE(ring->head, head + 16 + (uint32_t)(length + 7) / 8 * 8);
		ring->is_due = (head ^ ring->head) >= TRACEMARK_STRIDE;
	} else if (thread->ring) {
		__atomic_fetch_add(&thread->ring->dropped, 1, __ATOMIC_RELEASE);
	}
	TRACEMARK_STORE(thread->is_batching, interrupts);
	return has_room;
}
#endif /* !_WIN32 */

/* ---- The calls behind the macros ---- */

/* The result holds the epoch and the depth, and is the `number` of a scope's end. */
TRACEMARK_API uint64_t tracemark_mark(enum tracemark_kind kind, const char *file, int line,
				      uint64_t number, const char *text)
{
	struct tracemark_thread *thread = &tracemark_local;
	const uint32_t epoch = TRACEMARK_LOAD(tracemark_self.epoch);
	const uint32_t depth = thread->epoch == epoch ? thread->depth : 0;
	char out[TRACEMARK_MAX_MARKER];

	text = text ? text : "(null)";
	thread->epoch = epoch;
	thread->depth = depth;
	if (kind == TRACEMARK_IS_SCOPE || kind == TRACEMARK_IS_BEGIN) {
		number = TRACEMARK_ID(thread->depth++);
	} else if (kind == TRACEMARK_IS_END) {
		number = depth ? TRACEMARK_ID(--thread->depth) : TRACEMARK_INNERMOST_ID;
	} else if (kind == TRACEMARK_IS_END_SCOPE) {
		if (number >> 32 != epoch)
			return 0;
		thread->depth = (uint32_t)number;
		number = TRACEMARK_ID(thread->depth);
	} else if (kind == TRACEMARK_IS_DURATION && number >> 63) {
		number = 0;
	}
	if (TRACEMARK_LOAD(tracemark_self.mode) > TRACEMARK_MODE_TEXT
		    ? tracemark_batch(thread, kind, file, line, number, text)
		    : tracemark_write(out, tracemark_put(out, kind, file, line, number, text)))
		return (uint64_t)epoch << 32 | depth;
	thread->depth -= kind == TRACEMARK_IS_SCOPE;
	return 0;
}

/* A format that fails is written as it stands. */
TRACEMARK_API uint64_t tracemark_markf(enum tracemark_kind kind, const char *file, int line,
				       uint64_t number, const char *format, ...)
{
	char buffer[TRACEMARK_MAX_MARKER + 1], fact[TRACEMARK_MAX_MARKER];
	const char *text = format ? format : "(null)";
	const int saved_errno = errno;

	if (strchr(text, '%')) {
		void *locale = TRACEMARK_USE_C_LOCALE();
		va_list args;

		va_start(args, format);
		text = vsnprintf(buffer, sizeof(buffer), format, args) < 0 ? format : buffer;
		va_end(args);
		tracemark_uselocale(locale);
	}
	if (kind == TRACEMARK_IS_NAME) /* a recorder that comes later finds these two */
		TRACEMARK_SET_COMM(text);
	if (kind == TRACEMARK_IS_FACT)
		TRACEMARK_APPEND(tracemark_self.memfd, fact,
				 tracemark_put(fact, kind, file, line, 0, text));
	errno = saved_errno;
	if (kind >= TRACEMARK_IS_NAME && !tracemark_active())
		return 0;
	return kind == TRACEMARK_IS_TAG ? tracemark_mark(kind, text, 0, 0, file)
					: tracemark_mark(kind, file, line, number, text);
}

/* The `number` is the address of the fewest digits, of 15 or 17, that give the value back. */
TRACEMARK_API uint64_t tracemark_plot(const char *name, double value, const char *unit)
{
	const int saved_errno = errno;
	void *locale = TRACEMARK_USE_C_LOCALE();
	char digits[28];

	snprintf(digits, sizeof(digits), "%.15g", value);
	if (strtod(digits, NULL) < value || strtod(digits, NULL) > value)
		snprintf(digits, sizeof(digits), "%.17g", value);
	tracemark_uselocale(locale);
	errno = saved_errno;
	for (char *at = digits; *at; at++) /* Windows formats in the program's locale */
		*at = (char)(*at == ',' ? '.' : *at);
	return tracemark_mark(TRACEMARK_IS_REAL, unit, 'c', (uintptr_t)digits, name);
}

TRACEMARK_INLINE void tracemark_leave(const uint64_t *scope)
{
	if (TRACEMARK_RARELY(*scope != 0))
		tracemark_mark(TRACEMARK_IS_END_SCOPE, "", 0, *scope, "");
}

TRACEMARK_RESTORE_WARNINGS
#endif /* !TRACEMARK_DISABLE */
#endif /* TRACEMARK_H */
