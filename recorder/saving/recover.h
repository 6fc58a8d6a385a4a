/* What a recorder leaves in its spool against its own death, and the finishing of that. */
#pragma once

#include "recorder/kernel/instance.h"
#include "recorder/saving/assemble.h"

/* Creates the spool, which borrows the destination and the layout. Call it before tracing starts.
 */
bool recovery_prepare(struct spool *spool, const struct destination *destination,
		      const struct layout *layout, const struct instance *instance,
		      struct error *error);
/* The spool is a flight recorder's: it gets no pages, and its recovery replaces no file. */
bool recovery_note_ring(struct spool *spool, struct error *error);
/* Stores the private option's parts as they are so far. A failure costs only what they tell. */
void recovery_store_parts(struct spool *spool, struct text parts);
/* The same for the parts that say which processes are left out. */
void recovery_store_omissions(struct spool *spool, struct text parts);

/*
 * For each abandoned spool in the destination's folder, moves into it what its instance still
 * holds, removes the instance, and calls `found` with the path that was being recorded.
 */
void recovery_rescue_all(const struct destination *destination, void (*found)(const char *path));

struct recovery {
	struct assembly assembly;
	bool has_kernels_part;		/* else the events that were not yet drained are gone */
	bool has_batches, has_samples;	/* these end where the recorder was killed */
	bool was_ring;			/* so what had been drained was only in memory */
	struct file_path held_instance; /* the name of one that a program still holds, or empty */
};

/* Finishes each abandoned recording of the destination, the newest first. Fails if there is none.
 */
bool recover(const struct destination *destination, void (*report)(const struct recovery *recovery),
	     struct error *error);
