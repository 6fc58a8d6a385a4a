/* What became of a program that marked. Without the kernel's events nothing else tells. */
#pragma once

#include "common/cursor.h"

/* These numbers are in files. */
enum fate {
	FATE_RUNNING,
	FATE_EXITED,
	FATE_VANISHED, /* its destructors did not run, so it was killed or called _exit() */
};

struct process_fate {
	int64_t time; /* when it was last seen alive; for an exit, when that was noticed */
	uint32_t pid, fate;
};

/* False at the part's end. */
static inline bool process_fate_read(struct cursor *part, struct process_fate *fate)
{
	fate->time = (int64_t)cursor_u64(part);
	fate->pid = cursor_u32(part);
	fate->fate = cursor_u32(part);
	return !part->overrun;
}
