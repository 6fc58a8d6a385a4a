/* Processes, threads, switches and samples. */
#include "tests/parser/etl/etl.h"
#include "tests/support/datgen.h"

#define SCHED "start_ns dur_ns cpu tid prio end_state complete"

static void assert_same_rows(const char *name, const char *columns)
{
	const struct table table = export_table("a.dat --sort", name);

	ck_assert_uint_gt(table.rows, 10);
	ck_assert_msg(strcmp(columns_of(table, columns),
			     columns_of(export_table("a.etl --sort", name), columns)) == 0,
		      "the %s tables differ", name);
}

struct twins {
	struct datgen *dat;
	struct etlgen *etl;
	uint64_t seed;
	int running[2];
	struct {
		enum {
			RUNNABLE,
			RUNNING,
			ASLEEP
		} state;
		uint32_t depth;
	} threads[5]; /* from id 100, which leads the process and never runs */
};

static void write_marker(struct twins *twins, int tid, uint64_t time)
{
	uint32_t *depth = &twins->threads[tid - 100].depth;
	const uint64_t choice = random_below(&twins->seed, 8);
	const char *text = choice == 0	 ? format("n: %" PRIu64 "\t[tm c]", time)
			   : choice == 1 ? format("at %" PRIu64 "\t[tm m]", time)
			   : choice - 2 >= *depth
				   ? format("z%" PRIu64 "\t(begin_ctx=%u) [tm z a.c:7]", choice,
					    4000000001u + (*depth)++)
				   : format("(end_ctx=%u)", 4000000001u + --*depth);

	datgen_event(twins->dat, "print", "%s", text);
	etlgen_marker(twins->etl, text);
}

static void write_step(struct twins *twins, uint64_t time)
{
	static const struct {
		int bits, state, reason;
	} ways_out[] = { { 0, 1, 32 }, { 1, WAITING, USER_REQUEST }, { 2, WAITING, 9 } };
	const uint32_t cpu = (uint32_t)random_below(&twins->seed, 2);
	const int current = twins->running[cpu], other = 101 + (int)random_below(&twins->seed, 4);
	const uint64_t way = random_below(&twins->seed, 3);

	datgen_at(twins->dat, time, cpu, current);
	etlgen_at(twins->etl, time, cpu, 100, current);
	if (twins->threads[other - 100].state == RUNNING) {
		write_marker(twins, current, time);
	} else if (twins->threads[other - 100].state == ASLEEP) {
		datgen_wakeup(twins->dat, time, cpu, current, other, way ? 0 : 0x10);
		etlgen_ready(twins->etl, other, !way);
		twins->threads[other - 100].state = RUNNABLE;
	} else {
		datgen_switch(twins->dat, time, cpu, current, ways_out[way].bits, other);
		etlgen_switch(twins->etl, current, ways_out[way].state, ways_out[way].reason,
			      other);
		twins->threads[current - 100].state = way ? ASLEEP : RUNNABLE;
		twins->threads[other - 100].state = RUNNING;
		twins->running[cpu] = other;
	}
}

TEST(one_scenario_gives_equal_tables_from_dat_and_etl)
{
	struct twins twins = { .dat = datgen_create((struct datgen_shape){ 0 }),
			       .etl = create_etl(.buffer_size = 4096, .algorithm = 3),
			       .running = { 101, 102 } };

	datgen_thread(twins.dat, 100, 100, "game.exe");
	etlgen_process(twins.etl, 3, 100, "game.exe");
	for (int tid = 101; tid <= 104; tid++) {
		datgen_thread(twins.dat, tid, 100, format("t%d", tid));
		etlgen_thread(twins.etl, 3, 100, tid, format("t%d", tid));
	}
	for (uint32_t cpu = 0; cpu < 2; cpu++) {
		datgen_switch(twins.dat, 1, cpu, 0, 0, twins.running[cpu]);
		etlgen_at(twins.etl, 1, cpu, 0, 0);
		etlgen_switch(twins.etl, 0, 2, 0, twins.running[cpu]);
		twins.threads[1 + cpu].state = RUNNING;
	}
	for (uint64_t i = 1; i <= 5000; i++)
		write_step(&twins, 1000 * i);
	datgen_save(twins.dat, "a.dat");
	etlgen_finish(twins.etl);

	assert_same_rows("sched", SCHED " pid thread process");
	assert_same_rows("states", "start_ns dur_ns pid tid thread state waker_tid complete");
	assert_same_rows("zones",
			 "start_ns dur_ns self_ns pid tid thread name depth file line complete");
	assert_same_rows("messages", "ts_ns pid tid thread text process");
	assert_same_rows("counters", "ts_ns pid name value");
}

