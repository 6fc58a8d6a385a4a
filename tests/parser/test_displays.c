/* Vblanks, flips, fence waits and frequencies. */
#include "parser/dat/growing.h"
#include "tests/support/scene.h"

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

#define PERIOD_NS 10000000

static void deliver(struct datgen *gen, uint64_t time, int tid, size_t seq)
{
	datgen_at(gen, time, 0, tid);
	datgen_flags(gen, tid ? 0 : 0x08);
	datgen_event(gen, "drm_vblank_event_delivered", "0xf1|0|%zu", seq);
}

/*
 * Each word is one refresh. Before its vblank, 'c' is Intel's commit, 'q' announces a wait and 'e'
 * is a delivery. After it, 'l' is a delivery, and 'x' one in thread 5. That thread has this name.
 */
static void write_refreshes(const char *client, const char *script)
{
	struct datgen *gen = with_drm();
	size_t seq = 1;

	datgen_define(gen, "xe", "intel_pipe_update_end", "str dev,u8 pipe_name,u32 frame");
	datgen_thread(gen, 5, 5, client);
	datgen_marker(gen, PERIOD_NS / 2, 5, "running");
	for (char *rest = keep(strdup(script)), *word; (word = strsep(&rest, " ")); seq++) {
		uint64_t time = seq * PERIOD_NS - 100;

		for (const char *step = word; *step; step++) {
			datgen_at(gen, ++time, 0, 5);
			if (*step == 'c')
				datgen_event(gen, "intel_pipe_update_end", "card0|65|1");
			else if (*step == 'q')
				datgen_event(gen, "drm_vblank_event_queued", "0xf1|0|%zu", seq);
			else if (*step == 'e')
				deliver(gen, time, 0, seq);
		}
		datgen_at(gen, time = seq * PERIOD_NS, 0, 0);
		datgen_flags(gen, 0x08);
		datgen_event(gen, "drm_vblank_event", "0|%zu", seq);
		for (const char *step = word; *step; step++)
			if (*step == 'l' || *step == 'x')
				deliver(gen, ++time, *step == 'x' ? 5 : 0, seq);
	}
	datgen_save(gen, TRACE);
}

static const struct {
	const char *client, *script;
	const char *flips; /* NULL where they cannot be known */
} deliveries[] = {
	/* Nothing suggests a wait, whichever way the driver sends its flips. */
	{ "kwin", "e e - e", "1\n2\n4\n" },
	{ "kwin", "l ll - e", "1\n2\n2\n4\n" },
	/* The driver sends flips after the vblank, so what comes before is a wait. */
	{ "Xorg", "el el e el el", "1\n2\n4\n5\n" },
	{ "player", "el eel e el el", "1\n2\n4\n5\n" },
	{ "Xorg", "l x lx", "1\n3\n" },
	/* Commits say which vblanks had a flip. */
	{ "Xorg", "ce e cee e e l", "1\n3\n6\n" },
	/* This server announces its waits, and did so for the first before the trace began. */
	{ "Xorg", "e qe qee e", "3\n4\n" },
	{ "Xorg", "e e e e", NULL },
	{ "player", "ee ee e ee e", NULL },
	{ "Xorg", "el el el el el el el ee ee ee e", NULL },
};

TEST_LOOP(a_wait_for_a_vblank_is_no_flip, sizeof(deliveries) / sizeof(deliveries[0]))
{
	const char *flips = deliveries[_i].flips;
	json_t *report;

	write_refreshes(deliveries[_i].client, deliveries[_i].script);
	assert_rows("flips", "seq", flips ? flips : "");
	report = parse_json(output_of("tracemark report --json " TRACE));
	ck_assert_double_eq(json_real_value(json_at(report, "displays/0/rate_hz")), 100);
	ck_assert_uint_eq(json_array_size(json_at(report, "warnings")), !flips);
	if (flips)
		return;
	assert_contains(json_string_at(report, "warnings/0"),
			"display 0 cannot be told from waits");
	ck_assert(json_is_null(json_at(report, "displays/0/missed_refreshes")));
	ck_assert_uint_eq(json_array_size(json_at(report, "frame_sets")), 0);
}

