/*
 * gpuvis_trace_utils.h: the interface of gpuvis's header, on top of tracemark.h.
 * SPDX-License-Identifier: MIT
 *
 * Source that was written for gpuvis builds unchanged, as C or C++. Its markers go to tracemark's
 * recorder if there is one, and otherwise to the top-level trace_marker.
 *
 * GPUVIS_TRACE_IMPLEMENTATION is accepted, and not needed. GPUVIS_TRACE_UTILS_DISABLE, which
 * TRACEMARK_DISABLE and any system but Linux imply, leaves functions that do nothing.
 */
#ifndef _GPUVIS_TRACE_UTILS_H_
#define _GPUVIS_TRACE_UTILS_H_

#if (!defined(__linux__) || defined(TRACEMARK_DISABLE)) && !defined(GPUVIS_TRACE_UTILS_DISABLE)
#define GPUVIS_TRACE_UTILS_DISABLE
#endif

#include <inttypes.h> /* for callers, who get it from gpuvis's header */
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __GNUC__
#define GPUVIS_ATTR_PRINTF(text, first) __attribute__((format(printf, text, first)))
#pragma GCC diagnostic push
#ifdef __cplusplus
#pragma GCC diagnostic ignored "-Wold-style-cast"
#pragma GCC diagnostic ignored "-Wzero-as-null-pointer-constant"
#endif
#else
#define GPUVIS_ATTR_PRINTF(text, first)
#endif

#ifndef TRACE_BUF_SIZE
#define TRACE_BUF_SIZE 1024
#endif

/* Negative if markers have nowhere to go. The first marker calls it too. */
static inline int gpuvis_trace_init(void);
/* Writes the counted calls, and closes trace_marker. No other thread may be marking. */
static inline void gpuvis_trace_shutdown(void);
/* -1 if tracing is not set up, 0 if it is off, 1 if it is on. */
static inline int gpuvis_tracing_on(void);
/* Monotonic nanoseconds. */
static inline uint64_t gpuvis_gettime_u64(void);
/* "" if tracefs is not mounted. */
static inline const char *gpuvis_get_tracefs_dir(void);
/* Returns `path`, or NULL if there is no tracefs or no room. */
static inline const char *gpuvis_get_tracefs_filename(char *path, size_t size, const char *file);

/*
 * A flight recorder of this process's own, which ends when it does. These run `tracemark` from the
 * PATH, wait for it, and return 0 or -1. `kb` is the kernel's buffer for each CPU, or 0. A capture
 * is PROGRAM_YYYY-MM-DD_HH-MM-SS.dat, in the folder that was current at the start; `filename` may
 * be NULL.
 */
static inline int gpuvis_start_tracing(unsigned kb);
static inline int gpuvis_trigger_capture_and_keep_tracing(char *filename, size_t size);
static inline int gpuvis_stop_tracing(void);

/*
 * These and their _vprintf twins return the bytes written, or -1. gpuvis's keys in the text keep
 * their meaning. A negative duration ends at the marker, and a positive one begins there.
 */
static inline int gpuvis_trace_printf(const char *format, ...) GPUVIS_ATTR_PRINTF(1, 2);
static inline int gpuvis_trace_duration_printf(float ms, const char *format, ...)
	GPUVIS_ATTR_PRINTF(2, 3);
static inline int gpuvis_trace_begin_ctx_printf(unsigned ctx, const char *format, ...)
	GPUVIS_ATTR_PRINTF(2, 3);
static inline int gpuvis_trace_end_ctx_printf(unsigned ctx, const char *format, ...)
	GPUVIS_ATTR_PRINTF(2, 3);

/* A zone with its own two ends. In C++ these are also guards. The first does not copy its name. */
struct GpuvisTraceBlock;
struct GpuvisTraceBlockf;
static inline void gpuvis_trace_block_begin(struct GpuvisTraceBlock *block, const char *name);
static inline void gpuvis_trace_block_end(struct GpuvisTraceBlock *block);
static inline void gpuvis_trace_blockf_begin(struct GpuvisTraceBlockf *block, const char *format,
					     ...) GPUVIS_ATTR_PRINTF(2, 3);
