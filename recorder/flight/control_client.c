#include "recorder/flight/control_client.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "common/file.h"
#include "common/units.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
#define LISTENING_FLAGS " 00010000 "
#define ANSWER_PATIENCE (10 * NS_PER_S)
/* Symbols can take a while. */
#define WORK_PATIENCE (300 * NS_PER_S)
#define ANY_OWNER ((uid_t)-1)

struct found {
	int fd; /* to the first; or -1 */
	pid_t pid;
	size_t count;
};

bool is_recorder_name(const char *name)
{
	const size_t length = strspn(name, NAME_LETTERS);

	return length && length <= LONGEST_RECORDER_NAME && !name[length];
}

/* Anyone can listen under any name, so only the kernel's word on who does it counts. */
static void try_socket(struct found *found, struct text socket_name, uid_t claimed_owner)
{
	const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	struct sockaddr_un address;
	const socklen_t size = control_address(&address, socket_name);
	struct ucred peer;

	if (fd >= 0 && connect(fd, (struct sockaddr *)&address, size) == 0 &&
	    control_peer(fd, &peer) && (peer.uid == 0 || peer.uid == claimed_owner) &&
	    found->count++ == 0) {
		found->fd = fd;
		found->pid = peer.pid;
		return;
	}
	close_if_open(fd);
}

static struct found find(const char *name, uid_t wanted_owner)
{
	FILE *sockets = fopen("/proc/net/unix", "re");
	struct found found = { .fd = -1 };
	char line[512];

	while (sockets && fgets(line, sizeof(line), sockets)) {
		const char *at = strstr(line, " @" CONTROL_PREFIX);
		const struct text socket_name = text_trim(text_of(at ? at + 2 : ""));
		struct text rest = socket_name;
		uint64_t owner;

		if (strstr(line, LISTENING_FLAGS) && text_take(&rest, TEXT(CONTROL_PREFIX)) &&
		    text_take_u64(&rest, &owner) && text_take(&rest, TEXT("/")) &&
		    text_take(&rest, text_of(name)) && text_take(&rest, TEXT("/")) &&
		    (owner == wanted_owner || wanted_owner == ANY_OWNER))
			try_socket(&found, socket_name, (uid_t)owner);
	}
	if (sockets)
		fclose(sockets);
	return found;
}

pid_t control_find_own(const char *name, uid_t owner)
{
	const struct found found = find(name, owner);

	close_if_open(found.fd);
	return found.count ? found.pid : -1;
}

#define TERMINATE(array) ((array)[sizeof(array) - 1] = '\0')

static bool receive(const struct found *found, struct control_reply *reply, int64_t patience,
		    struct error *error)
{
	struct pollfd peer = { found->fd, POLLIN, 0 };

	if (TEMP_FAILURE_RETRY(poll(&peer, 1, (int)MIN(patience / NS_PER_MS, INT_MAX))) == 0)
		return error_set(error, "the recorder, process %d, does not answer", found->pid);
	if (recv(found->fd, reply, sizeof(*reply), MSG_TRUNC) != sizeof(*reply) ||
	    reply->magic != CONTROL_MAGIC)
		return error_set(error,
				 "the recorder, process %d, has ended or is of another version",
				 found->pid);
	TERMINATE(reply->path.text);
	TERMINATE(reply->error.message);
	TERMINATE(reply->status.latest.text);
	TERMINATE(reply->status.latest_failure.message);
	return true;
}

bool control_ask(const char *name, uid_t owner, const struct control_request *request,
		 struct control_reply *reply, pid_t *pid, struct error *error)
{
	struct found found = find(name, owner);

	if (!found.count && geteuid() == 0 && (found = find(name, ANY_OWNER)).count > 1)
		error_set(error, "%zu users have a recorder '%s'; run this as the one you mean",
			  found.count, name);
	else if (!found.count)
		error_set(error,
			  "no recorder '%s' of yours is running; 'tracemark start' starts one",
			  name);
	else if (send(found.fd, request, sizeof(*request), MSG_NOSIGNAL) != sizeof(*request))
		error_set_errno(error, "cannot reach the recorder, process %d", found.pid);
	else if (receive(&found, reply, ANSWER_PATIENCE, error) && request->verb != CONTROL_STATUS)
		receive(&found, reply,
			WORK_PATIENCE + 2 * MIN(MAX(reply->after_ns, 0), INT64_MAX / 4), error);
	*pid = found.pid;
	close_if_open(found.fd);
	return !error->failed;
}
