/* A tracefs instance of the recorder's own, and the removal of those that dead recorders left. */
#pragma once

#include <stdint.h>

#include "common/error.h"

/* Starts zeroed. */
struct instance {
	struct tracefs_instance *tracefs;
	int lock_fd; /* the instance's folder, locked for as long as its recorder lives */
	char name[32];
	uint64_t buffer_kb;
};

/*
 * Mounts tracefs if need be. The instance is off, on clock mono, with `buffer_kb` for each CPU;
 * 0 picks a size that suits the machine.
 */
bool instance_create(struct instance *instance, uint64_t buffer_kb, struct error *error);
/* Close its files first. One that a program still holds is turned off and shrunk instead. */
void instance_destroy(struct instance *instance);
/* Does the same to every instance whose recorder is dead, and touches no other. */
void instance_remove_stale(void);

/* `file` is relative to the instance's folder. */
bool instance_write(struct instance *instance, const char *file, const char *value,
		    struct error *error);
/* The file's text for free(), or NULL. */
char *instance_read(struct instance *instance, const char *file, struct error *error);
/* Returns -1 with errno set on failure. */
int instance_open(const struct instance *instance, const char *file, int flags);

/* The text of a file that only tracefs's top folder has, for free(); or NULL if there is none. */
char *read_top_level_file(const char *file);
