#include "symbols/pe_file.h"

#include <stdio.h>

#include "common/file.h"

#define HEADERS_SIZE 4096
#define SIGNATURE 0x4550
#define MACHINE_X86_64 0x8664
#define MAGIC_64_BIT 0x20b
#define SECTION_SIZE 40
#define FUNCTION_SIZE 12
#define DEBUG_ENTRY_SIZE 28
#define MOST_DEBUG_ENTRIES 16
#define DEBUG_TYPE_CODEVIEW 2
#define CODEVIEW_HEAD_SIZE 24
#define MOST_EXPORTS 65536
#define LONGEST_EXPORT 4096

enum directory {
	DIRECTORY_EXPORTS = 0,
	DIRECTORY_FUNCTIONS = 3,
	DIRECTORY_DEBUG = 6,
};

static struct cursor read_file_part(int fd, uint64_t offset, void *storage, size_t size)
{
	const ssize_t count = read_at(fd, storage, size, offset);

	return cursor_over(storage, (size_t)MAX(count, 0), false);
}

struct cursor pe_read(const struct binary *binary, uint64_t address, void *storage, size_t size)
{
	for (size_t i = 0; i < binary->segments.count; i++) {
		const struct segment *section = &binary->segments.items[i];
		const uint64_t within = address - section->address;

		if (within < section->size)
			return read_file_part(binary->fd, section->offset + within, storage,
					      (size_t)MIN(size, section->size - within));
	}
	return cursor_over(storage, 0, false);
}

static uint32_t read_number(const struct binary *binary, uint64_t address, uint32_t size)
{
	uint8_t storage[4];
	struct cursor bytes = pe_read(binary, address, storage, size);

	return (uint32_t)cursor_uint(&bytes, size);
}

/* What follows "RSDS": a GUID, an age and a path. Empty if the binary has no such record. */
static struct cursor read_codeview(const struct binary *binary, void *storage, size_t size)
{
	uint8_t table[MOST_DEBUG_ENTRIES * DEBUG_ENTRY_SIZE];
	struct cursor entries = pe_read(binary, binary->pe.debug.address, table,
					MIN(sizeof(table), binary->pe.debug.size));

	while (entries.left) {
		const struct cursor entry = cursor_slice(&entries, DEBUG_ENTRY_SIZE);
		struct cursor record;

		if (cursor_peek(&entry, 12, 4) != DEBUG_TYPE_CODEVIEW)
			continue;
		record = read_file_part(binary->fd, cursor_peek(&entry, 24, 4), storage,
					MIN(size, (size_t)cursor_peek(&entry, 16, 4)));
		if (record.left >= CODEVIEW_HEAD_SIZE &&
		    text_equals(cursor_text(&record, 4), TEXT("RSDS")))
			return record;
	}
	return cursor_over(storage, 0, false);
}

struct pdb_path pe_pdb_path(const struct binary *binary)
{
	struct pdb_path path;
	uint8_t storage[CODEVIEW_HEAD_SIZE + sizeof(path.text)];
	struct cursor rest = cursor_at(read_codeview(binary, storage, sizeof(storage)), 20);
	const struct text text = cursor_string(&rest);

	snprintf(path.text, sizeof(path.text), "%.*s", TEXT_ARGS(text));
	return path;
}

static struct pe_identity read_identity(const struct binary *binary, uint32_t link_time)
{
	uint8_t storage[CODEVIEW_HEAD_SIZE];
	const struct cursor record = read_codeview(binary, storage, sizeof(storage));

	if (record.left)
		return pe_identity_of_pdb(record, (uint32_t)cursor_peek(&record, 16, 4));
	return pe_identity_of_image(link_time, binary->pe.image_size);
}

/* `directories` starts at their count. */
static struct pe_range directory_at(struct cursor directories, enum directory index)
{
	if (index >= cursor_u32(&directories))
		return (struct pe_range){ 0 };
	return (struct pe_range){ (uint32_t)cursor_peek(&directories, 8 * index, 4),
				  (uint32_t)cursor_peek(&directories, 8 * index + 4, 4) };
}

