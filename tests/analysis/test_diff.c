#include <math.h>

#include "analysis/compare/change.h"
#include "tests/recorder/live.h"
#include "tests/support/scene.h"

#define ENGINE BUILD_DIR "/tests/analysis/programs/engine"
#define US UINT64_C(1000)

struct plan {
	uint64_t seed;
	int frames;	     /* 200 if 0 */
	int physics_percent; /* 100 if 0 */
	int speed_percent;   /* of the whole run; 100 if 0 */
	int wander_percent;  /* the load's step from one frame to the next; it decays slowly */
	int ai_calls;	     /* in each frame; 1 if 0 */
	int hitches;	     /* frames that take 30 ms more, outside all zones */
	int update_us;	     /* its own time; 100 if 0 */
	const char *extra_zone;
	bool loses_events;
};

static void put_zone(struct datgen *gen, uint64_t *time, const char *name, double length)
{
	datgen_marker(gen, *time, 1, "B|1|%s", name);
	*time += (uint64_t)length;
	datgen_marker(gen, *time, 1, "E");
}

/* A frame is update (physics 2 ms, ai 1 ms, 0.1 ms of its own), and 5 ms outside any zone. */
static void write_run(const char *path, struct plan plan)
{
	const int frames = plan.frames ? plan.frames : 200;
	const double speed = plan.speed_percent ? plan.speed_percent / 100.0 : 1;
	const double physics = plan.physics_percent ? plan.physics_percent / 100.0 : 1;
	struct datgen *gen = plain_trace();
	uint64_t time = 1000000 * US;
	double wander = 0;

	datgen_thread(gen, 1, 1, "game");
	for (int frame = 0; frame < frames; frame++) {
		const double step = (double)random_below(&plan.seed, 2001) / 1000 - 1;
		const double load =
			speed * exp(wander = 0.95 * wander + step * plan.wander_percent / 100);

		if (plan.loses_events && frame == frames / 2)
			datgen_lose(gen, 0, 7);
		datgen_marker(gen, time, 1, "frame\t[tm f]");
		datgen_marker(gen, time, 1, "B|1|update");
		put_zone(gen, &time, "physics", 2000 * US * load * physics);
		for (int call = 0; call < MAX(plan.ai_calls, 1); call++)
			put_zone(gen, &time, "ai", 1000 * US * load);
		datgen_marker(gen, time += (uint64_t)(plan.update_us ? plan.update_us : 100) * US,
			      1, "E");
		if (plan.extra_zone)
			put_zone(gen, &time, plan.extra_zone, 300 * US * load);
		time += (frame % 20 == 10 && frame / 20 < plan.hitches ? 35000 : 5000) * US;
	}
	datgen_marker(gen, time, 1, "frame\t[tm f]");
	datgen_save(gen, path);
}

static void write_pair(struct plan before, struct plan after)
{
	write_run("old.dat", before);
	write_run("new.dat", after);
}

static int status_of(const char *command, const char *rule)
{
	return run("tracemark %s --fail-if '%s'", command, rule).status;
}

TEST(students_limits_match_the_tables)
{
	ck_assert_double_eq_tol(student_limit(1, 0.05), 12.706, 0.001);
	ck_assert_double_eq_tol(student_limit(2, 0.05), 4.303, 0.001);
	ck_assert_double_eq_tol(student_limit(9, 0.05), 2.262, 0.001);
	ck_assert_double_eq_tol(student_limit(18, 0.001), 3.922, 0.001);
}
END_TEST

