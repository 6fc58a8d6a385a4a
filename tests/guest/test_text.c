/* Text of a recording gives the rows that its binary file gives, to the text's microsecond. */
#include <stdlib.h>

#include "tests/guest/results.h"

#define TOLERANCE_NS 1000

/* Only some of the files say which process a kernel thread is, so `pid` counts for zones alone. */
static const struct comparison {
	const char *table, *times, *others;
} comparisons[] = {
	{ "zones", "start_ns dur_ns", "pid tid thread name depth file line complete" },
	{ "sched", "start_ns dur_ns", "cpu tid thread prio end_state complete" },
	{ "gpu", "start_ns dur_ns submit_ns run_ns",
	  "device queue context seqno tid thread timing status" },
	{ "vblanks", NULL, "display seq" },
	{ "flips", "ts_ns", "display seq" },
};
#define TABLES ((int)(sizeof(comparisons) / sizeof(comparisons[0])))

static bool cells_agree(const char *a, const char *b, int64_t tolerance)
{
	if (!tolerance || !*a || !*b)
		return strcmp(a, b) == 0;
	return llabs(strtoll(a, NULL, 10) - strtoll(b, NULL, 10)) <= tolerance;
}

static bool columns_agree(struct table a, size_t a_row, struct table b, size_t b_row,
			  const char *names, int64_t tolerance)
{
	for (char *rest = names ? keep(strdup(names)) : NULL; rest;) {
		const char *name = strsep(&rest, " ");

		if (!cells_agree(cell(a, a_row, name), cell(b, b_row, name), tolerance))
			return false;
	}
	return true;
}

/* Text does not name its clock, so a vblank may have its record's time for the driver's. */
static void assert_same_vblank_times(const char *recording, struct table binary, struct table text)
{
	const struct table records =
		rows_where(guest_table(recording, "events"), "event", "drm:drm_vblank_event");

	for (size_t row = 0; row < text.rows; row++) {
		const struct table source = number(text, row, "hardware_time") ? binary : records;

		ck_assert_int_le(llabs(number(text, row, "ts_ns") - number(source, row, "ts_ns")),
				 TOLERANCE_NS);
	}
}

/* Rounding can swap neighbours, so each row may match any that is still free. */
static void assert_same_rows(const char *recording, const char *text_file,
			     const struct comparison *how)
{
	const struct table binary = guest_table(recording, how->table);
	const struct table text = export_table(format("%s --sort", text_file), how->table);
	bool *taken = keep(calloc(text.rows + 1, sizeof(*taken)));

	ck_assert_uint_gt(binary.rows, 0);
	ck_assert_msg(text.rows == binary.rows, "%s: %zu rows from %s, but %zu from %s.dat",
		      how->table, text.rows, text_file, binary.rows, recording);
	for (size_t row = 0; row < binary.rows; row++) {
		size_t match = 0;

		while (match < text.rows &&
		       (taken[match] ||
			!columns_agree(binary, row, text, match, how->times, TOLERANCE_NS) ||
			!columns_agree(binary, row, text, match, how->others, 0)))
			match++;
		ck_assert_msg(match < text.rows, "%s: %s lacks row %zu of %s.dat", how->table,
			      text_file, row + 1, recording);
		taken[match] = true;
	}
	if (strcmp(how->table, "vblanks") == 0)
		assert_same_vblank_times(recording, binary, text);
}

static void assert_report_agrees(const char *recording, const char *options,
				 const struct comparison *how)
{
	output_of("trace-cmd report %s -i %s.dat >report.txt", options, guest_file(recording));
	assert_same_rows(recording, "report.txt", how);
}

TEST_LOOP(a_plain_report_agrees, TABLES)
{
	assert_report_agrees("vkms", "", &comparisons[_i]);
	assert_report_agrees("kernel", "", &comparisons[_i]);
}

TEST_LOOP(a_raw_report_agrees, TABLES)
{
	assert_report_agrees("vkms", "-R", &comparisons[_i]);
	assert_report_agrees("kernel", "-R", &comparisons[_i]);
}

TEST_LOOP(the_kernels_own_text_agrees, TABLES)
{
	assert_same_rows("kernel", guest_file("kernel.txt"), &comparisons[_i]);
}
