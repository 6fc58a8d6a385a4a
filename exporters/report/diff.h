/* What changed between the two sides, the greatest change first. */
#pragma once

#include "analysis/compare/tallies.h"
#include "common/units.h"

struct differences {
	struct measures measures;
	struct tallies hitches, functions;
	bool has_functions_per_frame; /* else they are for a whole run */
};

void write_diff(const struct differences *differences, bool as_json, size_t most_rows,
		struct buffer *out);

/* "2.40 ms", "12.5%", "59.9". */
struct label figure_label(enum figure figure, double value);
/* "+20.0%" and "8.0%", or in the figure's unit where it was 0 before. */
struct label change_label(enum figure figure, const struct change *change);
struct label noise_label(enum figure figure, const struct change *change);
