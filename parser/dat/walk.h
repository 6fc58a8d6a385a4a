/* A pass that also shows each record's bytes, for those who copy a .dat file. */
#pragma once

#include "parser/dat/stream.h"

struct dat_record {
	int64_t time;
	uint16_t id;
	const struct dat_extent *extent;
	const struct format *format; /* or NULL */
	const struct thread *thread;
	struct cursor bytes;
};

/* Each callback may be NULL. */
struct dat_walker {
	struct sink sink;
	int64_t from, to;
	/* Called once, before the first record at `from` or later. */
	void (*cut)(struct dat_walker *walker, struct timeline *timeline);
	/* Called after the record is decoded, for all from the file's start up to `to`. */
	void (*record)(struct dat_walker *walker, const struct dat_record *record);
	void (*loss)(struct dat_walker *walker, const struct dat_extent *extent,
		     const struct stream_loss *loss);
};

/* The file must have been surveyed. */
bool dat_walk(struct dat_file *file, struct dat_walker *walker);
