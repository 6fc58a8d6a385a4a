/* Tables as CSV. */
#pragma once

#include "exporters/exporter.h"

struct csv_target {
	const char *table;
	struct buffer *out;
};

/* Writes them all from passes that they share. The request's own `table` and `out` are not used. */
void csv_write_tables(const struct export_request *request, const struct csv_target *targets,
		      size_t count, struct error *error);
