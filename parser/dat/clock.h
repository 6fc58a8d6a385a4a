/* Turns a record's timestamp into the time that trace-cmd shows, by the options of its file. */
#pragma once

#include "common/cursor.h"
#include "common/memory.h"
#include "parser/model.h"

/* One measurement of a guest's clock against its host's. */
struct clock_correction {
	int64_t time, offset;
	uint64_t scale, scale_shift;
};

/* One CPU's part of all corrections, in time order. */
struct cpu_corrections {
	size_t first, count;
};

/* Starts zeroed, which changes no time. */
struct dat_clock {
	ARRAY(struct clock_correction) corrections;
	ARRAY(struct cpu_corrections) cpus;
	bool interpolates;
	uint32_t multiplier, shift; /* from cycles to ns, unless 0 */
	int64_t offset;
};

/* Each reads one option. If that is damaged, it returns false and changes no time. */
bool dat_clock_add_offset(struct dat_clock *clock, struct text option, int64_t unit);
bool dat_clock_set_rate(struct dat_clock *clock, struct cursor option);
bool dat_clock_set_corrections(struct dat_clock *clock, struct cursor option, struct error *error);
void dat_clock_finish(struct dat_clock *clock);

static inline bool dat_clock_changes_times(const struct dat_clock *clock)
{
	return clock->cpus.count || clock->multiplier || clock->offset;
}

/* The timestamp must be less than TIME_LIMIT. */
int64_t dat_clock_time(const struct dat_clock *clock, uint32_t cpu, int64_t timestamp);
