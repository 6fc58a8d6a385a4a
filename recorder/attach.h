/* The recorder's half of the protocol by which tracemark.h gets its marker file. */
#pragma once

#include "recorder/instance.h"
#include "recorder/loop.h"

struct attach_server;

/* Serves from the loop whoever shows the ticket. Borrows its arguments. */
struct attach_server *attach_server_create(struct instance *instance, struct loop *loop,
					   struct error *error);
void attach_server_destroy(struct attach_server *server);
/* "NAME=TICKET", for the environment of the programs that may attach. */
const char *attach_server_variable(const struct attach_server *server);
