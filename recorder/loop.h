/* The recorder's one poll loop. */
#pragma once

#include <stdint.h>

#include "common/error.h"

/* Embedded in whatever owns the descriptor. */
struct watch {
	void (*on_readable)(struct watch *watch, struct error *error);
};

/* Starts zeroed. */
struct loop {
	int epoll_fd;
	bool is_open;
};

bool loop_init(struct loop *loop, struct error *error);
void loop_finish(struct loop *loop);
bool loop_add(struct loop *loop, int fd, struct watch *watch, struct error *error);
void loop_remove(struct loop *loop, int fd);
/* Waits until `deadline` at most, and serves one watch if any is readable. */
bool loop_step(struct loop *loop, int64_t deadline, struct error *error);
