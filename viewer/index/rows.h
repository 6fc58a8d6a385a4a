/* The sink that turns a trace's rows into items. */
#pragma once

#include "viewer/index/index.h"

/* Zones that lie deeper are shown among those that do not nest. */
#define MAX_ZONE_DEPTH 128

struct indexer {
	struct sink sink;
	struct index *index;
	struct buffer more;
	uint32_t state_labels[STATE_COUNT];
	struct map sites;  /* labels, by file and line */
	struct map stacks; /* calls, by a sample's stack and lines */
	struct map tracks; /* by what they show */
	struct map plots;
	struct arena arena;
};

void indexer_init(struct indexer *indexer, struct index *index);
void indexer_finish(struct indexer *indexer);

/* For a trace that is still growing, these set the `open` item of lanes. */
void indexer_show_open_zone(struct indexer *indexer, const struct zone *zone);
void indexer_show_latest_values(struct indexer *indexer, int64_t until);
