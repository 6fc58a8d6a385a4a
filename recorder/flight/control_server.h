/* Lets a flight recorder's owner, and root, ask for its status, a snapshot or its end. */
#pragma once

#include "recorder/flight/flight.h"
#include "recorder/stop_signals.h"

struct control_server;

/* Fails if the destination's owner has a recorder of that name already. Borrows its arguments. */
struct control_server *control_server_create(const char *name, struct flight *flight,
					     const struct flight_options *options,
					     const struct destination *destination,
					     struct stop_signals *stop_signals, struct loop *loop,
					     struct error *error);
/* Tells those who asked for the end that it has come, so call it last; but before the flight goes.
 */
void control_server_destroy(struct control_server *server);
