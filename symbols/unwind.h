/* Steps from a frame to its caller, given the registers and a copy of the stack's top. */
#pragma once

#include <elfutils/libdw.h>

#include "common/cursor.h"

#define MAX_REGISTERS 33

struct unwinder {
	const struct architecture *architecture;
	uint64_t registers[MAX_REGISTERS]; /* by DWARF's numbers */
	uint64_t pc;
	bool pc_is_exact; /* else it is a return address, just after the call */
	struct cursor stack;
	uint64_t stack_address;
};

enum unwind_result {
	UNWIND_STEPPED,
	UNWIND_OUTERMOST,
	UNWIND_FAILED,
};

/* The registers to ask perf for; 0 on an architecture that we cannot unwind. */
uint64_t unwind_register_mask(void);

/* `registers` holds perf's values for that mask. False if the process cannot be unwound. */
bool unwinder_init(struct unwinder *unwinder, bool is_32_bit, struct cursor registers,
		   struct cursor stack);
enum unwind_result unwind_by_rules(struct unwinder *unwinder, Dwarf_Frame *rules);
enum unwind_result unwind_by_frame_pointer(struct unwinder *unwinder);
