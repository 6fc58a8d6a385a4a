/* Gives a sink the pages that we fill ourselves, through a pipe as the kernel's come. */
#pragma once

#include "recorder/pages.h"

/* Starts zeroed. */
struct page_pipe {
	struct page_sink *sink; /* NULL until it is open */
	struct error *error;
	const char *contents;
	uint32_t page_size;
	int ends[2];
};

/* `contents` names what the pages hold, in errors. Borrows its arguments. */
bool page_pipe_open(struct page_pipe *pipe, struct page_sink *sink, uint32_t page_size,
		    const char *contents, struct error *error);
void page_pipe_close(struct page_pipe *pipe);

/* Does nothing once the error is set. */
void page_pipe_pass(struct page_pipe *pipe, uint32_t stream, const uint8_t *page);
