/*
 * A CPU that runs slower, for a moment or for a whole run, moves all zones alike. What they share
 * is the machine's pace, and a zone's figures without it are far steadier.
 */
#pragma once

#include "analysis/compare/measures.h"

/* Sets each subject's `shared_shift` and `paced`. Call it once, after the last run. */
void machine_pace_prepare(struct measures *measures, struct error *error);
