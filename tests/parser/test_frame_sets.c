/* Named frame sets, frames with their own begin and end, and presents. */
#include "tests/parser/scene.h"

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
