#include "symbols/wine_calls.h"

#include <sys/uio.h>

#include "common/memory.h"
#include "symbols/files.h"

#define FRAME_ALIGNMENT 64
#define FRAME_PC 0x70
#define FRAME_UNIX_CFA 0xa8
/* Between the stack pointer and the frame lie only the call's arguments. */
#define LARGEST_ARGUMENTS 0x200

/* Where the frame has each register, by DWARF's numbers. */
static const uint8_t register_offsets[16] = { 0x00, 0x18, 0x10, 0x08, 0x20, 0x28, 0x98, WINE_FRAME_SP,
					      0x30, 0x38, 0x40, 0x48, 0x50, 0x58, 0x60, 0x68 };

/* Wine 8's rules lead on to the Windows caller, and later ones to the start of the Unix thread. */
bool wine_find_frame(const struct unwinder *unwinder, Dwarf_Frame *rules, struct memory_copy *frame)
{
	const struct memory_copy *stack = &unwinder->memory[0];
	struct cursor rest;
	uint64_t slot;

	if (!unwind_cfa_slot(unwinder, rules, &slot))
		return false;
	frame->address = slot - ((slot - WINE_FRAME_SP) % FRAME_ALIGNMENT ? FRAME_UNIX_CFA : WINE_FRAME_SP);
	rest = cursor_at(stack->bytes, frame->address - stack->address);
	frame->bytes = cursor_slice(&rest, WINE_FRAME_SIZE);
	return frame->bytes.left && frame->address % FRAME_ALIGNMENT == 0 &&
	       frame->address - unwinder->registers[X86_64_SP] <= LARGEST_ARGUMENTS;
}

uint64_t wine_return_address(const struct memory_copy *frame)
{
	return cursor_peek(&frame->bytes, FRAME_PC, 8);
}

static size_t read_memory(uint32_t pid, uint64_t address, void *storage, size_t size)
{
	const struct iovec ours = { storage, size };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is the other process's */
	const struct iovec theirs = { (void *)(uintptr_t)address, size };
	const ssize_t count = process_vm_readv((pid_t)pid, &ours, 1, &theirs, 1, 0);

	return (size_t)MAX(count, 0);
}

static bool is_still_there(uint32_t pid, const struct memory_copy *copy)
{
	uint8_t now[4 * WINE_PAGE_SIZE];
	const size_t size = MIN(copy->bytes.left, sizeof(now));

	return read_memory(pid, copy->address, now, size) == size &&
	       memcmp(now, copy->bytes.at, size) == 0;
}

struct memory_copy wine_read_stack(uint32_t pid, const struct memory_copy *frame,
				   const struct memory_copy *witness,
				   uint8_t storage[static WINE_MOST_PAGES * WINE_PAGE_SIZE])
{
	const uint64_t sp = cursor_peek(&frame->bytes, WINE_FRAME_SP, 8);
	const uint64_t start = sp - sp % WINE_PAGE_SIZE;
	size_t size = 0;

	if (is_still_there(pid, witness) && caller_may_inspect(pid))
		size = read_memory(pid, start, storage, (size_t)WINE_MOST_PAGES * WINE_PAGE_SIZE);
	if (size && !is_still_there(pid, witness))
		size = 0;
	return (struct memory_copy){ start, cursor_over(storage, size, false) };
}

void wine_return(struct unwinder *unwinder, const struct wine_call *call)
{
	for (size_t i = 0; i < ARRAY_SIZE(register_offsets); i++)
		unwinder->registers[i] = cursor_peek(&call->frame.bytes, register_offsets[i], 8);
	unwinder->pc = wine_return_address(&call->frame);
	unwinder->pc_is_exact = false;
	unwinder->memory[0] = call->stack;
}
