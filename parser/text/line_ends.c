#include "parser/text/line_ends.h"

/* Most lines decide, since an editor may have added a heading or a last ending of its own kind. */
bool lines_end_at_returns(struct text head)
{
	size_t feeds = 0, returns = 0;

	for (size_t i = 0; i < head.length; i++) {
		const int next = i + 1 < head.length ? (uint8_t)head.data[i + 1] : 0;

		feeds += head.data[i] == '\n';
		returns += head.data[i] == '\r' && next != '\n' && next != '\r';
	}
	return returns > feeds;
}

bool take_line_to_any_end(struct text *text, struct text *line)
{
	for (size_t i = 0; i < text->length; i++) {
		if (text->data[i] == '\r' || text->data[i] == '\n') {
			*line = (struct text){ text->data, i };
			*text = text_skip(*text, i);
			text_take(text, TEXT("\r"));
			text_take(text, TEXT("\n"));
			return true;
		}
	}
	return false;
}
