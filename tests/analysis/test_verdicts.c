/* The cause and the culprit of one scripted frame among usual ones. */
#include <unistd.h>

#include "tests/analysis/stage.h"

static struct datgen *begin_scene(void)
{
	struct datgen *gen = stage_open();

	stage_usual_frames(10);
	stage_work("physics", 5 * MS);
	stage_work("draw", 4 * MS);
	return gen;
}

static void end_scene(void)
{
	stage_frame();
	stage_usual_frames(10);
	stage_close();
}

/* The late frames of a file, having checked that every frame's parts add up. */
static struct table late_frames(const char *arguments)
{
	static const char *const parts[] = { "running_ns", "runnable_ns", "blocked_ns", "sleep_ns",
					     "io_ns",	   "gpu_ns",	  "unknown_ns" };
	const struct table frames = export_table(arguments, "frames");

	for (size_t row = 0; row < frames.rows; row++) {
		int64_t sum = 0;

		for (size_t i = 0; i < sizeof(parts) / sizeof(parts[0]); i++) {
			ck_assert_int_ge(number(frames, row, parts[i]), 0);
			sum += number(frames, row, parts[i]);
		}
		ck_assert_int_eq(sum, number(frames, row, "dur_ns"));
	}
	return rows_where(frames, "late", "1");
}

/* Checks that only frame 10 is late, and that `part` of it took so many ms. Returns the verdict. */
static const char *assert_verdict(const char *expected, const char *part, int64_t ms)
{
	const struct table late = late_frames(TRACE);

	ck_assert_str_eq(columns_of(late, "index cause culprit"), format("10|%s\n", expected));
	ck_assert_int_eq((number(late, 0, part) + 500000) / 1000000, ms);
	return cell(late, 0, "verdict");
}

TEST(the_zone_that_grew_is_blamed_and_not_the_largest)
{
	stage_open();
	for (int i = 0; i < 21; i++) {
		stage_work("physics", 10 * MS);
		stage_begin(GAME, "update");
		stage_work("scripts", (i == 10 ? 9 : 1) * MS);
		stage_end(GAME);
		stage_wait(GAME, "pace", ASLEEP, 12 * MS, BY_TIMER);
		stage_frame();
	}
	stage_close();
	ck_assert_str_eq(assert_verdict("cpu|scripts", "running_ns", 19),
			 "cpu 9.00 ms in \"scripts\" at game.c:1 (usually 1.00 ms)");
}

TEST(outside_any_zone_the_culprit_is_the_thread)
{
	begin_scene();
	stage_time += 30 * MS;
	end_scene();
	assert_verdict("cpu|game", "running_ns", 39);
}

TEST(preemption_blames_who_held_the_cpu_longest)
{
	begin_scene();
	stage_begin(GAME, "cull");
	stage_switch(0, PREEMPTED, OTHER);
	stage_time += 25 * MS;
	stage_switch(0, ASLEEP, KWORKER);
	stage_time += 5 * MS;
	stage_switch(0, ASLEEP, GAME);
	stage_end(GAME);
	end_scene();
	assert_contains(assert_verdict("preempted|other", "runnable_ns", 30),
			"25.0 ms in \"cull\" at game.c:1, kept off its CPU by thread \"other\"");
}

TEST_LOOP(more_work_explains_some_preemption, 2)
{
	begin_scene();
	stage_begin(GAME, "cull");
	stage_time += 20 * MS;
	stage_switch(0, PREEMPTED, OTHER);
	stage_time += (_i ? 90 : 25) * MS;
	stage_switch(0, ASLEEP, GAME);
	stage_end(GAME);
	end_scene();
	if (_i)
		assert_verdict("preempted|other", "runnable_ns", 90);
	else
		assert_contains(assert_verdict("cpu|cull", "runnable_ns", 25),
				"; also preempted 25.0 ms");
}

TEST(nobody_is_blamed_for_an_idle_cpu)
{
	begin_scene();
	stage_switch(0, PREEMPTED, 0);
	stage_time += 30 * MS;
	stage_switch(0, PREEMPTED, GAME);
	end_scene();
	assert_contains(assert_verdict("unknown|", "runnable_ns", 30), "quota");
}

