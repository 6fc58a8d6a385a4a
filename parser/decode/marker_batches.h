/* The decoder of batched zones, for the table in markers.c, whose state it shares. */
#pragma once

#include "parser/decode/event.h"

struct batch_sites;

/* Of the fields "site" and "number". */
void decode_batched_zone(void *state, const struct event *event);

void batch_sites_destroy(struct batch_sites *sites);