TEST_LOOP(names_come_from_the_closing_rundown_and_ids_are_used_again, 2)
{
	struct etlgen *gen = create_etl(.pointer_size = _i ? 4 : 8);

	etlgen_at(gen, 10, 0, 100, 104);
	etlgen_marker(gen, "old");
	etlgen_thread(gen, 2, 100, 104, "first life");
	etlgen_process(gen, 2, 100, "old.exe");
	etlgen_at(gen, 20, 1, 4, 8);
	etlgen_process(gen, 1, 100, "new.exe");
	etlgen_thread(gen, 1, 100, 104, "");
	etlgen_at(gen, 30, 0, 100, 104);
	etlgen_marker(gen, "new");
	etlgen_at(gen, 40, 0, 200, 204);
	etlgen_marker(gen, "renamed");
	etlgen_kernel(gen, HEADER_SYSTEM, 5, 72, 2, "4=200|4=204|w=Größe 😀");
	etlgen_at(gen, 50, 1, 4, 8);
	/* Version 3 under a classic header, and with no user. */
	etlgen_write(gen, (struct etlgen_record){
				  .header = HEADER_CLASSIC,
				  .guid = "3d6fa8d0-fe05-11d0-9dda-00c04fd7ba7c",
				  .opcode = 4,
				  .version = 3,
				  .payload = etlgen_pack(
					  gen, "p=1|4=200|z=12|p=2|4=0|s=late.exe|w=late.exe") });
	etlgen_finish(gen);
	assert_rows("messages", "text pid tid thread process",
		    "old|100|104|first life|old.exe\n"
		    "new|100|104|new.exe|new.exe\n"
		    "renamed|200|204|Größe 😀|late.exe\n");
}

TEST(states_and_wait_reasons_become_ours)
{
	static const int ways_out[][3] = {
		{ 100, 1, 30 },	     { 100, 3, 0 },	   { 100, 7, 32 },
		{ 100, WAITING, 4 }, { 100, WAITING, 15 }, { 100, WAITING, 37 },
		{ 100, WAITING, 9 }, { 100, WAITING, 28 }, { 100, WAITING, 0 },
		{ 4, WAITING, 0 },   { 100, 4, 0 },	   { 100, WAITING, 22 },
	};
	struct etlgen *gen = create_etl(0);

	for (int i = 0; i < (int)ARRAY_SIZE(ways_out); i++) {
		etlgen_at(gen, 10 * (uint64_t)i, 0, 0, 0);
		etlgen_thread(gen, 3, ways_out[i][0], 1000 + i, "");
		etlgen_switch(gen, 0, 2, 0, 1000 + i);
		etlgen_switch(gen, 1000 + i, ways_out[i][1], ways_out[i][2], 0);
	}
	etlgen_finish(gen);
	assert_rows("sched", "end_state",
		    "runnable\nrunnable\nrunnable\nsleeping\nsleeping\nsleeping\nuninterruptible\n"
		    "uninterruptible\nuninterruptible\nsleeping\ndead\ndead\n");
}

TEST(a_waker_is_named_only_where_it_is_known)
{
	struct etlgen *gen = create_etl(0);

	etlgen_at(gen, 10, 1, 0, 0);
	etlgen_ready(gen, 201, false);
	etlgen_switch(gen, 0, 2, 0, 101);
	etlgen_at(gen, 20, 1, 0, 0);
	etlgen_ready(gen, 202, false);
	etlgen_at(gen, 30, 1, 0, 0);
	etlgen_ready(gen, 203, true);
	etlgen_finish(gen);
	ck_assert_str_eq(
		columns_of(rows_where(export_table("a.etl --sort", "states"), "state", "runnable"),
			   "tid waker_tid"),
		"201|\n202|101\n203|\n");
}

#define BATCH_HEAD "8=%" PRIu64 "|4=101|4=102|z=56|1=8|1=10|z=14|"
#define IDLE_SHORT(delta) ((delta) << 2)
#define IDLE(delta) (1u | (delta) << 2)
#define LITE(index, boost, code, delta) \
	(2u | (index) << 2 | (boost) << 6 | (code) << 9 | (delta) << 15)
#define FULL(delta) (3u | (delta) << 2)
#define FULL_REST(index, code, priority) ((index) | (code) << 4 | (priority) << 10 | 77u << 15)

static const uint32_t reason_counts[][2] = {
	{ 7601, 37 }, { 14393, 39 }, { 19041, 40 }, { 22621, 42 }, { 26100, 43 }
};

