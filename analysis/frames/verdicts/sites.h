/* The places in a program that verdicts name: zones, and the frames of sampled stacks. */
#pragma once

#include "analysis/frames/verdicts/work_kinds.h"

struct zone_site {
	const struct name *name;
	const struct name *file; /* or NULL */
	uint32_t line;
	uint32_t traits;
	uint64_t key; /* of the place and the name without its numbers; the same in every batch */
};

/* One of each in a trace. */
struct function {
	const struct name *name;
	const struct name *module; /* its file's name, which may be empty */
	uint32_t index;
	uint32_t traits; /* also the module's */
	bool is_kernel, is_named;
	bool in_library; /* of the system */
};

/* A stack is its innermost node. */
struct call_node {
	const struct call_node *caller; /* or NULL */
	const struct function *function;
	const struct name *file; /* its last part; or NULL */
	uint32_t line;
	uint32_t traits;  /* of all the stack up to here */
	bool is_programs; /* the code is the program's own, and not inlined from a system header */
};

/* Starts zeroed but for its first two members. All that it returns lasts as long as it does. */
struct sites {
	struct names *names;
	struct error *error;
	ARRAY(struct zone_site *) first_zones; /* by name; most names have one site */
	struct map other_zones, functions, nodes, stacks;
	struct arena arena;
};

/* These two return NULL on failure; the second also for an empty stack, or one too many. */
const struct zone_site *site_of_zone(struct sites *sites, const struct name *name,
				     const struct name *file, uint32_t line);
const struct call_node *site_of_sample(struct sites *sites, const struct sample *sample);
void sites_finish(struct sites *sites);

/* A hash in which "worker 3" and "worker 12" are the same. */
uint64_t hash_without_numbers(struct text text);

/* Code from these is not the program's own. */
bool is_system_library(struct text path);
bool is_system_header(struct text path);
