/* Shows a recording's pages to an observer while they are drained. */
#pragma once

#include "recorder/page_pipe.h"

struct recording;

/* It runs in the recorder's loop, so it must never wait. It reports to begin()'s error. */
struct page_observer {
	/* Comes before any page. The recording has all but its streams, here and below. */
	bool (*begin)(struct page_observer *observer, const struct recording *recording,
		      struct error *error);
	/* It may change the page only if it `replaces_file`. */
	void (*page)(struct page_observer *observer, uint32_t stream, uint8_t *page);
	/* All up to `time` has been shown. False ends the recording. */
	bool (*cut)(struct page_observer *observer, int64_t time,
		    const struct recording *recording);
	/* After the last cut. */
	void (*end)(struct page_observer *observer);
	int64_t period; /* the least from one cut to the next */
	bool replaces_file;
};

/* Starts zeroed. */
struct page_tap {
	struct page_sink sink;
	struct page_observer *observer;
	struct page_pipe next; /* not open if there is no next sink */
	uint32_t page_size;
	uint8_t *pages;
};

/* Pages then go on to `next`, unless that is NULL. Borrows its arguments. */
bool page_tap_open(struct page_tap *tap, struct page_observer *observer, struct page_sink *next,
		   uint32_t page_size, struct error *error);
void page_tap_close(struct page_tap *tap);
