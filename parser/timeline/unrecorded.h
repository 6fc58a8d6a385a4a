/* The survey's work on time that was not recorded: gaps, and CPUs whose beginning is missing. */
#pragma once

#include "parser/timeline/catalog.h"

void unrecorded_add_gap(struct catalog *catalog, const struct gap *gap);

/* Call it for each record of a CPU, in order, if unrecorded_suspect_start() may follow. */
static inline void unrecorded_note_record(struct cpu_pace *cpu, int64_t time)
{
	if (cpu->records++)
		cpu->longest_pause = MAX(cpu->longest_pause, time - cpu->last);
	else
		cpu->first = time;
	cpu->last = time;
}

/* The CPU's records before `time` were overwritten, though nothing at that place says so. */
void unrecorded_add_start(struct catalog *catalog, uint32_t cpu, int64_t time);
/* The same for a CPU whose buffer may have wrapped, unless it may as well have been idle. */
void unrecorded_suspect_start(struct catalog *catalog, uint32_t cpu, const struct cpu_pace *pace);

/* The CPU's buffer may have been full from `time` on. */
void unrecorded_add_end(struct catalog *catalog, uint32_t cpu, int64_t time);

/* Puts the facts' list in order. */
void unrecorded_end_survey(struct catalog *catalog);
