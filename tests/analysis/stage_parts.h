/* What only our own recordings hold: stack samples, and the machine's counters. */
#pragma once

#include "format/machine_counter.h"
#include "tests/analysis/stage.h"

/* As stage_open(), with stage_close_with_parts() to end it. */
struct datgen *stage_open_with_parts(void);
void stage_close_with_parts(void);

/*
 * The actor runs for so many milliseconds, and is sampled once in each. `stack` is "OUTER;INNER".
 * A call is "FUNCTION", "FUNCTION:LINE" in game.c, or "FUNCTION@PATH" in another module, whose PATH
 * may be "kernel". A FUNCTION of "0xSTART+N" has no name, and is N bytes into the one at START.
 */
void stage_run(enum actor actor, const char *stack, int milliseconds);
/* The stack of the actor's wait that has just ended. */
void stage_waited_in(enum actor actor, const char *stack, uint64_t length);

void stage_counter(enum machine_counter_kind kind, uint32_t number, const char *subject,
		   const struct machine_reading *readings, size_t count);
