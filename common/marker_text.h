/* The escapes in what tracemark.h writes. See docs/markers.md. */
#pragma once

#include "common/text.h"

#define MAX_MARKER_LENGTH 4096

/* Returns the text itself if it has no escapes, else a copy at `*room`, which it advances. */
static inline struct text marker_unescape(struct text text, char **room)
{
	char *const start = *room;

	if (!memchr(text.data, '\\', text.length))
		return text;
	for (size_t i = 0; i < text.length; i++) {
		char c = text.data[i];

		if (c == '\\' && i + 1 < text.length) {
			c = text.data[++i];
			c = (char)(c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : c);
		}
		*(*room)++ = c;
	}
	return text_between(start, *room);
}
