/* Finds what a mistyped name was meant to be. */
#pragma once

#include "common/text.h"

/* Set `typed`, leave the rest zero, and let it consider each name that there is. */
struct suggestion {
	struct text typed;
	size_t cost;
	char hint[128]; /* " (did you mean 'NAME'?)", or empty while nothing is near */
};

/* A name is near if a few slips give it, or if `typed` begins it. The first of the nearest wins. */
void suggestion_consider(struct suggestion *suggestion, struct text name);
