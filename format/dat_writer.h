/* Writes trace-cmd's .dat, version 6, in this machine's byte order. */
#pragma once

#include "common/buffer.h"
#include "format/dat_layout.h"
#include "format/layout.h"
#include "format/page_stream.h"

struct dat_contents {
	const struct layout *layout;
	struct text symbols;		   /* as in /proc/kallsyms */
	struct text printk_formats;	   /* as in tracefs */
	struct text thread_names;	   /* lines of "tid name" */
	struct text options;		   /* from dat_put_option() */
	struct text private_parts;	   /* from part_begin(); may be empty */
	const struct page_stream *streams; /* STREAMS_PER_CPU for each CPU */
};

/* The part of the file that is known before recording: all up to the event formats' end. */
void dat_put_head(struct buffer *out, const struct layout *layout);
/* A whole file that has the formats and no events. */
void dat_put_empty(struct buffer *out, const struct layout *layout);
/* Adds a NUL to the text, as readers expect. */
void dat_put_option(struct buffer *out, enum dat_option id, struct text text);
/* `fd` is an empty file, which `label` names in errors. Returns the file's size, or 0. */
uint64_t dat_write(int fd, const char *label, const struct dat_contents *contents,
		   struct error *error);
