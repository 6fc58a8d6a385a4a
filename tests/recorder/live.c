#include "tests/recorder/live.h"

#include <stdlib.h>
#include <string.h>

const char *needs_recording(void)
{
	static int status = -1;

	test_will_record();
	if (status == -1)
		status = system("tracemark doctor >/dev/null 2>&1"); /* NOLINT(cert-env33-c) */
	return status ? "recording needs root and tracefs" : needs_trace_cmd();
}

const char *needs_plain_programs(void)
{
	return IS_SANITIZED ? "a sanitizer makes calls of its own" : needs_recording();
}

const char *const confinements[3] = { CONFINE " harsh", CONFINE " mild", "unshare --net" };

char *simplified(const char *markers)
{
	write_file("markers", markers, strlen(markers));
	return output_of("LC_ALL=C sed -E 's/_ctx=4[0-9]{4}0*([1-9][0-9]*)\\)/_ctx=#\\1)/; "
			 "s/^.*\t(\\(end_ctx=)/\\1/; "
			 "s/(\\[tm [zxd]) .*\\]$/\\1]/' markers");
}

char *recorded_markers(void)
{
	return simplified(output_of("trace-cmd report trace.dat | "
				    "LC_ALL=C sed -n 's/^.* print: *tracing_mark_write: //p'"));
}

char *zone_counts(void)
{
	return output_of("tracemark export trace.dat --table zones | awk -F, "
			 "'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next } "
			 "{ count[$at[\"name\"] \" \" $at[\"complete\"]]++ } "
			 "END { for (key in count) print count[key], key }' | LC_ALL=C sort -k2");
}

struct table programs_counters(const char *file)
{
	return parse_csv(
		output_of("tracemark export %s --table counters | grep -v '^[0-9]*,,'", file));
}

int64_t count_lost(const char *file)
{
	const struct table gaps = export_table(file, "gaps");
	int64_t lost = 0;

	for (size_t row = 0; row < gaps.rows; row++)
		lost += strtoll(cell(gaps, row, "lost"), NULL, 10);
	return lost;
}
