/* A binary record's fields as text, without the format's print expression. */
#pragma once

#include "common/symbol_table.h"
#include "parser/dat/container.h"

/* Starts zeroed but for the file. */
struct describer {
	struct dat_file *file;
	struct map strings; /* the kernel's constant strings, by address */
	bool indexed;
	struct symbol_table symbols; /* of the kernel */
	bool has_symbols;
	struct map plans; /* by format */
	struct arena arena;
};

/* `format` is NULL for an unknown event. */
void describe_record(struct describer *describer, const struct format *format, struct cursor record,
		     struct buffer *out);
void describer_finish(struct describer *describer);
