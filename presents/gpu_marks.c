#include "presents/gpu_marks.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define TRACEMARK_DISABLE /* only mark.c has the code; this file needs the letters */
#include "libmarker/tracemark_support.h"

#define CALIBRATION_INTERVAL_NS 100000000
#define CALIBRATION_READINGS 3
#define ARGUMENTS_SIZE 256

/* When the library was loaded, by both clocks. */
static uint64_t first_ticks, first_ns;

uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static __attribute__((constructor)) void read_both_clocks(void)
{
	first_ns = monotonic_ns();
	first_ticks = read_ticks();
}

void mark_call_since(const char *name, uint64_t start_ns)
{
	mark_duration(name, monotonic_ns() - start_ns);
}

void mark_call_if_slow(const char *name, uint64_t ticks)
{
	const int64_t all_ticks = (int64_t)(read_ticks() - first_ticks);
	const double share = (double)ticks / (double)all_ticks;
	const double ns = share * (double)(monotonic_ns() - first_ns);

	if (ns >= SLOW_CALL_NS && share <= 1)
		mark_duration(name, (uint64_t)ns);
}

void mark_pipelines(uint64_t handle, uint32_t count, uint32_t cache_hits, uint32_t cache_misses)
{
	char arguments[ARGUMENTS_SIZE], text[96] = "";

	if (count > 1 && cache_hits + cache_misses)
		snprintf(text, sizeof(text), "%" PRIu32 " pipelines, %" PRIu32 " from the cache",
			 count, cache_hits);
	else if (count > 1)
		snprintf(text, sizeof(text), "%" PRIu32 " pipelines", count);
	else if (cache_hits + cache_misses)
		snprintf(text, sizeof(text), "cache %s", cache_hits ? "hit" : "miss");
	snprintf(arguments, sizeof(arguments), "%c %" PRIx64, TRACEMARK_VERB_PIPELINE, handle);
	mark_gpu_tag(text, arguments);
}

void mark_pipeline_name(uint64_t handle, const char *name)
{
	char arguments[ARGUMENTS_SIZE];

	snprintf(arguments, sizeof(arguments), "%c %" PRIx64, TRACEMARK_VERB_PIPELINE_NAME, handle);
	mark_gpu_tag(name, arguments);
}

void name_device(char *name, size_t size, const char *given)
{
	static uint32_t devices;
	const uint32_t number = __atomic_add_fetch(&devices, 1, __ATOMIC_RELAXED);
	const char *details = strstr(given, " (");
	const size_t length = details ? (size_t)(details - given) : strlen(given),
		     most = size - sizeof(" #4294967295");
	const int end = snprintf(name, size, "%.*s", (int)(length < most ? length : most), given);

	if (number > 1)
		snprintf(name + end, size - (size_t)end, " #%" PRIu32, number);
}

void copy_label(char label[static LABEL_SIZE], const char *given, size_t most)
{
	size_t length = strnlen(given, most < LABEL_SIZE ? most : LABEL_SIZE);

	if (length == LABEL_SIZE)
		for (length--; length && (given[length] & 0xc0) == 0x80;)
			length--;
	*(char *)mempcpy(label, given, length) = '\0';
}

/* A child of fork() cannot use its parent's devices, so the id is never stale where it matters. */
static uint32_t own_tid(void)
{
	static __thread uint32_t tid;

	if (!tid)
		tid = (uint32_t)syscall(SYS_gettid);
	return tid;
}

struct submission submission_now(void)
{
	return (struct submission){ monotonic_ns(), own_tid() };
}

/* Of a few readings, the quickest says best when it was taken. */
void track_calibrate(struct gpu_track *track, counter_reader *read_counter, void *context)
{
	uint64_t now = monotonic_ns(), shortest = UINT64_MAX, best_ticks = 0, best_time = 0, ticks;
	char arguments[ARGUMENTS_SIZE];

	if (now - track->calibrated_at < CALIBRATION_INTERVAL_NS)
		return;
	track->calibrated_at = now;
	for (int i = 0; i < CALIBRATION_READINGS; i++) {
		const uint64_t before = now;

		if (!read_counter(context, &ticks)) {
			mark_untimed(track->name, "its clock cannot be read");
			return;
		}
		now = monotonic_ns();
		if (now - before < shortest) {
			shortest = now - before;
			best_ticks = ticks;
			best_time = before + shortest / 2;
		}
	}
	snprintf(arguments, sizeof(arguments),
		 "%c %" PRIx64 " %" PRIu64 " %" PRIu32 " %" PRIu64 " %" PRIu64,
		 TRACEMARK_VERB_CALIBRATE, best_ticks, (uint64_t)(track->period * 1e9), track->bits,
		 best_time, now);
	mark_gpu_tag(track->name, arguments);
}

/* Jobs and labels are too many for snprintf(). Returns the end, where it leaves a NUL. */
static char *put_hex(char *at, uint64_t value)
{
	*at++ = ' ';
	for (int shift = (63 - __builtin_clzll(value | 1)) / 4 * 4; shift >= 0; shift -= 4)
		*at++ = "0123456789abcdef"[value >> shift & 15];
	*at = '\0';
	return at;
}

void mark_job(const struct gpu_track *track, uint64_t start, uint64_t end,
	      struct submission submission)
{
	const uint64_t numbers[] = { start,	     end,      submission.time, monotonic_ns(),
				     submission.tid, own_tid() };
	char arguments[ARGUMENTS_SIZE], *at = arguments;

	*at++ = TRACEMARK_VERB_JOB;
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		at = put_hex(at, numbers[i]);
	mark_gpu_tag(track->name, arguments);
}

void mark_untimed(const char *track, const char *reason)
{
	char text[ARGUMENTS_SIZE];

	snprintf(text, sizeof(text), "no GPU time on \"%s\": %s", track, reason);
	mark_gpu_tag(text, (const char[]){ TRACEMARK_VERB_UNTIMED, 0 });
}

void label_begin(struct label_stack *stack, const char name[static LABEL_SIZE], uint64_t ticks)
{
	if (stack->depth < DEEPEST_LABEL) {
		memcpy(stack->open[stack->depth].name, name, LABEL_SIZE);
		stack->open[stack->depth].ticks = ticks;
	}
	stack->depth++;
}

void label_end(struct label_stack *stack, const struct gpu_track *track, uint64_t ticks)
{
	char arguments[ARGUMENTS_SIZE], *at = arguments;

	if (!stack->depth || --stack->depth >= DEEPEST_LABEL || ticks == NO_TICKS ||
	    stack->open[stack->depth].ticks == NO_TICKS)
		return;
	*at++ = TRACEMARK_VERB_GPU_ZONE;
	at = put_hex(put_hex(at, stack->open[stack->depth].ticks), ticks);
	stpcpy(stpcpy(stpcpy(at, " "), track->name), "\t");
	mark_gpu_tag(stack->open[stack->depth].name, arguments);
}
