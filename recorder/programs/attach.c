#include "recorder/programs/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/units.h"
#include "recorder/programs/process_info.h"
#include "recorder/programs/protocol.h"
#include "recorder/programs/shared_memory.h"
#include "recorder/token.h"

#define SOCKET_TOKEN_LENGTH 12
#define KEY_LENGTH 24
/* Anyone may connect and say nothing, so the oldest such client gives way to the newest. */
#define MAX_WAITING 64
/* More than the socket's queue holds, yet a flood cannot keep the loop here. */
#define MAX_ARRIVALS_AT_ONCE (2 * (size_t)SOMAXCONN)
#define MAX_ROUNDS 16
/* For programs that cannot use the socket. A thread that marks flat out fills its ring in the
 * first. */
#define BUSY_POLL_PERIOD NS_PER_MS
#define POLL_PERIOD (4 * NS_PER_MS)
/* Asking for a drain costs a thread as much as thousands of zones, so a busy one is polled too. */
#define BUSY_FOR NS_PER_S

struct attach_server {
	struct watch watch;
	struct instance *instance;
	struct batcher *batcher;
	enum batching batching;
	struct loop *loop;
	struct error *error;
	int fd;
	char ticket[TRACEMARK_TICKET_SIZE]; /* for programs that we find, whatever their filters */
	char variable[sizeof(TRACEMARK_TICKET_VARIABLE "=") + TRACEMARK_TICKET_SIZE];
	int waiting[MAX_WAITING]; /* or -1 */
	size_t arrivals;
	struct attached programs;
	struct late_attach search;
	struct watch poll_watch;
	int poll_timer;
	bool is_rung;
	int64_t busy_until;
	ARRAY(int) stalled; /* threads that wait for room in their rings */
};

union one_descriptor {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int))];
};

/* A program's one message. */
struct request {
	struct tracemark_page page;
	struct tracemark_request tail; /* lies where the facts would, unless it is to attach */
	int fd;			       /* that came with it, or -1 */
};

/* Returns the message's size. The kernel closes any descriptors beyond the first. */
static ssize_t receive_request(int fd, struct request *request)
{
	union one_descriptor control = { 0 };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ request, offsetof(struct request, fd) },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = CMSG_LEN(sizeof(int)),
	};
	const ssize_t size = recvmsg(fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

	request->fd = -1;
	if (size >= 0 && control.header.cmsg_type == SCM_RIGHTS &&
	    control.header.cmsg_len == CMSG_LEN(sizeof(int)))
		memcpy(&request->fd, CMSG_DATA(&control.header), sizeof(int));
	if (size == PAGE_HEAD_SIZE + sizeof(request->tail)) {
		memcpy(&request->tail, request->page.facts, sizeof(request->tail));
		request->page.facts[0] = '\0';
	} else if (size != offsetof(struct request, fd)) {
		request->tail.kind = UINT32_MAX;
	}
	return size;
}

/* `marker_fd` may be -1. */
static bool send_grant(int fd, uint32_t mode, int marker_fd)
{
	union one_descriptor control = { .space = { 0 } };
	const struct msghdr message = {
		.msg_iov = &(struct iovec){ &mode, sizeof(mode) },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = marker_fd < 0 ? 0 : sizeof(control),
	};

	control.header.cmsg_len = CMSG_LEN(sizeof(int));
	control.header.cmsg_level = SOL_SOCKET;
	control.header.cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(&control.header), &marker_fd, sizeof(int));
	return sendmsg(fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL) == sizeof(mode);
}

static pid_t peer_of(int fd)
{
	struct ucred peer = { 0 };

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	return peer.pid;
}

static void call_again(const struct request *request)
{
	const uint32_t call = next_call(request->page.call);

	if (shared_memory_size(request->fd) == sizeof(request->page))
		write_at(request->fd, &call, sizeof(call), offsetof(struct tracemark_page, call));
}

