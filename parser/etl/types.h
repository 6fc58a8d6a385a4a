/* Finds each record's type: its name, and its decoder. Types are made in the survey. */
#pragma once

#include "parser/etl/decoder.h"

#define ETL_SUBJECT_COUNT 7

extern const struct etl_subject *const etl_subjects[ETL_SUBJECT_COUNT];

struct etl_provider {
	const struct name *name;
	uint64_t guid[2];
	bool is_known;	/* its name is from our table, where decoders look for it */
	bool is_kernel; /* its opcodes tell its events apart */
	struct map types;
	const struct etl_type *by_small_id[256];
};

/* Set `catalog` and `states`, and zero the rest. */
struct etl_types {
	struct catalog *catalog;
	void *states[ETL_SUBJECT_COUNT];
	struct etl_provider *groups[256], *latest;
	struct map providers;
	struct arena arena;
	bool frozen; /* from then on, finding a type touches nothing of the catalog */
};

/* NULL if memory ran out, or if the survey did not meet it. */
const struct etl_type *etl_find_type(struct etl_types *types, const struct etl_header *header,
				     const struct etl_record *record);
void etl_types_finish(struct etl_types *types);
