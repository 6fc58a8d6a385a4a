/*
 * What `record --stream` writes: a line, a head, and then a slice for each tenth of a second. Those
 * are parts as in the private option, and a slice holds further parts. See docs/format.md.
 */
#pragma once

#include "format/private_option.h"
#include "format/ring_page.h"
#include "format/thread_identity.h"

#define STREAM_MAGIC "tracemark stream 1\n"
#define STREAM_LARGEST_PART (32 * 1024 * 1024)
/* A thread that runs is described this often, so that a reader can forget it. */
#define STREAM_THREAD_PERIOD (5 * NS_PER_S)

/* Readers skip the tags that they do not know. */
enum stream_tag {
	STREAM_HEAD = 1,  /* the time of the start, and a .dat file without events */
	STREAM_SLICE = 2, /* struct stream_slice, and then any of the parts below */

	STREAM_PAGE = 3,     /* its stream's number, and the page without its unused end */
	STREAM_THREAD = 4,   /* struct stream_thread */
	STREAM_SITES = 5,    /* an addition to the batches' table */
	STREAM_FACTS = 6,    /* the private option's parts that hold until the next such */
	STREAM_READINGS = 7, /* those that belong to this slice */
	STREAM_SYMBOLS = 8,  /* as in /proc/kallsyms */
};

struct stream_slice {
	int64_t end;	  /* all up to then is in this slice or an earlier one */
	uint32_t command; /* its process, or 0 */
	uint32_t unused;
};

struct stream_thread {
	int32_t tid, pid;
	char name[THREAD_NAME_SIZE];
};

/* Says, as the kernel would, that events were lost before the page. False if it has no header. */
static inline bool ring_page_mark_loss(void *page, size_t size, size_t long_size)
{
	struct cursor header = cursor_over(page, size, HOST_IS_BIG_ENDIAN);
	const uint64_t time = cursor_u64(&header), commit = cursor_uint(&header, long_size);

	if (!header.overrun)
		ring_page_put_header(page, time, (uint32_t)commit | RING_PAGE_LOST, long_size);
	return !header.overrun;
}
