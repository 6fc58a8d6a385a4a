/* What our recorder says of its host and its command, in the private option. */
#pragma once

#include "parser/timeline/catalog.h"

/* Call it at the survey's end, when the threads are known. */
void read_recorded_facts(struct catalog *catalog);
