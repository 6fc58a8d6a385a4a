/*
 * Serves the page and the index's answers on 127.0.0.1, from threads of its own. Every request
 * needs the random key that is in the address, and no request names a file.
 */
#pragma once

#include "viewer/index/index.h"

struct server;

struct server_options {
	uint16_t port;		   /* 0 takes a free one */
	const char *source_folder; /* or NULL */
};

/* Takes the port and checks the folder, so that those fail before a long read. NULL on failure. */
struct server *server_open(struct server_options options, struct error *error);
/* For an index that follows a recording. */
struct server_control {
	pthread_rwlock_t lock; /* held around the index's own, so that it can be made anew */
	/* Takes a POST, and adds members to its answer. False if no action has this name. */
	bool (*act)(struct server_control *control, struct text name, struct buffer *out);
};

/* Call it before server_start(). */
void server_let_control(struct server *server, struct server_control *control);
/* From now on the index may be changed only under its lock. The threads inherit the signal mask. */
bool server_start(struct server *server, struct index *index, struct error *error);
const char *server_address(const struct server *server);
/* An address that leads there once. Every user can read a browser's command line, so it gets this.
 */
const char *server_ticket(const struct server *server);
/* Accepts NULL. */
void server_close(struct server *server);
