#include "recorder/loop.h"

#include <errno.h>
#include <limits.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/units.h"

bool loop_init(struct loop *loop, struct error *error)
{
	loop->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	loop->is_open = loop->epoll_fd >= 0;
	return loop->is_open || error_set_errno(error, "cannot create a poll loop");
}

void loop_finish(struct loop *loop)
{
	if (loop->is_open)
		close(loop->epoll_fd);
	loop->is_open = false;
}

bool loop_add(struct loop *loop, int fd, struct watch *watch, struct error *error)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = watch };

	return epoll_ctl(loop->epoll_fd, EPOLL_CTL_ADD, fd, &event) == 0 ||
	       error_set_errno(error, "cannot poll a descriptor");
}

void loop_remove(struct loop *loop, int fd)
{
	epoll_ctl(loop->epoll_fd, EPOLL_CTL_DEL, fd, NULL);
}

/* One at a time, so that a handler may remove any watch. The kernel takes them in turn. */
bool loop_step(struct loop *loop, int64_t deadline, struct error *error)
{
	const int64_t left = MAX(deadline - monotonic_now(), 0);
	struct epoll_event event;
	const int count = epoll_wait(loop->epoll_fd, &event, 1,
				     (int)MIN((left + NS_PER_MS - 1) / NS_PER_MS, INT_MAX));

	if (count < 0 && errno != EINTR)
		return error_set_errno(error, "cannot poll");
	if (count > 0) {
		struct watch *watch = event.data.ptr;

		watch->on_readable(watch, error);
	}
	return !error->failed;
}
