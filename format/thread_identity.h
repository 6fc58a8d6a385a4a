/* What the running system knows of a thread, for a reader that follows the recorder. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define THREAD_NAME_SIZE 16

struct thread_identity {
	int32_t pid;		     /* or 0 */
	char name[THREAD_NAME_SIZE]; /* may be empty */
	bool has_ended;		     /* as far as is known */
};
