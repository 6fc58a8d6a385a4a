#include "share/addresses.h"

#include <inttypes.h>

/* Smaller values are NULL, or are no addresses. */
#define FIRST_ID 0x1000

void addresses_init(struct addresses *addresses, struct dat_file *file, struct inventory *inventory)
{
	*addresses = (struct addresses){ .file = file, .inventory = inventory };
	buffer_init(&addresses->kallsyms, file->error);
	buffer_printf(&addresses->kallsyms, "%x t tracing_mark_write\n", MARKER_ADDRESS);
}

void addresses_finish(struct addresses *addresses)
{
	map_finish(&addresses->ids);
	arena_finish(&addresses->arena);
	symbol_table_finish(&addresses->symbols);
	buffer_finish(&addresses->kallsyms);
}

/* The kernel keeps the last 16 MB free, so small negative numbers are not taken for addresses. */
bool looks_like_kernel_address(uint64_t number)
{
	return number >> 56 == 0xff && number < UINT64_C(0xffffffffff000000);
}

static const struct symbol *symbol_at(struct addresses *addresses, uint64_t address)
{
	const struct symbol *symbol;

	if (!addresses->has_symbols)
		symbol_table_read_kallsyms(&addresses->symbols, dat_kallsyms(addresses->file),
					   addresses->file->error);
	addresses->has_symbols = true;
	symbol = symbol_table_find(&addresses->symbols, address);
	return symbol && !text_starts_with(symbol->name, TEXT(BPF_FUNCTION)) ? symbol : NULL;
}

uint64_t address_id(struct addresses *addresses, uint64_t address, bool is_code)
{
	const uint64_t all_ones = UINT64_MAX >> (64 - 8 * addresses->file->long_size);
	uint64_t *id = map_get(&addresses->ids, address, is_code);
	struct error *error = addresses->file->error;
	const struct symbol *symbol;

	if (address < FIRST_ID || address == all_ones)
		return address;
	if (id)
		return *id;
	id = arena_allocate(&addresses->arena, sizeof(*id), error);
	if (!id)
		return 0;
	*id = FIRST_ID + addresses->ids.count;
	map_put(&addresses->ids, address, is_code, id, error);
	symbol = is_code ? symbol_at(addresses, address) : NULL;
	if (symbol) {
		*id += MARKER_ADDRESS;
		buffer_printf(&addresses->kallsyms, "%" PRIx64 " t %.*s\n", *id,
			      TEXT_ARGS(symbol->name));
		inventory_add(addresses->inventory, NAMED_FUNCTIONS, symbol->name);
	}
	return *id;
}
