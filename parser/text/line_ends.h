/* A line ends at CR, LF or CRLF. */
#pragma once

#include "common/memory.h"
#include "common/text.h"

/* The search goes in steps, so that a file with no LF is not searched to its end for each line. */
#define LINE_SEARCH_STEP 512

/* Takes a line and its ending, or fails and leaves the text alone if no line ends in it. */
static inline bool take_ended_line(struct text *text, struct text *line)
{
	for (size_t at = 0; at < text->length; at += LINE_SEARCH_STEP) {
		const char *start = text->data + at;
		const size_t size = MIN(text->length - at, LINE_SEARCH_STEP);
		const char *feed = memchr(start, '\n', size);
		const char *carriage_return =
			memchr(start, '\r', feed ? (size_t)(feed - start) : size);
		const char *end = carriage_return ? carriage_return : feed;

		if (end) {
			*line = text_between(text->data, end);
			*text = text_skip(*text, line->length + 1);
			if (carriage_return)
				text_take(text, TEXT("\n"));
			return true;
		}
	}
	return false;
}

/* The same, but it also takes a last line that has no ending. */
static inline bool take_any_line(struct text *text, struct text *line)
{
	return take_ended_line(text, line) || text_take_line(text, line);
}
