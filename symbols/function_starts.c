#include "symbols/function_starts.h"

#include <dwarf.h>
#include <gelf.h>

#include "common/file.h"
#include "symbols/pe_unwind.h"

#define INDEX_VERSION 1
#define INDEX_ENTRY_SIZE 8
#define LARGEST_INDEX (64 * 1024 * 1024)

/* .eh_frame_hdr: a sorted table of each function's start and its rules, as offsets from itself. */
struct function_index {
	uint64_t address;
	struct cursor entries;
	uint32_t count;
};

static bool find_segment(int fd, GElf_Phdr *segment)
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	bool has_found = false;

	for (int i = 0; elf && !has_found && gelf_getphdr(elf, i, segment); i++)
		has_found = segment->p_type == PT_GNU_EH_FRAME;
	elf_end(elf);
	return has_found;
}

/* Every linker writes these encodings. */
static bool open_index(struct function_index *index, struct cursor bytes)
{
	if (cursor_u8(&bytes) != INDEX_VERSION || (cursor_u8(&bytes) & 0x07) != DW_EH_PE_udata4 ||
	    cursor_u8(&bytes) != DW_EH_PE_udata4 ||
	    cursor_u8(&bytes) != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return false;
	cursor_skip(&bytes, 4);
	index->count = cursor_u32(&bytes);
	index->entries = bytes;
	return !bytes.overrun && index->count <= bytes.left / INDEX_ENTRY_SIZE;
}

static uint64_t start_at(const struct function_index *index, size_t entry)
{
	return index->address + (uint64_t)(int32_t)cursor_peek(
					&index->entries, (uint32_t)entry * INDEX_ENTRY_SIZE, 4);
}

static uint32_t offset_in_function(const struct function_index *index, uint64_t address)
{
	size_t low = 0, high = index->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (start_at(index, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? (uint32_t)MIN(address - start_at(index, low - 1), UINT32_MAX) : 0;
}

static uint32_t offset_in_pe_function(const struct binary *binary, uint64_t address)
{
	const uint32_t start = pe_function_start(binary, address);

	return start && start <= address ? (uint32_t)(address - start) : 0;
}

/* `index` is NULL for a Windows module. */
static void set_offsets(struct stack_tables *tables, uint32_t module, const struct binary *binary,
			const struct function_index *index)
{
	for (size_t i = 0; i < tables->locations.count; i++) {
		const struct stack_location *location = &tables->locations.items[i];
		uint32_t *offset;

		if (location->module == module && !location->frame_count &&
		    (offset = array_at(&tables->offsets, i, tables->error)))
			*offset = index ? offset_in_function(index, location_address(location))
					: offset_in_pe_function(binary, location_address(location));
	}
}

void function_starts_find(struct stack_tables *tables, uint32_t module, const struct binary *binary)
{
	struct function_index index;
	GElf_Phdr segment;
	uint8_t *bytes;

	if (binary->kind == MODULE_PE) {
		set_offsets(tables, module, binary, NULL);
		return;
	}
	if (!find_segment(binary->fd, &segment) || segment.p_filesz > LARGEST_INDEX ||
	    !(bytes = allocate((size_t)segment.p_filesz, 1, tables->error)))
		return;
	index.address = segment.p_vaddr;
	if (read_at(binary->fd, bytes, (size_t)segment.p_filesz, segment.p_offset) ==
		    (ssize_t)segment.p_filesz &&
	    open_index(&index, cursor_over(bytes, (size_t)segment.p_filesz,
					   __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)))
		set_offsets(tables, module, binary, &index);
	free(bytes);
}