static void write_chain(bool has_second_link)
{
	begin_scene();
	stage_begin(GAME, "load_mesh");
	stage_wake(STREAMER, GAME);
	stage_sleep(GAME, ASLEEP);
	if (has_second_link) {
		stage_wake(INFLATER, STREAMER);
		stage_sleep(STREAMER, ASLEEP);
	}
	stage_begin(has_second_link ? INFLATER : STREAMER, "inflate_chunk");
	stage_time += 47900 * US;
	stage_end(has_second_link ? INFLATER : STREAMER);
	if (has_second_link)
		stage_wake(STREAMER, INFLATER);
	stage_wake(GAME, STREAMER);
	stage_end(GAME);
	end_scene();
}

TEST(a_wait_names_the_thread_and_what_it_was_doing)
{
	write_chain(false);
	assert_verdict("blocked|streamer", "blocked_ns", 48);
	assert_contains(
		output_of("tracemark frames " TRACE),
		"frame 10    56.9 ms (budget 16.0)  blocked 47.9 ms in \"load_mesh\" at game.c:1, waiting for "
		"thread \"streamer\", which was running in \"inflate_chunk\"");
}

TEST(a_chain_of_wakeups_is_followed_to_its_end)
{
	json_t *late;

	write_chain(true);
	assert_contains(
		assert_verdict("blocked|inflater", "blocked_ns", 48),
		"\"streamer\", which was waiting for thread \"inflater\", which was running");
	late = json_at(parse_json(output_of("tracemark frames --json " TRACE)), "late_frames/0");
	ck_assert_int_eq(json_int_at(late, "threads/1/tid"), STREAMER);
	ck_assert_int_eq(json_int_at(late, "threads/2/tid"), INFLATER);
}

/* A thread that spins for a lock is running, but it is the holder that it waits for. */
TEST_LOOP(a_marked_lock_is_named, 2)
{
	begin_scene();
	stage_wake(STREAMER, GAME);
	stage_event(STREAMER, "print", "cache\t[tm l a 1000 0]");
	stage_begin(STREAMER, "evict");
	stage_mark("cache\t[tm l w 1000 0]");
	if (_i)
		stage_sleep(GAME, ASLEEP);
	stage_time += 30 * MS;
	stage_event(STREAMER, "print", "\t[tm l r 1000]");
	if (_i)
		stage_wake(GAME, STREAMER);
	stage_mark("cache\t[tm l a 1000 0]");
	stage_mark("\t[tm l r 1000]");
	stage_end(STREAMER);
	end_scene();
	assert_contains(
		assert_verdict("blocked|streamer", "blocked_ns", _i ? 30 : 0),
		"waiting at lock \"cache\" for thread \"streamer\", which was running in \"evict\"");
	ck_assert_str_eq(cell(late_frames(TRACE), 0, "lock"), "cache");
}

TEST_IF(text_gives_the_same_verdicts, needs_trace_cmd)
{
	write_chain(true);
	output_of("trace-cmd report -t -i " TRACE " >trace.txt");
	ck_assert_str_eq(
		columns_of(late_frames("trace.txt"), "index blocked_ns cause culprit zone"),
		columns_of(late_frames(TRACE), "index blocked_ns cause culprit zone"));
}

static const struct {
	enum waker waker;
	enum sleep_kind kind;
	const char *verdict, *part, *words;
} interrupts[] = {
	{ BY_TIMER, ASLEEP, "sleep|wait", "sleep_ns", "timer" },
	{ BY_TIMER, UNINTERRUPTIBLE, "sleep|wait", "sleep_ns", "timer" },
	{ BY_SOCKET_TIMEOUT, ASLEEP, "sleep|wait", "sleep_ns", "timer" },
	{ BY_DISK, UNINTERRUPTIBLE, "io|wait", "io_ns", "disk" },
	{ BY_NETWORK, ASLEEP, "io|wait", "io_ns", "network" },
	{ BY_FENCE, ASLEEP, "gpu|", "gpu_ns", "fence" },
	{ BY_BARE_INTERRUPT, UNINTERRUPTIBLE, "unknown|", "unknown_ns", "record interrupts" },
};

