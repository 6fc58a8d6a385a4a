/* `why`: what it records, shows meanwhile and says at the end. */
#include "common/memory.h"
#include "tests/recorder/flight.h"
#include "tests/symbols/sampled.h"

#define WHY "env -u SUDO_UID tracemark why --no-top-markers -b 4096"
#define AS_NOBODY "setpriv --reuid 65534 --regid 65534 --clear-groups "

static const char *needs_terminal(void)
{
	return have_program("script") ? needs_recording() : "script is not installed";
}

TEST_IF(it_ranks_the_causes_keeps_the_file_and_says_what_to_type, needs_x86_sampling)
{
	const struct result result = run(WHY " -o \"it's.dat\" --budget 50ms -- " HITCHES
					     " frames 20 burn 300 frames 20 hitch 150 frames 5");
	const char *burn = strstr(result.out, "\"burn\""),
		   *next = strstr(result.out, "tracemark frames");

	ck_assert_int_eq(result.status, 0);
	assert_contains(result.out, "2 of 46 frames were late");
	ck_assert_msg(burn && strstr(burn, "load level"), "%s", result.out);
	assert_contains(next, "tracemark frames 'it'\\''s.dat' --budget 50ms --frame 20 ");
	assert_contains(output_of("%.*s", (int)strcspn(next, "\n"), next), "burn");
	assert_lacks(result.err, "no present");
	assert_lacks(result.err, "\033");
}

TEST_IF(it_follows_a_running_process, needs_recording)
{
	const char *out = output_of(
		"timeout 60 sh -c 'echo $$ >pid; exec " HITCHES
		" touch ready until go hitch 150 frames 5' & " AWAIT(
			"ready") "; (timeout 60 sh -c 'until ls -l /proc/$(cat pid)/fd | grep -q trace_marker; do sleep 0.01; done'; "
				 "touch go) & " WHY " --budget 50ms -p $(cat pid)");

	assert_contains(out, "1 frame ");
	assert_contains(out, "load level");
}

TEST_IF(a_terminal_shows_the_frames_meanwhile_and_names_stay_text, needs_terminal)
{
	const char script[] =
		"stty rows 24 cols 80; cp " HITCHES " 'a\033[31mb'\n"
		"(timeout 60 sh -c 'until grep -q \"1 of .* late\" seen; do sleep 0.01; done'; touch go) &\n" WHY
		" --budget 100ms -- './a\033[31mb' frames 20 hitch 200 until go >causes\n";
	const char *seen;

	write_file("session", script, strlen(script));
	seen = output_of("TERM=xterm script -qfec 'sh session' seen </dev/null");
	assert_contains(seen, " fps, 1 of ");
	assert_contains(seen, "(the last took 20");
	assert_contains(seen, " in a\\x1b[31mb;");
	assert_lacks(seen, "\033[31m");
	assert_contains(strstr(seen, "\033[1;23r"), "\033[r");
	assert_contains(read_file("causes", NULL), "load level");
}

TEST_IF(it_says_what_to_do_without_frames_and_passes_the_status_on, needs_recording)
{
	const struct result result = run(WHY " -- sh -c 'exit 7'");

	ck_assert_int_eq(result.status, 7);
	assert_contains(result.out, "No frames were found");
	assert_contains(result.out, "TRACEMARK_FRAME()");
	assert_contains(result.out, "tracemark report trace.dat");
	assert_contains(output_of(WHY " --budget 1h -- " HITCHES " frames 5"), "No frame was late");
}

TEST_IF(it_says_what_to_do_without_privilege, needs_recording)
{
	struct result result;

	output_of("cp " BUILD_DIR "/tracemark " HITCHES " . && chmod 777 .");
	result = run(AS_NOBODY "./tracemark why -p $$");
	ck_assert_int_eq(result.status, 1);
	assert_contains(result.err, "run it with sudo");
	ck_assert_str_eq(result.out, "");
	/* What perf refuses is left out. */
	result = run(AS_NOBODY "./tracemark why --markers batch -d 100ms -p $$");
	ck_assert_int_eq(result.status, 0);
	assert_contains(result.err, "going on without stacks");
}

TEST_IF(a_program_that_switches_very_often_is_spared_its_wait_stacks, needs_x86_sampling)
{
	const char *game = "sh -c '" HITCHES " play 300 & " HITCHES " play 300; wait'";

	assert_contains(run(WHY " -- %s", game).err, "switched too often");
	assert_lacks(run(WHY " --wait-stacks -- %s", game).err, "switched too often");
	assert_lacks(run(WHY " -- " HITCHES " hitch 150").err, "switched too often");
	assert_contains(output_of("tracemark export trace.dat --format folded --event wait"),
			"nanosleep");
}

TEST(wrong_uses_of_why_are_status_2)
{
	static const char *const mistakes[] = { "", "--ring -- true", "-o - -- true",
						"-p 1 -- true", "--budget 5 -- true" };

	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++)
		ck_assert_msg(run("tracemark why %s", mistakes[i]).status == 2, "%s", mistakes[i]);
}
