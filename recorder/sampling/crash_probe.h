/*
 * Small BPF programs that act for one process and its descendants alone. They take a sample of a
 * thread that gets a fatal signal, and note the addresses of faults, which no trace event holds.
 * An inherited perf event on the tracepoint would add 25 us for each CPU to every new thread.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "common/error.h"

/* The raw data of a sample. */
struct crash_notice {
	uint32_t tid; /* as the trace has it, even if we are in a PID namespace */
	uint32_t signal;
};

struct crash_probe;

/* NULL without the privilege or the kernel for it. */
struct crash_probe *crash_probe_create(pid_t ancestor, uint32_t cpus, struct error *error);
void crash_probe_destroy(struct crash_probe *probe);

/* Sends that CPU's samples to an event of the kind PERF_COUNT_SW_BPF_OUTPUT. */
bool crash_probe_set_output(const struct crash_probe *probe, uint32_t cpu, int event_fd);
/* That of the thread's latest fault, if it raised this signal and had one. */
bool crash_probe_find_address(const struct crash_probe *probe, uint32_t tid, uint32_t signal,
			      uint64_t *address);
