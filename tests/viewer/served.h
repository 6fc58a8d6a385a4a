/* Starts `tracemark view`, and speaks HTTP to it. */
#pragma once

#include <sys/types.h>

struct served {
	pid_t pid;
	unsigned port;
	char key[40];
};

struct reply {
	int status;
	char *head, *body;
};

/* `command` is run by the shell, and must end in an exec of `tracemark view`. */
struct served serve(const char *command);
/* As Ctrl-C would. It must end with status 0. */
void interrupt(const struct served *served);
struct reply send_request(const struct served *served, const char *line, const char *host);
struct reply ask(const struct served *served, const char *question);
