/* Verdicts on this kernel. The workloads have real-time priority, so no other work disturbs them.
 */
#include <stdlib.h>

#include "tests/recorder/flight.h"
#include "tests/symbols/sampled.h"

#define UNDISTURBED "chrt --rr 1 "
#define PLANT BUILD_DIR "/bench/hitches/plant"

static const char *needs_real_time(void)
{
	if (needs_recording())
		return needs_recording();
	/* NOLINTNEXTLINE(cert-env33-c) */
	return system("chrt -f 1 true 2>/dev/null") ? "real-time priority is refused" : NULL;
}

/* A fast disk takes about as long as the kernel's work for it, so either may come first. */
static bool names_cause(struct table frame, const char *cause)
{
	return strcmp(cell(frame, 0, "cause"), cause) == 0 ||
	       (strcmp(cause, "io") == 0 && strcmp(cell(frame, 0, "cause"), "cpu") == 0 &&
		strstr(cell(frame, 0, "verdict"), "; also io "));
}

TEST_IF(planted_hitches_get_their_cause_and_culprit, needs_real_time)
{
	const struct table planted =
		parse_csv(format("index,kind,cause,culprit\n%s",
				 output_of(RECORD " -- " UNDISTURBED PLANT " 7 12 .")));
	const struct table frames = export_table("trace.dat", "frames");

	ck_assert_uint_eq(planted.rows, 12);
	for (size_t row = 0; row < planted.rows; row++) {
		const struct table frame = rows_where(frames, "index", cell(planted, row, "index"));

		ck_assert_msg(
			names_cause(frame, cell(planted, row, "cause")) &&
				!strcmp(cell(frame, 0, "culprit"), cell(planted, row, "culprit")),
			"%s by %s reads: %s", cell(planted, row, "kind"),
			cell(planted, row, "culprit"), cell(frame, 0, "verdict"));
	}
	ck_assert_int_lt(column_sum(frames, "unknown_ns"), column_sum(frames, "dur_ns") / 10);
}

static const char *needs_real_time_sampling(void)
{
	return needs_x86_sampling() ? needs_x86_sampling() : needs_real_time();
}

TEST_IF(samples_name_the_function_and_wait_stacks_the_call, needs_real_time_sampling)
{
	struct table frames;

	output_of(RECORD_DWARF " --sample=499 --wait-stacks -- " UNDISTURBED HITCHES
			       " frames 20 burn 150 frames 20 hitch 150 frames 5");
	frames = export_table("trace.dat", "frames");
	ck_assert_str_eq(columns_of(rows_where(frames, "index", "40"), "cause culprit"),
			 "sleep|load level\n");
	assert_contains(cell(rows_where(frames, "index", "40"), 0, "function"), "nanosleep");
	ck_assert_str_eq(columns_of(rows_where(frames, "index", "20"), "cause culprit function"),
			 "cpu|hitches|burn\n");
}

TEST_IF(a_flight_recorder_prints_the_verdict, needs_recording)
{
	const struct result result =
		run(RECORD " --ring --after 0 --trigger 'frame>250ms' -- " HITCHES
			   " frames 20 hitch 260 frames 5");

	assert_contains(result.err, " in \"load level\" at hitches.c:");
	assert_contains(result.err, ", sleeping until a timer expired");
}

TEST_IF(a_frame_that_hangs_is_judged_as_far_as_it_got, needs_recording)
{
	const struct result result =
		run("timeout 60 " RECORD " --ring --after 0 --trigger 'frame>250ms' -- " HITCHES
		    " frames 20 hang trace-001.dat");

	assert_contains(result.err, " in \"stuck\" at hitches.c:");
	assert_contains(result.err, "it had not ended");
}

static const struct {
	const char *arguments;
	int status;
} launched[] = {
	{ "-d 1500ms -- sh -c '" HITCHES " frames 20 hang never; true'", 3 },
	{ "-- sh -c 'timeout 1.5 " HITCHES " frames 20 hang never; true'", 3 },
	{ "-- sh -c '" HITCHES " frames 20; sleep 1.5; " SCENARIO " say done'", 0 },
};

TEST_LOOP_IF(markers_alone_tell_a_launched_program_s_hang_from_its_exit, 3, needs_recording)
{
	output_of(RECORD_SMALL " %s", launched[_i].arguments);
	ck_assert_int_eq(run("tracemark frames trace.dat --fail-if 'max>1s'").status,
			 launched[_i].status);
	if (_i == 1)
		ck_assert_int_eq(run("tracemark frames trace.dat --fail-if 'max>1.5s'").status, 0);
}
