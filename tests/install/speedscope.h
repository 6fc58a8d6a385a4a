/* Loads a file with speedscope's own importer. */
#pragma once

#include <unistd.h>

#include "tests/support/test.h"

static inline const char *needs_speedscope(void)
{
	return have_program("node") && access(SOURCE_DIR "/node_modules/speedscope", F_OK) == 0
		       ? NULL
		       : "node or speedscope is not installed";
}

/* Sorted lines of "PROFILE|ROOT;...;LEAF|TOTAL". */
static inline char *speedscope_calls(const char *file)
{
	return output_of("node '%s/tests/install/speedscope.js' %s >calls && LC_ALL=C sort calls",
			 SOURCE_DIR, file);
}