static inline void gpuvis_trace_blockf_vbegin(struct GpuvisTraceBlockf *block, const char *format,
					      va_list args) GPUVIS_ATTR_PRINTF(2, 0);
static inline void gpuvis_trace_blockf_end(struct GpuvisTraceBlockf *block);

#ifdef GPUVIS_TRACE_UTILS_DISABLE
#define GPUVIS_TRACE_BLOCK(name)
#define GPUVIS_TRACE_BLOCKF(...)
#define GPUVIS_COUNT_HOT_FUNC_CALLS()
#else
/* A zone to the end of the scope: (name) or (format, ...). */
#define GPUVIS_TRACE_BLOCK(name)                                 \
	__attribute__((unused, cleanup(tracemark_gpuvis_leave))) \
	const struct tracemark_gpuvis_scope                      \
	TRACEMARK_UNIQUE(__COUNTER__) = tracemark_gpuvis_enter(name, __FILE__, __LINE__)
#define GPUVIS_TRACE_BLOCKF(...) TRACEMARK_GPUVIS_BLOCKF(TRACEMARK_UNIQUE(__COUNTER__), __VA_ARGS__)
/* See tracemark_calls.h. Some callers rely on the semicolon. */
#define GPUVIS_COUNT_HOT_FUNC_CALLS() tracemark_gpuvis_count(__func__, __FILE__, __LINE__);
#endif

/* ---- That is the whole interface. ---- */

struct GpuvisTraceBlock {
	uint64_t m_t0;
	const char *m_str; /* NULL unless the block is open */
	uint64_t m_ctx;	   /* 0 unless tracemark's recorder has its beginning */
#ifdef __cplusplus
	GpuvisTraceBlock() : m_t0(0), m_str(NULL), m_ctx(0)
	{
	}

	GpuvisTraceBlock(const char *name) : m_t0(0), m_str(NULL), m_ctx(0)
	{
		gpuvis_trace_block_begin(this, name);
	}

	~GpuvisTraceBlock()
	{
		gpuvis_trace_block_end(this);
	}
#endif
};

struct GpuvisTraceBlockf {
	struct GpuvisTraceBlock m_block;
	char m_buf[TRACE_BUF_SIZE];
#ifdef __cplusplus
	GpuvisTraceBlockf() : m_block()
	{
	}

	GPUVIS_ATTR_PRINTF(2, 3) GpuvisTraceBlockf(const char *format, ...) : m_block()
	{
		va_list args;

		va_start(args, format);
		gpuvis_trace_blockf_vbegin(this, format, args);
		va_end(args);
	}

	~GpuvisTraceBlockf()
	{
		gpuvis_trace_blockf_end(this);
	}
#endif
};

#ifdef GPUVIS_TRACE_UTILS_DISABLE

static inline int gpuvis_trace_init(void)
{
	return -1;
}

static inline void gpuvis_trace_shutdown(void)
{
}

static inline int gpuvis_tracing_on(void)
{
	return -1;
}

static inline int gpuvis_start_tracing(unsigned kb)
{
	(void)kb;
	return 0;
}

static inline int gpuvis_trigger_capture_and_keep_tracing(char *filename, size_t size)
{
	if (filename && size)
		filename[0] = '\0';
	return 0;
}

static inline int gpuvis_stop_tracing(void)
{
	return 0;
}

static inline uint64_t gpuvis_gettime_u64(void)
{
	return 0;
}

static inline const char *gpuvis_get_tracefs_dir(void)
{
	return "";
}

static inline const char *gpuvis_get_tracefs_filename(char *path, size_t size, const char *file)
{
	(void)path, (void)size, (void)file;
	return NULL;
}

static inline void gpuvis_trace_block_begin(struct GpuvisTraceBlock *block, const char *name)
{
	(void)block, (void)name;
}

static inline void gpuvis_trace_block_end(struct GpuvisTraceBlock *block)
{
	(void)block;
}

static inline void gpuvis_trace_blockf_vbegin(struct GpuvisTraceBlockf *block, const char *format,
					      va_list args)
{
	(void)block, (void)format, (void)args;
}

