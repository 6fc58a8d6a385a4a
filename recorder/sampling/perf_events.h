/* What can be sampled, and how each event is asked of perf_event_open(2). */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "format/stack_tables.h"

#define DEFAULT_SAMPLE_RATE 999 /* not 1000, which would keep step with periodic work */
#define DEFAULT_STACK_BYTES 16384
#define MAX_STACK_BYTES 65528
#define MAX_FURTHER_EVENTS 8

struct sample_event {
	const char *name, *alias; /* perf's */
	uint32_t type;
	uint32_t config;
	enum sample_unit unit;
};

struct sample_options {
	uint32_t rate;	      /* a second, for each thread that runs; 0 for no sampling */
	uint32_t stack_bytes; /* to copy and unwind with DWARF; 0 follows frame pointers */
	bool waits;
	uint32_t
		most_waits; /* a second, beyond which their stacks are left out for a while; or 0 */
	const struct sample_event *further[MAX_FURTHER_EVENTS];
	size_t further_count;
};

/* Those that users may name. It ends with a zeroed one. */
extern const struct sample_event sample_events[];
extern const struct sample_event wait_event;
/* No samples, but the records that say what is mapped and which threads exist. */
extern const struct sample_event tracking_event;

/* NULL if there is none. */
const struct sample_event *sample_event_named(struct text name);

enum perf_scope {
	SCOPE_COMMAND, /* opened on ourselves, and enabled by a child's exec */
	SCOPE_PROCESS,
	SCOPE_SYSTEM,
};

/* The most that could be had. perf_open() settles for less where it must. */
struct perf_event_attr perf_attributes(const struct sample_event *event,
				       const struct sample_options *options, enum perf_scope scope);

/* The system call, or a test's stand-in for a PMU. */
typedef int perf_opener(struct perf_event_attr *attributes, pid_t tid, int cpu);
int perf_system_call(struct perf_event_attr *attributes, pid_t tid, int cpu);

/* Leaves in `attributes` what the kernel accepted. Returns -1 with errno set on failure. */
int perf_open(perf_opener *opener, struct perf_event_attr *attributes, pid_t tid, int cpu);
/* Opens the event on ourselves, or on the system, only to settle its attributes. */
bool perf_try(struct perf_event_attr *attributes, enum perf_scope scope);
/* Tries the events that can stand for CPU time, best first. NULL on failure. */
const struct sample_event *perf_choose_clock(const struct sample_options *options,
					     enum perf_scope scope,
					     struct perf_event_attr *attributes,
					     struct error *error);
/* Sets the error for perf_open()'s errno, and says how to mend it. Always false. */
bool perf_explain_failure(const struct sample_event *event, const struct sample_options *options,
			  enum perf_scope scope, struct error *error);
/* Fails if the rate is more than the kernel allows. */
bool perf_check_rate(uint32_t rate, struct error *error);
