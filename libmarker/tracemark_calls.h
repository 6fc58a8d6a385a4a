/*
 * tracemark_calls.h: counts the calls of a function that is too hot for a zone.
 * SPDX-License-Identifier: MIT
 *
 *	static float dot(vec3 a, vec3 b)
 *	{
 *		TRACEMARK_COUNT_CALLS();
 *
 * A thread's calls that are less than 3 ms apart make one run, of up to a second: a zone from the
 * first call to the last, with their number. It is written at a later counted call, when its thread
 * ends, at exit() or at dlclose(). On Windows these macros do nothing.
 */
#ifndef TRACEMARK_CALLS_H
#define TRACEMARK_CALLS_H

#include "tracemark_support.h"

/* The name is known by its address, and must last: a literal will do. */
#define TRACEMARK_COUNT_CALLS() TRACEMARK_COUNT_CALLS_AS(__func__)
#define TRACEMARK_COUNT_CALLS_AS(name) \
	TRACEMARK_CALLS_DO(tracemark_count(name, __FILE__, __LINE__, tracemark_mark_run))

/* Ends every thread's runs now, as before a snapshot, _exit() or exec(). */
#define TRACEMARK_FLUSH_CALLS() TRACEMARK_CALLS_DO(tracemark_flush_calls())

/* ---- That is the whole interface. ---- */

struct tracemark_run;
/* Hears of a run at its first call, when `calls` is 0, and at its end. */
typedef void tracemark_run_writer(const struct tracemark_run *run, long tid, const char *file,
				  int line);

#if defined(TRACEMARK_DISABLE) || defined(_WIN32)
#define TRACEMARK_CALLS_DO(call) ((void)sizeof(call))
extern tracemark_run_writer tracemark_mark_run;
extern int tracemark_count(const char *name, const char *file, int line,
			   tracemark_run_writer *write);
extern int tracemark_flush_calls(void);
#else
#define TRACEMARK_CALLS_DO(call) TRACEMARK_DO(call)

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#pragma GCC diagnostic push
#ifdef __cplusplus
#pragma GCC diagnostic ignored "-Wold-style-cast"
#pragma GCC diagnostic ignored "-Wzero-as-null-pointer-constant"
#endif

#define TRACEMARK_RUN_GAP_NS 3000000u
#define TRACEMARK_RUN_LIMIT_NS 1000000000u
#define TRACEMARK_SWEEP_PERIOD_NS 50000000u
#define TRACEMARK_RUN_SLOTS 256u
/* With more threads at once than this, dlclose() leaves 40 bytes for each. */
#define TRACEMARK_STATIC_TABLES 128u

struct tracemark_run {
	const char *name; /* NULL in a free slot */
	tracemark_run_writer *write;
	uint64_t first, last;
	uint32_t calls; /* 0 once its end is written */
};

/* One thread's. Tables outlive their threads and serve new ones, so the list needs no lock. */
struct tracemark_runs {
	struct tracemark_runs *next;
	long tid;     /* 0 while it serves no thread */
	int is_taken; /* by its thread, or by one that flushes it */
	uint32_t used;
	uint64_t swept;		     /* when runs that had gone quiet were last ended */
	struct tracemark_run *slots; /* TRACEMARK_RUN_SLOTS, or NULL; `is_taken` guards it */
};

struct tracemark_counting {
	pthread_once_t once;
	struct tracemark_runs *tables;
	pthread_key_t key;
	int has_key;
	uint32_t made; /* tables */
};

struct tracemark_counter {
	struct tracemark_runs *table;
	int is_busy; /* keeps out a signal handler, and a malloc() that is counted */
};

/* One of each for every executable or library. A new layout takes new symbols. */
#define TRACEMARK_SHARED_AS(symbol) __asm__(symbol) __attribute__((weak, visibility("hidden")))
extern struct tracemark_counting tracemark_all_runs TRACEMARK_SHARED_AS("tracemark_counting_3");
extern __thread struct tracemark_counter
	tracemark_my_runs TRACEMARK_SHARED_AS("tracemark_counter_3");
extern struct tracemark_runs
	tracemark_run_tables[TRACEMARK_STATIC_TABLES] TRACEMARK_SHARED_AS("tracemark_run_tables_3");
struct tracemark_runs tracemark_run_tables[TRACEMARK_STATIC_TABLES];
struct tracemark_counting tracemark_all_runs = { PTHREAD_ONCE_INIT, NULL, 0, 0, 0 };
__thread struct tracemark_counter tracemark_my_runs;