#define TRACEMARK_GPUVIS_SEND(key, value, format, args) \
	((void)(value), (void)(format), (void)(args), 0)

#else /* enabled */

#if __has_include("tracemark_calls.h")
#include "tracemark_calls.h"
#else /* in the source tree */
#include "../tracemark_calls.h"
#endif

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#ifdef GPUVIS_TRACE_IMPLEMENTATION
#include <stdbool.h> /* likewise for callers */
#endif
#include <stdio.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TRACEMARK_GPUVIS_UNOPENED (-2)
#define TRACEMARK_GPUVIS_PATH_SIZE 4096
#define TRACEMARK_GPUVIS_MAX_TEXT 1022
#define TRACEMARK_GPUVIS_SEND tracemark_gpuvis_send
#define TRACEMARK_GPUVIS_BLOCKF(text, ...) \
	char text[TRACE_BUF_SIZE];         \
	GPUVIS_TRACE_BLOCK(tracemark_gpuvis_name(text, __VA_ARGS__))

struct tracemark_gpuvis {
	struct tracemark_file marker; /* the top-level trace_marker, -1, or not yet opened */
	int lock;
	pthread_once_t once;
	const char *mount; /* of tracefs in an unusual place, or NULL */
};

extern struct tracemark_gpuvis tracemark_gpuvis_self TRACEMARK_SHARED_AS("tracemark_gpuvis_2");
struct tracemark_gpuvis tracemark_gpuvis_self = {
	{ TRACEMARK_GPUVIS_UNOPENED, 0, 0 }, 0, PTHREAD_ONCE_INIT, NULL
};

static inline uint64_t gpuvis_gettime_u64(void)
{
	return tracemark_time_ns();
}

static inline int tracemark_is_tracefs(const char *path)
{
	struct statfs status;

	return statfs(path, &status) == 0 && status.f_type == 0x74726163; /* TRACEFS_MAGIC */
}

static inline void tracemark_gpuvis_search_mounts(void)
{
	static char path[TRACEMARK_GPUVIS_PATH_SIZE];
	FILE *mounts = fopen("/proc/self/mounts", "re");
	char type[16];

	while (mounts && !tracemark_gpuvis_self.mount &&
	       fscanf(mounts, "%*s %4095s %15s%*[^\n]", path, type) == 2)
		if (strcmp(type, "tracefs") == 0 && tracemark_is_tracefs(path))
			tracemark_gpuvis_self.mount = path;
	if (mounts)
		fclose(mounts);
}

static inline const char *gpuvis_get_tracefs_dir(void)
{
	if (tracemark_is_tracefs("/sys/kernel/tracing"))
		return "/sys/kernel/tracing";
	if (tracemark_is_tracefs("/sys/kernel/debug/tracing"))
		return "/sys/kernel/debug/tracing";
	pthread_once(&tracemark_gpuvis_self.once, tracemark_gpuvis_search_mounts);
	return tracemark_gpuvis_self.mount ? tracemark_gpuvis_self.mount : "";
}

static inline const char *gpuvis_get_tracefs_filename(char *path, size_t size, const char *file)
{
	const char *folder = gpuvis_get_tracefs_dir();

	return folder[0] && (size_t)snprintf(path, size, "%s/%s", folder, file) < size ? path
										       : NULL;
}

static __attribute__((noinline, cold, unused)) int tracemark_gpuvis_open(const char *file,
									 int flags)
{
	char path[TRACEMARK_GPUVIS_PATH_SIZE];
	const int saved_errno = errno;
	const int fd =
		gpuvis_get_tracefs_filename(path, sizeof(path), file) ? open(path, flags) : -1;

	if (fd >= 0)
		fcntl(fd, F_SETFD, FD_CLOEXEC); /* strict C hides O_CLOEXEC */
	errno = saved_errno;
	return fd;
}

