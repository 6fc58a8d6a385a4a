/* An ETL file's clock, and the list of its buffers. */
#pragma once

#include "common/units.h"
#include "parser/input.h"

#define ETL_BUFFER_HEADER_SIZE 72

enum etl_loss {
	ETL_LOSS_NONE,
	ETL_LOSS_OVERRUN,
	ETL_LOSS_DAMAGE,
	ETL_LOSS_CUT,
};

/* The records of one CPU for some time. Sizes and the offset leave out the buffer's header. */
struct etl_buffer {
	uint64_t offset;
	int64_t start;	    /* its first record */
	int64_t next_start; /* that of the CPU's next buffer, or TIME_LIMIT */
	uint32_t stored;    /* in the file */
	uint32_t used;	    /* once expanded */
	uint16_t cpu;
	uint8_t loss_after; /* an enum etl_loss: what is missing between this buffer and the next */
	bool compressed, follows_overrun;
};

struct etl_file {
	const struct input *input;
	struct catalog *catalog;
	uint32_t build; /* of Windows */
	uint32_t buffer_size;
	uint64_t ring_size; /* at which a circular file wraps; otherwise 0 */
	int64_t origin;
	uint64_t rate;	     /* ticks in a second */
	int64_t ns_per_tick; /* 0 unless that is a whole number */
	bool uses_counter;   /* the clock is the performance counter, as in some payloads */
	bool is_from_memory, is_merged;
	ARRAY(struct etl_buffer) buffers; /* by start */
	ARRAY(struct gap) unplaced;	  /* losses of unknown time */
	ARRAY(struct gap) overwritten;	  /* each CPU's beginning, in a file that wrapped */
};

bool etl_recognise(struct cursor bytes);
/* Set `input` and `catalog` first, and zero the rest. */
bool etl_file_load(struct etl_file *file);
void etl_file_finish(struct etl_file *file);

/* The word for the gaps table. */
const char *etl_loss_reason(enum etl_loss loss);
/* Tells the user, if the loss is the file's fault. */
void etl_warn_of_loss(const struct etl_file *file, enum etl_loss loss);

int64_t etl_divide_time(const struct etl_file *file, int64_t ticks_since_origin);

/* Nanoseconds from the first record, rounded down; NO_TIME if that is out of range. */
static inline int64_t etl_time(const struct etl_file *file, int64_t ticks)
{
	int64_t time;

	if (__builtin_sub_overflow(ticks, file->origin, &ticks))
		return NO_TIME;
	if (!file->ns_per_tick)
		return etl_divide_time(file, ticks);
	if (__builtin_mul_overflow(ticks, file->ns_per_tick, &time))
		return NO_TIME;
	return time > -TIME_LIMIT && time < TIME_LIMIT ? time : NO_TIME;
}
