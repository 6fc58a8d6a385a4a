/* The decoding of a .dat file's records, for a caller that merges them itself. */
#pragma once

#include "parser/dat/merge.h"

struct pass;

/* Borrows its arguments. Returns NULL on failure. */
struct pass *dat_pass_create(struct dat_file *file, struct timeline *timeline);
/* Takes `struct merged` records, in time order. */
void dat_pass_take(struct pass *pass, const struct batch *batch);
void dat_pass_destroy(struct pass *pass);