TEST_LOOP(an_interrupt_is_not_the_doing_of_a_bystander, sizeof(interrupts) / sizeof(interrupts[0]))
{
	begin_scene();
	stage_begin(GAME, "wait");
	stage_switch(0, interrupts[_i].kind, OTHER);
	stage_time += 30 * MS;
	stage_wake(GAME, interrupts[_i].waker);
	stage_end(GAME);
	end_scene();
	assert_contains(assert_verdict(interrupts[_i].verdict, interrupts[_i].part, 30),
			interrupts[_i].words);
	if (needs_trace_cmd() || interrupts[_i].waker == BY_BARE_INTERRUPT)
		return;
	output_of("trace-cmd report -t -i " TRACE " >trace.txt");
	ck_assert_str_eq(columns_of(late_frames("trace.txt"), "cause culprit"),
			 format("%s\n", interrupts[_i].verdict));
}

TEST_IF(text_with_no_sign_of_interrupts_accuses_nobody, needs_trace_cmd)
{
	write_chain(false);
	output_of("trace-cmd report -t -i " TRACE " | grep -v hrtimer >trace.txt");
	ck_assert_str_eq(columns_of(late_frames("trace.txt"), "cause culprit"), "unknown|\n");
	output_of("sed -i 's/] /] ..... /' trace.txt");
	ck_assert_str_eq(columns_of(late_frames("trace.txt"), "cause culprit"),
			 "blocked|streamer\n");
}

TEST_LOOP(a_kernel_worker_passes_on_the_disk_s_wakeup, 2)
{
	const enum actor helper = _i ? KWORKER : OTHER;

	begin_scene();
	stage_begin(GAME, "save");
	stage_sleep(GAME, UNINTERRUPTIBLE);
	stage_time += 30 * MS;
	stage_wake(helper, BY_DISK);
	stage_wake(GAME, helper);
	stage_end(GAME);
	end_scene();
	assert_contains(
		assert_verdict(_i ? "io|save" : "blocked|other", _i ? "io_ns" : "blocked_ns", 30),
		"waiting for a disk");
}

TEST_LOOP(losing_a_turn_on_the_cpu_is_the_price_of_the_disk, 2)
{
	begin_scene();
	stage_begin(GAME, "save");
	for (int round = 0; round < (_i ? 1 : 10); round++) {
		stage_switch(0, UNINTERRUPTIBLE, OTHER);
		stage_time += 200 * US;
		stage_make_ready(GAME, BY_DISK);
		stage_time += (_i ? 30 : 3) * MS;
		stage_switch(0, PREEMPTED, GAME);
	}
	stage_end(GAME);
	end_scene();
	assert_contains(assert_verdict(_i ? "preempted|other" : "io|save", "runnable_ns", 30),
			"thread \"other\"");
}

TEST(a_packet_over_loopback_is_its_sender_s_doing)
{
	begin_scene();
	stage_switch(0, ASLEEP, OTHER);
	stage_time += 30 * MS;
	stage_event(GAME, "netif_rx", "64");
	stage_wake(GAME, BY_NETWORK);
	end_scene();
	assert_verdict("blocked|other", "blocked_ns", 30);
}

TEST_LOOP(the_wait_for_the_next_slot_is_an_effect, 2)
{
	stage_open();
	for (int i = 0; i < 21; i++) {
		stage_work("physics", (i == 10 ? 17 : 14) * MS);
		stage_wait(GAME, "present", ASLEEP, (i == 10 ? 15 : 2) * MS,
			   _i ? BY_VBLANK : BY_TIMER);
		stage_frame();
	}
	stage_close();
	assert_verdict("cpu|physics", "sleep_ns", 15);
}

TEST(a_pacing_sleep_that_overruns_is_the_cause)
{
	begin_scene();
	stage_work("physics", MS);
	stage_wait(GAME, "pace", ASLEEP, 17 * MS, BY_TIMER);
	end_scene();
	assert_verdict("sleep|pace", "sleep_ns", 17);
}

