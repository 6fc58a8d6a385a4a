/*
 * Has the kernel copy the Windows stack of a thread that is sampled in Wine's Unix code, at the
 * moment of the sample. That takes a BPF program, and so root or CAP_BPF with CAP_PERFMON.
 */
#pragma once

#include "recorder/sampling/perf_rings.h"
#include "symbols/wine_calls.h"

struct wine_stacks;

/* Each CPU's copies go to its ring, just ahead of their samples. NULL where it cannot be done. */
struct wine_stacks *wine_stacks_create(const struct perf_ring *rings, uint32_t cpus,
				       uint32_t stack_bytes, struct error *error);
/* The rest accept NULL. */
void wine_stacks_destroy(struct wine_stacks *stacks);
/* Call it before the counter has been inherited. */
void wine_stacks_attach(const struct wine_stacks *stacks, int counter_fd);
/* Keeps the record if it is a copy, and returns whether it was. */
bool wine_stacks_keep(struct wine_stacks *stacks, uint32_t cpu, const struct perf_record *record);
/* The copy for the CPU's present sample, or an empty one. It lasts until the CPU's next record. */
struct wine_call wine_stacks_take(struct wine_stacks *stacks, uint32_t cpu, uint32_t tid);
