/* Finds the CPUs' pages in a buffer section of version 7 whose index is lost. */
#pragma once

#include "parser/dat/container.h"

/* Adds a buffer for the section whose contents lie from `start` to `end`, which a cut may pass. */
bool dat_salvage_buffer(struct dat_file *file, uint64_t start, uint64_t end, bool compressed);
