/* All that we read ourselves of Windows modules and PDB files. */
#include <unistd.h>

#include "common/file.h"
#include "symbols/pdb_file.h"
#include "symbols/pe_file.h"
#include "symbols/pe_unwind.h"
#include "tests/fuzz/harness.h"

#define CODE_BYTES 256

static void check_export(void *context, uint32_t address, struct text name)
{
	(void)context, (void)address;
	if (!name.length || memchr(name.data, '\0', name.length))
		abort();
}

/* The stack is the file's bytes, at the address that every register has. */
static void unwind_from(const struct binary *binary, uint64_t address, struct cursor stack)
{
	static const uint64_t registers[MAX_REGISTERS];
	struct unwinder unwinder;
	struct slot_rules rules;

	pe_function_start(binary, address);
	if (unwinder_init(&unwinder, false, cursor_over(registers, sizeof(registers), false),
			  stack) &&
	    pe_unwind_rules(binary, address, address % 8 != 7, &rules))
		unwind_by_slots(&unwinder, &rules);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const int fd = fuzz_new_file();
	struct error error = { 0 };
	struct binary binary;

	if (!write_all(fd, data, size))
		abort();
	pdb_identity(fd);
	binary_init(&binary, MODULE_UNREAD, "");
	binary.fd = dup(fd);
	pe_read_headers(&binary, &error);
	pe_pdb_path(&binary);
	pe_visit_exports(&binary, check_export, NULL);
	for (uint64_t i = 0; binary.segments.count && i < CODE_BYTES; i++)
		unwind_from(&binary, binary.segments.items[0].address + i,
			    cursor_over(data, size, false));
	binary_finish(&binary);
	return 0;
}
