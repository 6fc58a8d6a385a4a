/* Puts the readings of any of a file's clocks on the trace's clock, by the file's snapshots. */
#pragma once

#include "common/map.h"
#include "parser/model.h"
#include "parser/perfetto/wire.h"

/* ftrace's `local` or `global` clock, which has no id in the file. */
#define CLOCK_ID_FTRACE UINT32_MAX
#define MAX_SEQUENCE_CLOCKS 4

/* Starts zeroed but for the error. */
struct clocks {
	struct error *error;
	uint32_t trace_clock; /* 0 until a snapshot or a reading has settled it */
	struct map by_id;
	/* A reading came before the snapshot that it needs, so the file must be scanned again. */
	bool came_too_late;
};

/* A clock that one sequence defines for itself, by its latest snapshot. */
struct sequence_clock {
	uint32_t id; /* 0 in a free slot */
	uint32_t base_id;
	uint64_t reading, base_reading; /* at the snapshot, in nanoseconds */
	uint64_t unit;
	uint64_t latest;
	bool is_incremental;
};

void clocks_finish(struct clocks *clocks);
/* `own` is the sequence's array. */
void clocks_add_snapshot(struct clocks *clocks, struct sequence_clock *own, struct cursor snapshot);
/* The two readings were taken at one moment. */
void clocks_add_pair(struct clocks *clocks, uint32_t id, uint64_t reading, uint32_t base_id,
		     uint64_t base_reading);
/* As the kernel and trace-cmd call it, or NULL. */
const char *clocks_name(const struct clocks *clocks);

static inline int64_t time_if_in_range(uint64_t reading)
{
	return reading < (uint64_t)TIME_LIMIT ? (int64_t)reading : NO_TIME;
}

int64_t clocks_convert_other(struct clocks *clocks, uint32_t id, uint64_t reading);

/* NO_TIME if it cannot be placed. An id of 0 is the trace's own clock. */
static inline int64_t clocks_convert(struct clocks *clocks, uint32_t id, uint64_t reading)
{
	if (id && id != clocks->trace_clock)
		return clocks_convert_other(clocks, id, reading);
	return time_if_in_range(reading);
}

/* The same for a packet's timestamp, which may be on a clock of its sequence and advance it. */
int64_t clocks_convert_timestamp(struct clocks *clocks, struct sequence_clock *own, uint32_t id,
				 uint64_t timestamp);
