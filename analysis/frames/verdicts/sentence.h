/* Puts the blame for a frame into words. */
#pragma once

#include "analysis/frames/verdicts/blame.h"

/* The verdict borrows its sentence from `text`, and a nameless thread's number from `numbers`. */
struct verdict verdict_spell(const struct blame *blame, const struct trace_facts *facts,
			     struct buffer *text, struct names *numbers);
/* "waiting for thread ..., which was ...", without the frame's own zone. */
void reason_spell(struct buffer *out, const struct reason *reason, enum work_kind work);
/* FILE:LINE of the program's own code, the module of a library's, or nothing. */
void call_spell_place(struct buffer *out, const struct call_node *call);
