/* What became of a program that marked. Without the kernel's events nothing else tells. */
#pragma once

#include <stdint.h>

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
