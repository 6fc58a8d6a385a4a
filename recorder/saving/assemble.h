/* From a spool to the finished file, on a disk that may be full. */
#pragma once

#include "recorder/saving/save.h"
#include "recorder/saving/spool.h"

enum placement {
	PLACE_OVER_OLDER,
	PLACE_AS_PARTIAL, /* these two take another name if there is an older file */
	PLACE_AS_RECOVERED,
};

struct assembly {
	struct file_path path; /* empty if no file came of it */
	struct recording_totals totals;
};

/*
 * Saves the recording, whose streams are the spool's. If some of it did not fit, that is an error,
 * but the rest is still saved, as a partial file.
 */
bool assemble(struct spool *spool, const struct recording *recording, enum placement placement,
	      struct assembly *assembly, struct error *error);
/* The same, to a descriptor that need not seek. The path becomes "standard output". */
bool assemble_to_stream(struct spool *spool, const struct recording *recording, int fd,
			struct assembly *assembly, struct error *error);