/* Opens the file anew unless it is still ours. The program may have closed it. */
static __attribute__((noinline, cold, unused)) int tracemark_gpuvis_reopen(void)
{
	struct tracemark_gpuvis *self = &tracemark_gpuvis_self;
	const int saved_errno = errno;

	/* The holder may be the code that a signal handler has interrupted. */
	for (int waited_ms = 0; TRACEMARK_SWAP(self->lock, 1); waited_ms++) {
		if (waited_ms == TRACEMARK_PATIENCE_MS / 10)
			return -1;
		tracemark_nap();
	}
	if (!tracemark_holds(&self->marker))
		tracemark_keep(&self->marker, tracemark_gpuvis_open("trace_marker", O_WRONLY));
	TRACEMARK_STORE(self->lock, 0);
	errno = saved_errno;
	return TRACEMARK_LOAD(self->marker.fd);
}

static inline int tracemark_gpuvis_marker(void)
{
	const int fd = TRACEMARK_LOAD(tracemark_gpuvis_self.marker.fd);

	return fd == TRACEMARK_GPUVIS_UNOPENED ? tracemark_gpuvis_reopen() : fd;
}

static inline int tracemark_gpuvis_checked_marker(void)
{
	const int fd = tracemark_gpuvis_marker();

	return fd < 0 || tracemark_holds(&tracemark_gpuvis_self.marker) ? fd
									: tracemark_gpuvis_reopen();
}

/* After tracemark_calls.h has written its last runs. */
static __attribute__((destructor(101))) void tracemark_gpuvis_close(void)
{
	tracemark_keep(&tracemark_gpuvis_self.marker, -1);
	TRACEMARK_STORE(tracemark_gpuvis_self.marker.fd, TRACEMARK_GPUVIS_UNOPENED);
}

static inline int gpuvis_trace_init(void)
{
	return tracemark_active() ? 0 : tracemark_gpuvis_marker();
}

static inline void gpuvis_trace_shutdown(void)
{
	tracemark_flush_calls();
	tracemark_gpuvis_close();
}

static inline int gpuvis_tracing_on(void)
{
	char state;
	int fd, is_read;

	if (tracemark_active())
		return 1;
	fd = tracemark_gpuvis_open("tracing_on", O_RDONLY);
	if (fd < 0)
		return -1;
	is_read = read(fd, &state, 1) == 1;
	close(fd);
	return is_read ? state != '0' : -1;
}

/* Writes the text and then `keys`, for which a long text makes room. */
static __attribute__((noinline, unused))
GPUVIS_ATTR_PRINTF(2, 0) int tracemark_gpuvis_write(const char *keys, const char *format,
						    va_list args)
{
	char text[TRACEMARK_GPUVIS_MAX_TEXT + 1];
	const struct tracemark_marker marker = {
		TRACEMARK_UNTAGGED_TEXT, text, 0, NULL, 0, 0, "", ""
	};
	const size_t key_length = strlen(keys);
	const int saved_errno = errno;
	int length = vsnprintf(text, sizeof(text) - key_length, format, args);

	if (length >= 0) {
		length = (int)(strlen(text) + key_length);
		memcpy(text + length - key_length, keys, key_length + 1);
	}
	if (length <= 0)
		length = -1;
	else if (!tracemark_active())
		length = (int)write(tracemark_gpuvis_checked_marker(), text, (size_t)length);
	else if (!tracemark_send(&marker))
		length = -1;
	errno = saved_errno;
	return length;
}

/* `key` may be NULL. */
static inline GPUVIS_ATTR_PRINTF(3, 0) int tracemark_gpuvis_send(const char *key, long long value,
								 const char *format, va_list args)
{
	char keys[48] = "";

	if (gpuvis_trace_init() < 0)
		return -1;
	if (key)
		snprintf(keys, sizeof(keys), " (%s=%lld)", key, value);
	return tracemark_gpuvis_write(keys, format, args);
}

static inline void tracemark_gpuvis_end_block(const char *name, uint64_t start)
{
	gpuvis_trace_printf("%.960s (lduration=-%llu)", name,
			    TRACEMARK_WIDE(tracemark_time_ns() - start));
}

