/* Turns .pdata, as in Microsoft's "x64 exception handling", into rules for one address. */
#pragma once

#include "symbols/binary.h"
#include "symbols/unwind.h"

/* False if the binary is not for x86-64, or its tables are damaged. */
bool pe_unwind_rules(const struct binary *binary, uint64_t address, bool is_exact,
		     struct slot_rules *rules);
/* Where the function begins, also for a part that was moved out of it. 0 if that is unknown. */
uint32_t pe_function_start(const struct binary *binary, uint64_t address);
