/* Which code each process has at which address, at the point that a recording has reached. */
#pragma once

#include "common/map.h"
#include "symbols/binary.h"

struct mapping {
	uint64_t start, end;
	uint64_t offset;       /* of `start` in the file, or else from the module's base */
	struct binary *binary; /* NULL for anonymous memory that has not been sampled */
	bool is_anonymous;
};

struct process {
	uint32_t pid;
	ARRAY(struct mapping) mappings; /* in order, without overlaps */
	struct binary *jit;
	bool runs_wine;
	uint32_t threads; /* for the caller to count */
};

struct processes {
	struct map by_pid;
	struct map by_identity;
	ARRAY(struct binary *) binaries; /* they outlive their processes */
	struct names paths;
	uid_t usual_owner; /* of a process that has ended before we could ask */
	struct error *error;
};

void processes_finish(struct processes *processes);

/* Finds or adds. NULL on failure. */
struct process *processes_get(struct processes *processes, uint32_t pid);
void processes_remove(struct processes *processes, uint32_t pid);
void processes_fork(struct processes *processes, uint32_t parent, uint32_t child);
void processes_exec(struct processes *processes, uint32_t pid);
/* Replaces whatever was at those addresses. */
void processes_map(struct processes *processes, const struct mapped_file *file);
/* Takes the mappings of a process that is already running from /proc. */
void processes_scan(struct processes *processes, uint32_t pid);

/* A binary that lasts as long as `processes`, or NULL. It copies the path. */
struct binary *processes_add_binary(struct processes *processes, enum module_kind kind,
				    const char *path);
/* Returns the binary at an address and gives the address within it; or NULL. */
struct binary *processes_locate(struct processes *processes, uint32_t pid, uint64_t address,
				uint64_t *within);