static inline void tracemark_mark_run(const struct tracemark_run *run, long tid, const char *file,
				      int line)
{
	(void)tid;
	if (run->calls)
		TRACEMARK_VERB(TRACEMARK_TAG_CALLS, TRACEMARK_VERB_END_RUN, "", "%llx %llu %u",
			       TRACEMARK_ADDRESS(run), TRACEMARK_WIDE(run->last - run->first),
			       run->calls);
	else
		TRACEMARK_VERB(TRACEMARK_TAG_CALLS, TRACEMARK_VERB_BEGIN_RUN, run->name,
			       "%llx %d %s", TRACEMARK_ADDRESS(run), line, file);
}

/* Gives up on a thread that is stopped in the middle of counting. */
static inline int tracemark_take_runs(struct tracemark_runs *table)
{
	for (int waited_ms = 0; __atomic_exchange_n(&table->is_taken, 1, __ATOMIC_ACQUIRE);) {
		const int saved_errno = errno;
		int cancel_state;

		if (waited_ms++ == 1000)
			return 0;
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
		poll(NULL, 0, 1);
		pthread_setcancelstate(cancel_state, &cancel_state);
		errno = saved_errno;
	}
	return 1;
}

static inline void tracemark_end_run(const struct tracemark_runs *table, struct tracemark_run *run)
{
	if (run->calls)
		run->write(run, table->tid, "", 0);
	run->calls = 0;
}

static inline void tracemark_end_runs(struct tracemark_runs *table)
{
	for (uint32_t i = 0; table->used && i < TRACEMARK_RUN_SLOTS; i++) {
		struct tracemark_run *run = &table->slots[i];

		if (run->name) {
			tracemark_end_run(table, run);
			run->name = NULL;
			table->used--;
		}
	}
}

static inline void tracemark_flush_runs(struct tracemark_runs *table)
{
	if (tracemark_take_runs(table)) {
		tracemark_end_runs(table);
		__atomic_store_n(&table->is_taken, 0, __ATOMIC_RELEASE);
	}
}

static inline void tracemark_set_busy(int is_busy)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	tracemark_my_runs.is_busy = is_busy;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

TRACEMARK_API int tracemark_flush_calls(void)
{
	const int was_busy = tracemark_my_runs.is_busy;

	tracemark_set_busy(1);
	for (struct tracemark_runs *table =
		     __atomic_load_n(&tracemark_all_runs.tables, __ATOMIC_ACQUIRE);
	     table; table = table->next)
		if (!was_busy || table != tracemark_my_runs.table)
			tracemark_flush_runs(table);
	tracemark_set_busy(was_busy);
	return 0;
}

static inline void tracemark_retire_runs(void *table)
{
	tracemark_set_busy(1);
	tracemark_flush_runs((struct tracemark_runs *)table);
	tracemark_my_runs.table = NULL;
	__atomic_store_n(&((struct tracemark_runs *)table)->tid, 0, __ATOMIC_RELEASE);
	tracemark_set_busy(0);
}

/* The parent writes the runs that were open. */
static inline void tracemark_drop_runs_after_fork(void)
{
	for (struct tracemark_runs *table = tracemark_all_runs.tables; table; table = table->next) {
		table->tid = table == tracemark_my_runs.table ? tracemark_syscall(SYS_gettid) : 0;
		table->is_taken = 0;
		table->used = 0;
		if (table->slots)
			memset(table->slots, 0, TRACEMARK_RUN_SLOTS * sizeof(*table->slots));
	}
}

static inline void tracemark_start_counting(void)
{
	struct tracemark_counting *all = &tracemark_all_runs;

	pthread_atfork(NULL, NULL, tracemark_drop_runs_after_fork);
	__atomic_store_n(&all->has_key, pthread_key_create(&all->key, tracemark_retire_runs) == 0,
			 __ATOMIC_RELEASE);
}

/* Just before tracemark.h closes its files. A thread that counts on at exit gets new slots. */
static __attribute__((destructor(102))) void tracemark_stop_counting(void)
{
	const int was_busy = tracemark_my_runs.is_busy;

	tracemark_set_busy(1);
	for (struct tracemark_runs *table =
		     __atomic_load_n(&tracemark_all_runs.tables, __ATOMIC_ACQUIRE);
	     table; table = table->next) {
		if ((was_busy && table == tracemark_my_runs.table) || !tracemark_take_runs(table))
			continue;
		tracemark_end_runs(table);
		free(__atomic_exchange_n(&table->slots, NULL, __ATOMIC_RELAXED));
		__atomic_store_n(&table->is_taken, 0, __ATOMIC_RELEASE);
	}
	tracemark_set_busy(was_busy);
	if (__atomic_exchange_n(&tracemark_all_runs.has_key, 0, __ATOMIC_ACQUIRE))
		pthread_key_delete(tracemark_all_runs.key);
}

