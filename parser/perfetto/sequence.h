/* What one writer's packets leave for its later ones: interned data, defaults and clocks. */
#pragma once

#include "parser/perfetto/clocks.h"
#include "parser/timeline/catalog.h"

/* Beside the fields of InternedData: entries that are kept, and forgotten, in the same way. */
enum {
	KEPT_DEFAULTS = 1000,
	KEPT_COUNTER_TOTAL,  /* by track */
	KEPT_TIMEBASE_COUNT, /* by CPU */
};

struct interned {
	/* For whoever reads such entries, to remember what it made of this one. At first zeroes. */
	const void *meaning;
	uint64_t number;
	size_t size;
	uint8_t bytes[];
};

/* Starts zeroed but for the first three members. */
struct sequence {
	struct catalog *catalog;
	int32_t tid, pid; /* of its latest thread descriptor, or NO_ID */
	struct map interned;
	struct sequence_clock clocks[MAX_SEQUENCE_CLOCKS];
	uint32_t default_clock;
	uint64_t default_track;
	uint64_t legacy_time; /* on CLOCK_MONOTONIC, for events that give microseconds since the
				 last */
	bool is_broken;	      /* packets were lost since its state was last cleared */

	uint64_t packets, losses;
	uint64_t damages; /* how many of the file's came before its latest packet */
	/* Of its latest track event or sample; and whether packets were lost since. */
	int64_t last_time;
	bool has_time, has_open_loss;
};

/* Forgets what the packets have defined. It also frees the sequence's memory. */
void sequence_clear(struct sequence *sequence);
void sequence_add_interned(struct sequence *sequence, struct cursor data);
void sequence_set_defaults(struct sequence *sequence, struct cursor defaults);

/* NULL if there is none. */
static inline struct interned *sequence_find(const struct sequence *sequence, uint32_t table,
					     uint64_t iid)
{
	return map_get(&sequence->interned, table, iid);
}

/* Empty for NULL. */
static inline struct cursor interned_bytes(const struct interned *entry)
{
	return entry ? cursor_over(entry->bytes, entry->size, false) : (struct cursor){ 0 };
}

/* A number that begins at zero. NULL on failure. */
uint64_t *sequence_number(struct sequence *sequence, uint32_t table, uint64_t key);
/* One field of the sequence's TracePacketDefaults. */
struct cursor sequence_defaults(const struct sequence *sequence, uint32_t field);

/* The text of an entry: empty, or NULL, if there is none. */
struct text sequence_text(const struct sequence *sequence, uint32_t table, uint64_t iid);
const struct name *sequence_name(struct sequence *sequence, uint32_t table, uint64_t iid);

/* Text from a file, cut to the length that a marker may have. */
struct text clipped_text(struct wire_field field);
