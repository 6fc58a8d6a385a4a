/* Where lines end. Some terminals' logs and old editors end them with a carriage return alone. */
#pragma once

#include "common/text.h"

/* Whether the text that begins so does. Otherwise a return may be a part of a marker. */
bool lines_end_at_returns(struct text head);
bool take_line_to_any_end(struct text *text, struct text *line);

/* Takes a line and its ending, or fails and leaves the text alone if no line ends in it. */
static inline bool take_ended_line(struct text *text, bool at_returns, struct text *line)
{
	return at_returns ? take_line_to_any_end(text, line) : text_take_until(text, '\n', line);
}

/* The same, but it also takes a last line that has no ending. */
static inline bool take_any_line(struct text *text, bool at_returns, struct text *line)
{
	return take_ended_line(text, at_returns, line) || text_take_line(text, line);
}