TEST_LOOP(reclaim_and_compaction_are_memory, 2)
{
	const char *event = _i ? "mm_compaction" : "mm_vmscan_direct_reclaim";

	begin_scene();
	stage_begin(GAME, "allocate");
	stage_event(GAME, format("%s_begin", event), "0");
	stage_time += 10 * MS;
	stage_sleep(GAME, UNINTERRUPTIBLE);
	stage_time += 20 * MS;
	stage_wake(GAME, BY_DISK);
	stage_event(GAME, format("%s_end", event), "0");
	stage_end(GAME);
	end_scene();
	assert_contains(assert_verdict("memory|allocate", "io_ns", 20),
			_i ? "compacting" : "reclaiming");
}

TEST_LOOP(a_buffer_move_is_memory_unless_the_buffer_is_new_or_freed, 3)
{
	begin_scene();
	stage_event(GAME, "amdgpu_bo_move", _i == 1 ? "2|1" : _i ? "2|-1" : "0|2");
	stage_wait(GAME, "upload", ASLEEP, 30 * MS, BY_FENCE);
	end_scene();
	assert_verdict(_i == 1 ? "memory|upload" : "gpu|", "gpu_ns", 30);
}

/* Frame 10's job takes `own` ms after one of OTHER's that takes `foreign`; others take 4. */
static void write_gpu_frames(uint64_t own, uint64_t foreign, enum waker waker)
{
	stage_open();
	stage_wake(OTHER, GAME);
	for (int i = 0; i < 21; i++) {
		const uint64_t start = stage_time;

		stage_work("draw", 4 * MS);
		stage_submit(OTHER, 2 * i + 1);
		stage_submit(GAME, 2 * i + 2);
		stage_begin(GAME, "present");
		stage_sleep(GAME, ASLEEP);
		stage_time += (i == 10 ? foreign : 1) * MS;
		stage_finish_job(2 * i + 1);
		stage_time += (i == 10 ? own : 4) * MS;
		stage_finish_job(2 * i + 2);
		if (waker == BY_VBLANK)
			stage_time += 16 * MS - (stage_time - start) % (16 * MS);
		stage_wake(GAME, waker);
		stage_end(GAME);
		stage_frame();
	}
	stage_close();
}

TEST_LOOP(the_gpu_s_time_goes_to_whose_job_grew, 3)
{
	const enum waker waker = (enum waker[]){ BY_FENCE, BY_VBLANK, BY_BARE_INTERRUPT }[_i];

	write_gpu_frames(14, 1, waker);
	assert_verdict("gpu|game", "gpu_ns", 15);
	write_gpu_frames(4, 11, waker);
	assert_verdict("gpu-queue|other", "gpu_ns", 15);
}

TEST_LOOP(a_fence_is_a_flip_s_only_in_the_vblank_s_own_handler, 2)
{
	begin_scene();
	stage_wait(GAME, "present", ASLEEP, 30 * MS, _i ? BY_FLIP : BY_FENCE_AFTER_VBLANK);
	end_scene();
	if (_i)
		assert_contains(assert_verdict("sleep|present", "sleep_ns", 30), "display");
	else
		assert_contains(assert_verdict("gpu|", "gpu_ns", 30), "fence");
}

TEST(flips_are_judged_on_the_thread_that_they_wake)
{
	write_gpu_frames(4, 11, BY_VBLANK);
	ck_assert_str_eq(
		columns_of(late_frames(TRACE " --frames flips"), "index thread cause culprit"),
		"9|game|gpu-queue|other\n");
}

TEST(lost_events_accuse_nobody)
{
	struct datgen *gen = begin_scene();
	json_t *set;

	stage_begin(GAME, "innocent");
	datgen_lose(gen, 0, 100);
	stage_time += 100 * MS;
	stage_end(GAME);
	end_scene();
	ck_assert_uint_eq(late_frames(TRACE).rows, 0);
	set = json_at(parse_json(output_of("tracemark frames --json " TRACE)), "frame_sets/0");
	ck_assert_int_eq(json_int_at(set, "incomplete"), 1);
	ck_assert_int_lt(json_int_at(set, "max_ns"), 17 * MS);
}

