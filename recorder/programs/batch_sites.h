/* The table of the zones that batches name by number. Its size is bounded. */
#pragma once

#include "common/buffer.h"
#include "common/map.h"
#include "format/batch.h"

#define SITE_NOT_STORED UINT32_MAX

/* One that is stored belongs to the table, and any other to whoever asked for it. */
struct known_site {
	uint32_t index; /* or SITE_NOT_STORED */
	struct batch_site text;
	char bytes[];
};

struct site_table {
	struct map by_hash;
	struct buffer stored; /* as in the file */
};

void site_table_init(struct site_table *table, struct error *error);
void site_table_finish(struct site_table *table);

/* Cuts a zone's marker text into its site and its number. NULL if it is no such text. */
struct known_site *site_table_define(struct site_table *table, struct text marker,
				     uint64_t *number);
/* For one that is not stored and has come up again. Returns it, or what replaces it. */
struct known_site *site_table_promote(struct site_table *table, struct known_site *site);
/* Accepts NULL. */
void known_site_release(struct known_site *site);
