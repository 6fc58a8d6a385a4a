/* Formats the arguments that trace_printk() packed into a record. */
#pragma once

#include "common/buffer.h"
#include "common/cursor.h"

/* `format` is as the file lists it, with C escapes. Widths and flags are not applied. */
void printk_format(struct buffer *out, struct text format, struct cursor packed, size_t long_size);