TEST(a_switch_that_the_kernel_left_out_is_no_lost_event)
{
	struct datgen *gen = begin_scene();
	const char *verdict;

	stage_sleep(GAME, ASLEEP);
	stage_make_ready(GAME, BY_TIMER);
	stage_time += 30 * MS;
	datgen_switch(gen, stage_time++, 0, GAME, ASLEEP, 0);
	stage_wake(GAME, BY_TIMER);
	end_scene();
	verdict = assert_verdict("unknown|", "unknown_ns", 30);
	assert_contains(verdict, "the switch that would tell is not in the trace");
	assert_lacks(verdict, "buffer");
}

TEST(markers_alone_name_the_zone_but_no_cause)
{
	write_markers(
		"1000000 1 frame\t[tm f]\n2000000 1 frame\t[tm f]\n3000000 1 frame\t[tm f]\n"
		"9000000 1 load\t(lduration=-5000000) [tm d a.c:1]\n9500000 1 frame\t[tm f]\n");
	ck_assert_str_eq(columns_of(late_frames(TRACE), "unknown_ns cause culprit zone"),
			 "6500000|unknown||load\n");
	assert_contains(output_of("tracemark frames " TRACE), "record switches and wakeups");
}

TEST(a_budget_that_no_frame_meets_blames_the_largest_work)
{
	struct table late;

	begin_scene();
	stage_wait(GAME, "pace", ASLEEP, 7 * MS, BY_TIMER);
	end_scene();
	late = late_frames(TRACE " --budget 8ms");
	ck_assert_uint_eq(rows_where(late, "culprit", "physics").rows, 21);
	assert_contains(cell(late, 0, "verdict"), "a usual frame is over the budget too");
}

TEST(filters_select_frames_and_hide_no_evidence)
{
	write_chain(true);
	ck_assert_str_eq(columns_of(export_table(TRACE " --from 170ms --to 180ms --pid 10 --zone x",
						 "frames"),
				    "index culprit"),
			 "10|inflater\n");
}

TEST(the_example_s_two_hitches_are_explained)
{
	ck_assert_str_eq(columns_of(late_frames(SOURCE_DIR "/libmarker/examples/game.dat"),
				    "index cause culprit zone"),
			 "12|cpu|load level|load level\n22|gpu-queue|encoder|wait for GPU\n");
}

#define STEAMVR SOURCE_DIR "/../shared/traces/amdgpu_steamvr.dat.xz"

static const char *needs_real_trace(void)
{
	return access(STEAMVR, R_OK) == 0 ? NULL : "the real traces are not here";
}

/* Three of its four CPUs begin late, so its long frames are only runs of unseen ones. */
TEST_IF(frames_on_unrecorded_cpus_accuse_nobody, needs_real_trace)
{
	json_t *report;

	output_of("xz -dc " STEAMVR " >" TRACE);
	ck_assert_uint_eq(late_frames(TRACE).rows, 0);
	report =
		parse_json(output_of("tracemark report --json --strict --fail-if 'late>0' " TRACE));
	ck_assert_int_eq(json_int_at(report, "frame_sets/0/unjudged"), 35);
	ck_assert_double_eq_tol(json_number_value(json_at(report, "gpu_queues/0/busy_share")), 0.49,
				0.01);
}

TEST(hostile_names_stay_text)
{
	begin_scene();
	stage_work("=\"a\x1b[2J\xff,b", 30 * MS);
	end_scene();
	assert_verdict("cpu|'=\"a\\x1b[2J\\xff,b", "running_ns", 39);
	assert_lacks(output_of("tracemark frames " TRACE "; tracemark report " TRACE), "\x1b");
	ck_assert_str_eq(json_string_at(parse_json(output_of("tracemark frames --json " TRACE)),
					"late_frames/0/culprit"),
			 "=\"a\x1b[2J\\xff,b");
}

