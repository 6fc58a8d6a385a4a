/* What a flight recorder and the commands that control it say to each other. See docs/format.md. */
#pragma once

#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "recorder/flight/flight.h"

/* Then the owner's id, the recorder's name and a token, joined by '/'. */
#define CONTROL_PREFIX "tracemark-control/"
#define CONTROL_MAGIC 0x316c7463u
#define LONGEST_RECORDER_NAME 32

enum control_verb {
	CONTROL_STATUS,
	CONTROL_SNAPSHOT,
	CONTROL_STOP,
};

/* No request names a file. */
struct control_request {
	uint32_t magic, verb;
	char note[200]; /* for a snapshot's reason */
};

/* One comes at once. After a snapshot or a stop, another comes when that is done. */
struct control_reply {
	uint32_t magic;
	int64_t after_ns;
	struct file_path path; /* the snapshot's, or else what -o gave */
	struct flight_status status;
	struct error error;
};

/* The abstract address of that name. Returns its size. */
static inline socklen_t control_address(struct sockaddr_un *address, struct text name)
{
	const size_t length = MIN(name.length, sizeof(address->sun_path) - 1);

	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	memcpy(address->sun_path + 1, name.data, length);
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

static inline bool control_peer(int fd, struct ucred *peer)
{
	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, peer, &(socklen_t){ sizeof(*peer) }) == 0;
}
