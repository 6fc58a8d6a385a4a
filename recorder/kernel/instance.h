/* A tracefs instance of the recorder's own, and the removal of those that dead recorders left. */
#pragma once

#include <stdint.h>

#include "common/error.h"
#include "common/text.h"

#define COPY_OPTION "options/copy_trace_marker"
/* The one kprobe that an instance may have. Its system is named after the instance. */
#define PROBE_EVENT "top_level_marker"

/* Starts zeroed. */
struct instance {
	struct tracefs_instance *tracefs;
	int lock_fd;   /* the instance's folder, locked for as long as its recorder lives */
	int marker_fd; /* see instance_marker_file(); 0 until then */
	char name[32], probe_system[32];
	uint64_t buffer_kb;
	bool is_pooled; /* made beforehand for the tracing group, and never removed */
	bool is_used;	/* by this process, for a recording of its own */
};

/* Mounts tracefs if need be, and checks that we may enter it. */
bool tracefs_reach(struct error *error);
/*
 * The instance is off, on clock mono, with `buffer_kb` for each CPU;
 * 0 picks a size that suits the machine.
 */
bool instance_create(struct instance *instance, uint64_t buffer_kb, struct error *error);
/* Whether our rights are enough for instance_create(). */
bool instance_is_permitted(void);
/* Whether scripts/tracing-group has made instances for the group. */
bool instance_pool_exists(void);
/* Takes over an instance that a dead recorder was using. False if there is no such one. */
bool instance_adopt(struct instance *instance, const char *name);
bool instance_stop(struct instance *instance, struct error *error);
/*
 * Close its files first. One that a program still holds is turned off and shrunk instead, and
 * then the result is false.
 */
bool instance_destroy(struct instance *instance);
/*
 * Does the same to every instance whose recorder is dead, and touches no other. Returns how many
 * of their recorders had died while recording.
 */
size_t instance_remove_stale(void);

/* `definition` is the place and the arguments. The probe goes with the instance at the latest. */
bool instance_add_probe(struct instance *instance, const char *definition, struct error *error);
void instance_remove_probe(struct instance *instance);

/* The text of a CPU's `stats` for free(), or NULL. */
char *instance_stats(struct instance *instance, uint32_t cpu);
uint64_t lost_in_stats(struct text stats);
uint64_t instance_lost_events(struct instance *instance, uint32_t cpu);

/* `file` is relative to the instance's folder. */
bool instance_write(struct instance *instance, const char *file, const char *value,
		    struct error *error);
/* The file's text for free(), or NULL. */
char *instance_read(struct instance *instance, const char *file, struct error *error);
/* Returns -1 with errno set on failure. */
int instance_open(const struct instance *instance, const char *file, int flags);
/*
 * The one open trace_marker that all programs share, or -1. Its last close() waits for anyone who
 * makes or sizes an instance, so we keep it until instance_destroy() and spare the programs that.
 */
int instance_marker_file(struct instance *instance);

/* The text of a file that only tracefs's top folder has, for free(); or NULL if there is none. */
char *read_top_level_file(const char *file);
int open_top_level_file(const char *file, int flags);
