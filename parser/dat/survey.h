/*
 * The survey of a .dat file. It has only to count most records, and needs no order for that. So it
 * goes in rounds: threads skim the next pages of all CPUs, while the catalog stands still; then the
 * few records that are left are decoded in time order. The file alone decides where a round ends,
 * so the result does not depend on the number of threads.
 */
#pragma once

#include "parser/dat/pass.h"

/* `streams` are the file's, unread. */
void dat_survey(struct dat_file *file, struct pass *pass, struct stream *streams);