TEST_LOOP(compact_batches_are_merged_at_the_time_of_their_entries, ARRAY_SIZE(reason_counts))
{
	struct etlgen *gen = create_etl(.build = reason_counts[_i][0]);
	const uint32_t ready = reason_counts[_i][1] + 1;

	etlgen_at(gen, 1000, 0, 0, 0);
	etlgen_switch(gen, 0, 0, 0, -1); /* malformed, so no sign of a second session */
	etlgen_at(gen, 1500, 1, 0, 0);
	etlgen_ready(gen, 101, false);
	etlgen_at(gen, 900000, 1, 0, 0);
	etlgen_kernel(gen, HEADER_PERFINFO, 5, 37, 2, BATCH_HEAD "2=%u|4=%u", ETLGEN_ORIGIN + 1000,
		      IDLE_SHORT(100), LITE(0, 3, USER_REQUEST, 200));
	etlgen_kernel(gen, HEADER_PERFINFO, 5, 37, 2, BATCH_HEAD "4=%u|4=%u|4=%u|4=%u|4=%u",
		      ETLGEN_ORIGIN + 1300, FULL(200000), FULL_REST(1, ready, 31),
		      LITE(0, 0, 9, 1000), IDLE(500000), LITE(1, 1, ready, 5));
	etlgen_finish(gen);
	assert_rows("sched", SCHED,
		    "1100|200|1|101|11|sleeping|1\n"
		    "1300|200000|1|102|31|runnable|1\n"
		    "201300|1000|1|101|8|uninterruptible|1\n"
		    "702300|5|1|102|11|runnable|1\n");
	assert_contains(
		columns_of(export_table("a.etl", "states"), "start_ns dur_ns tid state waker_tid"),
		"1500|199800|101|runnable|102\n");
}

TEST(compact_switches_of_many_cpus_need_few_open_files)
{
	enum {
		CPUS = 20,
		BATCHES = 3,
		ENTRIES = 4000
	};
	static char entries[ENTRIES * 8 + 1];
	struct etlgen *gen = create_etl(.cpus = CPUS);

	/* Threads 0 and 1 of the table take turns, each sleeping after 3 ticks. */
	for (size_t i = 0; i < ENTRIES; i++)
		snprintf(entries + 8 * i, 9, "%08x",
			 __builtin_bswap32(LITE((uint32_t)i % 2, 0, USER_REQUEST, 3)));
	for (uint64_t batch = 0; batch < BATCHES; batch++) {
		for (uint32_t cpu = 0; cpu < CPUS; cpu++) {
			etlgen_at(gen, (batch + 1) * 3 * ENTRIES, cpu, 0, 0);
			etlgen_kernel(
				gen, HEADER_PERFINFO, 5, 37, 2, "8=%" PRIu64 "|4=%u|4=%u|z=72|x=%s",
				ETLGEN_ORIGIN + batch * 3 * ENTRIES, 100 + cpu, 200 + cpu, entries);
		}
	}
	etlgen_finish(gen);
	ck_assert_str_eq(output_of("ulimit -n 20; tracemark export a.etl --table sched >s && "
				   "grep -c '^[0-9]*,3,.*,sleeping,1' s"),
			 format("%d\n", CPUS * (BATCHES * ENTRIES - 1)));
}

static void write_image(struct etlgen *gen, uint8_t opcode, int pid, uint64_t base,
			const char *name)
{
	etlgen_kernel(gen, HEADER_SYSTEM, opcode == 10 ? 3 : 0x14, opcode, 3,
		      "p=%" PRIu64 "|p=0x1000|4=%d|z=12|p=0|z=16|w=\\Device\\Volume\\%s", base, pid,
		      name);
}

static void write_sample(struct etlgen *gen, uint64_t time, int tid, uint64_t address)
{
	etlgen_at(gen, time, 0, 0, 0);
	etlgen_kernel(gen, HEADER_PERFINFO, 0x0f, 46, 2, "p=%" PRIu64 "|4=%d|2=1|2=0", address,
		      tid);
}

static void write_part(struct etlgen *gen, uint8_t opcode, uint64_t time, int tid, const char *rest)
{
	etlgen_kernel(gen, HEADER_PERFINFO, 0x18, opcode, 2, "8=%" PRIu64 "|4=100|4=%d|%s",
		      ETLGEN_ORIGIN + time, tid, rest);
}

