/* The recorder's half of the protocol by which tracemark.h finds where its markers go. */
#pragma once

#include "recorder/kernel/instance.h"
#include "recorder/loop.h"
#include "recorder/programs/batcher.h"
#include "recorder/programs/late_attach.h"

struct attach_server;

/* For the programs that could also write text. */
enum batching {
	BATCH_NEVER,
	BATCH_ON_REQUEST, /* of those that mark very often, as Tracy's macros do */
	BATCH_ALWAYS,
};

/*
 * Serves from the loop whoever shows the ticket. Borrows its arguments, `error` too. With
 * BATCH_ALWAYS, the instance need not exist.
 */
struct attach_server *attach_server_create(struct instance *instance, struct batcher *batcher,
					   enum batching batching, struct omissions *omissions,
					   struct loop *loop, struct error *error);
/* Lets programs go, and leaves all that they batched in the batcher's sink. */
void attach_server_destroy(struct attach_server *server);
/* From now on, calls the running programs in that scope. Tracing must be on. */
void attach_server_search(struct attach_server *server, struct attach_scope scope);
/* Drains the batches up to now, and looks for programs. Call it on a timer. */
bool attach_server_tick(struct attach_server *server);
/* "NAME=TICKET", for the environment of the programs that may attach. */
const char *attach_server_variable(const struct attach_server *server);
/* Appends the part of the private option that says what became of the programs. */
void attach_server_put_fates(struct attach_server *server, struct buffer *out);

/* What is still running of the command's descendants. Each is a process, or 0. */
struct survivors {
	pid_t any, marking;
	bool none_has_marked; /* in the whole recording */
};

struct survivors attach_server_survivors(struct attach_server *server);
