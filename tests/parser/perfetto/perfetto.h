/* What the tests of Perfetto's format share. */
#pragma once

#include "tests/support/scene.h"

#define PFTRACE "trace.pftrace"

#define assert_pftrace(table, columns, expected) \
	ck_assert_str_eq(rows_of(PFTRACE, table, columns), expected)

/* Writes PFTRACE, in the notation of protogen.h. */
void write_pftrace(const char *notation);
/* Writes TRACE, with every kind of row that a kernel and markers give, and many equal times. */
void write_random_trace(uint64_t seed);

#define REAL_TRACE_COUNT 6
/* Unpacks one of the real traces, and returns its name. */
const char *unpack_real_trace(size_t index);
const char *needs_real_pftraces(void);
