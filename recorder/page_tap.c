#include "recorder/page_tap.h"

#include <unistd.h>

#include "common/memory.h"

#define PAGES_PER_READ 16

static bool take_pages(struct page_sink *sink, uint32_t stream, int pipe, size_t size,
		       struct error *error)
{
	struct page_tap *tap = container_of(sink, struct page_tap, sink);

	while (size && !error->failed) {
		const size_t step = MIN(size, (size_t)PAGES_PER_READ * tap->page_size);

		if (read(pipe, tap->pages, step) != (ssize_t)step)
			return error_set_errno(error, "cannot read the drained pages");
		for (size_t at = 0; at < step; at += tap->page_size) {
			tap->observer->page(tap->observer, stream, tap->pages + at);
			if (tap->next.sink)
				page_pipe_pass(&tap->next, stream, tap->pages + at);
		}
		size -= step;
	}
	return !error->failed;
}

bool page_tap_open(struct page_tap *tap, struct page_observer *observer, struct page_sink *next,
		   uint32_t page_size, struct error *error)
{
	*tap = (struct page_tap){ { take_pages },
				  observer,
				  .page_size = page_size,
				  .pages = allocate(PAGES_PER_READ, page_size, error) };
	return tap->pages &&
	       (!next || page_pipe_open(&tap->next, next, page_size, "events", error));
}

void page_tap_close(struct page_tap *tap)
{
	page_pipe_close(&tap->next);
	free(tap->pages);
}
