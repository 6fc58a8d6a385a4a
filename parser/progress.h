/* How far the reading of a trace has come. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress {
	/* Called often and from any thread, but from one at a time. */
	void (*changed)(struct progress *progress);
	unsigned int pass;    /* 0 while unpacking */
	uint64_t done, total; /* in bytes; `total` is 0 between passes */
};

/* These two accept NULL. */

static inline void progress_begin(struct progress *progress, uint64_t total)
{
	if (progress) {
		progress->done = 0;
		progress->total = total;
	}
}

static inline void progress_end(struct progress *progress)
{
	progress_begin(progress, 0);
	if (progress)
		progress->changed(progress);
}
