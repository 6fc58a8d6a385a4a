/* The plain LZ77 form of Microsoft's Xpress, in which ETW compresses each buffer by itself. */
#pragma once

#include "common/cursor.h"

/* Returns the bytes written: `size`, or fewer where the input ends or is wrong. */
size_t xpress_expand(struct cursor input, uint8_t *output, size_t size);
