/* The outputs. Each reads the trace as often as it needs, and reports through `out`'s error. */
#pragma once

#include "analysis/frames/frames.h"

struct export_request {
	struct trace *trace;
	const char *path; /* of the trace */
	struct filter filter;
	struct frame_options frames;
	struct buffer *out;
	const char *table; /* for CSV */
	bool sort;	   /* CSV rows by their start */
	const char *event; /* for folded stacks; NULL for CPU time */
	size_t most_rows;  /* in each table of a report */
};

typedef void export_writer(const struct export_request *request);

struct exporter {
	const char *name; /* also its files' ending */
	export_writer *write;
};

extern const struct exporter json_exporter, perfetto_exporter, csv_exporter, folded_exporter;

/* NULL if there is none. */
const struct exporter *exporter_named(const char *name);
/* The same for what follows a file's last dot. */
const struct exporter *exporter_for_ending(const char *ending);
/* The formats' names, and NULL past the last. */
const char *exporter_name(size_t index);
/* The CSV tables' names, and NULL past the last. */
const char *csv_table_name(size_t index);