static void admit_program(struct attach_server *server, int fd, const struct request *request)
{
	const bool batches =
		server->batching == BATCH_ALWAYS ||
		(server->batching == BATCH_ON_REQUEST && request->page.prefers_batches);
	const int marker_fd = batches ? -1 : instance_marker_file(server->instance);
	const char *facts = request->page.facts;
	const pid_t pid = peer_of(fd);

	if (!batches && marker_fd < 0)
		return;
	attached_add(&server->programs, pid, request->fd);
	if (send_grant(fd, batches ? batcher_mode(server->batcher) : TRACEMARK_MODE_TEXT,
		       marker_fd)) {
		batcher_add_earlier(
			server->batcher, pid,
			(struct text){ facts, strnlen(facts, sizeof(request->page.facts)) });
	} else if (errno == EPIPE) { /* it has given up, and may even have ended */
		omissions_add(server->programs.omissions, pid, OMITTED_ANSWERED_LATE);
		call_again(request);
	}
}

/* A limit on the size of files keeps a program from sizing its ring, but not from using it. */
static void admit_ring(struct attach_server *server, int fd, const struct request *request)
{
	if (shared_memory_size(request->fd) == 0 &&
	    ftruncate(request->fd, sizeof(struct tracemark_ring)) != 0)
		return; /* the thread counts what it drops */
	batcher_add_ring(server->batcher, peer_of(fd), request->tail.tid, request->fd);
}

/* A thread whose ring is not yet full only rings, and hangs up. Returns whether this one waits. */
static bool note_bell(struct attach_server *server, int fd)
{
	server->is_rung = true;
	server->busy_until = monotonic_now() + BUSY_FOR;
	if (poll(&(struct pollfd){ .fd = fd }, 1, 0) != 0 ||
	    !array_extend(&server->stalled, server->error))
		return false;
	server->stalled.items[server->stalled.count - 1] = fd;
	return true;
}

/* Returns whether it has kept `fd`. */
static bool heed(struct attach_server *server, int fd, const struct request *request)
{
	if (request->page.protocol != TRACEMARK_PROTOCOL)
		omissions_add(server->programs.omissions, peer_of(fd), OMITTED_OTHER_PROTOCOL);
	else if (request->tail.kind == TRACEMARK_TELL_PRIVILEGED)
		omissions_add(server->programs.omissions, peer_of(fd), OMITTED_PRIVILEGED);
	else if (request->tail.kind == TRACEMARK_ASK_ATTACH)
		admit_program(server, fd, request);
	else if (request->tail.kind == TRACEMARK_ASK_RING)
		admit_ring(server, fd, request);
	else if (request->tail.kind == TRACEMARK_ASK_DRAIN)
		return note_bell(server, fd);
	return false;
}

/* Returns false if the request is yet to come, and otherwise takes `fd`. */
static bool answer(struct attach_server *server, int fd)
{
	struct request request;
	const ssize_t size = receive_request(fd, &request);
	const bool is_welcome = size >= (ssize_t)PAGE_LASTING_SIZE &&
				request.page.magic == TRACEMARK_MAGIC &&
				ticket_matches(server->ticket, request.page.ticket);

	if (size < 0 && errno == EAGAIN)
		return false;
	loop_remove(server->loop, fd);
	if (!is_welcome || !heed(server, fd, &request))
		close(fd);
	close_if_open(request.fd);
	return true;
}

static void keep_waiting(struct attach_server *server, int fd)
{
	int *seat = &server->waiting[server->arrivals++ % MAX_WAITING];

	if (*seat >= 0 && !answer(server, *seat))
		close(*seat);
	*seat = fd;
	loop_add(server->loop, fd, &server->watch, server->error);
}

