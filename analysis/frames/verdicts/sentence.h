/* Puts the blame for a frame into words. */
#pragma once

#include "analysis/frames/verdicts/blame.h"

/* The verdict borrows its sentence from `text`, and a nameless thread's number from `numbers`. */
struct verdict verdict_spell(const struct blame *blame, const struct trace_facts *facts,
			     struct buffer *text, struct names *numbers);
