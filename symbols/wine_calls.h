/*
 * Wine runs the Unix half of a call on a stack of its own, at the top of which it saves the Windows
 * caller's registers. perf copies that stack alone, so the caller's has to come from elsewhere.
 */
#pragma once

#include "symbols/binary.h"
#include "symbols/unwind.h"

/* The part of Wine's struct syscall_frame that has the registers, and the frame of the call before.
 */
#define WINE_FRAME_SIZE 0xa8
#define WINE_FRAME_SP 0x88
#define WINE_FRAME_OUTER 0xa0
#define WINE_PAGE_SIZE 4096
#define WINE_MOST_PAGES 7

/* A thread's latest call into Unix code. Any part may be empty. */
struct wine_call {
	struct memory_copy frame;
	struct memory_copy stack; /* the caller's, from the page that its stack pointer is in */
	struct cursor outer; /* the frames of the calls that have called back into Windows code */
};

/* The frame, if these are the rules of the code in Wine's ntdll.so that switched stacks. */
bool wine_find_frame(const struct unwinder *unwinder, Dwarf_Frame *rules,
		     struct memory_copy *frame);
uint64_t wine_return_address(struct cursor frame);
/*
 * Copies the caller's stack from the running process. Gives nothing unless `witness`, a part of the
 * sample, is still in its memory afterwards; if it is, the thread is still in that call.
 */
struct memory_copy wine_read_stack(uint32_t pid, const struct memory_copy *frame,
				   const struct memory_copy *witness,
				   uint8_t storage[static WINE_MOST_PAGES * WINE_PAGE_SIZE]);
/* Steps to the frame's Windows caller. */
enum unwind_result wine_return(struct unwinder *unwinder, struct cursor frame);
/* Whether Unix code calls back at this function, and its rules, as in Wine 8, lead no further. */
bool wine_starts_callback(struct binary *binary, uint64_t address, const struct slot_rules *rules);
