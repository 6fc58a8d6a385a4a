#include "cli/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/units.h"

#define FIRST_DELAY NS_PER_S
#define PERIOD (200 * NS_PER_MS)

struct progress_line {
	struct progress progress;
	int64_t next_time;
	bool is_shown;
};

static void show(struct progress *progress)
{
	struct progress_line *line = container_of(progress, struct progress_line, progress);
	const int64_t now = monotonic_now();
	unsigned int percent;

	if (!progress->total) {
		if (line->is_shown)
			fputs("\r\033[K", stderr);
		line->is_shown = false;
		return;
	}
	if (now < line->next_time)
		return;
	percent = (unsigned int)(MIN(progress->done, progress->total) * 100 / progress->total);
	if (progress->pass)
		fprintf(stderr, "\rtracemark: reading, pass %u: %u%%\033[K", progress->pass,
			percent);
	else
		fprintf(stderr, "\rtracemark: unpacking: %u%%\033[K", percent);
	line->is_shown = true;
	line->next_time = now + PERIOD;
}

struct progress *terminal_progress(void)
{
	static struct progress_line line;

	line = (struct progress_line){ { .changed = show }, monotonic_now() + FIRST_DELAY, false };
	return isatty(STDERR_FILENO) ? &line.progress : NULL;
}
