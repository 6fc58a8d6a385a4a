/* All that is needed to make sense of an instance's pages. */
#pragma once

#include "common/memory.h"
#include "common/text.h"

struct event_format {
	const char *system;
	char *text;
	uint32_t topics; /* of its rules */
	bool is_whole;	 /* the user asked for it, so it is not scrubbed */
};

/* What scrubbing needs to know. It never enters the finished file. */
struct privacy {
	uint64_t key[2];       /* turns kernel addresses into ids */
	uint64_t recorder_pid; /* as the events have it, or 0; the command descends from it */
};

/* Starts zeroed. */
struct layout {
	uint32_t cpus;	    /* one more than the highest possible CPU */
	uint32_t page_size; /* of the ring buffer, which need not be the machine's */
	uint32_t long_size; /* the kernel's */
	const char *clock;  /* as trace_clock shows it; NULL is mono */
	char *header_page, *header_event;
	char *marker_format;
	ARRAY(struct event_format) formats; /* those of one system stand together */
	struct privacy privacy;
};

/* For an event that we write ourselves. Takes over `text`, which is NULL if memory ran out. */
bool layout_add_own_format(struct layout *layout, char *text, struct error *error);
/* Makes the headers and the markers' format, to suit the sizes that the layout has. */
bool layout_describe_pages(struct layout *layout, uint16_t marker_id, struct error *error);
/* For a recording that the kernel has no part in. */
bool layout_invent(struct layout *layout, struct error *error);
/* From a file's head, but for the number of CPUs. It borrows from the text. False at damage. */
bool layout_from_head(struct layout *layout, struct text text, struct error *error);
void layout_finish(struct layout *layout);