struct tracemark_gpuvis_scope {
	uint64_t zone;	  /* for tracemark's recorder */
	const char *name; /* for trace_marker, or NULL */
	uint64_t start;
};

static inline struct tracemark_gpuvis_scope tracemark_gpuvis_enter(const char *name,
								   const char *file, int line)
{
	struct tracemark_gpuvis_scope scope = { 0, NULL, 0 };

	if (tracemark_active()) {
		scope.zone = tracemark_begin(TRACEMARK_SCOPED, file, line, name, 0);
	} else if (tracemark_gpuvis_marker() >= 0) {
		scope.name = name;
		scope.start = tracemark_time_ns();
	}
	return scope;
}

static inline void tracemark_gpuvis_leave(const struct tracemark_gpuvis_scope *scope)
{
	tracemark_leave(&scope->zone);
	if (scope->name)
		tracemark_gpuvis_end_block(scope->name, scope->start);
}

static inline GPUVIS_ATTR_PRINTF(2, 0) const
	char *tracemark_gpuvis_vname(char *text, const char *format, va_list args)
{
	if (gpuvis_trace_init() < 0 || vsnprintf(text, TRACE_BUF_SIZE, format, args) < 0)
		text[0] = '\0';
	return text;
}

static inline GPUVIS_ATTR_PRINTF(2, 3) const
	char *tracemark_gpuvis_name(char *text, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	tracemark_gpuvis_vname(text, format, args);
	va_end(args);
	return text;
}

/* Blocks with their own ends may cross, or change threads, so they are ctx zones. */
static inline void gpuvis_trace_block_begin(struct GpuvisTraceBlock *block, const char *name)
{
	block->m_t0 = tracemark_time_ns();
	block->m_str = name;
	block->m_ctx = (uintptr_t)block ^ block->m_t0 << 32;
	if (!tracemark_active() || !tracemark_keyedf(TRACEMARK_TAG_CTX_ZONE, block->m_ctx, "", 0,
						     "%s", name ? name : "(null)"))
		block->m_ctx = 0;
}

static inline void gpuvis_trace_block_end(struct GpuvisTraceBlock *block)
{
	if (block->m_ctx)
		TRACEMARK_END_CTX(block->m_ctx);
	else if (block->m_str)
		tracemark_gpuvis_end_block(block->m_str, block->m_t0);
	block->m_ctx = 0;
	block->m_str = NULL;
}

static inline void gpuvis_trace_blockf_vbegin(struct GpuvisTraceBlockf *block, const char *format,
					      va_list args)
{
	gpuvis_trace_block_begin(&block->m_block,
				 tracemark_gpuvis_vname(block->m_buf, format, args));
}

static inline void tracemark_gpuvis_write_run(const struct tracemark_run *run, long tid,
					      const char *file, int line)
{
	(void)file, (void)line;
	if (run->calls)
		gpuvis_trace_printf("%.900s calls:%u (lduration=%llu tid=%ld offset=-%llu)",
				    run->name, run->calls,
				    TRACEMARK_WIDE(run->last - run->first + 1), tid,
				    TRACEMARK_WIDE(tracemark_time_ns() - run->first));
}

static inline void tracemark_gpuvis_count(const char *name, const char *file, int line)
{
	if (tracemark_active())
		tracemark_count(name, file, line, tracemark_mark_run);
	else if (tracemark_gpuvis_marker() >= 0)
		tracemark_count(name, file, line, tracemark_gpuvis_write_run);
}

/* Strict C hides these. */
extern char **tracemark_environment __asm__("environ");
extern struct tm *tracemark_localtime(const time_t *when, struct tm *parts) __asm__("localtime_r");
#define TRACEMARK_AT_FDCWD (-100L)
#define TRACEMARK_RENAME_NOREPLACE 1L

/*
 * Runs `tracemark VERB --name OURS ARGUMENT...`, and gives the first line that it prints, or "".
 * That tells of success, since the program may be collecting its children's statuses itself.
 */
