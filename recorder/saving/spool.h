/*
 * The folder beside the output where a recording grows. At any moment it holds all that is
 * needed to finish the recording without its recorder; docs/format.md lists its files.
 */
#pragma once

#include "common/buffer.h"
#include "format/layout.h"
#include "recorder/pages.h"
#include "recorder/saving/destination.h"

#define SPOOL_INFIX ".spool-"
#define SPOOL_TOKEN_LENGTH 8
#define SPOOL_LONGEST_STEM 200

/* Starts zeroed, and must not be moved. */
struct spool {
	struct page_sink sink;
	const struct destination *destination; /* NULL unless it is open */
	const struct layout *layout;
	char name[NAME_MAX + 1];
	int folder_fd;
	struct page_stream *streams; /* STREAMS_PER_CPU for each CPU */
	struct stream_tail *tails;
	/* Why pages could no longer be written, or 0. The sink then takes a last few, and no more.
	 */
	int full_errno;
	bool is_partial; /* some stream lacks its end */
	bool has_tried_holes;
	bool is_new; /* so it opens no file that it did not create */
};

/* These two borrow the destination. */
bool spool_create(struct spool *spool, const struct destination *destination, struct error *error);
/* Takes over a spool of our own user. Fails with EWOULDBLOCK if its recorder lives. */
bool spool_adopt(struct spool *spool, const struct destination *destination, const char *name,
		 struct error *error);
/* Readies the sink, after any pages that are there already. Borrows the layout. */
bool spool_open_streams(struct spool *spool, const struct layout *layout, struct error *error);
/*
 * Makes a new, empty folder at the output's path if the old one has been deleted or moved. The
 * streams stay as they are.
 */
bool spool_restore(struct spool *spool, struct error *error);
/* Ends a stream with an empty page that tells of a loss, so that readers trust nothing later. */
void spool_cut_stream(struct spool *spool, uint32_t index);
/* Deletes the folder. It must still be closed. */
void spool_remove(struct spool *spool);
void spool_close(struct spool *spool);

/* Stores a small file, whole or not at all. */
bool spool_put(struct spool *spool, const char *name, struct text content, struct error *error);
/* For a file that grows. Returns -1 on failure. */
int spool_create_file(const struct spool *spool, const char *name);
/* Appends a small file to the buffer. False if there is none. */
bool spool_get(const struct spool *spool, const char *name, struct buffer *out);

/* Sets some of the disk aside, if it can, so that a recording that fills it can still be saved. */
void spool_add_ballast(struct spool *spool);
/*
 * After a save that ran out of room, takes the next step: first the streams give up their room as
 * they are copied, and then they are shortened. False if no step is left.
 */
bool spool_make_room(struct spool *spool, int errnum);
/* Whether a save has begun to take the streams' room, so that it cannot be repeated. */
bool spool_is_spent(const struct spool *spool);
bool means_no_room(int errnum);
