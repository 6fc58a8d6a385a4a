/* Writes jitdump files from the specification. It shares no code with the reader. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <string.h>

static inline void jit_write_header(FILE *file, uint64_t flags)
{
	const uint32_t words[] = { 0x4a695444, 1, 40, 62, 0, 1 };
	const uint64_t rest[] = { 0, flags };

	fwrite(words, sizeof(words), 1, file);
	fwrite(rest, sizeof(rest), 1, file);
}

static inline void jit_write_record(FILE *file, uint32_t kind, uint64_t time,
				    const uint64_t *fields, size_t field_count, size_t further_size)
{
	const uint32_t head[] = { kind, (uint32_t)(16 + 8 * field_count + further_size) };

	fwrite(head, sizeof(head), 1, file);
	fwrite(&time, sizeof(time), 1, file);
	fwrite(fields, 8, field_count, file);
}

/* Its machine code is zeroes. */
static inline void jit_write_load(FILE *file, uint64_t time, uint64_t index, uint64_t address,
				  size_t size, const char *name)
{
	const uint64_t fields[] = { 0, address, address, size, index };

	jit_write_record(file, 0, time, fields, 5, strlen(name) + 1 + size);
	fputs(name, file);
	for (size_t i = 0; i <= size; i++)
		fputc(0, file);
}

static inline void jit_write_move(FILE *file, uint64_t time, uint64_t index, uint64_t from,
				  uint64_t to, uint64_t size)
{
	const uint64_t fields[] = { 0, to, from, to, size, index };

	jit_write_record(file, 1, time, fields, 6, 0);
}