static inline struct tracemark_runs *tracemark_find_table(long tid)
{
	struct tracemark_runs **tables = &tracemark_all_runs.tables;
	struct tracemark_runs *table = __atomic_load_n(tables, __ATOMIC_ACQUIRE);
	uint32_t index;

	for (long nobody = 0; table; table = table->next, nobody = 0)
		if (__atomic_compare_exchange_n(&table->tid, &nobody, tid, 0, __ATOMIC_ACQUIRE,
						__ATOMIC_RELAXED))
			return table;
	index = __atomic_fetch_add(&tracemark_all_runs.made, 1, __ATOMIC_RELAXED);
	table = index < TRACEMARK_STATIC_TABLES
			? &tracemark_run_tables[index]
			: (struct tracemark_runs *)calloc(1, sizeof(*table));
	if (!table)
		return NULL;
	table->tid = tid;
	while (!__atomic_compare_exchange_n(tables, &table->next, table, 0, __ATOMIC_ACQ_REL,
					    __ATOMIC_ACQUIRE))
		continue;
	return table;
}

static __attribute__((noinline, cold, unused)) struct tracemark_runs *tracemark_adopt_runs(void)
{
	const int saved_errno = errno;

	pthread_once(&tracemark_all_runs.once, tracemark_start_counting);
	tracemark_my_runs.table = tracemark_find_table(tracemark_syscall(SYS_gettid));
	if (__atomic_load_n(&tracemark_all_runs.has_key, __ATOMIC_ACQUIRE))
		pthread_setspecific(tracemark_all_runs.key, tracemark_my_runs.table);
	errno = saved_errno;
	return tracemark_my_runs.table;
}

static __attribute__((noinline, cold, unused)) int
tracemark_make_slots(struct tracemark_runs *table)
{
	const int saved_errno = errno;

	table->slots = (struct tracemark_run *)calloc(TRACEMARK_RUN_SLOTS, sizeof(*table->slots));
	errno = saved_errno;
	return table->slots != NULL;
}

/* The name's slot, or a free one for it. A table that fills up ends its runs. */
static inline struct tracemark_run *tracemark_find_run(struct tracemark_runs *table,
						       const char *name)
{
	const uint32_t home = (uint32_t)(uintptr_t)name * 0x9e3779b1u >> 24;
	uint32_t slot = home;

	while (table->slots[slot].name && table->slots[slot].name != name)
		slot = (slot + 1) % TRACEMARK_RUN_SLOTS;
	if (table->slots[slot].name || table->used < TRACEMARK_RUN_SLOTS / 4 * 3)
		return &table->slots[slot];
	tracemark_end_runs(table);
	return &table->slots[home];
}

/* Else the count of a function that is never called again would be lost if the program died. */
static __attribute__((noinline, cold, unused)) void
tracemark_end_quiet_runs(struct tracemark_runs *table, uint64_t now)
{
	table->swept = now;
	for (uint32_t i = 0; i < TRACEMARK_RUN_SLOTS; i++)
		if (now - table->slots[i].last >= TRACEMARK_RUN_GAP_NS)
			tracemark_end_run(table, &table->slots[i]);
}

static inline void tracemark_add_call(struct tracemark_runs *table, const char *name,
				      const char *file, int line, tracemark_run_writer *write)
{
	struct tracemark_run *run = tracemark_find_run(table, name);
	const uint64_t now = tracemark_time_ns();

	if (now - table->swept >= TRACEMARK_SWEEP_PERIOD_NS)
		tracemark_end_quiet_runs(table, now);
	if (run->calls && now - run->last < TRACEMARK_RUN_GAP_NS &&
	    now - run->first < TRACEMARK_RUN_LIMIT_NS) {
		run->last = now;
		run->calls++;
		return;
	}
	tracemark_end_run(table, run);
	table->used += !run->name;
	run->name = name;
	run->write = write;
	write(run, table->tid, file, line);
	/* Read after the marker, so that the zone never ends later than its last call. */
	run->first = run->last = tracemark_time_ns();
	run->calls = 1;
}

TRACEMARK_API int tracemark_count(const char *name, const char *file, int line,
				  tracemark_run_writer *write)
{
	struct tracemark_runs *table;

	if (tracemark_my_runs.is_busy || !name)
		return 0;
	tracemark_set_busy(1);
	table = tracemark_my_runs.table ? tracemark_my_runs.table : tracemark_adopt_runs();
	if (table && tracemark_take_runs(table)) {
		if (table->slots || tracemark_make_slots(table))
			tracemark_add_call(table, name, file, line, write);
		__atomic_store_n(&table->is_taken, 0, __ATOMIC_RELEASE);
	}
	tracemark_set_busy(0);
	return 0;
}

#pragma GCC diagnostic pop
#endif /* enabled */
#endif /* TRACEMARK_CALLS_H */
