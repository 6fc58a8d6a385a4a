/*
 * Unpacks the recorder's batches into a record for each marker, so that markers are merged with
 * the kernel's events and decoded like them.
 */
#pragma once

#include "parser/dat/stream.h"

/* If the file has batches, marks their extents and adds the formats of what comes out of them. */
void batches_prepare(struct dat_file *file);
/* Replaces the records of the stream's page. Returns whether they were undamaged. */
bool batches_unpack(struct stream *stream);
/* Tells the catalog of the zones that the survey skipped in the stream. */
void batches_count_skipped(const struct stream *stream);