struct flip_list {
	struct sink sink;
	const char *seqs;
};

static void list_flip(struct sink *sink, const struct flip *flip)
{
	struct flip_list *list = container_of(sink, struct flip_list, sink);

	list->seqs = format("%s%u ", list->seqs, flip->seq);
}

TEST(a_growing_trace_tells_waits_from_flips_by_the_evidence_so_far)
{
	struct flip_list list = { .sink.flip = list_flip, .seqs = "" };
	struct error error = { 0 };
	struct growing_trace *trace;
	struct text file;

	write_refreshes("Xorg", "el el el el e el");
	file.data = read_file(TRACE, &file.length);
	trace = growing_trace_open(file, (struct growing_options){ .sink = &list.sink }, &error);
	ck_assert_msg(trace, "%s", error.message);
	/* All events are in the file's last page. */
	growing_trace_add_page(trace, 0, text_skip(file, file.length - 4096));
	growing_trace_advance(trace, NS_PER_S, TEXT(""));
	growing_trace_close(trace);
	ck_assert_str_eq(list.seqs, "1 2 3 4 6 ");
}

TEST_LOOP(intel_s_current_events_give_flips_without_drm_s, 4)
{
	const char *system = _i / 2 ? "xe" : "i915", *pipe = _i % 2 ? "66" : "1";
	const char *fields =
		_i % 2 ? "str dev,u8 pipe_name,u32 frame" : "str dev,s32 pipe,u32 frame";
	struct datgen *gen = with_drm();

	datgen_define(gen, system, "intel_pipe_update_end", fields);
	datgen_define(gen, system, "intel_crtc_flip_done", fields);
	play(gen, format("100 0 5 intel_pipe_update_end card0|%s|1\n150 0 0 drm_vblank_event 0|3\n"
			 "200 0 0 drm_vblank_event 1|7\n300 0 0 drm_vblank_event 1|8\n"
			 "350 0 0 intel_crtc_flip_done card0|%s|1\n",
			 pipe, pipe));
	assert_rows("flips", "ts_ns display seq", "200|1|7\n350|1|\n");
	assert_same_as_text("flips", "ts_ns display seq");
}

TEST(intel_s_pipes_are_printed_as_letters)
{
	output_of(
		"printf ' a-1 [0] 1.0: %%s\\n' 'intel_pipe_update_end: pipe B, frame=1, scanline=9' "
		"'drm_vblank_event: crtc=1, seq=7' "
		"'intel_crtc_flip_done: dev 0000:00:02.0, pipe C, frame=1, scanline=9' >" TRACE);
	assert_rows("flips", "display seq", "1|7\n2|\n");
}

TEST_LOOP(android_s_vsync_counter_is_a_display_whose_pauses_are_no_periods, 2)
{
	static const int times_ms[] = { 10, 20, 30, 60, 70, 900, 910, 930, 950 };
	const char *name = _i ? "VSYNC-app" : "VSYNC";
	struct datgen *gen = plain_trace();

	for (int i = 0; i < 9; i++) {
		datgen_marker(gen, (uint64_t)times_ms[i] * 1000000, 5, "C|5|%s|%d", name, i % 2);
		datgen_marker(gen, (uint64_t)times_ms[i] * 1000000, 5, "C|5|VSYNC-sf|%d", i % 2);
	}
	datgen_save(gen, TRACE);
	assert_rows("vblanks", "period_ns",
		    "10000000\n10000000\n\n10000000\n\n10000000\n\n20000000\n");
	ck_assert_str_eq(cell(export_table(TRACE, "vblanks"), 0, "display"), name);
	ck_assert_uint_eq(export_table(TRACE, "counters").rows, 18);
	assert_same_as_text("vblanks", "ts_ns display period_ns");
}

TEST(a_program_s_vsync_setting_is_no_display)
{
	write_markers("10000000 1 C|1|VSYNC|1\n20000000 1 C|1|VSYNC|1\n30000000 1 C|1|VSYNC|60\n");
	assert_rows("vblanks", "ts_ns", "");
}
