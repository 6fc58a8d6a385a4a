/* The output of Android's ps, which a systrace page holds beside its trace. */
#pragma once

#include "parser/timeline/threads.h"

#define PROCESS_DUMP_HEADING TEXT("PROCESS DUMP")

/* Names the processes and threads that it lists. Lines that it cannot read are skipped. */
void process_dump_read(struct catalog *catalog, struct text dump);