TEST_LOOP(samples_find_their_stacks_and_modules, 2)
{
	struct etlgen *gen = create_etl(.pointer_size = _i ? 4 : 8);
	const uint64_t kernel = _i ? 0x80000000 : 0xfffff80000000000;

	etlgen_thread(gen, 3, 100, 101, "main");
	etlgen_kernel(gen, HEADER_PERFINFO, 0x0f, 73, 2, "4=0|4=1250|4=10000");
	write_sample(gen, 10, 101, 0x4010); /* no stack */
	write_sample(gen, 15, 0, 0x4010);   /* idle */
	write_sample(gen, 20, 101, kernel + 1);
	etlgen_at(gen, 25, 1, 0, 0);
	write_part(gen, 32, 20, 101, "p=0x4001|p=0x9999");
	write_part(gen, 32, 20, 102, "p=0x1111");
	write_part(gen, 32, 21, 101, "p=0x2222");
	write_part(gen, 37, 20, 101, "p=7");
	etlgen_kernel(gen, HEADER_PERFINFO, 0x18, 35, 2, "p=7|p=%" PRIu64 "|p=%" PRIu64, kernel + 1,
		      kernel + 2);
	write_image(gen, 2, 100, 0x4000, "old.dll");
	etlgen_at(gen, 28, 1, 0, 0);
	write_image(gen, 10, 100, 0x4000, "a;b.dll");
	write_sample(gen, 30, 101, 0x4003);
	write_part(gen, 38, 30, 101, "p=7");
	write_sample(gen, 40, 101, 0x4005);
	write_part(gen, 38, 40, 101, "p=8"); /* never defined */
	etlgen_kernel(gen, HEADER_PERFINFO, 0x18, 36, 2, "p=7|p=0x4003|p=0x4004");
	write_image(gen, 4, 0, kernel, "ntoskrnl.exe");
	etlgen_finish(gen);
	assert_rows("samples", "ts_ns cpu pid thread weight stack",
		    "10|0|100|main|125000|old.dll+0x10\n"
		    "20|0|100|main|125000|0x9999;old.dll+0x1;ntoskrnl.exe+0x2;ntoskrnl.exe+0x1\n"
		    "30|0|100|main|125000|a:b.dll+0x4;a:b.dll+0x3\n"
		    "40|0|100|main|125000|a:b.dll+0x5\n");
	assert_rows("samples", "module",
		    "\\Device\\Volume\\old.dll\n\\Device\\Volume\\ntoskrnl.exe\n"
		    "\\Device\\Volume\\a;b.dll\n\\Device\\Volume\\a;b.dll\n");
	assert_contains(output_of("tracemark export a.etl --format folded"),
			"main;a:b.dll+0x4;a:b.dll+0x3 125000\n");
	assert_contains(output_of("tracemark report a.etl"), "ntoskrnl.exe+0x1");
}

TEST(more_samples_than_memory_holds_are_still_joined)
{
	struct etlgen *gen = create_etl(0);
	const int count = 120000;

	for (int i = 1; i <= count; i++) {
		write_sample(gen, (uint64_t)i, 101, 1);
		write_part(gen, 38, (uint64_t)i, 101, i % 3 ? "p=1" : "p=2");
	}
	etlgen_kernel(gen, HEADER_PERFINFO, 0x18, 36, 2, "p=1|p=0xa|p=0xb");
	etlgen_kernel(gen, HEADER_PERFINFO, 0x18, 36, 2, "p=2|p=0xc");
	etlgen_finish(gen);
	ck_assert_str_eq(
		output_of(
			"tracemark export a.etl --table samples >s && grep -c '0xb;0xa' s && grep -c 0xc s"),
		"80000\n40000\n");
}

/* Each stack is unique, and 20 kB of text. Only the first ones are kept. */
TEST(stacks_are_not_all_kept_in_memory)
{
	struct etlgen *gen = create_etl(0);
	const int64_t count = 8000;
	json_t *profile;

	write_image(gen, 3, 100, 0x4000, format("%05000d", 0));
	etlgen_thread(gen, 3, 100, 101, "main");
	for (int64_t i = 1; i <= count; i++) {
		write_sample(gen, (uint64_t)i, 101, 0x4000);
		write_part(gen, 32, (uint64_t)i, 101,
			   format("p=%d|p=%" PRId64 "|p=0x4001|p=0x4001|p=0x4002|p=0x4002",
				  i % 4 ? 0x100 : 0x200, 0x10000 + i));
	}
	etlgen_finish(gen);
	ck_assert_int_lt(peak_mib("tracemark export a.etl --table samples -o /dev/null"), 100);
	ck_assert_int_lt(peak_mib("sh -c 'tracemark report a.etl --json >r.json'"), 100);
	profile = json_at(parse_json(read_file("r.json", NULL)), "profiles/0");
	ck_assert_int_eq(json_int_at(profile, "function_count"), count + 4);
	ck_assert_int_eq(json_int_at(profile, "functions/0/samples"), count * 3 / 4);
	ck_assert_int_eq(json_int_at(profile, "threads/0/functions/1/samples"), count / 4);
	ck_assert_int_eq(json_int_at(profile, "functions_by_total/1/total"),
			 json_int_at(profile, "weight"));
}
