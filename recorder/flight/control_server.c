#include "recorder/flight/control_server.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "common/file.h"
#include "recorder/flight/control_client.h"
#include "recorder/token.h"

#define TOKEN_LENGTH 16
#define MOST_CLIENTS 32

struct client {
	struct watch watch;
	struct control_server *server;
	int fd;
	uint64_t awaited_serial; /* or 0 */
	bool awaits_end;
};

struct control_server {
	struct watch watch;
	struct flight_observer observer;
	struct flight *flight;
	const struct flight_options *options;
	const struct destination *destination;
	struct stop_signals *stop_signals;
	struct loop *loop;
	int fd;
	struct client clients[MOST_CLIENTS];
};

static void reply(const struct client *client, const struct snapshot *snapshot)
{
	const struct control_server *server = client->server;
	struct control_reply message;

	/* The padding goes to another user too. */
	memset(&message, 0, sizeof(message));
	message.magic = CONTROL_MAGIC;
	message.after_ns = server->options->after;
	flight_get_status(server->flight, &message.status);
	snprintf(message.path.text, sizeof(message.path.text), "%s",
		 snapshot ? snapshot->path.text : server->destination->path);
	if (snapshot)
		error_pass_on(&snapshot->error, &message.error);
	send(client->fd, &message, sizeof(message), MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void dismiss(struct client *client)
{
	loop_remove(client->server->loop, client->fd);
	close(client->fd);
	*client = (struct client){ client->watch, client->server, .fd = -1 };
}

static void on_request(struct watch *watch, struct error *error)
{
	struct client *client = container_of(watch, struct client, watch);
	struct control_request request;

	(void)error;
	if (recv(client->fd, &request, sizeof(request), MSG_DONTWAIT) != sizeof(request) ||
	    request.magic != CONTROL_MAGIC) {
		dismiss(client);
		return;
	}
	if (request.verb == CONTROL_SNAPSHOT)
		client->awaited_serial = flight_trigger_now(
			client->server->flight, TRIGGER_REQUEST, "tracemark snapshot%s%.*s",
			*request.note ? ": " : "", (int)sizeof(request.note), request.note);
	if (request.verb == CONTROL_STOP)
		client->awaits_end = client->server->stop_signals->is_due = true;
	reply(client, NULL);
}

static void on_snapshot(struct flight_observer *observer, const struct snapshot *snapshot)
{
	struct control_server *server = container_of(observer, struct control_server, observer);

	for (size_t i = 0; i < MOST_CLIENTS; i++)
		if (server->clients[i].awaited_serial == snapshot->serial)
			reply(&server->clients[i], snapshot);
}

static bool may_control(const struct control_server *server, int fd)
{
	struct ucred peer;

	return control_peer(fd, &peer) &&
	       (peer.uid == 0 || peer.uid == server->destination->owner.uid);
}

/* Strangers are turned away before they can take a place or say a word. */
static void on_connection(struct watch *watch, struct error *error)
{
	struct control_server *server = container_of(watch, struct control_server, watch);
	const int fd = accept4(server->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	struct client *client = server->clients;

	if (fd < 0)
		return;
	while (client < server->clients + MOST_CLIENTS && client->fd >= 0)
		client++;
	if (client == server->clients + MOST_CLIENTS || !may_control(server, fd)) {
		close(fd);
		return;
	}
	client->fd = fd;
	loop_add(server->loop, fd, &client->watch, error);
}

/* Anyone can take an abstract name, so the token keeps a squatter from blocking ours. */
static bool listen_as(struct control_server *server, const char *name, struct error *error)
{
	struct sockaddr_un address;
	char token[TOKEN_LENGTH + 1], text[sizeof(address.sun_path)];
	socklen_t size;

	if (!make_token(token, TOKEN_LENGTH, error))
		return false;
	snprintf(text, sizeof(text), CONTROL_PREFIX "%u/%s/%s", server->destination->owner.uid,
		 name, token);
	size = control_address(&address, text_of(text));
	server->fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (server->fd < 0 || bind(server->fd, (struct sockaddr *)&address, size) != 0 ||
	    listen(server->fd, SOMAXCONN) != 0)
		return error_set_errno(error, "cannot create the control socket");
	return loop_add(server->loop, server->fd, &server->watch, error);
}

struct control_server *control_server_create(const char *name, struct flight *flight,
					     const struct flight_options *options,
					     const struct destination *destination,
					     struct stop_signals *stop_signals, struct loop *loop,
					     struct error *error)
{
	const pid_t rival = control_find_own(name, destination->owner.uid);
	struct control_server *server;

	if (rival >= 0) {
		error_set(error, "the recorder '%s' is running already, as process %d", name,
			  rival);
		return NULL;
	}
	server = allocate(1, sizeof(*server), error);
	if (!server)
		return NULL;
	*server = (struct control_server){
		{ on_connection }, { on_snapshot }, flight, options,
		destination,	   stop_signals,    loop,   .fd = -1,
	};
	for (size_t i = 0; i < MOST_CLIENTS; i++)
		server->clients[i] = (struct client){ { on_request }, server, .fd = -1 };
	if (!listen_as(server, name, error)) {
		control_server_destroy(server);
		return NULL;
	}
	flight_observe(flight, &server->observer);
	return server;
}

void control_server_destroy(struct control_server *server)
{
	if (!server)
		return;
	flight_observe(server->flight, NULL);
	close_if_open(server->fd);
	for (struct client *client = server->clients; client < server->clients + MOST_CLIENTS;
	     client++) {
		if (client->awaits_end)
			reply(client, NULL);
		if (client->fd >= 0)
			dismiss(client);
	}
	free(server);
}
