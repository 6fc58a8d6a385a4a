/*
 * The jitdump files in which JITs say when they put which code where. The format is perf's, in
 * tools/perf/Documentation/jitdump-specification.txt of the kernel's source.
 */
#pragma once

#include "symbols/binary.h"

/* From `time` on, these addresses hold this function. */
struct jit_code {
	int64_t time; /* on CLOCK_MONOTONIC; 0 if the file has another clock */
	uint64_t address, size;
	struct text name; /* lasts for the call */
};

typedef void jit_code_visit(void *context, const struct jit_code *code);

/* A JIT announces its file by mapping it as code, under the name jit-PID.dump. */
bool is_jit_dump(const char *path);
/* Makes the mapped file the JIT's `debug_fd`, if the process's own user made it. */
void jit_dump_open(struct binary *jit, const struct mapped_file *file);
/* Visits each load and move, up to any damage. The file may still be growing. */
void jit_dump_read(int fd, jit_code_visit *visit, void *context, struct error *error);
