#include "recorder/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/memory.h"
#include "recorder/token.h"

#define TRACEMARK_DISABLE /* only the layouts are wanted */
#include "libmarker/tracemark.h"

#define SOCKET_TOKEN_LENGTH 16
#define KEY_LENGTH 32
/* Anyone may connect and say nothing, so the oldest such client gives way to the newest. */
#define MAX_WAITING 64

_Static_assert(sizeof(struct tracemark_page) == 76, "the same for 32- and 64-bit programs");
_Static_assert(sizeof(struct tracemark_grant) == 8, "the same for 32- and 64-bit programs");

struct client {
	struct watch watch;
	struct attach_server *server;
	int fd;
};

struct attach_server {
	struct watch watch;
	struct instance *instance;
	struct loop *loop;
	int fd;
	char ticket[TRACEMARK_TICKET_SIZE];
	char variable[sizeof(TRACEMARK_TICKET_VARIABLE "=") + TRACEMARK_TICKET_SIZE];
	struct client waiting[MAX_WAITING];
	size_t arrivals;
};

union one_descriptor {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int))];
};

/* `*page_fd` is -1 if the program sent none. The kernel closes any beyond the first. */
static ssize_t receive_request(int fd, struct tracemark_page *request, int *page_fd)
{
	union one_descriptor control = { 0 };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ request, sizeof(*request) },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = CMSG_LEN(sizeof(int)),
	};
	const ssize_t size = recvmsg(fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

	*page_fd = -1;
	if (size >= 0 && control.header.cmsg_type == SCM_RIGHTS &&
	    control.header.cmsg_len == CMSG_LEN(sizeof(int)))
		memcpy(page_fd, CMSG_DATA(&control.header), sizeof(int));
	return size;
}

static bool send_grant(int fd, int marker_fd)
{
	struct tracemark_grant grant = { TRACEMARK_MAGIC, TRACEMARK_MODE_TEXT };
	union one_descriptor control = { .space = { 0 } };
	const struct msghdr message = {
		.msg_iov = &(struct iovec){ &grant, sizeof(grant) },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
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

/* Makes the page's program ask again at its next marker. Mapping its file could raise SIGBUS. */
static bool call_program(int page_fd, uint32_t previous_call)
{
	const uint32_t call = MAX(previous_call + 1, 1);
	struct tracemark_page page;

	return fcntl(page_fd, F_GET_SEALS) == (F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW) &&
	       pread(page_fd, &page, sizeof(page), 0) == sizeof(page) &&
	       page.magic == TRACEMARK_MAGIC &&
	       pwrite(page_fd, &call, sizeof(call), offsetof(struct tracemark_page, call)) > 0;
}

/* Returns false if the request is yet to come. */
static bool answer(struct attach_server *server, int fd)
{
	struct tracemark_page request;
	int page_fd;
	const ssize_t size = receive_request(fd, &request, &page_fd);

	if (size < 0 && errno == EAGAIN)
		return false;
	if (size == sizeof(request) && is_valid(server, &request)) {
		const int marker_fd = instance_open(server->instance, "trace_marker", O_WRONLY);

		if (marker_fd >= 0) {
			if (!send_grant(fd, marker_fd) && errno == EPIPE && page_fd >= 0)
				call_program(page_fd, request.call);
			close(marker_fd);
		}
	}
	if (page_fd >= 0)
		close(page_fd);
	return true;
}

static void dismiss(struct client *client)
{
	if (client->fd < 0)
		return;
	loop_remove(client->server->loop, client->fd);
	close(client->fd);
	client->fd = -1;
}

static void on_request(struct watch *watch, struct error *error)
{
	struct client *client = container_of(watch, struct client, watch);

	(void)error;
	if (answer(client->server, client->fd))
		dismiss(client);
}

static void on_connection(struct watch *watch, struct error *error)
{
	struct attach_server *server = container_of(watch, struct attach_server, watch);
	const int fd = accept4(server->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	struct client *client;

	if (fd < 0) {
		if (errno == EMFILE)
			error_set_errno(error, "cannot let a program attach");
		return;
	}
	if (answer(server, fd)) {
		close(fd);
		return;
	}
	client = &server->waiting[server->arrivals++ % MAX_WAITING];
	dismiss(client);
	client->fd = fd;
	loop_add(server->loop, fd, &client->watch, error);
}

/* An abstract address needs no file, so it is reached from any mount namespace and by any user. */
static bool listen_on(struct attach_server *server, struct error *error)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const size_t length = strcspn(server->ticket, "/");

	memcpy(address.sun_path + 1, server->ticket, length);
	server->fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (server->fd < 0 ||
	    bind(server->fd, (struct sockaddr *)&address,
		 (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length)) != 0 ||
	    listen(server->fd, SOMAXCONN) != 0)
		return error_set_errno(error, "cannot create the socket that programs attach to");
	return loop_add(server->loop, server->fd, &server->watch, error);
}

struct attach_server *attach_server_create(struct instance *instance, struct loop *loop,
					   struct error *error)
{
	char name[SOCKET_TOKEN_LENGTH + 1], key[KEY_LENGTH + 1];
	struct attach_server *server;

	if (!make_token(name, SOCKET_TOKEN_LENGTH, error) || !make_token(key, KEY_LENGTH, error))
		return NULL;
	server = allocate(1, sizeof(*server), error);
	if (!server)
		return NULL;
	*server = (struct attach_server){ { on_connection }, instance, loop, .fd = -1 };
	for (size_t i = 0; i < MAX_WAITING; i++)
		server->waiting[i] = (struct client){ { on_request }, server, -1 };
	snprintf(server->ticket, sizeof(server->ticket), "tracemark-%s/%s", name, key);
	snprintf(server->variable, sizeof(server->variable), TRACEMARK_TICKET_VARIABLE "=%s",
		 server->ticket);
	if (listen_on(server, error))
		return server;
	attach_server_destroy(server);
	return NULL;
}

void attach_server_destroy(struct attach_server *server)
{
	if (!server)
		return;
	for (size_t i = 0; i < MAX_WAITING; i++)
		dismiss(&server->waiting[i]);
	if (server->fd >= 0)
		close(server->fd);
	free(server);
}

const char *attach_server_variable(const struct attach_server *server)
{
	return server->variable;
}
