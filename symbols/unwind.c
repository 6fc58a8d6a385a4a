/*
 * libdw finds and decodes the rules, and this applies them. libdwfl's own unwinder wants a
 * session for each process, and decodes each frame's rules anew at every sample.
 */
#include "symbols/unwind.h"

#include <dwarf.h>

#include "common/memory.h"

#define EXPRESSION_DEPTH 16

struct architecture {
	uint32_t word_size, register_count;
	uint32_t sp, fp;		/* DWARF's numbers */
	uint32_t sampled_pc;		/* its place among perf's values */
	uint8_t sampled[MAX_REGISTERS]; /* likewise, for each of DWARF's numbers */
	uint64_t code_mask;		/* the bits of a return address that are no signature */
};

#if defined(__x86_64__) || defined(__i386__)
/* ax, bx, cx, dx, si, di, bp, sp, ip, and r8 to r15 */
#define REGISTER_MASK (sizeof(void *) == 8 ? 0xff01ff : 0x1ff)
static const struct architecture wide = {
	8, 17, 7, 6, 8, { 0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8 }, UINT64_MAX
};
static const struct architecture narrow = {
	4, 9, 4, 5, 8, { 0, 2, 3, 1, 7, 6, 4, 5, 8 }, UINT32_MAX
};
#elif defined(__aarch64__)
/* x0 to x30, sp and pc */
#define REGISTER_MASK ((UINT64_C(1) << 33) - 1)
static const struct architecture wide = { 8,
					  32,
					  31,
					  29,
					  32,
					  { 0,	1,  2,	3,  4,	5,  6,	7,  8,	9,  10,
					    11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
					    22, 23, 24, 25, 26, 27, 28, 29, 30, 31 },
					  (UINT64_C(1) << 48) - 1 };
static const struct architecture narrow = { .sampled_pc = 32, .code_mask = UINT32_MAX };
#else
#define REGISTER_MASK 0
static const struct architecture wide, narrow;
#endif

uint64_t unwind_register_mask(void)
{
	return REGISTER_MASK;
}

bool unwinder_init(struct unwinder *unwinder, bool is_32_bit, struct cursor registers,
		   struct cursor stack)
{
	const struct architecture *architecture = is_32_bit ? &narrow : &wide;
	const uint64_t word_mask = is_32_bit ? UINT32_MAX : UINT64_MAX;

	*unwinder = (struct unwinder){
		.architecture = architecture,
		.pc = cursor_peek(&registers, 8 * architecture->sampled_pc, 8) & word_mask,
		.pc_is_exact = true,
	};
	for (uint32_t i = 0; i < architecture->register_count; i++)
		unwinder->registers[i] =
			cursor_peek(&registers, 8 * architecture->sampled[i], 8) & word_mask;
	unwinder->memory[0] = (struct memory_copy){ unwinder->registers[architecture->sp], stack };
	return architecture->register_count;
}

static bool read_word(const struct unwinder *unwinder, uint64_t address, uint64_t *value)
{
	for (size_t i = 0; i < ARRAY_SIZE(unwinder->memory); i++) {
		const struct memory_copy *copy = &unwinder->memory[i];
		struct cursor at = cursor_at(copy->bytes, address - copy->address);
		const uint64_t word = cursor_uint(&at, unwinder->architecture->word_size);

		if (!at.overrun) {
			*value = word;
			return true;
		}
	}
	return false;
}

static bool read_register(const struct unwinder *unwinder, uint64_t number, uint64_t offset,
			  uint64_t *value)
{
	if (number >= unwinder->architecture->register_count)
		return false;
	*value = unwinder->registers[number] + offset;
	return true;
}

/* The operations that only push. */
static bool operand(const struct unwinder *unwinder, const Dwarf_Op *op, uint64_t cfa,
		    uint64_t *value)
{
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return read_register(unwinder, op->atom - (unsigned int)DW_OP_breg0, op->number,
				     value);
	if (op->atom == DW_OP_bregx)
		return read_register(unwinder, op->number, op->number2, value);
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		*value = op->atom - (unsigned int)DW_OP_lit0;
	else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		*value = op->number;
	else if (op->atom == DW_OP_call_frame_cfa)
		*value = cfa;
	else
		return false;
	return true;
}

/* Those that compilers, linkers' PLTs and hand-written assembly use. */
static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
	if (atom == DW_OP_plus)
		*left += right;
	else if (atom == DW_OP_minus)
		*left -= right;
	else if (atom == DW_OP_mul)
		*left *= right;
	else if (atom == DW_OP_and)
		*left &= right;
	else if (atom == DW_OP_shl)
		*left <<= right & 63;
	else if (atom == DW_OP_ge)
		*left = (int64_t)*left >= (int64_t)right;
	else
		return false;
	return true;
}

static bool evaluate(const struct unwinder *unwinder, const Dwarf_Op *ops, size_t count,
		     uint64_t cfa, uint64_t *result)
{
	uint64_t values[EXPRESSION_DEPTH];
	size_t depth = 0;

	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		bool ok = true;

		if (depth < EXPRESSION_DEPTH && operand(unwinder, op, cfa, &values[depth]))
			depth++;
		else if (depth && op->atom == DW_OP_plus_uconst)
			values[depth - 1] += op->number;
		else if (depth && op->atom == DW_OP_deref)
			ok = read_word(unwinder, values[depth - 1], &values[depth - 1]);
		else if ((ok = depth >= 2 &&
			       combine(op->atom, &values[depth - 2], values[depth - 1])))
			depth--;
		if (!ok)
			return false;
	}
	if (depth)
		*result = values[depth - 1];
	return depth;
}