TEST(the_zone_that_grew_ranks_above_its_parent)
{
	json_t *diff;

	write_pair((struct plan){ 0 }, (struct plan){ .physics_percent = 120 });
	diff = parse_json(output_of("tracemark diff old.dat new.dat --json"));
	ck_assert_str_eq(json_string_at(diff, "zones/0/name"), "physics");
	ck_assert_str_eq(json_string_at(diff, "zones/0/verdict"), "slower");
	ck_assert_int_eq(json_int_at(diff, "zones/0/old"), 2000 * US);
	ck_assert_int_eq(json_int_at(diff, "zones/0/new"), 2400 * US);
	ck_assert_int_eq(json_int_at(diff, "zones/0/noise"), 160 * US);
	ck_assert_int_eq(json_int_at(diff, "zones/0/effect_ns"), 200 * 400 * US);
	ck_assert_str_eq(json_string_at(diff, "zones/1/name"), "update");
	ck_assert_int_eq(json_int_at(diff, "zones/1/effect_ns"), 0);
	ck_assert_str_eq(json_string_at(diff, "zones/2/verdict"), "noise");
	ck_assert_int_eq(json_int_at(diff, "frames/0/new"), 8500 * US);
	assert_contains(output_of("tracemark diff new.dat old.dat"),
			"faster   mean    2.40 ms  2.00 ms  -16.7%   8.0%  -80.0 ms  physics");
}
END_TEST

TEST(a_zone_that_is_called_more_often_or_is_new_shows)
{
	json_t *diff;

	write_pair((struct plan){ .extra_zone = "gone" },
		   (struct plan){ .ai_calls = 2, .extra_zone = "\033[2J" });
	diff = parse_json(output_of("tracemark diff old.dat new.dat --json"));
	ck_assert_str_eq(json_string_at(diff, "zones/0/name"), "ai");
	ck_assert_str_eq(json_string_at(diff, "zones/0/figure"), "per_frame");
	ck_assert_str_eq(json_string_at(diff, "zones/1/verdict"), "added");
	ck_assert_str_eq(json_string_at(diff, "zones/2/verdict"), "removed");
	assert_lacks(output_of("tracemark diff old.dat new.dat"), "\033");
}
END_TEST

/* Taken as independent, these frames would show a change in well over half of the pairs. */
TEST(a_wandering_load_is_no_change)
{
	int alarms = 0;

	for (uint64_t pair = 1; pair <= 40; pair++) {
		write_pair((struct plan){ .seed = pair, .frames = 600, .wander_percent = 8 },
			   (struct plan){ .seed = 100 + pair, .frames = 600, .wander_percent = 8 });
		alarms += status_of("diff old.dat new.dat", "zone:physics.mean>+0%") == 3;
	}
	ck_assert_int_le(alarms, 2);
}
END_TEST

TEST(several_runs_measure_how_runs_differ)
{
	static const int speeds[] = { 100, 125, 85, 125, 100, 115 };
	struct result result;

	for (int i = 0; i < 6; i++) {
		write_run(format("wild%d", i), (struct plan){ .speed_percent = speeds[i] });
		write_run(format("calm%d", i),
			  (struct plan){ .physics_percent = i < 3 ? 100 : 106 });
	}
	result =
		run("tracemark diff --old wild[012] --new wild[345] --fail-if 'zone:ai.mean>+5%%'");
	ck_assert_int_eq(result.status, 0);
	assert_contains(result.out, "Nothing changed");
	assert_contains(result.err, "may be chance");
	ck_assert_int_eq(status_of("diff calm0 calm3", "zone:physics.mean>+3%"), 0);
	ck_assert_int_eq(status_of("diff --new calm[345] --old calm0 --old calm1 calm2",
				   "zone:physics.mean>+3%"),
			 3);
}
END_TEST

/* Each frame is an outer zone of 3 ms around an inner one of 2 ms, and the waits inside those. */
static void write_crowded_run(const char *path, uint64_t wait)
{
	struct datgen *gen = plain_trace();
	uint64_t time = 1000 * US;

	datgen_switch(gen, time, 0, 0, 0, 1);
	for (int frame = 0; frame < 50; frame++) {
		datgen_marker(gen, time += US, 1, "frame\t[tm f]");
		for (int depth = 0; depth < 2; depth++) {
			datgen_marker(gen, time, 1, "B|1|%s", depth ? "inner" : "outer");
			datgen_switch(gen, time += 1000 * US, 0, 1, 0, 2);
			datgen_switch(gen, time += wait, 0, 2, 1, 1);
		}
		datgen_marker(gen, time += 1000 * US, 1, "E");
		datgen_marker(gen, time, 1, "E");
	}
	datgen_save(gen, path);
}

