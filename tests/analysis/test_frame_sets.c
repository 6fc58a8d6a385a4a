/* Named frame sets, frames with their own begin and end, and presents. */
#include "format/dat_layout.h"
#include "tests/support/scene.h"

static void write_sets(void)
{
	write_markers("1000 1 frame\t[tm f]\n"
		      "1100 2 physics\t[tm F]\n"
		      "1200 2 audio\t[tm E]\n"
		      "1300 2 audio\t[tm B]\n"
		      "1400 1 audio\t[tm E]\n"
		      "1500 3 physics\t[tm F]\n"
		      "1600 2 physics\t[tm F]\n"
		      "1700 2 audio\t[tm B]\n"
		      "1750 2 audio\t[tm E]\n"
		      "1800 1 vkQueuePresentKHR\t[tm P]\n"
		      "1900 3 glXSwapBuffers\t[tm P]\n"
		      "2000 1 frame\t[tm f]\n"
		      "2100 2 physics\t[tm F]\n");
}

TEST(each_named_set_has_a_track)
{
	json_t *export, *physics, *audio;

	write_sets();
	export = export_json(TRACE);
	assert_viewable(export);
	physics = events_like(export, "X", "physics");
	audio = events_like(export, "X", "audio");
	ck_assert_uint_eq(json_array_size(physics), 2);
	ck_assert_int_eq(event_ns(json_array_get(physics, 0), "dur"), 500);
	ck_assert_int_eq(json_int_at(physics, "1/args/index"), 1);
	ck_assert_uint_eq(json_array_size(audio), 2);
	ck_assert_int_eq(event_ns(json_array_get(audio, 0), "ts"), 300);
	ck_assert_int_eq(event_ns(json_array_get(audio, 0), "dur"), 100);
	ck_assert_int_ne(json_int_at(audio, "0/tid"), json_int_at(physics, "0/tid"));
	assert_rows("messages", "text", "");
}

TEST(tracy_gets_one_boundary_for_each_frame)
{
	json_t *export;

	write_sets();
	export = export_json(TRACE);
	ck_assert_uint_eq(json_array_size(events_like(export, "i", "frame: physics")), 4);
	ck_assert_uint_eq(json_array_size(events_like(export, "i", "frame")), 3);
	ck_assert_uint_eq(json_array_size(events_like(export, "i", "present")), 1);
}

TEST(each_surface_has_a_set_and_a_failed_present_is_no_frame)
{
	write_markers("100 1 present\t[tm P 70 90]\n105 1 present\t[tm R]\n"
		      "200 1 present\t[tm P 70 90]\n205 1 present\t[tm R 70]\n"
		      "300 1 present with damage\t[tm P 70]\n305 1 present with damage\t[tm R]\n"
		      "400 1 present\t[tm P 90]\n");
	assert_rows("frames", "start_ns dur_ns surface index",
		    "100|100|2|0\n100|200|1|0\n200|200|2|1\n");
	assert_rows("messages", "text", "");
}

/* Process 1 has 30 short frames. Process 2, which process 5 starts, has 3 and a long one. */
static void write_two_programs(uint32_t command)
{
	struct datgen *gen = plain_trace();
	const struct __attribute__((packed)) {
		char magic[10];
		uint16_t version;
		uint32_t tag, size;
		uint64_t stopped;
		uint32_t pid, has_ended;
	} option = { "tracemark", 1, 18, 16, 0, command, 0 };

	if (command)
		datgen_option(gen, DAT_OPTION_PRIVATE, &option, sizeof(option));
	datgen_thread(gen, 1, 1, "overlay");
	datgen_thread(gen, 5, 5, "launcher");
	datgen_at(gen, 0, 0, 5);
	datgen_event(gen, "task_newtask", "2|game|0");
	for (uint64_t ms = 0; ms <= 300; ms += 10) {
		datgen_marker(gen, ms * 1000000, 1, "frame\t[tm f]");
		if (ms <= 30 || ms == 300)
			datgen_marker(gen, ms * 1000000, 2, "swap\t[tm P]");
	}
	datgen_save(gen, TRACE);
}

TEST_LOOP(the_main_set_is_the_command_s_or_else_every_process_s, 4)
{
	static const struct {
		uint32_t command;
		int first, status;
	} cases[] = { { 2, 2, 3 }, { 5, 2, 3 }, { 1, 1, 0 }, { 0, 1, 3 } };
	struct result result;

	write_two_programs(cases[_i].command);
	result = run("tracemark frames --json --fail-if 'max>100ms' " TRACE);
	ck_assert_int_eq(result.status, cases[_i].status);
	ck_assert_int_eq(json_int_at(parse_json(result.out), "frame_sets/0/pid"), cases[_i].first);
	if (result.status)
		assert_contains(result.err, "of game is 270 ms");
}

TEST(a_rule_on_a_name_covers_every_set_of_that_name)
{
	write_markers("0 1 frame\t[tm f]\n10 1 frame\t[tm f]\n20 1 frame\t[tm f]\n"
		      "30 3 frame\t[tm f]\n900 3 frame\t[tm f]\n");
	ck_assert_int_eq(run("tracemark frames --fail-if 'frames:frame.max>100ns' " TRACE).status,
			 3);
}

TEST(a_rule_applies_to_each_of_two_equal_windows)
{
	char *script = "";

	for (int i = 0, slow = 0; i < 20; i++, slow += i == 10 ? 500 : 16)
		script = format("%s%d000000 1 present\t[tm P 70]\n%d000001 2 present\t[tm P 90]\n",
				script, slow + 1, slow + 1);
	write_markers(script);
	ck_assert_str_eq(output_of("tracemark frames --json " TRACE " | grep -c '\"main\": *true'"),
			 "2\n");
}
