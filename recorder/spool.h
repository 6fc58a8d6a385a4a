/*
 * The folder beside the output where a recording grows. At any moment it holds all that is
 * needed to finish the recording without its recorder; docs/format.md lists its files.
 */
#pragma once

#include <sys/types.h>

#include "common/text.h"
#include "recorder/pages.h"

struct spool;

/* Fails if `output_path` exists and is no regular file. Borrows the path. */
struct spool *spool_create(const char *output_path, uint32_t cpus, uint32_t page_size,
			   struct error *error);
/* Removes the folder. */
void spool_destroy(struct spool *spool);

/* Stores a small file, whole. */
bool spool_put(struct spool *spool, const char *name, struct text content, struct error *error);
struct page_sink *spool_sink(struct spool *spool);
/* STREAMS_PER_CPU for each CPU. */
const struct page_stream *spool_streams(const struct spool *spool);

/* The file to write the finished recording to, private to its owner; or -1. */
int spool_open_output(struct spool *spool, uid_t owner, gid_t group, struct error *error);
/* Closes `fd`, and if no error is set, puts the file in the output's place. */
bool spool_commit_output(struct spool *spool, int fd, struct error *error);
