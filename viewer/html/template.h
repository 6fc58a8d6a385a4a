/* The page, as viewer/page/embed joins it. */
#pragma once

#include "common/buffer.h"

size_t template_size(void);
/* With no data, the page asks the server that it came from. The data must hold no '<'. */
void template_put(struct buffer *out, struct text data);
