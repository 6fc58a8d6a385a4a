/* MSVC's C++ names as people write them, without their parameters. LLVM demangles all at once. */
#pragma once

#include "common/names.h"

/* Starts zeroed. */
struct msvc_names {
	ARRAY(const struct name *) symbols;
	ARRAY(const struct name *) plain; /* by the symbol's index */
	struct names storage;
};

static inline bool is_msvc_mangled(struct text symbol)
{
	return text_starts_with(symbol, TEXT("?"));
}

/* It borrows the symbols, which must all come from one table, and ignores other kinds. */
void msvc_names_add(struct msvc_names *names, const struct name *symbol, struct error *error);
void msvc_names_demangle(struct msvc_names *names, struct error *error);
/* The symbol itself, if it could not be demangled. */
struct text msvc_names_get(const struct msvc_names *names, const struct name *symbol);
void msvc_names_finish(struct msvc_names *names);
