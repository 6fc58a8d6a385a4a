/* The outputs. Each reads the trace as often as it needs, and reports through `out`'s error. */
#pragma once

#include "analysis/frames/frames.h"

struct export_request {
	struct trace *trace;
	const char *path; /* of the trace */
	struct filter filter;
	struct frame_options frames;
	struct frames *found; /* by those options and not judged yet, if the caller has; or NULL */
	struct frames *kept;  /* where a page leaves the frames that it has judged; or NULL */
	struct buffer *out;
	const char *table; /* for CSV */
	bool sort;	   /* CSV rows by their start */
	const char *event; /* for folded stacks; NULL for CPU time */
	bool is_by_site;   /* a report has a row for each place in the source */
	size_t most_rows;  /* in each table of a report */
};

/*
 * The request's frames, found into `own` unless the caller has; their evidence is subscribed to the
 * next pass, which must come before frames_judge(). NULL on failure. `own` starts zeroed, and needs
 * frames_finish().
 */
struct frames *export_open_frames(const struct export_request *request, struct frames *own);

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
