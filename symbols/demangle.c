#include "symbols/demangle.h"

#include <stdlib.h>

#define HAVE_DECL_BASENAME 1 /* else libiberty declares its own */
#include <libiberty/demangle.h>

char *demangle(struct text symbol)
{
	char *mangled = is_mangled(symbol) ? strndup(symbol.data, symbol.length) : NULL, *plain;

	if (!mangled)
		return NULL;
	/* Rust goes first, because its older names are also well-formed C++. */
	plain = rust_demangle(mangled, DMGL_NO_OPTS);
	if (!plain)
		plain = cplus_demangle_v3(mangled, DMGL_NO_OPTS);
	free(mangled);
	return plain;
}
