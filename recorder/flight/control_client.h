/* Finds a flight recorder by its name, and asks it something. */
#pragma once

#include "recorder/flight/control_protocol.h"

bool is_recorder_name(const char *name);
/* The process of that user's recorder, 0 if it is in another PID namespace; or -1 for none. */
pid_t control_find_own(const char *name, uid_t owner);

/*
 * Asks that user's recorder, or for root, failing that, the only one of the name. Returns once
 * the thing is done, with the recorder's process.
 */
bool control_ask(const char *name, uid_t owner, const struct control_request *request,
		 struct control_reply *reply, pid_t *pid, struct error *error);
