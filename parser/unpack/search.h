/* Finds the trace in a file, however it is wrapped, by content alone. */
#pragma once

#include "parser/input.h"

/*
 * Replaces the input by the one trace in it, or by the archive's member that `member` names unless
 * that is NULL, and returns its format. Else it returns NULL, and the error says what the file is.
 */
const struct input_format *search_for_trace(struct input *input, const char *member,
					    struct catalog *catalog);
