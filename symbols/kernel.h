/* The running kernel and its modules, as far as is needed to use their debug files. */
#pragma once

#include "common/symbol_table.h"
#include "symbols/binary.h"

#define KERNEL_NAME "[kernel]"

/* Zeroed unless both are known. */
struct kernel_image {
	struct build_id build_id;
	uint64_t text; /* where its section .text was loaded */
};

/* `name` is KERNEL_NAME, or a module's in brackets. */
struct kernel_image kernel_image_named(struct text name, const struct symbol_table *kallsyms,
				       struct error *error);
/* Opens the file with this build id among those that the running kernel installed; or -1. */
int open_vmlinux(const char *build_id);
