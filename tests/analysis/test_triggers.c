/* Trigger rules, and the reader of growing traces under them, on generated pages. */
#include <malloc.h>

#include "analysis/triggers/earlier_state.h"
#include "analysis/triggers/evaluator.h"
#include "format/private_option.h"
#include "tests/support/datgen.h"
#include "tests/support/test.h"

#define PAGE_SIZE 4096
#define SLICE (100 * NS_PER_MS)
#define GAME 10
#define SHELL 20

struct replay {
	struct trigger_rules rules;
	struct error error;
	struct evaluator *evaluator;
	struct text pages;
	int64_t time;
	const char *reasons; /* one to a line */
};

static struct thread_identity look_up(int32_t tid)
{
	return (struct thread_identity){ .pid = tid, .name = "game", .has_ended = tid > 1 << 22 };
}

static struct datgen *begin_trace(void)
{
	struct datgen *gen = datgen_create((struct datgen_shape){ .cpus = 1 });

	datgen_define(gen, "sched", "sched_process_exit", "comm comm,s32 pid");
	return gen;
}

/* Each step is a short-lived thread with a zone of a name of its own. */
static void flood(struct datgen *gen, int64_t from, int64_t to, int count)
{
	for (int i = 0; i < count; i++) {
		const uint64_t time = (uint64_t)(from + (to - from) / count * i);
		const int tid = 100 + i % 30000;

		datgen_at(gen, time, 0, SHELL);
		datgen_event(gen, "task_newtask", "%d|child|0", tid);
		datgen_marker(gen, time + 1, tid, "B|%d|zone %d at %d", tid, i, (int)(from % 997));
		datgen_event(gen, "sched_process_exit", "child|%d", tid);
	}
}

static void replay_open(struct replay *replay, struct datgen *gen, const char *rule)
{
	const char *table;
	struct text file;
	uint64_t offset;

	datgen_save(gen, "trace.dat");
	file.data = read_file("trace.dat", &file.length);
	table = text_find(file, TEXT("flyrecord"));
	memcpy(&offset, table + sizeof("flyrecord"), sizeof(offset));
	*replay = (struct replay){ .pages = text_skip(file, offset), .reasons = "" };
	ck_assert(trigger_rule_parse(rule, &replay->rules.rules[replay->rules.count++]));
	replay->evaluator = evaluator_create(&replay->rules, (struct text){ file.data, offset },
					     look_up, &replay->error);
	ck_assert_msg(replay->evaluator, "%s", replay->error.message);
}

static void replay_slice(struct replay *replay)
{
	const struct trigger_findings *findings;

	replay->time += SLICE;
	for (int64_t start; replay->pages.length;
	     replay->pages = text_skip(replay->pages, PAGE_SIZE)) {
		memcpy(&start, replay->pages.data, sizeof(start));
		if (start > replay->time)
			break;
		evaluator_add_page(replay->evaluator, 0,
				   (struct text){ replay->pages.data, PAGE_SIZE });
	}
	findings = evaluator_advance(replay->evaluator, replay->time, TEXT(""));
	for (size_t i = 0; i < findings->list.count; i++)
		if (findings->list.items[i].kind == FOUND_TRIGGER)
			replay->reasons = format("%s%s\n", replay->reasons,
						 findings->list.items[i].trigger.reason);
	earlier_state_forget(evaluator_earlier(replay->evaluator), replay->time - NS_PER_S);
}

static void replay_until(struct replay *replay, int64_t time)
{
	while (replay->time < time)
		replay_slice(replay);
	ck_assert_msg(!replay->error.failed, "%s", replay->error.message);
}

static const struct {
	const char *begin, *end, *rule, *name;
} lapses[] = {
	{ "load\t(begin_ctx=4000000001) [tm z a.c:1]", "(end_ctx=4000000001)", "zone:load",
	  "load" },
	{ "B|10|load", "E|10", "zone:load", "load" },
	{ "S|10|load|7", "F|10|load|7", "zone:load", "load" },
	{ "load (begin_ctx=7)", "(end_ctx=7)", "zone:load*", "load" },
	{ "frame\t[tm f]", "frame\t[tm f]", "frame", "frame" },
};

/* The limit is passed in the flood, in the slice of the end, or never. */
TEST_LOOP(what_is_under_way_outlasts_a_flood_of_names_and_threads, 3 * ARRAY_SIZE(lapses))
{
	static const char *const limits[] = { "450ms", "3020ms", "3060ms" };
	static const char *const outcomes[] = { "had not ended after 500 ms", "took 3.05 s" };
	const char *rule = format("%s>%s", lapses[_i / 3].rule, limits[_i % 3]);
	struct datgen *gen = begin_trace();
	struct replay replay;

	datgen_marker(gen, SLICE, GAME, "the drawer\t[tm T]");
	datgen_marker(gen, SLICE, GAME, "%s", lapses[_i / 3].begin);
	flood(gen, 2 * SLICE, 30 * SLICE, 20000);
	datgen_marker(gen, 31 * SLICE + SLICE / 2, GAME, "%s", lapses[_i / 3].end);
	replay_open(&replay, gen, rule);
	replay_until(&replay, 33 * SLICE);
	ck_assert_str_eq(replay.reasons, _i % 3 == 2
						 ? ""
						 : format("%s: %s %s, in the drawer 10\n", rule,
							  lapses[_i / 3].name, outcomes[_i % 3]));
	evaluator_destroy(replay.evaluator);
}

