#include "tests/viewer/served.h"

#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/test.h"

struct served serve(const char *command)
{
	struct served served = { 0 };
	char line[128] = "";
	int ends[2];
	FILE *out;

	ck_assert_int_eq(pipe(ends), 0);
	served.pid = fork();
	if (served.pid == 0) {
		dup2(ends[1], STDOUT_FILENO);
		execl("/bin/sh", "sh", "-c", command, (char *)NULL);
		_exit(127);
	}
	close(ends[1]);
	out = fdopen(ends[0], "r");
	ck_assert(out && fgets(line, sizeof(line), out));
	fclose(out);
	/* NOLINTNEXTLINE(cert-err34-c): the count says whether it converted */
	ck_assert_int_eq(
		sscanf(line, "http://127.0.0.1:%u/%32[0-9a-f]/\n", &served.port, served.key), 2);
	ck_assert_uint_eq(strlen(served.key), 32);
	return served;
}

void interrupt(const struct served *served)
{
	int status;

	kill(served->pid, SIGINT);
	ck_assert_int_eq(waitpid(served->pid, &status, 0), served->pid);
	ck_assert_int_eq(status, 0);
}

struct reply send_request(const struct served *served, const char *line, const char *host)
{
	const struct sockaddr_in address = { AF_INET,
					     htons((uint16_t)served->port),
					     { htonl(INADDR_LOOPBACK) } };
	const int fd = socket(AF_INET, SOCK_STREAM, 0);
	const size_t room = 1 << 20;
	struct reply reply = { .head = keep(calloc(room, 1)) };
	size_t size = 0;

	ck_assert_int_eq(connect(fd, (const struct sockaddr *)&address, sizeof(address)), 0);
	dprintf(fd, "%s HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n", line, host);
	for (ssize_t count; (count = read(fd, reply.head + size, room - 1 - size)) > 0;)
		size += (size_t)count;
	close(fd);
	reply.status = (int)strtol(reply.head + strlen("HTTP/1.1"), NULL, 10);
	reply.body = strstr(reply.head, "\r\n\r\n") + 4;
	return reply;
}

struct reply ask(const struct served *served, const char *question)
{
	return send_request(served, format("GET /%s/%s", served->key, question), "127.0.0.1");
}
