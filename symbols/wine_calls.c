#include "symbols/wine_calls.h"

#include <sys/uio.h>

#include "common/memory.h"
#include "symbols/files.h"
#include "symbols/pe_file.h"
#include "symbols/pe_unwind.h"

#define FRAME_ALIGNMENT 64
#define FRAME_PC 0x70
#define FRAME_FP 0x98 /* which rbp points to, where it leads to the frame */
#define FRAME_UNIX_CFA 0xa8
/* Between the stack pointer and the frame lie only the call's arguments. */
#define LARGEST_ARGUMENTS 0x200

/* Where the frame has each register, by DWARF's numbers. */
static const uint8_t register_offsets[16] = { 0x00,	0x18,	       0x10, 0x08, 0x20, 0x28,
					      FRAME_FP, WINE_FRAME_SP, 0x30, 0x38, 0x40, 0x48,
					      0x50,	0x58,	       0x60, 0x68 };

/*
 * Wine 8's rules lead on to the Windows caller, and later ones to the start of the Unix thread.
 * Some of the former go by a register that the call has overwritten; there the frame tops the
 * stack.
 */
bool wine_find_frame(const struct unwinder *unwinder, Dwarf_Frame *rules, struct memory_copy *frame)
{
	const struct memory_copy *stack = &unwinder->memory[0];
	const uint64_t sp = unwinder->registers[X86_64_SP];
	struct cursor rest;
	uint64_t slot;

	if (!unwind_cfa_slot(unwinder, rules, &slot))
		return false;
	frame->address =
		slot - ((slot - WINE_FRAME_SP) % FRAME_ALIGNMENT ? FRAME_UNIX_CFA : WINE_FRAME_SP);
	if (!unwinder->pc_is_exact && frame->address + FRAME_FP != unwinder->registers[X86_64_FP])
		frame->address = sp;
	rest = cursor_at(stack->bytes, frame->address - stack->address);
	frame->bytes = cursor_slice(&rest, WINE_FRAME_SIZE);
	return frame->bytes.left && frame->address % FRAME_ALIGNMENT == 0 &&
	       frame->address - sp <= LARGEST_ARGUMENTS;
}

uint64_t wine_return_address(struct cursor frame)
{
	return cursor_peek(&frame, FRAME_PC, 8);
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

enum unwind_result wine_return(struct unwinder *unwinder, struct cursor frame)
{
	for (size_t i = 0; i < ARRAY_SIZE(register_offsets); i++)
		unwinder->registers[i] = cursor_peek(&frame, register_offsets[i], 8);
	unwinder->pc = wine_return_address(frame);
	unwinder->pc_is_exact = false;
	return unwinder->pc ? UNWIND_STEPPED : UNWIND_FAILED;
}

static void note_callback_start(void *start, uint32_t address, struct text name)
{
	if (text_equals(name, TEXT("KiUserCallbackDispatcher")))
		*(uint32_t *)start = address;
}

bool wine_starts_callback(struct binary *binary, uint64_t address, const struct slot_rules *rules)
{
	if (!binary->is_wine || rules->saved[X86_64_SP].is_known)
		return false;
	if (!binary->callback_start) {
		binary->callback_start = UINT32_MAX;
		pe_visit_exports(binary, note_callback_start, &binary->callback_start);
	}
	return pe_function_start(binary, address) == binary->callback_start;
}
