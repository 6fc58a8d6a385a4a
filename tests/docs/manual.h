/* The README and the pages of docs/, taken apart. All of it is freed when the test ends. */
#pragma once

#include "tests/support/test.h"

/* A fenced block. */
struct example {
	const char *page; /* from the top of the source */
	int line;
	const char *language;
	char *text;
	struct example *next;
};

/* Their paths from the top of the source, one to a line. */
char *manual_pages(void);
/* The blocks of one language, of all pages in order. Fails the test if there is none. */
struct example *manual_examples(const char *language);
/* A page without its blocks. */
char *manual_prose(const char *page);
/* The anchors that GitHub gives a page's headings, each between two newlines. */
const char *manual_anchors(const char *page);

/* Cuts the next line off `*rest`, or returns NULL at the end. */
char *take_line(char **rest);
