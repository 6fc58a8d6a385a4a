/* Windows's text. */
#pragma once

#include "common/buffer.h"
#include "common/cursor.h"

/* Appends it as UTF-8, up to a NUL, which is consumed too, or to the cursor's end. */
void put_utf16(struct buffer *out, struct cursor *text);
