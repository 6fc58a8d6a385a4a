/* The JSON, as speedscope sees it. tests/symbols/test_profiles.c gives it the folded stacks. */
#include "tests/install/speedscope.h"
#include "tests/support/scene.h"

TEST_IF(speedscope_nests_and_times_the_zones, needs_speedscope)
{
	write_markers("1000 1 B|1|frame\n"
		      "2000 1 B|1|\"a\\b\"\n"
		      "4500 1 E\n"
		      "5000 1 a message\n"
		      "6000 1 C|1|enemies|3\n"
		      "8000 1 late (lduration=-1000)\n"
		      "9000 1 E\n"
		      "9000 3 B|3|Profile\n"
		      "9250 3 E\n");
	output_of("tracemark export " TRACE " -o trace.json");
	ck_assert_str_eq(speedscope_calls("trace.json"),
			 "game (pid 1), game (tid 1)|frame;\"a\\b\"|2.5\n"
			 "game (pid 1), game (tid 1)|frame;late|1\n"
			 "game (pid 1), game (tid 1)|frame|8\n"
			 "other (pid 3), other (tid 3)|Profile |0.25\n");
}
END_TEST

TEST_IF(speedscope_takes_a_whole_recording, needs_speedscope)
{
	const char *game = SOURCE_DIR "/libmarker/examples/game.dat", *calls;

	output_of("tracemark export '%s' -o game.json", game);
	calls = speedscope_calls("game.json");
	assert_contains(calls, "GPU (pid");
	ck_assert_str_eq(
		output_of("awk -F '|' '$2 ~ /^update [^;]*$/ { print $3 }' calls"),
		output_of("tracemark export '%s' --table zones --zone update | "
			  "awk -F , '{ ns += $2 } END { printf \"%%.3f\\n\", ns / 1000 }' | "
			  "sed 's/[.]\\?0*$//'",
			  game));
}
END_TEST
