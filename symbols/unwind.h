/* Steps from a frame to its caller, given the registers and a copy of the stack's top. */
#pragma once

#include <elfutils/libdw.h>

#include "common/cursor.h"

#define MAX_REGISTERS 33

/* DWARF's numbers. */
#define X86_64_FP 6
#define X86_64_SP 7

struct memory_copy {
	uint64_t address;
	struct cursor bytes;
};

struct unwinder {
	const struct architecture *architecture;
	uint64_t registers[MAX_REGISTERS]; /* by DWARF's numbers */
	uint64_t pc;
	bool pc_is_exact;	      /* else it is a return address, just after the call */
	struct memory_copy memory[3]; /* the stack; the others are for the caller to set */
};

/* A word of the stack, at an offset from a register. */
struct slot {
	bool is_known;
	uint8_t base;
	uint32_t offset; /* in two's complement */
};

/* Where the caller's registers are, on x86-64. Its stack follows the return address unless saved.
 */
struct slot_rules {
	struct slot return_address, saved[16];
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
enum unwind_result unwind_by_slots(struct unwinder *unwinder, const struct slot_rules *rules);
enum unwind_result unwind_by_frame_pointer(struct unwinder *unwinder);
/* If the rules load the frame's address from memory, as after a switch of stacks: from where. */
bool unwind_cfa_slot(const struct unwinder *unwinder, Dwarf_Frame *rules, uint64_t *address);