TEST(a_busier_machine_is_no_slower_program)
{
	const char *table;

	write_crowded_run("old.dat", US);
	write_crowded_run("new.dat", 900 * US);
	table = output_of("tracemark diff old.dat new.dat --fail-if 'mean>+10%%' "
			  "--fail-if 'zone:*.mean>+1%%' --fail-if 'zone:*.self>+1%%'");
	assert_contains(table, "Zones (without their waits for a CPU)");
	assert_contains(table, "3.00 ms  3.00 ms   +0.0%   8.0%  outer");
	ck_assert_int_eq(status_of("diff old.dat new.dat --wall-time", "zone:inner.mean>+40%"), 3);
	ck_assert_int_eq(status_of("diff old.dat new.dat --wall-time", "mean>+40%"), 3);
	ck_assert_int_eq(status_of("diff old.dat new.dat", "zone:inner.mean>2.8ms"), 3);
}
END_TEST

/* With a third zone that does its own work, there are enough to show the machine's pace. */
static void write_paced_run(const char *path, int speed_percent, int physics_percent)
{
	write_run(path, (struct plan){ .extra_zone = "audio",
				       .speed_percent = speed_percent,
				       .physics_percent = physics_percent });
}

TEST(a_shift_of_every_zone_must_be_large_or_confirmed)
{
	write_paced_run("old.dat", 100, 100);
	write_paced_run("new.dat", 120, 100);
	ck_assert_int_eq(status_of("diff old.dat new.dat", "zone:*.mean>+10%"), 0);
	ck_assert_int_eq(
		status_of("diff --old old.dat old.dat old.dat --new new.dat new.dat new.dat",
			  "zone:*.mean>+10%"),
		3);
	write_paced_run("new.dat", 130, 100);
	ck_assert_int_eq(status_of("diff old.dat new.dat", "zone:*.mean>+10%"), 3);
}
END_TEST

TEST(a_slowdown_is_named_whatever_the_machines_pace)
{
	static const int speeds[] = { 90, 100, 115 };
	json_t *diff;

	write_paced_run("old.dat", 100, 100);
	for (size_t i = 0; i < ARRAY_SIZE(speeds); i++) {
		struct result result;

		write_paced_run("new.dat", speeds[i], 120);
		result = run("tracemark diff old.dat new.dat --json --fail-if 'zone:*.self>+10%%'");
		ck_assert_int_eq(result.status, 3);
		ck_assert_uint_eq(count_of(result.err, "FAILED"), 1);
		assert_contains(result.err, "against other zones +20.0%, noise 6.0%");
		diff = parse_json(result.out);
		ck_assert_str_eq(json_string_at(diff, "zones/0/name"), "physics");
		ck_assert_str_eq(json_string_at(diff, "zones/0/verdict"), "slower");
	}
}
END_TEST

TEST(a_zone_is_not_slower_because_the_others_got_faster)
{
	write_paced_run("old.dat", 100, 100);
	write_paced_run("new.dat", 70, 147);
	ck_assert_int_eq(status_of("diff old.dat new.dat", "zone:*.mean>+10%"), 0);
	assert_lacks(output_of("tracemark diff old.dat new.dat"), "slower");
}
END_TEST

TEST(the_cost_of_childrens_markers_is_no_change_in_a_parent)
{
	write_pair((struct plan){ .extra_zone = "audio", .update_us = 4 },
		   (struct plan){ .extra_zone = "audio", .update_us = 7 });
	ck_assert_int_eq(status_of("diff old.dat new.dat", "zone:*.self>+10%"), 0);
	write_run("new.dat", (struct plan){ .extra_zone = "audio", .update_us = 10 });
	ck_assert_int_eq(status_of("diff old.dat new.dat", "zone:*.self>+10%"), 3);
}
END_TEST

