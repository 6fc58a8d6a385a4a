/* What the recorder saw of crashes, beyond the kernel's events. */
#pragma once

#include "format/crash_part.h"
#include "parser/timeline/catalog.h"

/* Gives the catalog's deaths their stacks and addresses. Call it once the survey knows them all. */
void read_recorded_crashes(struct catalog *catalog);
/* NULL if the trace does not show it, as when it came before a snapshot. */
struct death *death_of_crash(const struct catalog *catalog, const struct crash_part *crash);
