#include "recorder/saving/page_walk.h"

#include <stdlib.h>

#include "common/file.h"

#define WINDOW_PAGES 64

bool walk_pages(const struct layout *layout, struct page_stream stream, page_visitor *visit,
		void *context, struct error *error)
{
	const size_t window_size = (size_t)WINDOW_PAGES * layout->page_size;
	uint8_t *window = stream.size ? allocate(1, window_size, error) : NULL;

	for (uint64_t at = 0; window && at < stream.size && !error->failed; at += window_size) {
		const ssize_t size =
			read_at(stream.fd, window, (size_t)MIN(window_size, stream.size - at), at);
		bool has_changed = false;

		if (size < 0) {
			error_set_errno(error, "cannot read the recording back");
			break;
		}
		for (size_t page = 0; page + layout->page_size <= (size_t)size;
		     page += layout->page_size)
			has_changed |= visit(context, window + page);
		if (has_changed && !write_at(stream.fd, window, (size_t)size, at))
			error_set_errno(error, "cannot rewrite the recording");
	}
	free(window);
	return !error->failed;
}

const struct format *parse_format(struct formats *formats, const struct layout *layout,
				  const struct event_format *format, uint16_t *id,
				  struct error *error)
{
	const int32_t added =
		formats_add(formats, text_of(format->system), text_of(format->text), error);

	*id = (uint16_t)added;
	return added < 0 ? NULL : formats_get(formats, *id, layout->long_size, error);
}