TEST(a_few_hitches_do_not_decide_a_percentile)
{
	write_pair((struct plan){ 0 }, (struct plan){ .hitches = 3 });
	ck_assert_int_eq(status_of("diff old.dat new.dat", "p99>+10%"), 0);
	ck_assert_int_eq(status_of("diff old.dat new.dat", "p99>20ms"), 3);
	write_run("new.dat", (struct plan){ .hitches = 10 });
	ck_assert_int_eq(status_of("diff old.dat new.dat", "p99>+10%"), 3);
	ck_assert_int_eq(status_of("diff old.dat new.dat", "late>+2"), 3);
}
END_TEST

TEST(rules_on_changes)
{
	static const struct {
		const char *rule;
		int status;
	} cases[] = {
		{ "zone:physics.mean>+10%", 3 },
		{ "zone:physics.mean>+25%", 0 },
		{ "zone:ai.mean>+10%", 0 },
		{ "zone:*.self > +0.3ms", 3 },
		{ "zone:*.self>+0.5ms", 0 },
		{ "zone:physics.mean<-10%", 0 },
		{ "zone:physics.mean>2.2ms", 3 },
		{ "zone:physics.per_frame>+10%", 3 },
		{ "zone:only new.mean>+1%", 3 },
		{ "zone:only new.mean>1ms", 0 },
		{ "fps<115", 3 },
		{ "fps<-10%", 0 },
	};

	write_pair((struct plan){ 0 },
		   (struct plan){ .physics_percent = 120, .extra_zone = "only new" });
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		ck_assert_msg(status_of("diff old.dat new.dat", cases[i].rule) == cases[i].status,
			      "%s", cases[i].rule);
	assert_contains(
		run("tracemark diff old.dat new.dat --fail-if 'zone:p*.mean>+10%%'").err,
		"FAILED zone:p*.mean>+10%: mean of zone \"physics\" went from 2.00 ms to 2.40 ms "
		"(+20.0%, noise 8.0%)");
}
END_TEST

TEST_LOOP(rules_on_values, 2)
{
	static const struct {
		const char *rule;
		int status;
	} cases[] = {
		{ "p99>20ms", 3 },
		{ "p95>20ms", 0 },
		{ "median>8.4ms", 0 },
		{ "median>=8.4ms", 3 },
		{ "worst>38ms", 3 },
		{ "late>3", 3 },
		{ "late>4", 0 },
		{ "late>1.9%", 3 },
		{ "late>2%", 0 },
		{ "count<200", 0 },
		{ "count<201", 3 },
		{ "fps<112", 3 },
		{ "fps<111", 0 },
		{ "low<27", 3 },
		{ "frames:frame.max>39ms", 0 },
		{ "zone:update.self>101us", 0 },
		{ "zone:update.total>619ms", 3 },
		{ "zone:a.b<c>:[d].max>301us", 0 },
		{ "zone:a.b<c>:[d].max>299us", 3 },
	};
	const char *command = _i ? "frames " TRACE : "report " TRACE;

	write_run(TRACE, (struct plan){ .hitches = 4, .extra_zone = "a.b<c>:[d]" });
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		ck_assert_msg(status_of(command, cases[i].rule) == cases[i].status, "%s",
			      cases[i].rule);
	ck_assert_int_eq(status_of(format("%s --from 1s", command), "max>20ms"), 0);
	parse_json(run("tracemark %s --json --fail-if 'p99>1ms'", command).out);
}
END_TEST

TEST(gpu_time_is_compared)
{
	for (uint64_t side = 0; side < 2; side++) {
		struct datgen *gen = plain_trace();

		datgen_define(
			gen, "amdgpu", "amdgpu_sched_run_job",
			"u64 sched_job_id,str timeline,u32 context,u32 seqno,str ring,u32 num_ibs");
		datgen_define(gen, "dma_fence", "dma_fence_signaled",
			      "str driver,str timeline,u32 context,u32 seqno");
		for (unsigned job = 1; job <= 50; job++) {
			datgen_at(gen, job * 10000 * US, 0, 1);
			datgen_event(gen, "amdgpu_sched_run_job", "%u|gfx|5|%u|gfx|1", job, job);
			datgen_at(gen, (job * 10000 + 4000 + side * 2000) * US, 0, 0);
			datgen_event(gen, "dma_fence_signaled", "drm_sched|gfx|5|%u", job);
		}
		datgen_save(gen, side ? "new.dat" : "old.dat");
	}
	assert_contains(output_of("tracemark diff old.dat new.dat"),
			"slower   mean    4.00 ms  6.00 ms  +50.0%   8.0%  100 ms  gfx");
	ck_assert_int_eq(status_of("diff old.dat new.dat", "gpu:gfx.busy>+20%"), 3);
	ck_assert_int_eq(status_of("report new.dat", "gpu:*.busy>60%"), 3);
	ck_assert_int_eq(status_of("report new.dat", "gpu:*.busy>61%"), 0);
	assert_contains(run("tracemark report new.dat --fail-if 'p99>1s'").err,
			"no data: the trace has no whole frames");
}
END_TEST

