/* The two ways in which ring-buffer pages pass between the recorder's parts. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

/* Each CPU has a stream of the kernel's events; then each one of samples, and one of batches. */
#define STREAMS_PER_CPU 3
/* Batches come from no CPU in particular, so only the first of theirs is used. */
#define BATCH_STREAM(cpus) (2 * (cpus))

/* Where drained pages go. */
struct page_sink {
	/* Consumes the `size` bytes, all whole pages, that wait in `pipe`. */
	bool (*take)(struct page_sink *sink, uint32_t stream, int pipe, size_t size,
		     struct error *error);
};

/* One CPU's pages, from the start of a file. `fd` means nothing while `size` is 0. */
struct page_stream {
	int fd;
	uint64_t size;
	bool is_expendable; /* saving may free its blocks as it goes */
};
