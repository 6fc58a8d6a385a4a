/* Turns the machine's counters into rows: each lasts from one reading to the next. */
#pragma once

#include "analysis/frames/verdicts/frame_row.h"

struct machine_rows;
typedef void machine_row_visit(struct machine_rows *machine, const struct frame_row *row);

/* Starts zeroed but for its first two members. */
struct machine_rows {
	machine_row_visit *visit;
	struct error *error;
	struct map by_counter;
	ARRAY(struct frame_row *) open;
	struct arena arena;
};

void machine_rows_add(struct machine_rows *machine, const struct counter *counter);
/* The clocks' last readings hold until `time`. */
void machine_rows_flush(struct machine_rows *machine, int64_t time);
void machine_rows_finish(struct machine_rows *machine);
