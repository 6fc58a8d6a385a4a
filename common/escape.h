/*
 * Users' text, made safe for each place that it goes. The result is always valid UTF-8: a byte
 * that is not becomes the four characters \xNN, so that different names stay different.
 */
#pragma once

#include "common/buffer.h"

/* Nothing else changes. For text that goes to jansson. */
void escape_utf8(struct buffer *out, struct text text);
/* The inside of a JSON string. */
void escape_json(struct buffer *out, struct text text);
/*
 * One RFC 4180 cell. Text that a spreadsheet would run as a formula gets a leading apostrophe,
 * and control codes other than tab, CR and LF become \xNN.
 */
void escape_csv(struct buffer *out, struct text text);
/* One line, with control codes and direction overrides spelled out. */
void escape_terminal(struct buffer *out, struct text text);
/* How many columns the result of that takes: two for a CJK character, none for an accent. */
size_t terminal_width(struct text text);
