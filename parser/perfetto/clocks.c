#include "parser/perfetto/clocks.h"

#define MAX_SNAPSHOT_CLOCKS 32
#define MAX_CLOCKS 4096

struct clock_point {
	uint64_t reading;
	uint64_t offset; /* to add, modulo 2^64 */
};

struct clock {
	ARRAY(struct clock_point) points; /* the readings rise */
	bool was_missed;
};

void clocks_finish(struct clocks *clocks)
{
	struct clock *clock;

	for (size_t at = 0; (clock = map_next(&clocks->by_id, &at));) {
		free(clock->points.items);
		free(clock);
	}
	map_finish(&clocks->by_id);
}

static struct clock *clock_of(struct clocks *clocks, uint32_t id)
{
	struct clock *clock = map_get(&clocks->by_id, id, 0);

	if (clock || clocks->by_id.count == MAX_CLOCKS)
		return clock;
	clock = allocate(1, sizeof(*clock), clocks->error);
	if (clock && map_put(&clocks->by_id, id, 0, clock, clocks->error))
		return clock;
	free(clock);
	return NULL;
}

static bool is_of_sequence(uint32_t id)
{
	return id >= CLOCK_ID_FIRST_OF_SEQUENCE && id <= CLOCK_ID_LAST_OF_SEQUENCE;
}

static bool is_placed(const struct clocks *clocks, uint32_t id)
{
	const struct clock *clock = map_get(&clocks->by_id, id, 0);

	return id == clocks->trace_clock || (clock && clock->points.count);
}

/* By the latest snapshot before the reading, or else the first. */
int64_t clocks_convert_other(struct clocks *clocks, uint32_t id, uint64_t reading)
{
	struct clock *clock = clock_of(clocks, id);
	size_t low = 0, high = clock ? clock->points.count : 0;

	if (!high) {
		if (clock)
			clock->was_missed = true;
		/* A file without snapshots is taken to have one clock. */
		return id < CLOCK_ID_FIRST_OF_SEQUENCE || id == CLOCK_ID_FTRACE
			       ? time_if_in_range(reading)
			       : NO_TIME;
	}
	while (high - low > 1) {
		const size_t middle = low + (high - low) / 2;

		*(clock->points.items[middle].reading <= reading ? &low : &high) = middle;
	}
	return time_if_in_range(reading + clock->points.items[low].offset);
}

void clocks_add_pair(struct clocks *clocks, uint32_t id, uint64_t reading, uint32_t base_id,
		     uint64_t base_reading)
{
	const int64_t time = clocks_convert(clocks, base_id, base_reading);
	struct clock *clock = time != NO_TIME ? clock_of(clocks, id) : NULL;
	const size_t count = clock ? clock->points.count : 0;

	if (!clock || (count && reading <= clock->points.items[count - 1].reading) ||
	    !array_extend(&clock->points, clocks->error))
		return;
	clock->points.items[count] = (struct clock_point){ reading, (uint64_t)time - reading };
	clocks->came_too_late |= clock->was_missed;
}

static struct sequence_clock read_clock(struct cursor message)
{
	struct wire_field fields[READING_UNIT_NS + 1];
	struct sequence_clock clock;

	WIRE_SORT(message, fields);
	clock = (struct sequence_clock){ .id = (uint32_t)fields[READING_CLOCK_ID].value,
					 .unit = MAX(fields[READING_UNIT_NS].value, 1),
					 .is_incremental = fields[READING_IS_INCREMENTAL].value };
	clock.reading = clock.latest = fields[READING_TIMESTAMP].value * clock.unit;
	return clock;
}

/* The clock of a snapshot that the others are measured against: the better, the higher. */
static int base_rank(const struct clocks *clocks, uint32_t id)
{
	if (is_of_sequence(id))
		return 0;
	return id == clocks->trace_clock ? 3 : 1 + is_placed(clocks, id);
}

static void define_own(struct sequence_clock *own, const struct sequence_clock *clock)
{
	size_t slot = 0;

	while (slot + 1 < MAX_SEQUENCE_CLOCKS && own[slot].id && own[slot].id != clock->id)
		slot++;
	own[slot] = *clock;
}

void clocks_add_snapshot(struct clocks *clocks, struct sequence_clock *own, struct cursor snapshot)
{
	const uint32_t primary = (uint32_t)wire_find(snapshot, SNAPSHOT_PRIMARY_CLOCK).value;
	struct sequence_clock read[MAX_SNAPSHOT_CLOCKS], base = { 0 };
	size_t count = 0;

	if (!clocks->trace_clock)
		clocks->trace_clock =
			primary && !is_of_sequence(primary) ? primary : CLOCK_ID_BOOTTIME;
	for (struct wire_field field;
	     count < MAX_SNAPSHOT_CLOCKS && wire_next_of(&snapshot, SNAPSHOT_CLOCK, &field);) {
		read[count] = read_clock(field.bytes);
		if (read[count].id &&
		    base_rank(clocks, read[count].id) > (base.id ? base_rank(clocks, base.id) : 0))
			base = read[count];
		count += read[count].id != 0;
	}
	for (size_t i = 0; i < count; i++) {
		if (is_of_sequence(read[i].id)) {
			read[i].base_id = base.id;
			read[i].base_reading = base.id ? base.reading : read[i].reading;
			define_own(own, &read[i]);
		} else if (read[i].id != base.id && is_placed(clocks, base.id)) {
			clocks_add_pair(clocks, read[i].id, read[i].reading, base.id, base.reading);
		}
	}
}

int64_t clocks_convert_timestamp(struct clocks *clocks, struct sequence_clock *own, uint32_t id,
				 uint64_t timestamp)
{
	if (!is_of_sequence(id))
		return clocks_convert(clocks, id, timestamp);
	for (struct sequence_clock *clock = own; clock < own + MAX_SEQUENCE_CLOCKS; clock++) {
		if (clock->id == id) {
			clock->latest = timestamp * clock->unit +
					(clock->is_incremental ? clock->latest : 0);
			return clocks_convert(clocks, clock->base_id,
					      clock->latest - clock->reading + clock->base_reading);
		}
	}
	return NO_TIME;
}

const char *clocks_name(const struct clocks *clocks)
{
	static const char *const names[] = {
		[CLOCK_ID_REALTIME] = "realtime",
		[CLOCK_ID_MONOTONIC] = "mono",
		[CLOCK_ID_MONOTONIC_RAW] = "mono_raw",
		[CLOCK_ID_BOOTTIME] = "boot",
	};

	return clocks->trace_clock < ARRAY_SIZE(names) ? names[clocks->trace_clock] : NULL;
}
