/* The markers of `--graphics`, for both APIs. docs/markers.md has their syntax. */
#pragma once

#include <stddef.h>

#include "presents/mark.h"

/* ---- Calls. Their names must be literals. ---- */

/* Each is a declaration, and makes a zone of the rest of the scope. A NULL name makes none. */
#define MARK_CALL(name) \
	__attribute__((cleanup(mark_call_end), unused)) const uint64_t zone = mark_call_begin(name)
#define MARK_CALL_IF_SLOW(name)                            \
	__attribute__((cleanup(watched_call_end), unused)) \
	const struct watched_call watched = { name, read_ticks() }

/* A call that is only marked if it is slow must take this long. */
#define SLOW_CALL_NS 250000
/* No counter that read_ticks() reads is slower than this in that time. */
#ifdef __aarch64__
#define SLOW_CALL_TICKS 250
#else
#define SLOW_CALL_TICKS 100000
#endif

struct watched_call {
	const char *name;
	uint64_t start;
};

uint64_t monotonic_ns(void);

/* One marker in place of two, for a call that has just ended. */
void mark_call_since(const char *name, uint64_t start_ns);
void mark_call_if_slow(const char *name, uint64_t ticks);

/* The quickest clock, since each draw reads it twice. */
static inline uint64_t read_ticks(void)
{
#if defined(__x86_64__) || defined(__i386__)
	return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
	uint64_t ticks;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
#else
	return monotonic_ns();
#endif
}

static inline void watched_call_end(const struct watched_call *call)
{
	const int64_t ticks = (int64_t)(read_ticks() - call->start);

	if (__builtin_expect(ticks >= SLOW_CALL_TICKS, 0))
		mark_call_if_slow(call->name, (uint64_t)ticks);
}

/* For the zone that made them. A program can name a pipeline only afterwards. */
void mark_pipelines(uint64_t handle, uint32_t count, uint32_t cache_hits, uint32_t cache_misses);
void mark_pipeline_name(uint64_t handle, const char *name);

/* ---- The GPU's time ---- */

#define LABEL_SIZE 64
#define DEEPEST_LABEL 32
#define NO_TICKS UINT64_MAX

/* A Vulkan queue or a GL context. */
struct gpu_track {
	char name[96]; /* "DEVICE: QUEUE" */
	double period; /* ns for each tick */
	uint32_t bits;
	uint64_t calibrated_at;
};

struct submission {
	uint64_t time;
	uint32_t tid;
};

/* The labels that have begun on the GPU. Starts zeroed. */
struct label_stack {
	struct {
		char name[LABEL_SIZE];
		uint64_t ticks;
	} open[DEEPEST_LABEL];
	uint32_t depth; /* which may be more than those */
};

/* Shortens what the driver calls it, and numbers the process's devices after the first. */
void name_device(char *name, size_t size, const char *given);
/* Cuts a long one between characters. */
void copy_label(char label[static LABEL_SIZE], const char *given, size_t most);
struct submission submission_now(void);

typedef bool counter_reader(void *context, uint64_t *ticks);

/* Call it before each result is reported. It reads the counter only now and then. */
void track_calibrate(struct gpu_track *track, counter_reader *read_counter, void *context);
void mark_job(const struct gpu_track *track, uint64_t start, uint64_t end,
	      struct submission submission);
/* Says why a track's work has no times. */
void mark_untimed(const char *track, const char *reason);

/* A label is reported at its end, unless either of its times is NO_TICKS. */
void label_begin(struct label_stack *stack, const char name[static LABEL_SIZE], uint64_t ticks);
void label_end(struct label_stack *stack, const struct gpu_track *track, uint64_t ticks);
