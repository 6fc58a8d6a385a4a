/* Hands each record of a .dat file to its decoders. The caller merges them. */
#pragma once

#include "parser/dat/merge.h"

struct pass;

/* Borrows its arguments. Returns NULL on failure. */
struct pass *dat_pass_create(struct dat_file *file, struct timeline *timeline);
/* The kind of the top buffer's records with that id, if no decoder of this pass has a use for them;
 * else NULL. */
const struct event_kind *dat_pass_undecoded_kind(struct pass *pass, uint16_t id);
/* Tells the merge which events no decoder of this pass has a use for. After the survey. */
void dat_pass_find_unused(const struct pass *pass, struct merge *merge);

/* What one thread of the survey has learnt from the records that it skimmed. Starts zeroed. */
struct skim_totals {
	ARRAY(int64_t) last_seen; /* by thread */
	ARRAY(uint64_t) counts;	  /* by the order in which event types appeared */
} __attribute__((aligned(64)));

/* Call it after records have been taken, before skimming goes on. */
void skim_totals_prepare(struct skim_totals *totals, const struct pass *pass);
/*
 * Removes from the stream's page the records that need only be counted, but never the last. Several
 * threads may do so at once, while no records are taken.
 */
void dat_pass_skim(const struct pass *pass, struct skim_totals *totals, struct stream *stream);
/* Adds what it has learnt to the catalog. */
void skim_totals_finish(struct skim_totals *totals, const struct pass *pass);

/* Takes `struct merged` records, in time order. */
void dat_pass_take(struct pass *pass, const struct chunk *chunk);
void dat_pass_destroy(struct pass *pass);