static void add_section(struct binary *binary, struct cursor header, struct error *error)
{
	struct segment *segment = array_push(&binary->segments, error);

	if (segment)
		*segment = (struct segment){ .offset = cursor_peek(&header, 20, 4),
					     .size = cursor_peek(&header, 16, 4),
					     .address = cursor_peek(&header, 12, 4) };
	/* DWARF's sections have long names, which stand elsewhere and are written "/OFFSET". */
	binary->pe.may_have_names |= cursor_peek(&header, 0, 1) == '/';
}

void pe_read_headers(struct binary *binary, struct error *error)
{
	uint8_t storage[HEADERS_SIZE];
	struct cursor file = read_file_part(binary->fd, 0, storage, sizeof(storage));
	const uint64_t start = cursor_peek(&file, 0x3c, 4);
	const struct cursor header = cursor_at(file, start);
	const uint32_t directories_at = cursor_peek(&header, 24, 2) == MAGIC_64_BIT ? 132 : 116;
	const struct cursor directories = cursor_at(header, directories_at);
	struct cursor sections = cursor_at(header, 24 + cursor_peek(&header, 20, 2));

	if (!text_equals(cursor_text(&file, 2), TEXT("MZ")) ||
	    cursor_peek(&header, 0, 4) != SIGNATURE)
		return;
	binary->kind = MODULE_PE;
	binary->pe = (struct pe_headers){
		.is_x86_64 = cursor_peek(&header, 4, 2) == MACHINE_X86_64,
		.may_have_names = cursor_peek(&header, 16, 4) != 0,
		.image_size = (uint32_t)cursor_peek(&header, 80, 4),
		.exports = directory_at(directories, DIRECTORY_EXPORTS),
		.functions = directory_at(directories, DIRECTORY_FUNCTIONS),
		.debug = directory_at(directories, DIRECTORY_DEBUG),
		.debug_offset = start + directories_at + 4 + UINT64_C(8) * DIRECTORY_DEBUG,
	};
	for (uint64_t count = cursor_peek(&header, 6, 2); count && sections.left; count--)
		add_section(binary, cursor_slice(&sections, SECTION_SIZE), error);
	binary->pe.identity = read_identity(binary, (uint32_t)cursor_peek(&header, 8, 4));
}

struct pe_function pe_function_before(const struct binary *binary, uint64_t address)
{
	uint64_t low = 0,
		 high = binary->pe.is_x86_64 ? binary->pe.functions.size / FUNCTION_SIZE : 0;
	struct pe_function found = { 0 };

	while (low < high) {
		const uint64_t middle = low + (high - low) / 2;
		uint8_t storage[FUNCTION_SIZE];
		struct cursor row =
			pe_read(binary, binary->pe.functions.address + middle * FUNCTION_SIZE,
				storage, sizeof(storage));
		const uint32_t start = cursor_u32(&row);

		if (start > address) {
			high = middle;
			continue;
		}
		low = middle + 1;
		found.start = start;
		found.end = cursor_u32(&row);
		found.unwind_info = cursor_u32(&row);
	}
	return found;
}

void pe_visit_exports(const struct binary *binary, pe_export_visit *visit, void *context)
{
	const struct pe_range exports = binary->pe.exports;
	uint8_t head[40], storage[LONGEST_EXPORT];
	const struct cursor table =
		pe_read(binary, exports.address, head, MIN(sizeof(head), exports.size));
	const uint64_t addresses = cursor_peek(&table, 28, 4), names = cursor_peek(&table, 32, 4),
		       ordinals = cursor_peek(&table, 36, 4);

	for (uint64_t i = 0; i < MIN(cursor_peek(&table, 24, 4), MOST_EXPORTS); i++) {
		const uint64_t ordinal = read_number(binary, ordinals + 2 * i, 2);
		const uint32_t address = read_number(binary, addresses + 4 * ordinal, 4);
		struct cursor bytes = pe_read(binary, read_number(binary, names + 4 * i, 4),
					      storage, sizeof(storage));
		const struct text name = cursor_string(&bytes);

		if (bytes.overrun)
			return;
		if (name.length && address - exports.address >= exports.size)
			visit(context, address, name);
	}
}
