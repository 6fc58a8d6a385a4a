/* The layouts that the recorder shares with tracemark.h, and the ways into a program's memfds. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define TRACEMARK_DISABLE
#include "libmarker/tracemark.h"

#define FIRST_BATCHING_PROTOCOL 2
#define TICKET_SIZE sizeof(((struct tracemark_page *)NULL)->ticket)

_Static_assert(sizeof(struct tracemark_page) == 76, "the same for 32- and 64-bit programs");
_Static_assert(offsetof(struct tracemark_ring, words) == 32808, "likewise");

/*
 * An abstract address needs no file, so it is reached from any mount namespace and by any user.
 * Returns its size, or 0 if the ticket names none.
 */
static inline socklen_t ticket_address(const char *ticket, struct sockaddr_un *address)
{
	const char *slash = memchr(ticket, '/', TICKET_SIZE);

	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	if (!slash)
		return 0;
	memcpy(address->sun_path + 1, ticket, (size_t)(slash - ticket));
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)(slash - ticket));
}

/* The size of a memfd that can never change it, and so never raise SIGBUS; or 0. */
static inline size_t sealed_size(int fd)
{
	struct stat status;

	return fcntl(fd, F_GET_SEALS) == (F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW) &&
			       fstat(fd, &status) == 0
		       ? (size_t)status.st_size
		       : 0;
}

/* False if `fd` is no program's page. */
static inline bool page_read(int fd, struct tracemark_page *page)
{
	return sealed_size(fd) && pread(fd, page, sizeof(*page), 0) == sizeof(*page) &&
	       page->magic == TRACEMARK_MAGIC;
}

/* Makes the page's program ask at its next marker, even if it has answered `previous_call`. */
static inline bool page_call(int fd, uint32_t previous_call)
{
	const uint32_t call = previous_call + 1 > 2 ? previous_call + 1 : 2;
	struct tracemark_page page;

	return page_read(fd, &page) &&
	       pwrite(fd, &call, sizeof(call), offsetof(struct tracemark_page, call)) > 0;
}
