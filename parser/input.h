/* An opened file, and what a container format must provide to read one. */
#pragma once

#include "common/cursor.h"
#include "parser/timeline/timeline.h"

#define MAX_CPUS 8192

struct input {
	int fd; /* can seek */
	uint64_t size;
	/* The whole file, mapped. For headers only: events are read with read_at(), to stay small.
	 */
	struct cursor bytes;
	void *mapped;
};

bool input_open(struct input *input, const char *path, struct error *error);
void input_close(struct input *input);

struct input_format {
	const char *name;
	bool (*recognise)(struct cursor bytes);
	/* Reads the headers into the catalog. Returns the reader's state, or NULL. */
	void *(*open)(const struct input *input, struct catalog *catalog);
	/* Feeds every record to the timeline, in time order. Called once for each pass. */
	void (*read)(void *reader, struct timeline *timeline);
	void (*close)(void *reader);
};

extern const struct input_format dat_format;
extern const struct input_format etl_format;
extern const struct input_format text_format;
