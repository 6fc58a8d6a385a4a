/* Which threads descend from one process, as far as a recording's forks show it. */
#pragma once

#include "common/map.h"
#include "common/memory.h"

struct birth {
	uint64_t time;
	uint32_t parent, child;
	bool is_descendant;
	const struct birth *earlier; /* of a thread that had the same id; or NULL */
};

/* Starts zeroed. */
struct lineage {
	ARRAY(struct birth) births;
	struct map latest; /* by child */
};

/* In any order. */
void lineage_note_fork(struct lineage *lineage, uint64_t time, uint32_t parent, uint32_t child,
		       struct error *error);
/* Call it once, after the last fork. An `ancestor` of 0 has no descendants. */
void lineage_trace(struct lineage *lineage, uint32_t ancestor, struct error *error);
/* Whether the thread that had this id at this time is a descendant. */
bool lineage_includes(const struct lineage *lineage, uint32_t tid, uint64_t time);
void lineage_finish(struct lineage *lineage);
