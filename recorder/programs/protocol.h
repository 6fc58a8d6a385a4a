/* The recorder's view of the attach protocol, which tracemark.h defines. */
#pragma once

#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "format/marker_text.h"

#define PAGE_HEAD_SIZE offsetof(struct tracemark_page, facts)
/* What the pages of all protocols have in common. */
#define PAGE_LASTING_SIZE offsetof(struct tracemark_page, filters)

_Static_assert(sizeof(struct tracemark_page) == 4096, "the same for 32- and 64-bit programs");
_Static_assert(offsetof(struct tracemark_ring, words) == 32808, "likewise");

/*
 * An abstract address needs no file, so it is reached from any mount namespace and by any user.
 * Returns its size, or 0 if the ticket names none.
 */
static inline socklen_t ticket_address(const char *ticket, struct sockaddr_un *address)
{
	const char *slash = memchr(ticket, '/', TRACEMARK_TICKET_SIZE);

	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	if (!slash)
		return 0;
	memcpy(address->sun_path + 1, ticket, (size_t)(slash - ticket));
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)(slash - ticket));
}

/* Whether `ticket` has the socket and the key of `ours`. Takes the same time wherever they differ.
 */
static inline bool ticket_matches(const char *ours, const char *ticket)
{
	int difference = 0;

	for (int field = 0; *ours && field <= TRACEMARK_TICKET_KEY; field += *ours++ == '/')
		difference |= *ours ^ *ticket++;
	return !difference;
}

/* The inode of the network namespace in which the ticket's socket is, or 0. */
static inline uint64_t ticket_network(const char *ticket)
{
	struct text rest = { ticket, strnlen(ticket, TRACEMARK_TICKET_SIZE) }, skipped;
	uint64_t inode;

	for (int field = 0; field < TRACEMARK_TICKET_NETWORK; field++)
		if (!text_take_until(&rest, '/', &skipped))
			return 0;
	return text_take_u64(&rest, &inode) ? inode : 0;
}

/* A value that makes a program ask again, even if it has answered `call`. */
static inline uint32_t next_call(uint32_t call)
{
	return call + 1 > TRACEMARK_FIRST_CALL ? call + 1 : TRACEMARK_FIRST_CALL + 1;
}
