/*
 * Writes Perfetto files from a short notation, for tests and benchmarks. It shares no code and no
 * table of fields with the parser or the exporter, and aborts on misuse.
 *
 *   8:100     a varint        44:1.5    a double      23:'text'   a string
 *   11{...}   a message       1[4 5 6]  a packed list of varints
 *   50z{...}  a message, deflated       133s{...}     the same with zstd
 */
#pragma once

#include <stdio.h>

/* Appends fields to the file. */
void protogen_write(FILE *file, const char *notation);
