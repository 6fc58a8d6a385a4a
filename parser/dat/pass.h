/* The decoding of a .dat file's records, for a caller that merges them itself. */
#pragma once

#include "parser/dat/merge.h"

struct pass;

/* Borrows its arguments. Returns NULL on failure. */
struct pass *dat_pass_create(struct dat_file *file, struct timeline *timeline);
/* The kind of the top buffer's records with that id, if no decoder of this pass has a use for them;
 * else NULL. */
const struct event_kind *dat_pass_undecoded_kind(struct pass *pass, uint16_t id);
/* Takes `struct merged` records, in time order. */
void dat_pass_take(struct pass *pass, const struct batch *batch);
void dat_pass_destroy(struct pass *pass);
