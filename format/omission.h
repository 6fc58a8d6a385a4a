/* Why a process's markers or samples are missing from a recording. See docs/format.md. */
#pragma once

#include "common/buffer.h"
#include "common/cursor.h"

/* These numbers are in files. */
enum omission_reason {
	OMITTED_TAKEN,
	OMITTED_FORBIDDEN,
	OMITTED_OTHER_PROTOCOL,
	OMITTED_SANDBOXED,
	OMITTED_NEEDS_BATCHES,
	OMITTED_PRIVILEGED,
	OMITTED_PRIVILEGED_SAMPLES,
	OMITTED_PRIVILEGED_PRESENTS,
	OMITTED_NO_RING,
	OMITTED_NO_TICKET,
	OMITTED_ANSWERED_LATE,
	OMITTED_LEFT_RUNNING,
	OMISSION_REASONS
};

struct omission {
	uint32_t pid, reason;
	char name[16]; /* of the process; padded with NULs */
};

struct omission_text {
	char text[400];
};

/* A sentence that says what is missing, why, and what to do. */
struct omission_text omission_describe(const struct omission *omission);

void omission_put_part(struct buffer *out, const struct omission *omission);
/* False if the part is damaged. */
bool omission_read_part(struct cursor part, struct omission *omission);
