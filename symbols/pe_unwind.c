#include "symbols/pe_unwind.h"

#include "symbols/pe_file.h"

#define FLAG_CHAINED 4
#define LONGEST_CHAIN 32
#define LARGEST_INFO (4 + 2 * 256 + 12)
#define LONGEST_EPILOGUE 48
#define MACHINE_FRAME_SP 24

enum operation {
	PUSH_REGISTER,
	ALLOCATE_LARGE,
	ALLOCATE_SMALL,
	SET_FRAME_REGISTER,
	SAVE_REGISTER,
	SAVE_REGISTER_FAR,
	DESCRIBE_EPILOGUE,
	SAVE_XMM = 8,
	SAVE_XMM_FAR,
	PUSH_MACHINE_FRAME,
};

/* By the numbers that instructions use. */
static const uint8_t dwarf_numbers[16] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };

struct unwind_info {
	uint8_t prologue_size;
	bool is_chained;
	struct slot frame; /* what the frame register was set from */
	struct cursor codes;
	struct pe_function parent;
	uint8_t storage[LARGEST_INFO];
};

/* One instruction of a prologue. */
struct code {
	uint8_t end; /* its offset in the function */
	uint8_t operation, argument;
	uint32_t bytes;
};

static bool read_info(const struct binary *binary, uint32_t address, struct unwind_info *info)
{
	/* An odd address is that of another row of .pdata, which holds for this one too. */
	const bool is_link = address & 1;
	struct cursor bytes = pe_read(binary, address & ~1u, info->storage, sizeof(info->storage));
	const uint32_t head = is_link ? FLAG_CHAINED << 3 | 1 : cursor_u32(&bytes);
	const uint32_t version = head & 7, count = head >> 16 & 0xff, frame = head >> 24;

	info->is_chained = head >> 3 & FLAG_CHAINED;
	info->prologue_size = (uint8_t)(head >> 8);
	info->frame = (struct slot){ (frame & 15) != 0, dwarf_numbers[frame & 15],
				     0 - 16 * (frame >> 4) };
	info->codes = cursor_slice(&bytes, UINT64_C(2) * count);
	if (info->is_chained) {
		cursor_skip(&bytes, count % 2 ? 2 : 0);
		info->parent.start = cursor_u32(&bytes);
		info->parent.end = cursor_u32(&bytes);
		info->parent.unwind_info = cursor_u32(&bytes);
	}
	return !bytes.overrun && (version == 1 || version == 2);
}

static struct code take_code(struct cursor *codes)
{
	const uint16_t word = cursor_u16(codes);
	struct code code = { (uint8_t)word, word >> 8 & 15, (uint8_t)(word >> 12), 0 };

	if (code.operation == ALLOCATE_SMALL)
		code.bytes = 8u * code.argument + 8;
	else if (code.operation == SAVE_REGISTER || code.operation == SAVE_XMM ||
		 (code.operation == ALLOCATE_LARGE && !code.argument))
		code.bytes = 8u * cursor_u16(codes);
	else if (code.operation == SAVE_REGISTER_FAR || code.operation == SAVE_XMM_FAR ||
		 code.operation == ALLOCATE_LARGE)
		code.bytes = cursor_u32(codes);
	return code;
}

static struct slot slot_after(struct slot slot, uint32_t bytes)
{
	slot.offset += bytes;
	return slot;
}

/* While rules are worked out, `return_address` is the top of the stack so far. */
static void pop(struct slot_rules *rules, uint8_t number)
{
	rules->saved[dwarf_numbers[number]] = rules->return_address;
	rules->return_address.offset += 8;
}

/* What the offsets of saved registers count from, once `done` bytes of the function have run. */
static struct slot frame_base(const struct unwind_info *info, uint64_t done, struct slot top)
{
	for (struct cursor codes = info->codes; codes.left;) {
		const struct code code = take_code(&codes);

		if (code.operation == SET_FRAME_REGISTER && code.end > done)
			return top;
	}
	return info->frame.is_known ? info->frame : top;
}

