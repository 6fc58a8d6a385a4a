/* The syntax of what tracemark.h writes, whose constants are its own. See docs/markers.md. */
#pragma once

#include "common/text.h"

#ifndef TRACEMARK_H
#define TRACEMARK_DISABLE
#endif
#include "libmarker/tracemark_support.h"

#define MAX_MARKER_LENGTH 4096

struct tagged_marker {
	struct text text;
	char tag;
	struct text arguments; /* like the text, still escaped */
};

/* Takes "TEXT<tab>[tm TAG ARGUMENTS]" apart. False for any other marker, and so for a zone's. */
static inline bool marker_split(struct text marker, struct tagged_marker *parts)
{
	const char *end;

	if (!text_take_until(&marker, '\t', &parts->text) ||
	    !text_take(&marker, TEXT(TRACEMARK_TAG_START)) ||
	    !(end = memrchr(marker.data, ']', marker.length)) || end == marker.data)
		return false;
	parts->tag = marker.data[0];
	parts->arguments = text_between(marker.data + 1, end);
	text_take(&parts->arguments, TEXT(" "));
	return true;
}

/* The marker's tag as marker_split() finds it, or 0. */
static inline char marker_tag(struct text marker)
{
	struct tagged_marker parts;

	return (char)(marker_split(marker, &parts) ? parts.tag : 0);
}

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
