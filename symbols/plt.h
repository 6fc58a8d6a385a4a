/* The stubs through which a file calls other files' functions. They have no symbols. */
#pragma once

#include <libelf.h>

#include "common/text.h"

/* The function that an x86-64 stub leads to, borrowed from `elf`. Empty for any other address. */
struct text plt_target(Elf *elf, uint64_t address);
