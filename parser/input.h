/* An opened file, and what a container format must provide to read one. */
#pragma once

#include <sys/types.h>

#include "common/cursor.h"
#include "format/limits.h"
#include "parser/progress.h"
#include "parser/timeline/timeline.h"

struct input {
	int fd; /* can seek */
	uint64_t size;
	/* The whole file, mapped. Events are read with input_read() instead, to stay small. */
	struct cursor bytes;
	void *mapped;
	bool is_damaged;	   /* it came out of a wrapper that is, so its end may be missing */
	struct progress *progress; /* or NULL */
};

bool input_open(struct input *input, const char *path, struct error *error);
/* Fills in an input that has only its `fd`. It may be empty. */
bool input_map(struct input *input, struct error *error);
/* Leaves it as one that may be closed again. */
void input_close(struct input *input);

/* Like read_at(), and counts as progress. */
ssize_t input_read(const struct input *input, void *data, size_t size, uint64_t offset);
void input_count_read(const struct input *input, size_t size);
/* Gives back the memory of the `bytes` that have been looked at. */
void input_forget(const struct input *input);

struct input_format {
	const char *name;
	bool (*recognise)(struct cursor bytes);
	/* Reads the headers into the catalog. Returns the reader's state, or NULL. */
	void *(*open)(const struct input *input, struct catalog *catalog);
	/* Feeds every record to the timeline, in time order. Called once for each pass. */
	void (*read)(void *reader, struct timeline *timeline);
	void (*close)(void *reader);

	/* Whether a file that it recognises may well be something else, such as a note; or NULL. */
	bool (*is_doubtful)(struct cursor head);
};

extern const struct input_format dat_format;
extern const struct input_format etl_format;
extern const struct input_format perfetto_format;
extern const struct input_format text_format;
