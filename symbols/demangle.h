/* C++ and Rust names as people write them, without their parameters. */
#pragma once

#include "common/text.h"

static inline bool is_mangled(struct text symbol)
{
	return text_starts_with(symbol, TEXT("_Z")) || text_starts_with(symbol, TEXT("_R"));
}

/* For free(). NULL if the symbol is best left as it is. */
char *demangle(struct text symbol);
