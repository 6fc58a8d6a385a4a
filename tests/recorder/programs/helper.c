#include "helper.h"

#include <tracemark.h>

void helper_zone(void (*inside)(void))
{
	TRACEMARK_ZONE("helper");
	if (inside)
		inside();
}

void helper_end(void)
{
	TRACEMARK_END();
}
