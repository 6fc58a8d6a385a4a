/* What the tests of samples and symbols share. */
#pragma once

#include "tests/recorder/live.h"
#include "tests/support/table.h"

#define WORKLOAD_SOURCE SOURCE_DIR "/tests/symbols/programs/workload.c"
#define ONLY_SPLIT "-DONLY_SPLIT -DTRACEMARK_DISABLE"
#define RECORD_DWARF RECORD " --call-graph dwarf"

const char *needs_sampling(void);
/* Sampling, on x86-64. */
const char *needs_x86_sampling(void);
/* That, and mount and PID namespaces. */
const char *needs_namespaces(void);

/* Builds ./workload with -O2 -g -fomit-frame-pointer. With further flags it has only `split`. */
void build_workload(const char *flags);
/* Builds NAME.so, whose entry() spends its time in NAME_loop(). */
void build_plugin(const char *name, const char *flags);

/* The part of trace.dat's CPU time whose folded stacks match an extended regular expression. */
double share_matching(const char *pattern);
/* The same without helpers, interrupts, starting and ending, which a busy machine draws out. */
double share_of_work(const char *pattern);

#define assert_share(pattern, least)                                                              \
	ck_assert_msg(share_of_work(pattern) >= (least), "too little of %s in: %.2500s", pattern, \
		      output_of("tracemark export trace.dat --format folded"))
