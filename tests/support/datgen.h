/*
 * Writes trace-cmd files of any shape, for tests and benchmarks. It shares no code with the
 * recorder or the parser, and aborts on misuse.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A zero takes the default: version 6, little-endian, 8-byte longs, 4 kB pages, 2 CPUs. */
struct datgen_shape {
	const char *compression; /* "zstd" or "zlib", in version 7 */
	int version;
	uint32_t long_size, page_size, cpus;
	bool big_endian;
	bool absolute_times;   /* long pauses are written as time stamps, not as extensions */
	bool sizes_hold_count; /* of chunks, as from trace-cmd 3.2 on */
};

struct datgen;

/* Knows print, sched_switch, sched_waking, task_newtask, task_rename and sched_process_fork. */
struct datgen *datgen_create(struct datgen_shape shape);
/* Writes the file and frees the generator. */
void datgen_save(struct datgen *gen, const char *path);

/*
 * Defines an event, or replaces one. `fields` is "TYPE NAME,TYPE NAME", with the types u8, u16,
 * u32, u64, s32, s64, long, ptr, comm (16 characters), str (a dynamic string) and rest.
 */
void datgen_define(struct datgen *gen, const char *system, const char *name, const char *fields);
/* `pid` may be 0 for unknown. */
void datgen_thread(struct datgen *gen, int tid, int pid, const char *name);
/* Adds lines to the file's kallsyms. */
void datgen_symbols(struct datgen *gen, const char *lines);
void datgen_option(struct datgen *gen, uint16_t id, const void *data, size_t size);

/* Later events go to this instance; "" is the top buffer. */
void datgen_buffer(struct datgen *gen, const char *name);
/* Where and when the next events happen. It clears the interrupt flags. */
void datgen_at(struct datgen *gen, uint64_t time, uint32_t cpu, int tid);
void datgen_flags(struct datgen *gen, uint8_t flags);
/* The fields' values in order, separated by '|'. The last takes all that is left. */
void datgen_event(struct datgen *gen, const char *name, const char *values, ...)
	__attribute__((format(printf, 3, 4)));
/* Flags the CPU's next page as following a loss. A count of 0 is not stored. */
void datgen_lose(struct datgen *gen, uint32_t cpu, uint64_t count);
/* A record that the kernel discarded, which still moves the clock. */
void datgen_discarded(struct datgen *gen);

#define datgen_marker(gen, time, tid, ...) \
	(datgen_at(gen, time, 0, tid), datgen_event(gen, "print", __VA_ARGS__))
/* Threads are named "t" and their id. `state` is prev_state's bits. */
void datgen_switch(struct datgen *gen, uint64_t time, uint32_t cpu, int previous, int state,
		   int next);
void datgen_wakeup(struct datgen *gen, uint64_t time, uint32_t cpu, int waker, int woken,
		   uint8_t flags);
