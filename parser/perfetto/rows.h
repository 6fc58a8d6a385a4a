/*
 * How a row of a table is spelled as a track event: its kind is the event's category, and its
 * values are annotations. The exporter and the reader both follow these descriptions.
 */
#pragma once

#include "parser/model.h"

enum row_kind {
	/* These two have no category: a slice on its thread's own track, and an instant there. */
	ROW_NESTED_ZONE,
	ROW_MESSAGE,
	ROW_ZONE,
	ROW_FRAME_MARK,
	ROW_JOB,
	ROW_GPU_ZONE,
	ROW_VBLANK,
	ROW_FLIP,
	ROW_LOCK_WAIT,
	ROW_LOCK,
	ROW_ALLOCATION,
	ROW_POOL,
	ROW_STALL,
	ROW_DEATH,
	ROW_GAP,
	ROW_FACT,
	ROW_KIND_COUNT,
};

struct row {
	/* The queue, display or pool that the row points to, or a gap's reason. */
	const struct name *label;
	const struct name *device;
	bool is_software;	 /* the queue is */
	bool is_pending;	 /* the flip never came */
	struct zone_notes notes; /* of a zone or a message */
	union {
		struct zone zone;
		struct frame_mark mark;
		struct job job;
		struct gpu_zone gpu_zone;
		struct vblank vblank;
		struct flip flip;
		struct acquisition lock;
		struct allocation block;
		struct memory_pool pool;
		struct stall stall;
		struct death death;
		struct gap gap;
		struct fact fact;
	};
};

enum value_type {
	/* These are parts of the event itself. */
	VALUE_TIME,
	VALUE_START,  /* the same if the event begins a slice, and else NO_TIME */
	VALUE_TITLE,  /* a name */
	VALUE_SOURCE, /* a file's name; its line is the `other` member */

	/* These are annotations, left out where they are zero, NULL or NO_TIME. */
	VALUE_AFTER, /* a time, as how long after the event it is */
	VALUE_BEFORE,
	VALUE_LENGTH,
	VALUE_I64,
	VALUE_U64,
	VALUE_U32,
	VALUE_U16,
	VALUE_ID, /* left out where it is NO_ID */
	VALUE_ADDRESS,
	VALUE_COLOR,
	VALUE_FLAG,
	VALUE_USUAL_FLAG, /* left out where it is true */
	VALUE_WORD,	  /* an enumeration, never left out */
	VALUE_NAME,
	VALUE_TEXT,
	VALUE_THREAD, /* as its id */
};

#define MAX_ROW_VALUES 20

struct row_value {
	const char *key;
	enum value_type type;
	uint16_t offset; /* in struct row */
	/* Unless it is 0: where the flag is that says whether a number is present. */
	uint16_t other;
	const char *const *words; /* ends with NULL */
};

struct row_format {
	const char *category;
	struct row_value values[MAX_ROW_VALUES + 1]; /* ends with a NULL key */
};

extern const struct row_format row_formats[ROW_KIND_COUNT];
