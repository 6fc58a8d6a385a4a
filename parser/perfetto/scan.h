/* The one reading of a Perfetto file, which leaves its contents as items. */
#pragma once

#include "parser/perfetto/reader.h"

/* NULL on failure. */
struct reader *reader_scan(const struct input *input, struct catalog *catalog);
/* Accepts NULL. */
void reader_destroy(struct reader *reader);
