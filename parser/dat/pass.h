/* Hands each record of a .dat file to its decoders. The caller merges them. */
#pragma once

#include "parser/dat/merge.h"

struct pass;

/* Borrows its arguments. Returns NULL on failure. */
struct pass *dat_pass_create(struct dat_file *file, struct timeline *timeline);
/* The kind of the top buffer's records with that id, if no decoder of this pass has a use for them;
 * else NULL. */
const struct event_kind *dat_pass_undecoded_kind(struct pass *pass, uint16_t id);
/* A merge's `skim`, for the survey, which has only to count most records and needs no order for
 * that. */
void dat_pass_skim(void *context, struct stream *stream);
/* Takes `struct merged` records, in time order. */
void dat_pass_take(struct pass *pass, const struct chunk *chunk);
void dat_pass_destroy(struct pass *pass);