TEST(a_snapshot_after_a_flood_has_the_zone_that_hangs)
{
	struct datgen *gen = begin_trace();
	struct replay replay;
	struct buffer parts;

	datgen_marker(gen, SLICE, GAME, "B|10|stuck for good");
	flood(gen, 2 * SLICE, 30 * SLICE, 20000);
	replay_open(&replay, gen, "message:absent");
	replay_until(&replay, 60 * SLICE);
	buffer_init(&parts, &replay.error);
	earlier_state_put_parts(evaluator_earlier(replay.evaluator), 55 * SLICE, &parts);
	ck_assert(text_find(buffer_text(&parts), TEXT("stuck for good")));
	ck_assert(!text_find(buffer_text(&parts), TEXT("zone ")));
	buffer_finish(&parts);
	evaluator_destroy(replay.evaluator);
}

/* Two fibers have a zone of the same id open. One is switched out, and the other runs on. */
static struct datgen *flood_around_fibers(void)
{
	struct datgen *gen = begin_trace();

	datgen_marker(gen, SLICE, GAME, "own\t(begin_ctx=4000000001) [tm z a.c:1]");
	datgen_marker(gen, SLICE + 1, GAME, "loader\t[tm y]");
	datgen_marker(gen, SLICE + 2, GAME, "load\t(begin_ctx=4000032769) [tm z a.c:2]");
	datgen_marker(gen, SLICE + 3, GAME, "solver\t[tm y]");
	datgen_marker(gen, SLICE + 4, GAME, "solve\t(begin_ctx=4000032769) [tm z a.c:3]");
	flood(gen, 2 * SLICE, 30 * SLICE, 20000);
	datgen_marker(gen, 31 * SLICE + SLICE / 2, GAME, "(end_ctx=4000032769)");
	datgen_marker(gen, 35 * SLICE, GAME, "loader\t[tm y]");
	datgen_marker(gen, 35 * SLICE + SLICE / 2, GAME, "(end_ctx=4000032769)");
	return gen;
}

TEST_LOOP(a_fibers_zones_outlast_a_flood_of_names_and_threads, 3)
{
	static const char *const outcomes[][2] = {
		{ "zone:solve>3020ms", "solve took 3.05 s, in fiber solver" },
		{ "zone:load>3420ms", "load took 3.45 s, in fiber loader" },
		{ "zone:load>3150ms", "load had not ended after 3.20 s, in fiber loader" },
	};
	struct replay replay;

	replay_open(&replay, flood_around_fibers(), outcomes[_i][0]);
	replay_until(&replay, 40 * SLICE);
	ck_assert_str_eq(replay.reasons, format("%s: %s\n", outcomes[_i][0], outcomes[_i][1]));
	evaluator_destroy(replay.evaluator);
}

TEST(a_snapshot_has_each_of_a_fibers_zones_once)
{
	struct replay replay;

	replay_open(&replay, flood_around_fibers(), "message:absent");
	for (int64_t cut = 2; cut < 34; cut++) {
		struct buffer parts;
		size_t count = 0;
		struct cursor rest, part;

		replay_until(&replay, (cut + 1) * SLICE);
		buffer_init(&parts, &replay.error);
		earlier_state_put_parts(evaluator_earlier(replay.evaluator), cut * SLICE, &parts);
		rest = cursor_over(buffer_text(&parts).data, buffer_text(&parts).length,
				   HOST_IS_BIG_ENDIAN);
		for (uint32_t tag; part_next(&rest, &tag, &part);)
			count += tag == PART_EARLIER_ZONE;
		ck_assert_uint_eq(count, cut < 31 ? 3 : 2);
		buffer_finish(&parts);
	}
	evaluator_destroy(replay.evaluator);
}

TEST(an_id_that_is_used_again_within_a_slice_is_another_thread)
{
	struct datgen *gen = begin_trace();
	struct replay replay;

	for (uint64_t life = 0; life < 3; life++) {
		datgen_at(gen, 10 * life + 1, 0, SHELL);
		datgen_event(gen, "task_newtask", "50|life %d|0", (int)life);
		datgen_marker(gen, 10 * life + 2, 50, "B|50|work");
		datgen_marker(gen, 10 * life + 8, 50, "E|50");
		datgen_event(gen, "sched_process_exit", "life %d|50", (int)life);
	}
	replay_open(&replay, gen, "zone:work>5ns");
	replay_until(&replay, SLICE);
	ck_assert_str_eq(replay.reasons, "zone:work>5ns: work took 6 ns, in life 0 50\n"
					 "zone:work>5ns: work took 6 ns, in life 1 50\n"
					 "zone:work>5ns: work took 6 ns, in life 2 50\n");
	evaluator_destroy(replay.evaluator);
}

static const char *needs_plain_malloc(void)
{
	return IS_SANITIZED ? "a sanitizer's allocator keeps no totals" : NULL;
}

static size_t peak_memory_until(struct replay *replay, int64_t time)
{
	size_t peak = 0;

	while (replay->time < time) {
		replay_until(replay, replay->time + SLICE);
		peak = MAX(peak, mallinfo2().uordblks + mallinfo2().hblkhd);
	}
	return peak;
}

TEST_IF(memory_is_the_same_after_ten_times_as_many_names_and_threads, needs_plain_malloc)
{
	struct datgen *gen = begin_trace();
	struct replay replay;
	size_t early;

	flood(gen, SLICE, 400 * SLICE, 200000);
	replay_open(&replay, gen, "frame>1s");
	early = peak_memory_until(&replay, 40 * SLICE);
	ck_assert_uint_le(peak_memory_until(&replay, 400 * SLICE), early + 256 * 1024);
	evaluator_destroy(replay.evaluator);
}
