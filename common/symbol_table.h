/* Names by address, from kallsyms, an ELF file or a JIT's map. The names are borrowed. */
#pragma once

#include "common/memory.h"
#include "common/text.h"

struct symbol {
	uint64_t address;
	uint64_t size; /* 0 runs to the next symbol */
	struct text name;
	struct text module; /* of the kernel, in its brackets; or empty */
	uint32_t rank;	    /* of several at one address, the highest is used */
};

/* Starts zeroed. */
struct symbol_table {
	ARRAY(struct symbol) symbols;
};

void symbol_table_add(struct symbol_table *table, struct symbol symbol, struct error *error);
/* Call it between adding and finding. */
void symbol_table_sort(struct symbol_table *table);
/* Adds and sorts the functions in the text of /proc/kallsyms. */
void symbol_table_read_kallsyms(struct symbol_table *table, struct text text, struct error *error);
/* NULL if no symbol covers the address. */
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);
void symbol_table_finish(struct symbol_table *table);
