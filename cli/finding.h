/* One line of `doctor`. */
#pragma once

#include <stdio.h>

/* `remedy` is NULL if nothing is lacking. */
static inline void print_finding(const char *title, const char *detail, const char *remedy)
{
	printf("%-4s%-17s%s\n", remedy ? "no" : "yes", title, detail);
	if (remedy)
		printf("%21sfix: %s\n", "", remedy);
}
