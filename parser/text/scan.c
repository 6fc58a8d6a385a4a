#include "parser/text/scan.h"

#include "parser/text/line_ends.h"

#define LINES_IN_BATCH 4096

bool scan_produce(void *context, struct chunk *chunk)
{
	struct scan *scan = context;
	size_t size = (size_t)MIN(SCAN_TEXT_SIZE, scan->input->size - scan->offset);
	const bool reaches_end = scan->offset + size == scan->input->size;
	struct scanned_line *lines;
	struct text rest, text;
	size_t count = 0;

	if (!array_reserve(&chunk->bytes, SCAN_TEXT_SIZE + LINES_IN_BATCH * sizeof(*lines),
			   &scan->error))
		return false;
	if (input_read(scan->input, chunk->bytes.items, size, scan->offset) != (ssize_t)size)
		return error_set(&scan->error, "cannot read the trace to its end");
	lines = (void *)(chunk->bytes.items + SCAN_TEXT_SIZE);
	/* It may be half of a CRLF, so it waits for the next chunk. */
	if (!reaches_end && chunk->bytes.items[size - 1] == '\r')
		size--;

	for (rest = (struct text){ chunk->bytes.items, size };
	     rest.length && count < LINES_IN_BATCH;) {
		const bool continues = scan->in_long_line, whole = take_ended_line(&rest, &text);

		if (!whole && !reaches_end && rest.length < size)
			break;
		if (!whole) {
			text = rest;
			rest = text_skip(rest, rest.length);
		}
		scan->in_long_line = !whole && !reaches_end;
		if (continues)
			continue;
		while (text.length && is_space(text_end(text)[-1]))
			text.length--;
		/* The last line of a file that is known to be cut may lack some digits. */
		lines[count].is_event = (whole || !scan->input->is_damaged) &&
					line_parse(text, &lines[count].event);
		if (!lines[count].is_event)
			lines[count].other = text;
		count++;
	}
	chunk->bytes.count = count * sizeof(*lines);
	scan->offset += size - rest.length;
	return scan->offset < scan->input->size;
}
