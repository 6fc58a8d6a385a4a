/* What a terminal gets: progress, and long tables cut short. A late input makes short work long. */
#include <fcntl.h>
#include <stdlib.h>

#include "common/file.h"
#include "parser/trace.h"
#include "tests/support/scene.h"

/* The trace is more than a pipe holds, so the wait begins only once the command reads. */
#define LATE_REPORT "(cat " TRACE "; sleep 1.1) | tracemark report --all -"

static const char *needs_script(void)
{
	const int terminal = posix_openpt(O_RDWR | O_NOCTTY);

	close_if_open(terminal);
	if (terminal < 0)
		return "there are no pseudoterminals";
	return have_program("script") ? NULL : "script is not installed";
}

static void write_zones(int count)
{
	output_of("awk 'BEGIN { for (i = 1; i <= %d; i++) "
		  "printf \"a-1 [0] %%d: 0: z%%d (lduration=-1)\\n\", 9 * i, i }' >" TRACE,
		  count);
}

TEST_IF(progress_shows_on_a_terminal_and_never_within_the_output, needs_script)
{
	const char *screen, *report;

	/* The report fills the terminal's buffers, and so is held up for the next progress. */
	write_zones(6000);
	screen = output_of("script -qc '" LATE_REPORT "' /dev/null </dev/null | "
			   "(sleep 3; tr -d '\\r')");
	assert_contains(screen, "tracemark: reading, pass 1: ");
	report = strstr(screen, "\033[K\033[KFormat");
	ck_assert_ptr_nonnull(report);
	ck_assert_msg(!strcmp(strchr(report, 'F'), output_of("tracemark report " TRACE)),
		      "the report differs");
}

TEST(progress_stays_out_of_a_log)
{
	write_zones(6000);
	ck_assert_str_eq(run(LATE_REPORT).err, "");
}

TEST_IF(a_terminal_is_told_of_the_rows_that_it_does_not_get, needs_script)
{
	const char *screen;

	output_of("for i in $(seq 28); do t=\"a-$i [0] $i.0:\"; "
		  "echo \"$t signal_deliver: sig=11 errno=0 code=1 sa_handler=0 sa_flags=0\"; "
		  "echo \"$t 0: C|$i|plot|1\"; done >%s",
		  TRACE);
	screen = output_of("script -qc 'tracemark report " TRACE "' /dev/null </dev/null");
	ck_assert_uint_eq(count_of(screen, "died of SIGSEGV"), 25);
	assert_contains(screen, "\nand 3 more crashes, which --all lists");
	assert_contains(strstr(screen, "\nPlots"), "  and 3 more, which --all lists");
	assert_lacks(
		output_of("script -qc 'tracemark report --all " TRACE "' /dev/null </dev/null"),
		"--all");
}

static uint64_t outer_size, outer_done;

static void note_progress(struct progress *progress)
{
	if (!progress->pass && progress->total == outer_size)
		outer_done = progress->done;
}

TEST(an_archive_s_progress_goes_on_after_a_packed_member)
{
	struct progress progress = { .changed = note_progress };
	struct trace_options options = { 0 };
	struct error error = { 0 };
	size_t size;

	write_zones(30000);
	output_of("echo notes | gzip >notes.gz && tar -cf packed notes.gz " TRACE);
	read_file("packed", &size);
	outer_size = size;
	options.progress = &progress;
	trace_close(trace_open("packed", options, &error));
	ck_assert(!error.failed);
	ck_assert_uint_ge(outer_done, size * 9 / 10);
}

TEST(columns_line_up_after_wide_and_combining_characters)
{
	static const char *const names[] = { "\u63cf\u753b", "e\u0301cran", "render" };
	struct datgen *gen = plain_trace();
	const char *report;

	for (int i = 0; i < 3; i++) {
		datgen_thread(gen, 1 + i, 1 + i, names[i]);
		datgen_marker(gen, 100 + (uint64_t)i, 1 + i, "zone (lduration=-1)");
	}
	datgen_save(gen, TRACE);
	report = output_of("LC_ALL=C tracemark report " TRACE);
	assert_contains(report, "  thread  pid  ");
	assert_contains(report, "  \u63cf\u753b      1  ");
	assert_contains(report, "  e\u0301cran     2  ");
	assert_contains(report, "  render    3  ");
}