static __attribute__((noinline, cold, unused)) void
tracemark_gpuvis_run(const char *verb, const char *const *arguments, char *line, size_t size)
{
	char name[32];
	const char *words[20] = { "tracemark", verb, "--name", name, NULL };
	char *argv[20];
	posix_spawn_file_actions_t actions;
	size_t length = 0;
	ssize_t count;
	pid_t child = 0;
	int ends[2];

	line[0] = '\0';
	snprintf(name, sizeof(name), "gpuvis-%d", getpid());
	for (size_t i = 0; arguments && arguments[i]; i++)
		words[4 + i] = arguments[i];
	memcpy(argv, words, sizeof(argv));
	/* A setuid program must not run what its caller's PATH names. */
	if (getuid() != geteuid() || getgid() != getegid() ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return;
	if (posix_spawn_file_actions_init(&actions) == 0) {
		if (posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) != 0 ||
		    posix_spawnp(&child, argv[0], &actions, NULL, argv, tracemark_environment) != 0)
			child = 0;
		posix_spawn_file_actions_destroy(&actions);
	}
	close(ends[1]);
	do {
		count = read(ends[0], line + length, size - 1 - length);
		length += count > 0 ? (size_t)count : 0;
	} while (count > 0 || (count < 0 && errno == EINTR));
	while (child && waitpid(child, NULL, 0) < 0 && errno == EINTR)
		continue;
	close(ends[0]);
	line[length] = '\0';
	line[strcspn(line, "\n")] = '\0';
}

static inline int tracemark_gpuvis_is_recording(void)
{
	const char *const arguments[] = { "--quiet", NULL };
	char line[64];

	tracemark_gpuvis_run("status", arguments, line, sizeof(line));
	return line[0] != '\0';
}

static inline int gpuvis_start_tracing(unsigned kb)
{
	char pid[16], output[32], buffer[16], line[8];
	const char *const arguments[] = { "-p",	 pid,	    "-o", output,	    "--before",
					  "10s", "--after", "0",  kb ? "-b" : NULL, buffer,
					  NULL };

	snprintf(pid, sizeof(pid), "%d", getpid());
	snprintf(output, sizeof(output), "gpuvis-%s.dat", pid);
	snprintf(buffer, sizeof(buffer), "%u", kb);
	if (!tracemark_gpuvis_is_recording())
		tracemark_gpuvis_run("start", arguments, line, sizeof(line));
	return tracemark_gpuvis_is_recording() ? 0 : -1;
}

/* Puts PROGRAM_YYYY-MM-DD_HH-MM-SS.dat at `name`, which has room for 300 bytes. */
static inline void tracemark_gpuvis_name_capture(char *name)
{
	char program[TRACEMARK_GPUVIS_PATH_SIZE] = "", date[32] = "";
	const time_t now = time(NULL);
	const char *slash;
	struct tm parts;

	tracemark_syscall(SYS_readlinkat, TRACEMARK_AT_FDCWD, "/proc/self/exe", program,
			  sizeof(program) - 1);
	slash = strrchr(program, '/');
	if (tracemark_localtime(&now, &parts))
		strftime(date, sizeof(date), "%Y-%m-%d_%H-%M-%S", &parts);
	snprintf(name, 300, "%.200s_%s.dat", slash ? slash + 1 : "program", date);
}

static inline int gpuvis_trigger_capture_and_keep_tracing(char *filename, size_t size)
{
	char saved[TRACEMARK_GPUVIS_PATH_SIZE], path[TRACEMARK_GPUVIS_PATH_SIZE + 300], own[32];
	const char *slash, *result;
	size_t folder;

	if (filename && size)
		filename[0] = '\0';
	tracemark_flush_calls();
	tracemark_gpuvis_run("snapshot", NULL, saved, sizeof(saved));
	slash = strrchr(saved, '/');
	snprintf(own, sizeof(own), "/gpuvis-%d-", getpid());
	if (!slash || strncmp(slash, own, strlen(own)) != 0)
		return -1;
	folder = (size_t)(slash + 1 - saved);
	memcpy(path, saved, folder);
	/* If the program has changed its folder, the name alone would not lead there. */
	result = access(slash + 1, F_OK) == 0 ? path + folder : path;
	/* An earlier capture may have this second's name. */
	for (int tries = 0;; tries++) {
		tracemark_gpuvis_name_capture(path + folder);
		if (tracemark_syscall(SYS_renameat2, TRACEMARK_AT_FDCWD, saved, TRACEMARK_AT_FDCWD,
				      path, TRACEMARK_RENAME_NOREPLACE) == 0 ||
		    (errno == EINVAL && link(saved, path) == 0 && unlink(saved) == 0))
			break;
		if (errno != EEXIST || tries == 100)
			return -1;
		poll(NULL, 0, 50);
	}
	if (filename && strlen(result) < size)
		memcpy(filename, result, strlen(result) + 1);
	return !filename || strlen(result) < size ? 0 : -1;
}

