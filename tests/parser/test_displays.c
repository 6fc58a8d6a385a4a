/* Vblanks, flips, fence waits and frequencies. */
#include "tests/parser/scene.h"

static struct datgen *with_drm(void)
{
	struct datgen *gen = plain_trace();

	datgen_define(gen, "drm", "drm_vblank_event", "s32 crtc,u32 seq,s64 time,u8 high_prec");
	datgen_define(gen, "drm", "drm_vblank_event_queued", "ptr file,s32 crtc,u32 seq");
	datgen_define(gen, "drm", "drm_vblank_event_delivered", "ptr file,s32 crtc,u32 seq");
	return gen;
}

TEST(the_driver_s_time_is_used_only_where_it_can_be_trusted)
{
	play(with_drm(), "1000000500 0 0 drm_vblank_event 0|4294967295|1000000000|1\n"
			 "1020000500 0 0 drm_vblank_event 0|1|1020000000|1\n"
			 "1030000500 0 0 drm_vblank_event 1|7|1030000000|0\n"
			 "1040000500 0 0 drm_vblank_event 1|8|5|1\n");
	assert_rows(
		"vblanks", "ts_ns display seq period_ns hardware_time",
		"1000000000|0|4294967295||1\n1020000000|0|1|10000000|1\n1030000500|1|7||0\n1040000500|1|8|10000000|0\n");
	/* Text does not say which clock it is on. */
	output_of(
		"echo ' a-1 [0] 1.000001: drm_vblank_event: crtc=0, seq=1, time=1000000000, high-prec=true' >text");
	ck_assert_str_eq(rows_of("text", "vblanks", "ts_ns"), "1000001000\n");
}

TEST(flips_are_the_events_that_nobody_asked_for)
{
	json_t *display, *export;

	play(with_drm(),
	     "9999000 0 0 drm_vblank_event_delivered 0xf1|0|1\n10000000 0 0 drm_vblank_event 0|1\n"
	     "15000000 0 5 drm_vblank_event_queued 0xf2|0|2\n"
	     "19999000 0 0 drm_vblank_event_delivered 0xf2|0|2\n20000000 0 0 drm_vblank_event 0|2\n"
	     "29999000 0 0 drm_vblank_event_delivered 0xf1|0|3\n30000000 0 0 drm_vblank_event 0|3\n"
	     "43999000 0 0 drm_vblank_event_delivered 0|0|4\n44000000 0 0 drm_vblank_event 0|4\n"
	     "74000000 0 0 drm_vblank_event 0|7\n");
	assert_rows("flips", "display seq", "0|1\n0|3\n0|4\n");
	assert_same_as_text("flips", "ts_ns display seq");

	display = json_at(parse_json(output_of("tracemark report --json " TRACE)), "displays/0");
	ck_assert_double_eq(json_real_value(json_at(display, "rate_hz")), 100);
	ck_assert_int_eq(json_int_at(display, "max_period_ns"), 14000000);
	ck_assert_int_eq(json_int_at(display, "missed_refreshes"), 1);
	ck_assert_int_eq(json_int_at(display, "unlogged_refreshes"), 2);
	export = export_json(TRACE);
	ck_assert_int_eq(json_array_size(events_like(export, "i", "vblank")), 5);
	ck_assert_str_eq(json_string_at(events_like(export, "M", "thread_name"), "0/args/name"),
			 "display 0");
}

TEST(old_i915_names_who_asked_for_a_flip)
{
	struct datgen *gen = plain_trace();

	datgen_define(gen, "i915", "i915_flip_request", "s32 plane,ptr obj");
	datgen_define(gen, "i915", "i915_flip_complete", "s32 plane,ptr obj");
	play(gen, "100 0 5 i915_flip_request 1|0xa\n900 0 0 i915_flip_complete 1|0xa\n");
	assert_rows("flips", "ts_ns display seq request_ns tid", "900|1||100|5\n");
}

