#include "tests/guest/results.h"

#include <stdlib.h>

const char *const vkms_recordings[VKMS_RECORDINGS] = { "vkms", "trace-cmd-6", "trace-cmd-7" };

static char *read_result(const char *name, const char *ending)
{
	const char *folder = getenv("GUEST_RESULTS");

	ck_assert_msg(folder, "GUEST_RESULTS is not set: use make check-guests");
	return read_file(format("%s/%s.%s", folder, name, ending), NULL);
}

const char *guest_file(const char *name)
{
	return format("\"$GUEST_RESULTS/%s\"", name);
}

struct result guest_command(const char *name)
{
	return (struct result){
		.status = (int)strtol(read_result(name, "status"), NULL, 10),
		.out = read_result(name, "out"),
		.err = read_result(name, "err"),
	};
}

/* Fails with the recorder's own words if it failed. */
static const char *recording_file(const char *recording)
{
	const struct result recorder = guest_command(recording);

	ck_assert_msg(recorder.status == 0, "recording %s: %.1500s", recording, recorder.err);
	return guest_file(format("%s.dat", recording));
}

struct table guest_table(const char *recording, const char *table)
{
	return export_table(format("%s --sort", recording_file(recording)), table);
}

json_t *guest_info(const char *recording)
{
	return parse_json(output_of("tracemark info --json %s", recording_file(recording)));
}

struct table guest_facts(const char *recording, const char *kind)
{
	return rows_where(parse_csv(read_result(recording, "csv")), "kind", kind);
}

int64_t row_end(struct table table, size_t row)
{
	return number(table, row, "start_ns") + number(table, row, "dur_ns");
}

void assert_no_overlap(struct table table)
{
	for (size_t row = 1; row < table.rows; row++)
		ck_assert_int_le(row_end(table, row - 1), number(table, row, "start_ns"));
}