/* Returns whether anyone had come. */
static bool answer_all(struct attach_server *server)
{
	size_t count = 0;

	for (size_t i = 0; i < MAX_WAITING; i++) {
		if (server->waiting[i] >= 0 && answer(server, server->waiting[i])) {
			server->waiting[i] = -1;
			count++;
		}
	}
	for (; count < MAX_ARRIVALS_AT_ONCE; count++) {
		const int fd = accept4(server->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

		if (fd < 0) {
			if (errno == EMFILE && !server->stalled.count)
				error_set_errno(server->error, "cannot let a program attach");
			break;
		}
		if (!answer(server, fd))
			keep_waiting(server, fd);
	}
	return count;
}

/*
 * A drain needs a moment by which all rings were added, and all that wait had begun to: one after
 * which nobody came. Hanging up is what ends a thread's wait.
 */
static void serve(struct attach_server *server)
{
	struct moment now = batcher_now(server->batcher);

	for (int round = 0; answer_all(server) && round < MAX_ROUNDS; round++)
		now = batcher_now(server->batcher);
	if (server->is_rung)
		batcher_drain(server->batcher, now);
	server->is_rung = false;
	while (server->stalled.count)
		close(server->stalled.items[--server->stalled.count]);
}

static void on_readable(struct watch *watch, struct error *error)
{
	(void)error;
	serve(container_of(watch, struct attach_server, watch));
}

static void poll_programs(struct attach_server *server)
{
	struct itimerspec next = { 0 };

	if (!attached_poll(&server->programs) && monotonic_now() > server->busy_until)
		return;
	server->is_rung = batcher_is_filling(server->batcher);
	if (server->is_rung)
		server->busy_until = monotonic_now() + BUSY_FOR;
	next.it_value.tv_nsec = server->is_rung ? BUSY_POLL_PERIOD : POLL_PERIOD;
	if (server->is_rung)
		serve(server);
	timerfd_settime(server->poll_timer, 0, &next, NULL);
}

/* The children that such a program forks wait for us too. */
static void on_poll_timer(struct watch *watch, struct error *error)
{
	struct attach_server *server = container_of(watch, struct attach_server, poll_watch);
	uint64_t expiries;

	(void)error;
	if (read(server->poll_timer, &expiries, sizeof(expiries)) < 0)
		return;
	if (attached_poll(&server->programs))
		late_attach_glance(&server->search);
	poll_programs(server);
}

void attach_server_search(struct attach_server *server, struct attach_scope scope)
{
	server->search =
		(struct late_attach){ server->ticket, scope, .programs = &server->programs };
	late_attach_look(&server->search);
	poll_programs(server);
}

bool attach_server_tick(struct attach_server *server)
{
	server->is_rung = true;
	serve(server);
	attached_tend(&server->programs);
	late_attach_look(&server->search);
	poll_programs(server);
	return !server->error->failed;
}

void attach_server_put_fates(struct attach_server *server, struct buffer *out)
{
	attached_put_fates(&server->programs, out);
}

struct survivors attach_server_survivors(struct attach_server *server)
{
	struct survivors survivors;

	serve(server);
	survivors.any = late_attach_find_descendant(&server->search);
	survivors.marking = attached_find_running(&server->programs);
	survivors.none_has_marked = !server->programs.has_had_any;
	return survivors;
}

/* The calls that tracemark.h makes only where it knows that they cannot kill it. */
static _Noreturn void try_risky_calls(void)
{
	const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	const int memfd = memfd_create(TRACEMARK_RING_NAME, MFD_CLOEXEC);
	struct sockaddr_un nowhere = { AF_UNIX, "" };
	struct msghdr nothing = { 0 };

	peer_of(fd);
	(void)connect(fd, (struct sockaddr *)&nowhere, sizeof(nowhere));
	(void)sendmsg(fd, &nothing, MSG_NOSIGNAL);
	(void)recvmsg(fd, &nothing, MSG_DONTWAIT);
	poll(&(struct pollfd){ .fd = fd }, 1, 0);
	shutdown(fd, SHUT_RD);
	_exit(fd < 0 || ftruncate(memfd, 0) != 0);
}

/* Our descendants inherit our filters, as in a container. A child of ours tries them for all. */
static uint32_t count_harmless_filters(void)
{
	const uint32_t filters = process_filters(getpid());
	const pid_t child = filters && filters < 10 ? fork() : -1;
	int status;

	if (child == 0) {
		prctl(PR_SET_DUMPABLE, 0); /* so that a kill leaves no core */
		try_risky_calls();
	}
	return child > 0 && waitpid(child, &status, 0) == child && status == 0 ? filters : 0;
}

/* Only under a key of root's does a program in a container believe a user from outside. */
static bool make_tickets(struct attach_server *server, struct error *error)
{
	const uint32_t network = (uint32_t)process_network(getpid());
	char name[SOCKET_TOKEN_LENGTH + 1], key[KEY_LENGTH + 1];

	if (!make_token(name, SOCKET_TOKEN_LENGTH, error) || !make_token(key, KEY_LENGTH, error))
		return false;
	if (geteuid() == 0)
		key[0] = TRACEMARK_ROOT_KEY;
	snprintf(server->ticket, sizeof(server->ticket), TRACEMARK_SOCKET_PREFIX "%s/%s/0/%" PRIu32,
		 name, key, network);
	snprintf(server->variable, sizeof(server->variable),
		 TRACEMARK_TICKET_VARIABLE "=" TRACEMARK_SOCKET_PREFIX "%s/%s/%hhu/%" PRIu32, name,
		 key, (unsigned char)count_harmless_filters(), network);
	return true;
}

static bool listen_on(struct attach_server *server, struct error *error)
{
	struct sockaddr_un address;
	const socklen_t size = ticket_address(server->ticket, &address);

	server->fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (server->fd < 0 || bind(server->fd, (struct sockaddr *)&address, size) != 0 ||
	    listen(server->fd, SOMAXCONN) != 0)
		return error_set_errno(error, "cannot create the socket that programs attach to");
	server->poll_timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	if (server->poll_timer < 0)
		return error_set_errno(error, "cannot create a timer");
	return loop_add(server->loop, server->fd, &server->watch, error) &&
	       loop_add(server->loop, server->poll_timer, &server->poll_watch, error);
}

struct attach_server *attach_server_create(struct instance *instance, struct batcher *batcher,
					   enum batching batching, struct omissions *omissions,
					   struct loop *loop, struct error *error)
{
	struct attach_server *server = allocate(1, sizeof(*server), error);

	if (!server)
		return NULL;
	*server = (struct attach_server){ { on_readable },
					  instance,
					  batcher,
					  batching,
					  loop,
					  error,
					  .fd = -1,
					  .poll_watch = { on_poll_timer },
					  .poll_timer = -1 };
	server->programs = (struct attached){ batcher, omissions, .error = error };
	for (size_t i = 0; i < MAX_WAITING; i++)
		server->waiting[i] = -1;
	/* Opening may wait for other tracers, and better now than while a program waits for us. */
	if (instance->tracefs && batching != BATCH_ALWAYS)
		instance_marker_file(instance);
	if (make_tickets(server, error) && listen_on(server, error))
		return server;
	attach_server_destroy(server);
	return NULL;
}

void attach_server_destroy(struct attach_server *server)
{
	if (!server)
		return;
	if (server->fd >= 0) {
		/* Programs that come from now on are refused, and those that have come answered. */
		shutdown(server->fd, SHUT_RDWR);
		server->is_rung = true;
		serve(server);
		close(server->fd);
	}
	for (size_t i = 0; i < MAX_WAITING; i++)
		close_if_open(server->waiting[i]);
	close_if_open(server->poll_timer);
	attached_tend(&server->programs);
	attached_finish(&server->programs);
	batcher_stop(server->batcher);
	late_attach_finish(&server->search);
	free(server->stalled.items);
	free(server);
}

const char *attach_server_variable(const struct attach_server *server)
{
	return server->variable;
}
