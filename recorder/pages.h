/* How ring-buffer pages pass between the recorder's parts. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"
#include "format/page_stream.h"

/* Where drained pages go. */
struct page_sink {
	/* Consumes the `size` bytes, all whole pages, that wait in `pipe`. */
	bool (*take)(struct page_sink *sink, uint32_t stream, int pipe, size_t size,
		     struct error *error);
};