/* Gives a register's value in the caller. It leaves `value` alone where the rules say nothing. */
static enum unwind_result recover(const struct unwinder *unwinder, Dwarf_Frame *rules, int number,
				  uint64_t cfa, uint64_t *value)
{
	Dwarf_Op storage[3], *ops;
	uint64_t address;
	size_t count;
	bool ok;

	if (dwarf_frame_register(rules, number, storage, &ops, &count) != 0)
		return UNWIND_FAILED;
	if (!count)
		return ops ? UNWIND_OUTERMOST : UNWIND_STEPPED;
	if (ops[0].atom == DW_OP_regx)
		ok = read_register(unwinder, ops[0].number, 0, value);
	else if (ops[count - 1].atom == DW_OP_stack_value)
		ok = evaluate(unwinder, ops, count - 1, cfa, value);
	else
		ok = evaluate(unwinder, ops, count, cfa, &address) &&
		     read_word(unwinder, address, value);
	return ok ? UNWIND_STEPPED : UNWIND_FAILED;
}

/*
 * A register that cannot be recovered keeps its value. That is right in an epilogue, where the
 * rules still point to a slot that has been popped, and so lies outside the copy.
 */
enum unwind_result unwind_by_rules(struct unwinder *unwinder, Dwarf_Frame *rules)
{
	const struct architecture *architecture = unwinder->architecture;
	uint64_t caller[MAX_REGISTERS], cfa, pc;
	bool is_signal_frame;
	const int link = dwarf_frame_info(rules, NULL, NULL, &is_signal_frame);
	enum unwind_result result;
	Dwarf_Op *ops;
	size_t count;

	if (link < 0 || !read_register(unwinder, (uint64_t)link, 0, &pc) ||
	    dwarf_frame_cfa(rules, &ops, &count) != 0 || !evaluate(unwinder, ops, count, 0, &cfa))
		return UNWIND_FAILED;
	result = recover(unwinder, rules, link, cfa, &pc);
	if (result != UNWIND_STEPPED)
		return result;
	pc &= architecture->code_mask;
	if (pc == unwinder->pc && cfa == unwinder->registers[architecture->sp])
		return UNWIND_FAILED;

	memcpy(caller, unwinder->registers, sizeof(caller));
	caller[architecture->sp] = cfa;
	for (int i = 0; i < (int)architecture->register_count; i++)
		recover(unwinder, rules, i, cfa, &caller[i]);
	memcpy(unwinder->registers, caller, sizeof(caller));
	unwinder->pc = pc;
	unwinder->pc_is_exact = is_signal_frame;
	return pc ? UNWIND_STEPPED : UNWIND_OUTERMOST;
}

bool unwind_cfa_slot(const struct unwinder *unwinder, Dwarf_Frame *rules, uint64_t *address)
{
	Dwarf_Op *ops;
	size_t count;

	return dwarf_frame_cfa(rules, &ops, &count) == 0 && count &&
	       ops[count - 1].atom == DW_OP_deref && evaluate(unwinder, ops, count - 1, 0, address);
}

static uint64_t slot_address(const struct unwinder *unwinder, struct slot slot)
{
	return unwinder->registers[slot.base] + (uint64_t)(int32_t)slot.offset;
}

enum unwind_result unwind_by_slots(struct unwinder *unwinder, const struct slot_rules *rules)
{
	const uint64_t top = slot_address(unwinder, rules->return_address);
	uint64_t caller[ARRAY_SIZE(rules->saved)];

	if (unwinder->architecture != &wide || wide.sp != X86_64_SP ||
	    top < unwinder->registers[X86_64_SP] || !read_word(unwinder, top, &unwinder->pc))
		return UNWIND_FAILED;
	memcpy(caller, unwinder->registers, sizeof(caller));
	caller[X86_64_SP] = top + 8;
	for (size_t i = 0; i < ARRAY_SIZE(rules->saved); i++)
		if (rules->saved[i].is_known)
			read_word(unwinder, slot_address(unwinder, rules->saved[i]), &caller[i]);
	memcpy(unwinder->registers, caller, sizeof(caller));
	unwinder->pc_is_exact = false;
	return unwinder->pc ? UNWIND_STEPPED : UNWIND_OUTERMOST;
}

enum unwind_result unwind_by_frame_pointer(struct unwinder *unwinder)
{
	const struct architecture *architecture = unwinder->architecture;
	uint64_t *registers = unwinder->registers;
	const uint64_t frame = registers[architecture->fp];

	if (frame < registers[architecture->sp] ||
	    !read_word(unwinder, frame + architecture->word_size, &unwinder->pc) ||
	    !read_word(unwinder, frame, &registers[architecture->fp]))
		return UNWIND_FAILED;
	registers[architecture->sp] = frame + 2 * architecture->word_size;
	unwinder->pc &= architecture->code_mask;
	unwinder->pc_is_exact = false;
	return UNWIND_STEPPED;
}
