/* A line on the terminal that says how far a long pass has come. */
#pragma once

#include "parser/progress.h"

/* What to read a trace with: NULL unless standard error is a terminal. */
struct progress *terminal_progress(void);
