/* What changed between the two sides, the greatest change first. */
#pragma once

#include "common/units.h"
#include "parser/analysis/change.h"

void write_diff(const struct measures *measures, bool as_json, size_t most_rows,
		struct buffer *out);

/* "2.40 ms", "12.5%", "59.9". */
struct label figure_label(enum figure figure, double value);
/* A difference as a share of `base`, or in the figure's unit where that is 0. */
struct label difference_label(enum figure figure, const char *sign, double difference, double base);
