/* Reads only the part of a large file that lies around a span of time. */
#pragma once

#include "parser/dat/container.h"

/*
 * Narrows the extents to the pages around the times, which count from the first record, if the
 * file is large and its pages can be found without reading those before them.
 */
void dat_narrow(struct dat_file *file, int64_t from, int64_t to);