TEST(a_fence_wait_is_a_zone_of_the_waiting_thread)
{
	struct datgen *gen = plain_trace();

	datgen_define(gen, "dma_fence", "dma_fence_wait_start",
		      "str driver,str timeline,u32 context,u32 seqno");
	datgen_define(gen, "dma_fence", "dma_fence_wait_end",
		      "str driver,str timeline,u32 context,u32 seqno");
	datgen_define(gen, "power", "cpu_frequency", "u32 state,u32 cpu_id");
	play(gen,
	     "100 0 5 print B|5|present\n110 0 5 dma_fence_wait_start drm_sched|gfx|7|1\n"
	     "120 1 6 dma_fence_wait_start drm_sched|gfx|7|1\n150 0 0 cpu_frequency 1800000|1\n"
	     "180 1 5 dma_fence_wait_end drm_sched|gfx|7|1\n190 1 6 dma_fence_wait_end drm_sched|gfx|7|1\n200 0 5 print E\n");
	assert_rows(
		"zones", "tid name self_ns depth",
		"5|present|30|0\n5|fence wait: drm_sched gfx|70|1\n6|fence wait: drm_sched gfx|70|0\n");
	assert_rows("counters", "name value", "CPU 1 frequency (kHz)|1800000\n");
	assert_viewable(export_json(TRACE));
}

TEST(one_vblank_may_be_asked_for_several_times)
{
	play(with_drm(),
	     "100 0 5 drm_vblank_event_queued 0xf1|0|2\n110 0 5 drm_vblank_event_queued 0xf1|0|2\n"
	     "200 0 0 drm_vblank_event_delivered 0xf1|0|2\n201 0 0 drm_vblank_event_delivered 0xf1|0|2\n"
	     "202 0 0 drm_vblank_event_delivered 0xf1|0|2\n");
	assert_rows("flips", "ts_ns", "202\n");
}

TEST(a_vblank_may_precede_the_first_record)
{
	json_t *export;

	play(with_drm(), "1000500 0 0 drm_vblank_event 0|1|1000000|1\n"
			 "2000500 0 0 drm_vblank_event 0|2|2000000|1\n");
	export = export_json(TRACE);
	ck_assert_int_eq(json_int_at(export, "metadata/origin_ns"), 1000000);
	ck_assert_int_eq(event_ns(json_at(events_like(export, "i", "vblank"), "1"), "ts"), 1000000);
}

TEST(two_devices_crtcs_of_one_number_are_told_apart_by_their_counts)
{
	play(with_drm(),
	     "10000000 0 0 drm_vblank_event 0|100\n12000000 1 0 drm_vblank_event 0|5000\n"
	     "20000000 0 0 drm_vblank_event 0|101\n27000000 1 0 drm_vblank_event 0|5001\n"
	     "29999000 0 0 drm_vblank_event_delivered 0xf1|0|102\n30000000 0 0 drm_vblank_event 0|102\n"
	     "41999000 1 0 drm_vblank_event_delivered 0xf2|0|5002\n42000000 1 0 drm_vblank_event 0|5002\n");
	assert_rows("vblanks", "display seq period_ns",
		    "0|100|\n0|5000|\n0|101|\n0 (second device)|5001|\n0|102|10000000\n"
		    "0 (second device)|5002|15000000\n");
	assert_rows("flips", "display seq", "0|102\n0 (second device)|5002\n");
}

TEST(a_count_that_is_reset_stays_one_display)
{
	play(with_drm(), "10000000 0 0 drm_vblank_event 0|2\n20000000 0 0 drm_vblank_event 0|0\n"
			 "30000000 0 0 drm_vblank_event 0|1\n40000000 0 0 drm_vblank_event 0|2\n"
			 "50000000 0 0 drm_vblank_event 0|3\n60000000 0 0 drm_vblank_event 0|9000\n"
			 "70000000 0 0 drm_vblank_event 0|9001\n");
	assert_rows("vblanks", "display period_ns",
		    "0|\n0|\n0|10000000\n0|10000000\n0|10000000\n0|\n0|10000000\n");
}