TEST(no_data_and_gaps_fail_and_say_why)
{
	struct result result;

	write_pair((struct plan){ .loses_events = true }, (struct plan){ 0 });
	result = run("tracemark report new.dat --fail-if 'zone:physic.mean>1s'");
	ck_assert_int_eq(result.status, 3);
	assert_contains(result.err, "no data: the trace has no complete zones of that name");
	result = run("tracemark diff old.dat new.dat --fail-if 'mean>+50%%'");
	ck_assert_int_eq(result.status, 3);
	assert_contains(result.err, "FAILED mean>+50%: old.dat has gaps");
	ck_assert_int_eq(status_of("report old.dat", "p99>1s"), 3);
	ck_assert_int_eq(status_of("report old.dat --to 500ms", "p99>1s"), 0);
	ck_assert_int_eq(run("tracemark diff old.dat new.dat").status, 0);
}
END_TEST

TEST(mistakes_are_wrong_usage)
{
	static const char *const rules[] = {
		"",	      "p99",
		"p99>",	      "p99>20",
		"p101>1ms",   "p99>5%",
		">1ms",	      "self>1ms",
		"zone:x>1ms", "zone:.mean>1ms",
		"count>1s",   "thread:x.mean>1ms",
		"p99>-10%",   "p99<+1ms",
		"late>+-1",   "zone:x.late>1",
		"p99>+x%",
	};

	datgen_save(plain_trace(), TRACE);
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		ck_assert_msg(status_of("diff " TRACE " " TRACE, rules[i]) == 2, "%s", rules[i]);
	ck_assert_int_eq(status_of("report " TRACE, "p99>+10%"), 2);
	ck_assert_int_eq(status_of("info " TRACE, "p99>1ms"), 2);
	ck_assert_int_eq(run("tracemark diff " TRACE).status, 2);
	ck_assert_int_eq(run("tracemark diff " TRACE " --new " TRACE).status, 2);
	ck_assert_int_eq(run("tracemark diff " TRACE " absent").status, 1);
	assert_contains(output_of("tracemark diff " TRACE " " TRACE),
			"no frames, zones or GPU jobs");
}
END_TEST

/*
 * Zones follow the clock and are judged by medians, so that a busy machine does not decide it. They
 * are short, because a busy hypervisor interrupts most zones of 150 us, and batched, so that their
 * markers are shorter still. Each batch of frames spans a whole cycle of the engine's load.
 */
TEST_IF(real_runs_pass_and_a_planted_slowdown_is_named, needs_recording)
{
	struct result result;

	output_of("for side in a=100 b=100 slow=120; do " RECORD
		  " --no-default-events --markers batch -b 2048 -o ${side%%=*}.dat -- " ENGINE
		  " 400 20000 ${side#*=} ns || exit; done");
	output_of("tracemark diff a.dat b.dat --fail-if 'zone:*.median>+10%%'");
	result = run("tracemark diff a.dat slow.dat --fail-if 'zone:*.median>+10%%'");
	ck_assert_msg(result.status == 3, "%s", result.out);
	assert_contains(result.err, "FAILED zone:*.median>+10%: median of zone \"physics\"");
	assert_lacks(result.err, "FAILED zone:*.median>+10%: median of zone \"render\"");
}
END_TEST