static void tick(const char *place, uint64_t length)
{
	stage_mark(format("tick\t(begin_ctx=4000000001) [tm z %s]", place));
	stage_time += length;
	stage_end(GAME);
}

TEST(zones_of_one_name_are_told_apart_by_their_place)
{
	json_t *zones;

	stage_open();
	for (int i = 0; i < 21; i++) {
		tick("player.cpp:12", 15 * MS);
		tick("monster.cpp:34", (i == 10 ? 11 : 1) * MS);
		stage_frame();
	}
	stage_close();
	ck_assert_str_eq(assert_verdict("cpu|tick", "running_ns", 26),
			 "cpu 11.0 ms in \"tick\" at monster.cpp:34 (usually 1.00 ms)");
	zones = json_at(parse_json(output_of("tracemark report --json --by site " TRACE)), "zones");
	ck_assert_uint_eq(json_array_size(zones), 2);
	ck_assert_str_eq(json_string_at(zones, "1/file"), "monster.cpp");
	ck_assert_int_eq(json_int_at(zones, "1/line"), 34);
	ck_assert_int_eq(json_int_at(zones, "1/total_ns") / (int64_t)MS, 31);
	assert_lacks(output_of("tracemark report " TRACE " | grep -A2 ^Zones"), "player.cpp");
}

TEST(a_zone_is_not_new_for_the_number_in_its_name)
{
	stage_open();
	for (int i = 0; i < 21; i++) {
		stage_work(format("step %d", i), 15 * MS);
		stage_work("audio", (i == 10 ? 11 : 1) * MS);
		stage_frame();
	}
	stage_close();
	assert_verdict("cpu|audio", "running_ns", 26);
}

TEST_LOOP(a_thread_that_polls_is_blocked_only_if_a_worker_s_end_ends_it, 2)
{
	begin_scene();
	stage_wake(STREAMER, GAME);
	stage_begin(STREAMER, "bake");
	stage_begin(GAME, "join");
	for (int i = 0; i < 30; i++) {
		stage_sleep(GAME, ASLEEP);
		stage_time += 900 * US;
		if (i == (_i ? 29 : 2)) {
			stage_end(STREAMER);
			stage_sleep(STREAMER, ASLEEP);
		}
		stage_time += 100 * US;
		stage_wake(GAME, BY_TIMER);
	}
	stage_end(GAME);
	end_scene();
	if (_i)
		assert_contains(assert_verdict("blocked|streamer", "sleep_ns", 30),
				"polling for thread \"streamer\", which was running in \"bake\"");
	else
		assert_verdict("sleep|join", "sleep_ns", 30);
}

TEST(a_worker_that_exits_ends_a_poll_too)
{
	begin_scene();
	stage_wake(STREAMER, GAME);
	stage_begin(GAME, "join");
	for (int i = 0; i < 30; i++) {
		stage_sleep(GAME, ASLEEP);
		stage_time += 900 * US;
		if (i == 29)
			stage_sleep(STREAMER, EXITED);
		stage_time += 100 * US;
		stage_wake(GAME, BY_TIMER);
	}
	stage_end(GAME);
	end_scene();
	assert_verdict("blocked|streamer", "sleep_ns", 30);
}

/* OTHER is the compositor. It draws after the game's job, and then lets the game go on. */
TEST(the_game_s_own_long_job_is_not_the_compositor_s_fault)
{
	stage_open();
	for (int i = 0; i < 21; i++) {
		stage_work("draw", 4 * MS);
		stage_submit(GAME, 2 * i + 1);
		stage_wake(OTHER, GAME);
		stage_sleep(GAME, ASLEEP);
		stage_submit(OTHER, 2 * i + 2);
		stage_sleep(OTHER, ASLEEP);
		stage_time += (i == 10 ? 30 : 10) * MS;
		stage_finish_job(2 * i + 1);
		stage_time += MS;
		stage_finish_job(2 * i + 2);
		stage_wake(OTHER, BY_FENCE);
		stage_wake(GAME, OTHER);
		stage_sleep(OTHER, ASLEEP);
		stage_frame();
	}
	stage_close();
	assert_verdict("gpu|game", "blocked_ns", 31);
}
