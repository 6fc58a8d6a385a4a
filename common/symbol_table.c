#include "common/symbol_table.h"

/* kallsyms gives no sizes. An address further than this from a symbol is in unlisted code. */
#define LONGEST_KERNEL_FUNCTION (256 * 1024)

void symbol_table_add(struct symbol_table *table, struct symbol symbol, struct error *error)
{
	struct symbol *slot = array_push(&table->symbols, error);

	if (slot)
		*slot = symbol;
}

static int compare_symbols(const void *a, const void *b)
{
	const struct symbol *left = a, *right = b;

	if (left->address != right->address)
		return left->address < right->address ? -1 : 1;
	return (left->rank > right->rank) - (left->rank < right->rank);
}

void symbol_table_sort(struct symbol_table *table)
{
	array_sort(&table->symbols, compare_symbols);
}

/* Lines of "ADDRESS TYPE NAME", and "\t[MODULE]". Hidden addresses are 0. Of aliases, the best is
 * first. */
void symbol_table_read_kallsyms(struct symbol_table *table, struct text text, struct error *error)
{
	for (struct text line; !error->failed && text_take_line(&text, &line);) {
		struct symbol symbol = { .size = LONGEST_KERNEL_FUNCTION,
					 .module = TEXT(""),
					 .rank = UINT32_MAX - (uint32_t)table->symbols.count };

		if (!text_take_hex(&line, &symbol.address) || !symbol.address || line.length < 4 ||
		    !strchr("tTwW", line.data[1]))
			continue;
		symbol.name = line = text_skip(line, 3);
		if (text_take_until(&line, '\t', &symbol.name))
			symbol.module = line;
		symbol_table_add(table, symbol, error);
	}
	symbol_table_sort(table);
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	size_t low = 0, high = table->symbols.count;
	const struct symbol *symbol;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (table->symbols.items[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return NULL;
	symbol = &table->symbols.items[low - 1];
	return !symbol->size || address - symbol->address < symbol->size ? symbol : NULL;
}

void symbol_table_finish(struct symbol_table *table)
{
	free(table->symbols.items);
	*table = (struct symbol_table){ 0 };
}