static inline int gpuvis_stop_tracing(void)
{
	char line[8];

	if (!tracemark_gpuvis_is_recording())
		return -1;
	tracemark_gpuvis_run("stop", NULL, line, sizeof(line));
	return tracemark_gpuvis_is_recording() ? -1 : 0;
}

#endif /* enabled */

static inline GPUVIS_ATTR_PRINTF(1, 0) int gpuvis_trace_vprintf(const char *format, va_list args)
{
	return TRACEMARK_GPUVIS_SEND(NULL, 0, format, args);
}

/* As whole nanoseconds, which no locale gives a comma. */
static inline GPUVIS_ATTR_PRINTF(2, 0) int gpuvis_trace_duration_vprintf(float ms,
									 const char *format,
									 va_list args)
{
	const double ns = ms > -1e11f && ms < 1e11f ? (double)ms * 1e6 : 0;

	return TRACEMARK_GPUVIS_SEND("lduration", (long long)(ns < 0 ? ns - 0.5 : ns + 0.5), format,
				     args);
}

static inline GPUVIS_ATTR_PRINTF(2, 0) int gpuvis_trace_begin_ctx_vprintf(unsigned ctx,
									  const char *format,
									  va_list args)
{
	return TRACEMARK_GPUVIS_SEND("begin_ctx", ctx, format, args);
}

static inline GPUVIS_ATTR_PRINTF(2, 0) int gpuvis_trace_end_ctx_vprintf(unsigned ctx,
									const char *format,
									va_list args)
{
	return TRACEMARK_GPUVIS_SEND("end_ctx", ctx, format, args);
}

/* The body of a function with a `format` and an ellipsis, whose twin takes `args`. */
#define TRACEMARK_GPUVIS_FORWARD(call) \
	va_list args;                  \
	int length;                    \
	va_start(args, format);        \
	length = call;                 \
	va_end(args);                  \
	return length

static inline int gpuvis_trace_printf(const char *format, ...)
{
	TRACEMARK_GPUVIS_FORWARD(gpuvis_trace_vprintf(format, args));
}

static inline int gpuvis_trace_duration_printf(float ms, const char *format, ...)
{
	TRACEMARK_GPUVIS_FORWARD(gpuvis_trace_duration_vprintf(ms, format, args));
}

static inline int gpuvis_trace_begin_ctx_printf(unsigned ctx, const char *format, ...)
{
	TRACEMARK_GPUVIS_FORWARD(gpuvis_trace_begin_ctx_vprintf(ctx, format, args));
}

static inline int gpuvis_trace_end_ctx_printf(unsigned ctx, const char *format, ...)
{
	TRACEMARK_GPUVIS_FORWARD(gpuvis_trace_end_ctx_vprintf(ctx, format, args));
}

static inline void gpuvis_trace_blockf_begin(struct GpuvisTraceBlockf *block, const char *format,
					     ...)
{
	va_list args;

	va_start(args, format);
	gpuvis_trace_blockf_vbegin(block, format, args);
	va_end(args);
}

static inline void gpuvis_trace_blockf_end(struct GpuvisTraceBlockf *block)
{
	if (block->m_block.m_str) /* the block may have been copied, as by a return */
		block->m_block.m_str = block->m_buf;
	gpuvis_trace_block_end(&block->m_block);
}

#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif
#endif /* _GPUVIS_TRACE_UTILS_H_ */
