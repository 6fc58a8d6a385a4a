#include "recorder/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"
#include "recorder/protocol.h"
#include "recorder/token.h"

#define SOCKET_TOKEN_LENGTH 16
#define KEY_LENGTH 32
/* Anyone may connect and say nothing, so the oldest such client gives way to the newest. */
#define MAX_WAITING 64
/* More than the socket's queue holds, yet a flood cannot keep the loop here. */
#define MAX_ARRIVALS_AT_ONCE (2 * (size_t)SOMAXCONN)
#define MAX_ROUNDS 16

struct attach_server {
	struct watch watch;
	struct instance *instance;
	struct batcher *batcher;
	bool batches;
	struct loop *loop;
	struct error *error;
	int fd;
	char ticket[TICKET_SIZE];
	char variable[sizeof(TRACEMARK_TICKET_VARIABLE "=") + TICKET_SIZE];
	int waiting[MAX_WAITING]; /* or -1 */
	size_t arrivals;
	struct summons summons; /* has no ticket unless it is wanted */
	bool is_rung;
	ARRAY(int) stalled; /* threads that wait for room in their rings */
};

union one_descriptor {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int))];
};

/* `*memfd` is -1 if the program sent none. The kernel closes any beyond the first. */
static ssize_t receive_request(int fd, struct tracemark_page *request, int *memfd)
{
	union one_descriptor control = { 0 };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ request, sizeof(*request) },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = CMSG_LEN(sizeof(int)),
	};
	const ssize_t size = recvmsg(fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

	*memfd = -1;
	if (size >= 0 && control.header.cmsg_type == SCM_RIGHTS &&
	    control.header.cmsg_len == CMSG_LEN(sizeof(int)))
		memcpy(memfd, CMSG_DATA(&control.header), sizeof(int));
	return size;
}

/* `marker_fd` may be -1. */
static bool send_grant(int fd, uint32_t mode, int marker_fd)
{
	uint32_t grant[] = { TRACEMARK_MAGIC, mode };
	union one_descriptor control = { .space = { 0 } };
	const struct msghdr message = {
		.msg_iov = &(struct iovec){ grant, sizeof(grant) },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = marker_fd < 0 ? 0 : sizeof(control),
	};

	control.header.cmsg_len = CMSG_LEN(sizeof(int));
	control.header.cmsg_level = SOL_SOCKET;
	control.header.cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(&control.header), &marker_fd, sizeof(int));
	return sendmsg(fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL) == sizeof(grant);
}

/* Takes the same time wherever the tickets differ. */
static bool is_valid(const struct attach_server *server, const struct tracemark_page *request)
{
	int difference = 0;

	for (size_t i = 0; i < sizeof(server->ticket); i++)
		difference |= server->ticket[i] ^ request->ticket[i];
	return request->magic == TRACEMARK_MAGIC && !difference;
}

static pid_t peer_of(int fd)
{
	struct ucred peer = { 0 };

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	return peer.pid;
}

static void take_facts(struct attach_server *server, pid_t pid, int page_fd)
{
	char facts[TRACEMARK_PAGE_SIZE - sizeof(struct tracemark_page)];

	if (sealed_size(page_fd) == TRACEMARK_PAGE_SIZE &&
	    pread(page_fd, facts, sizeof(facts), sizeof(struct tracemark_page)) == sizeof(facts))
		batcher_add_earlier(server->batcher, pid,
				    (struct text){ facts, strnlen(facts, sizeof(facts)) });
}

static void admit_program(struct attach_server *server, int fd,
			  const struct tracemark_page *request, int page_fd)
{
	const bool batches = server->batches && request->protocol >= FIRST_BATCHING_PROTOCOL;
	const int marker_fd =
		batches || !server->instance->tracefs ? -1 : instance_marker_file(server->instance);

	if (!batches && marker_fd < 0)
		return;
	if (send_grant(fd, batches ? batcher_mode(server->batcher) : TRACEMARK_MODE_TEXT,
		       marker_fd))
		take_facts(server, peer_of(fd), page_fd);
	else if (errno == EPIPE) /* it has given up, and may even have ended */
		page_call(page_fd, request->call);
}

/* A thread whose ring is not yet full only rings, and hangs up. */
static void note_bell(struct attach_server *server, int fd)
{
	server->is_rung = true;
	if (poll(&(struct pollfd){ .fd = fd }, 1, 0) == 0 &&
	    array_extend(&server->stalled, server->error))
		server->stalled.items[server->stalled.count - 1] = fd;
	else
		close(fd);
}

/* Returns false if the request is yet to come, and otherwise takes `fd`. */
static bool answer(struct attach_server *server, int fd)
{
	struct tracemark_page request;
	int memfd;
	const ssize_t size = receive_request(fd, &request, &memfd);
	const bool is_welcome = size == sizeof(request) && is_valid(server, &request);

	if (size < 0 && errno == EAGAIN)
		return false;
	loop_remove(server->loop, fd);
	if (is_welcome && !request.call && memfd < 0) {
		note_bell(server, fd);
		return true;
	}
	if (is_welcome && request.call)
		admit_program(server, fd, &request, memfd);
	else if (is_welcome)
		batcher_add_ring(server->batcher, peer_of(fd), memfd);
	close_if_open(memfd);
	close(fd);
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

void attach_server_summon(struct attach_server *server, struct summons_scope scope,
			  obstacle_listener *listener)
{
	server->summons = (struct summons){ server->ticket, scope, .listener = listener };
	summons_look(&server->summons);
}

bool attach_server_tick(struct attach_server *server)
{
	server->is_rung = true;
	serve(server);
	if (server->summons.ticket)
		summons_look(&server->summons);
	return !server->error->failed;
}

static bool listen_on(struct attach_server *server, struct error *error)
{
	struct sockaddr_un address;
	const socklen_t size = ticket_address(server->ticket, &address);

	server->fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (server->fd < 0 || bind(server->fd, (struct sockaddr *)&address, size) != 0 ||
	    listen(server->fd, SOMAXCONN) != 0)
		return error_set_errno(error, "cannot create the socket that programs attach to");
	return loop_add(server->loop, server->fd, &server->watch, error);
}

struct attach_server *attach_server_create(struct instance *instance, struct batcher *batcher,
					   bool batches, struct loop *loop, struct error *error)
{
	char name[SOCKET_TOKEN_LENGTH + 1], key[KEY_LENGTH + 1];
	struct attach_server *server;

	if (!make_token(name, SOCKET_TOKEN_LENGTH, error) || !make_token(key, KEY_LENGTH, error))
		return NULL;
	server = allocate(1, sizeof(*server), error);
	if (!server)
		return NULL;
	*server = (struct attach_server){ { on_readable }, instance, batcher, batches, loop,
					  error,	   .fd = -1 };
	for (size_t i = 0; i < MAX_WAITING; i++)
		server->waiting[i] = -1;
	/* Only under a key of root's does a program in a container believe a user from outside. */
	snprintf(server->ticket, sizeof(server->ticket), "tracemark-%s/%s%s", name,
		 geteuid() == 0 ? "r" : "", key);
	snprintf(server->variable, sizeof(server->variable), TRACEMARK_TICKET_VARIABLE "=%s",
		 server->ticket);
	/* Opening may wait for other tracers, and better now than while a program waits for us. */
	if (instance->tracefs && !batches)
		instance_marker_file(instance);
	if (listen_on(server, error))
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
	batcher_stop(server->batcher);
	summons_finish(&server->summons);
	free(server->stalled.items);
	free(server);
}

const char *attach_server_variable(const struct attach_server *server)
{
	return server->variable;
}
