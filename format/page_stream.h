/* The pages of one of our recordings, before they are in its file. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Each CPU has a stream of the kernel's events; then each one of samples, and one of batches. */
#define STREAMS_PER_CPU 3
/* Batches come from no CPU in particular, so only the first of theirs is used. */
#define BATCH_STREAM(cpus) (2 * (cpus))

/* One CPU's pages, from the start of a file. `fd` means nothing while `size` is 0. */
struct page_stream {
	int fd;
	uint64_t size;
	bool is_expendable; /* saving may free its blocks as it goes */
};
