/*
 * Unpacks the recorder's batches into a record for each marker, so that markers are merged with
 * the kernel's events and decoded like them.
 */
#pragma once

#include "format/batch.h"
#include "parser/dat/stream.h"

/* If the file has batches, marks their extents and adds the formats of what comes out of them. */
void batches_prepare(struct dat_file *file);
/* Replaces the records of the stream's page. Returns whether they were undamaged. */
bool batches_unpack(struct stream *stream);
/* Makes the record for one entry, which is no thread's introduction. Returns its size. */
size_t batches_put_record(uint8_t *record, const struct batch_entry *entry, uint32_t tid,
			  bool big_endian);
/* Tells the catalog of the zones that the survey skipped in the stream. */
void batches_count_skipped(const struct stream *stream);