/* The codes stand last first. */
static bool undo_prologue(const struct unwind_info *info, uint64_t done, struct slot_rules *rules)
{
	const struct slot base = frame_base(info, done, rules->return_address);
	struct cursor codes = info->codes;

	while (codes.left) {
		const struct code code = take_code(&codes);

		if (code.operation > PUSH_MACHINE_FRAME)
			return false;
		if (code.end > done)
			continue;
		if (code.operation == PUSH_REGISTER) {
			pop(rules, code.argument);
		} else if (code.operation == ALLOCATE_LARGE || code.operation == ALLOCATE_SMALL) {
			rules->return_address.offset += code.bytes;
		} else if (code.operation == SET_FRAME_REGISTER) {
			rules->return_address = base;
		} else if (code.operation == SAVE_REGISTER || code.operation == SAVE_REGISTER_FAR) {
			rules->saved[dwarf_numbers[code.argument]] = slot_after(base, code.bytes);
		} else if (code.operation == PUSH_MACHINE_FRAME) {
			rules->return_address.offset += code.argument ? 8 : 0; /* an error code */
			rules->saved[X86_64_SP] =
				slot_after(rules->return_address, MACHINE_FRAME_SP);
		}
	}
	return !codes.overrun;
}

/* The other jumps lead within a function, or to a part that shares its frame. */
static bool is_tail_call(const struct binary *binary, uint32_t target)
{
	const struct pe_function function = pe_function_before(binary, target);
	struct unwind_info info;

	if (target >= function.end)
		return true;
	return target == function.start && read_info(binary, function.unwind_info, &info) &&
	       !info.is_chained && (info.prologue_size || !info.codes.left);
}

static bool leaves_function(const struct binary *binary, uint32_t address, struct cursor code)
{
	const uint8_t first = cursor_u8(&code);
	const uint64_t second = cursor_peek(&code, 0, 1), third = cursor_peek(&code, 1, 1);

	if (first == 0xe9) /* jmp rel32 */
		return is_tail_call(binary, address + 5 + cursor_u32(&code));
	if (first == 0xeb) /* jmp rel8 */
		return is_tail_call(binary, address + 2 + ((uint32_t)second ^ 0x80) - 0x80);
	if ((first & 0xf8) == 0x48) /* REX.W sets a tail call apart from a switch's jump */
		return second == 0xff && (third & 0x38) == 0x20;
	return first == 0xc3 || first == 0xc2 || (first == 0xf3 && second == 0xc3) || /* ret */
	       (first == 0xff && second == 0x25); /* jmp [rip+N] */
}

/* The tables do not describe epilogues, which may hold only pops and then a return or a jump. */
static bool finish_epilogue(const struct binary *binary, uint32_t address, struct slot_rules *rules)
{
	uint8_t storage[LONGEST_EPILOGUE];
	struct cursor code = pe_read(binary, address, storage, sizeof(storage));
	struct slot_rules popped = *rules;

	for (;;) {
		const uint32_t is_high = cursor_peek(&code, 0, 1) == 0x41;
		const uint64_t opcode = cursor_peek(&code, is_high, 1);

		if ((opcode & 0xf8) != 0x58)
			break;
		pop(&popped, (uint8_t)(8 * is_high + (uint32_t)(opcode & 7)));
		cursor_skip(&code, 1 + is_high);
		address += 1 + is_high;
	}
	if (!leaves_function(binary, address, code))
		return false;
	*rules = popped;
	return true;
}

bool pe_unwind_rules(const struct binary *binary, uint64_t address, bool is_exact,
		     struct slot_rules *rules)
{
	struct pe_function function = pe_function_before(binary, address);
	uint64_t done = address - function.start;
	struct unwind_info info;

	*rules = (struct slot_rules){ .return_address = { true, X86_64_SP, 0 } };
	if (!binary->pe.is_x86_64)
		return false;
	/* A function that leaves the stack alone needs no row. */
	if (address >= function.end ||
	    (is_exact && finish_epilogue(binary, (uint32_t)address, rules)))
		return true;
	for (int i = 0; i < LONGEST_CHAIN; i++) {
		if (!read_info(binary, function.unwind_info, &info) ||
		    !undo_prologue(&info, done, rules))
			return false;
		if (!info.is_chained)
			return true;
		function = info.parent;
		done = UINT64_MAX;
	}
	return false;
}

uint32_t pe_function_start(const struct binary *binary, uint64_t address)
{
	struct pe_function function = pe_function_before(binary, address);
	struct unwind_info info;

	if (address >= function.end)
		return 0;
	for (int i = 0;
	     i < LONGEST_CHAIN && read_info(binary, function.unwind_info, &info) && info.is_chained;
	     i++)
		function = info.parent;
	return function.start;
}
