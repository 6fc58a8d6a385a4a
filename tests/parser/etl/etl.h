/* What the ETL tests share. Each writes a.etl. */
#pragma once

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/memory.h"
#include "tests/parser/etl/etlgen.h"
#include "tests/support/table.h"

#define SOME_GUID "01234567-89ab-cdef-0123-456789abcdef"
#define WAITING 5
#define USER_REQUEST 6

#define create_etl(...) etlgen_create("a.etl", (struct etlgen_shape){ __VA_ARGS__ })
#define assert_rows(name, columns, expected) \
	ck_assert_str_eq(columns_of(export_table("a.etl --sort", name), columns), expected)

/* The command must succeed in silence. A sanitizer would otherwise hold on to what is freed. */
static inline long peak_mib(const char *command)
{
	ck_assert_str_eq(
		output_of("ASAN_OPTIONS=quarantine_size_mb=0 /usr/bin/time -f %%M -o peak %s 2>&1",
			  command),
		"");
	return strtol(read_file("peak", NULL), NULL, 10) / 1024;
}

static inline json_t *info_of(const char *path)
{
	return parse_json(output_of("tracemark info %s --json", path));
}
