/* What changed between the two sides, the greatest change first. */
#pragma once

#include "analysis/compare/change.h"
#include "common/units.h"

void write_diff(const struct measures *measures, bool as_json, size_t most_rows,
		struct buffer *out);

/* "2.40 ms", "12.5%", "59.9". */
struct label figure_label(enum figure figure, double value);
/* "+20.0%" and "8.0%", or in the figure's unit where it was 0 before. */
struct label change_label(enum figure figure, const struct change *change);
struct label noise_label(enum figure figure, const struct change *change);
