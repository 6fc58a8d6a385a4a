/* Prints the least time, in ns, of a datagram to itself: three of the events that verdicts need. */
#include <err.h>
#include <netinet/in.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#define BATCHES 200
#define DATAGRAMS 500

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

int main(void)
{
	struct sockaddr_in self = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	const int fd = socket(AF_INET, SOCK_DGRAM, 0);
	socklen_t size = sizeof(self);
	int64_t best = INT64_MAX;
	char byte = 0;

	if (fd < 0 || bind(fd, (struct sockaddr *)&self, size) ||
	    getsockname(fd, (struct sockaddr *)&self, &size) ||
	    connect(fd, (struct sockaddr *)&self, size))
		err(1, "cannot make a socket");
	for (int batch = 0; batch < BATCHES; batch++) {
		int64_t took = -now();

		for (int i = 0; i < DATAGRAMS; i++)
			if (send(fd, &byte, 1, 0) < 0 || recv(fd, &byte, 1, 0) < 0)
				err(1, "cannot send");
		took += now();
		best = took < best ? took : best;
	}
	printf("%lld\n", (long long)(best / DATAGRAMS));
	return 0;
}
