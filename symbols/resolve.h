/* Gives names to the locations in stack tables. */
#pragma once

#include "symbols/binary.h"

/* A location that lacks a function or a line. */
struct wanted_location {
	uint32_t module, location;
	uint64_t address;
};

struct resolver {
	struct stack_tables *tables;
	const char *const *folders;
	size_t folder_count;
	ARRAY(struct wanted_location) wanted; /* by module, then by address */
	size_t improved;		      /* how many of them have gained something */
};

/* `folders` are searched for binaries and debug files, before the usual places. It borrows them. */
void resolver_init(struct resolver *resolver, struct stack_tables *tables,
		   const char *const *folders, size_t folder_count);
void resolver_finish(struct resolver *resolver);

/* From the binary that was mapped, while the JITs' maps are still the same. */
void resolver_name_module(struct resolver *resolver, uint32_t module, const struct binary *binary);
/* From whichever files have the module's build id. This works on any machine, at any time. */
void resolver_search_module(struct resolver *resolver, uint32_t module);

/* Names the addresses of the running kernel, and turns them into offsets where it can. */
void resolve_kernel(struct stack_tables *tables);
/* Zeroes those that are still addresses, which would tell where the kernel was loaded. */
void forget_kernel_addresses(struct stack_tables *tables);
