/* Small numbers in the place of kernel addresses. Equal addresses stay equal, so joins hold. */
#pragma once

#include "common/symbol_table.h"
#include "parser/dat/container.h"
#include "share/inventory.h"

/* What markers have for the address of the code that wrote them. */
#define MARKER_ADDRESS 0x40000000
/* Such a function of the kernel goes on with a name that some program gave it. */
#define BPF_FUNCTION "bpf_prog_"

struct addresses {
	struct dat_file *file;
	struct inventory *inventory; /* or NULL */
	struct map ids;
	struct arena arena;
	struct symbol_table symbols; /* of the old file */
	bool has_symbols;
	struct buffer kallsyms; /* of the new one */
};

/* They must not be moved after this. */
void addresses_init(struct addresses *addresses, struct dat_file *file,
		    struct inventory *inventory);
/* Accepts zeroed addresses. */
void addresses_finish(struct addresses *addresses);

/* Whether a number whose type does not say so must be an address. */
bool looks_like_kernel_address(uint64_t number);
/* Code that has a name in the old file has it in the new one too. */
uint64_t address_id(struct addresses *addresses, uint64_t address, bool is_code);
