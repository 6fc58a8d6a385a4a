/* What the optional headers' markers become, from generated files. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/memory.h"
#include "tests/support/scene.h"

#define LOCK_COLUMNS "start_ns wait_ns hold_ns tid name shared holder_tid complete"
#define MS 1000000

static json_t *report(const char *options)
{
	return parse_json(output_of("tracemark report --json " TRACE " %s", options));
}

static void write_contention(void)
{
	write_markers("100 1 load\t(begin_ctx=4000000001) [tm z a.c:1]\n"
		      "110 1 assets\t[tm l a a0 10 a.c]\n"
		      "120 2 assets\t[tm l w a0 20 b.c]\n"
		      "130 3 assets\t[tm l a a0 0 ]\n"
		      "140 3 \t[tm l r a0]\n"
		      "200 1 \t[tm l r a0]\n"
		      "205 1 (end_ctx=4000000001)\n"
		      "210 2 assets\t[tm l a a0 20 b.c]\n"
		      "220 2 log\t[tm l a b0 21 b.c]\n"
		      "230 2 \t[tm l r a0]\n"
		      "900 2 \t[tm l r b0]\n");
}

TEST(a_wait_names_its_holder_and_where_that_took_the_lock)
{
	write_contention();
	assert_rows("locks", LOCK_COLUMNS,
		    "110|0|90|1|assets|0||1\n120|90|20|2|assets|0|1|1\n"
		    "130|0|10|3|assets|0||1\n220|0|680|2|log|0||1\n");
	assert_rows("locks",
		    "address zone file line holder_thread holder_zone holder_file holder_line",
		    "0xa0|load|a.c|10||||\n0xa0||b.c|20|game|load|a.c|10\n0xa0|||||||\n"
		    "0xb0||b.c|21||||\n");
	assert_rows("messages", "text", "");
	assert_same_as_text("locks", "start_ns wait_ns name file line");
	ck_assert_str_eq(rows_of(TRACE " --pid 3", "locks", "start_ns"), "130\n");
	ck_assert_str_eq(rows_of(TRACE " --from 115ns --to 118ns", "locks", "start_ns holder_tid"),
			 "120|1\n");
}

TEST(the_report_ranks_locks_by_waiting_and_not_by_holding)
{
	json_t *root;

	write_contention();
	root = report("");
	ck_assert_uint_eq(json_array_size(json_at(root, "locks")), 3);
	ck_assert_str_eq(json_string_at(root, "locks/0/name"), "assets");
	ck_assert_int_eq(json_int_at(root, "locks/0/wait_ns"), 90);
	ck_assert_int_eq(json_int_at(root, "locks/0/waits"), 1);
	ck_assert_int_eq(json_int_at(root, "locks/0/acquisitions"), 2);
	ck_assert_int_eq(json_int_at(root, "locks/0/hold_ns"), 110);
	ck_assert_str_eq(json_string_at(root, "lock_holders/0/thread"), "game");
	ck_assert_str_eq(json_string_at(root, "lock_holders/0/zone"), "load");
	ck_assert_str_eq(json_string_at(root, "lock_holders/0/location"), "a.c:10");
	assert_contains(output_of("tracemark report " TRACE), "a.c:10");
}

TEST(waits_and_holds_get_tracks_beside_their_thread)
{
	json_t *export, *wait;

	write_contention();
	export = export_json(TRACE);
	assert_viewable(export);
	wait = json_at(events_like(export, "X", "wait for assets"), "0");
	ck_assert_int_eq(event_ns(wait, "dur"), 90);
	ck_assert_int_eq(json_int_at(wait, "pid"), 1);
	ck_assert_str_eq(json_string_at(wait, "args/holder"), "game");
	ck_assert_uint_eq(json_array_size(events_like(export, "X", "hold assets")), 3);
	assert_contains(output_of("tracemark export " TRACE), "\"worker locks\"");
}

TEST(of_several_readers_the_longest_in_the_way_is_blamed)
{
	struct datgen *gen = plain_trace();

	datgen_marker(gen, 10, 1, "t\t[tm l A 1 0 ]");
	datgen_marker(gen, 20, 2, "t\t[tm l A 1 0 ]");
	datgen_marker(gen, 30, 3, "t\t[tm l w 1 0 ]");
	datgen_marker(gen, 35, 4, "t\t[tm l W 1 0 ]");
	datgen_marker(gen, 40, 1, "\t[tm l r 1]");
	datgen_marker(gen, 90, 2, "\t[tm l r 1]");
	datgen_marker(gen, 95, 3, "t\t[tm l a 1 0 ]");
	datgen_marker(gen, 97, 3, "\t[tm l r 1]");
	datgen_marker(gen, 98, 4, "t\t[tm l A 1 0 ]");
	datgen_marker(gen, 99, 4, "\t[tm l r 1]");
	datgen_save(gen, TRACE);
	assert_rows("locks", LOCK_COLUMNS,
		    "10|0|30|1|t|1||1\n20|0|70|2|t|1||1\n30|65|2|3|t|0|2|1\n35|63|1|4|t|1|3|1\n");
}

TEST(timeouts_recursion_conditions_and_holds_from_before_the_trace)
{
	write_markers("10 2 early\t[tm l w 1 0 ]\n"
		      "20 1 \t[tm l r 1]\n"
		      "21 2 early\t[tm l a 1 0 ]\n"
		      "22 2 \t[tm l r 1]\n"
		      "30 1 again\t[tm l c 2 0 ]\n"
		      "31 1 again\t[tm l a 2 0 ]\n"
		      "32 2 again\t[tm l w 2 0 ]\n"
		      "40 2 \t[tm l q 2]\n"
		      "41 1 \t[tm l r 2]\n"
		      "50 1 \t[tm l r 2]\n");
	assert_rows("locks", LOCK_COLUMNS,
		    "10|11|1|2|early|0|1|1\n30||20|1|again|0||1\n31|0|10|1|again|0||1\n"
		    "32|8||2|again|0|1|1\n");
	ck_assert_int_eq(json_int_at(report(""), "locks/1/hold_ns"), 20);
	ck_assert_int_eq(json_int_at(report(""), "locks/1/abandoned"), 1);
}

TEST(what_a_gap_hides_is_incomplete)
{
	struct datgen *gen = plain_trace();

	datgen_marker(gen, 10, 1, "a\t[tm l a 1 0 ]");
	datgen_marker(gen, 11, 1, "b\t[tm l a 2 0 ]");
	datgen_marker(gen, 12, 1, "p\t[tm a a 1 5 0 ]");
	datgen_lose(gen, 0, 3);
	datgen_marker(gen, 50, 2, "a\t[tm l a 1 0 ]");
	datgen_marker(gen, 51, 1, "b\t[tm l a 2 0 ]");
	datgen_marker(gen, 52, 1, "p\t[tm a a 2 7 0 ]");
	datgen_marker(gen, 60, 2, "\t[tm l r 1]");
	datgen_marker(gen, 61, 1, "\t[tm l r 2]");
	datgen_save(gen, TRACE);
	assert_rows("locks", "start_ns hold_ns complete", "10|40|0\n11|40|0\n50|10|1\n51|10|1\n");
	assert_rows("allocations", "size complete", "5|0\n7|1\n");
	ck_assert_int_eq(json_int_at(report(""), "leaks/0/uncertain"), 1);
}

TEST(a_thread_that_exits_stops_holding_and_waiting_but_stays_to_blame)
{
	struct datgen *gen = plain_trace();

	datgen_define(gen, "sched", "sched_process_exit", "comm comm,s32 pid");
	play(gen, "10 0 1 print m\t[tm l a 1 0 ]\n"
		  "20 0 1 sched_process_exit a|1\n"
		  "30 0 2 print m\t[tm l w 1 0 ]\n"
		  "50 0 2 sched_process_exit b|2\n"
		  "900 0 3 print later\n");
	assert_rows("locks", LOCK_COLUMNS, "10|0|10|1|m|0||0\n30|20||2|m|0|1|0\n");
	ck_assert_int_eq(json_int_at(report(""), "unfinished_waits/0/wait_ns"), 20);
}

static void write_allocations(void)
{
	write_markers("100 1 heap\t[tm a a 10 100 5 a.c]\n"
		      "110 1 heap\t[tm a a 20 900 6 a.c]\n"
		      "115 3 heap\t[tm a a 20 1 7 b.c]\n"
		      "120 2 heap\t[tm a f 20]\n"
		      "130 1 heap\t[tm a f 99]\n"
		      "140 1 heap\t[tm a a 20 50 5 a.c]\n"
		      "150 1 arena\t[tm a a 10 8 0 ]\n"
		      "160 1 arena\t[tm a a 10 4 0 ]\n"
		      "170 1 arena\t[tm a e]\n");
}

TEST(blocks_pair_within_their_pool_and_process)
{
	write_allocations();
	assert_rows("allocations", "start_ns dur_ns pid tid pool address size free_tid complete",
		    "100||1|1|heap|0x10|100||1\n110|10|1|1|heap|0x20|900|2|1\n"
		    "115||3|3|heap|0x20|1||1\n140||1|1|heap|0x20|50||1\n"
		    "150|10|1|1|arena|0x10|8||0\n160|10|1|1|arena|0x10|4|1|1\n");
	ck_assert_str_eq(rows_of(TRACE " --pid 1", "counters", "name value"),
			 "memory: heap|100\nmemory: heap|1000\nmemory: heap|100\nmemory: heap|150\n"
			 "memory: arena|8\nmemory: arena|4\nmemory: arena|0\n");
	ck_assert_uint_eq(count_of(output_of("tracemark export " TRACE), "{\"memory: heap"), 5);
}

TEST(the_report_has_the_peak_and_what_was_never_freed)
{
	json_t *root;

	write_allocations();
	root = report("");
	ck_assert_int_eq(json_int_at(root, "memory_pools/0/peak_bytes"), 1000);
	ck_assert_int_eq(json_int_at(root, "memory_pools/0/peak_after_ns"), 10);
	ck_assert_int_eq(json_int_at(root, "memory_pools/0/allocated_bytes"), 1050);
	ck_assert_int_eq(json_int_at(root, "memory_pools/0/unfreed_bytes"), 150);
	ck_assert_int_eq(json_int_at(root, "memory_pools/0/unmatched_frees"), 1);
	ck_assert_uint_eq(json_array_size(json_at(root, "leaks")), 2);
	ck_assert_int_eq(json_int_at(root, "leaks/0/blocks"), 2);
	ck_assert_str_eq(json_string_at(root, "leaks/0/location"), "a.c:5");
	assert_contains(output_of("tracemark report " TRACE), "heap     3  other\n");

	root = report("--pid 1 --from 25ns --to 35ns");
	ck_assert_uint_eq(json_array_size(json_at(root, "memory_pools")), 1);
	ck_assert_int_eq(json_int_at(root, "memory_pools/0/peak_bytes"), 100);
	ck_assert_int_eq(json_int_at(report("--from 12ns --to 14ns"), "memory_pools/0/peak_bytes"),
			 1000);
}

TEST(what_a_program_held_before_exec_is_no_longer_in_use)
{
	struct datgen *gen = plain_trace();

	datgen_define(gen, "sched", "sched_process_exec", "s32 pid,s32 old_pid");
	datgen_thread(gen, 1, 1, "game");
	datgen_thread(gen, 3, 3, "other");
	play(gen, "10 0 1 print a\t[tm a a 10 100 0 ]\n"
		  "11 0 1 print b\t[tm a a 10 5 0 ]\n"
		  "12 0 3 print a\t[tm a a 10 1 0 ]\n"
		  "20 0 1 sched_process_exec 1|1\n"
		  "30 0 1 print a\t[tm a a 10 60 0 ]\n"
		  "31 0 1 print a\t[tm a a 20 10 0 ]\n"
		  "40 0 1 sched_process_exec 1|1\n");
	assert_rows("allocations", "dur_ns size complete", "|100|1\n|5|1\n|1|1\n|60|1\n|10|1\n");
	assert_rows("counters", "ts_ns value",
		    "10|100\n11|5\n12|1\n20|0\n20|0\n30|60\n31|70\n40|0\n");
	ck_assert_int_eq(json_int_at(report(""), "memory_pools/0/peak_bytes"), 100);
}

/* Of 70 MB, only the part around a window would be read. */
TEST(a_window_of_a_large_file_knows_of_earlier_blocks_and_later_frees)
{
	struct datgen *gen = plain_trace();
	const char *padding = format("%0900d", 0);
	json_t *root;

	datgen_marker(gen, 1, 1, "heap\t[tm a a 10 1000 0 ]");
	for (uint64_t time = MS / 10; time < 8000 * (uint64_t)MS; time += MS / 10) {
		datgen_marker(gen, time, 1, "%s", padding);
		if (time == 4005 * (uint64_t)MS)
			datgen_marker(gen, time, 1, "heap\t[tm a a 20 24 0 ]");
	}
	datgen_marker(gen, 8000 * (uint64_t)MS, 1, "heap\t[tm a e]");
	datgen_save(gen, TRACE);
	root = report("--from 4s --to 4010ms");
	ck_assert_int_eq(json_int_at(root, "memory_pools/0/peak_bytes"), 1024);
	ck_assert_uint_eq(json_array_size(json_at(root, "leaks")), 0);
}

static void calibrate(struct datgen *gen, uint64_t time, uint64_t ticks, int period, int bits)
{
	datgen_marker(gen, time, 1,
		      "q\t[tm g c %" PRIx64 " %d000000000 %d %" PRIu64 " %" PRIu64 "]", ticks,
		      period, bits, time, time);
}

static void gpu_zone(struct datgen *gen, uint64_t time, const char *name, uint64_t begin,
		     uint64_t end)
{
	datgen_marker(gen, time, 1, "%s\t[tm g z %" PRIx64 " %" PRIx64 " q\\t 7 g.c]", name, begin,
		      end);
}

TEST(gpu_zones_nest_whatever_their_order)
{
	struct datgen *gen = plain_trace();
	json_t *export;

	gpu_zone(gen, 5000, "frame", 100, 200);
	calibrate(gen, 5001, 500, 10, 64);
	gpu_zone(gen, 5002, "second", 140, 200);
	gpu_zone(gen, 5003, "first", 100, 150);
	gpu_zone(gen, 5004, "inner", 110, 120);
	gpu_zone(gen, 5005, "next", 200, 210);
	datgen_save(gen, TRACE);
	assert_rows("gpu_zones", "start_ns dur_ns self_ns queue name depth file line interpolated",
		    "1001|1000|0|q|frame|0|g.c|7|0\n1001|500|400|q|first|1|g.c|7|0\n"
		    "1101|100|100|q|inner|2|g.c|7|0\n1401|600|600|q|second|1|g.c|7|0\n"
		    "2001|100|100|q|next|0|g.c|7|0\n");
	ck_assert_str_eq(rows_of(TRACE " --zone 'f*'", "gpu_zones", "name"), "frame\nfirst\n");
	ck_assert_int_eq(json_int_at(report(""), "gpu_zones/0/total_ns"), 1000);

	export = export_json(TRACE);
	assert_viewable(export);
	ck_assert_int_eq(json_int_at(export, "metadata/origin_ns"), 1001);
	ck_assert_int_eq(event_ns(json_at(events_like(export, "X", "inner"), "0"), "ts"), 100);
	ck_assert_int_eq(json_int_at(events_like(export, "X", "frame"), "0/tid"),
			 json_int_at(events_like(export, "X", "inner"), "0/tid"));
}

/* A counter that claims 10 ns, ticks every 10.1, and starts just before it wraps. */
static uint64_t drifting_ticks(uint64_t time, int bits)
{
	return (time * 10 / 101 - 200000000) & (UINT64_MAX >> (64 - bits));
}

static const int counter_widths[] = { 25, 32, 36, 64 };

TEST_LOOP(drift_and_wraps_cancel_over_a_long_run, ARRAY_SIZE(counter_widths))
{
	const int bits = counter_widths[_i];
	struct datgen *gen = plain_trace();
	struct table zones;

	/* Frames of 20 ms for a minute, with a calibration in one of fifty. */
	for (uint64_t frame = 0, time = 1000 * MS; frame < 3000; frame++, time += 20 * MS) {
		if (frame % 50 == 0)
			calibrate(gen, time, drifting_ticks(time, bits), 10, bits);
		gpu_zone(gen, time + 19 * MS, "pass", drifting_ticks(time + MS, bits),
			 drifting_ticks(time + 11 * MS, bits));
	}
	datgen_save(gen, TRACE);
	zones = export_table(TRACE " --sort", "gpu_zones");
	ck_assert_uint_eq(zones.rows, 3000);
	ck_assert_int_eq(column_sum(zones, "interpolated"), 2950);
	for (size_t i = 0; i < zones.rows; i++)
		if (llabs(number(zones, i, "start_ns") - (1001 + 20 * (int64_t)i) * MS) > 20 ||
		    llabs(number(zones, i, "dur_ns") - 10 * MS) > 20)
			ck_abort_msg("zone %zu is at %s", i, cell(zones, i, "start_ns"));
}

/* One reading is 4 ms late; or every reading from that one on, because the counter paused. */
TEST_LOOP(a_late_calibration_stretches_no_zone_but_a_lasting_step_is_followed, 2)
{
	struct datgen *gen = plain_trace();
	struct table zones;

	for (uint64_t frame = 0, time = 1000 * MS; frame < 10; frame++, time += 60 * MS) {
		const uint64_t behind = _i && frame >= 5 ? 4 * MS : 0;

		calibrate(gen, time + (!_i && frame == 5 ? 4 * MS : 0), time - behind, 1, 64);
		gpu_zone(gen, time + 30 * MS, "pass", time - behind + 10 * MS,
			 time - behind + 20 * MS);
	}
	datgen_save(gen, TRACE);
	zones = export_table(TRACE " --sort", "gpu_zones");
	for (size_t i = _i ? 6 : 0; i < 10; i++) {
		ck_assert_int_eq(number(zones, i, "start_ns"), (1010 + 60 * (int64_t)i) * MS);
		ck_assert_int_eq(number(zones, i, "dur_ns"), 10 * MS);
	}
}

TEST(a_counter_that_is_reset_starts_afresh)
{
	struct datgen *gen = plain_trace();

	calibrate(gen, 1000 * MS, 5000 * (uint64_t)MS, 1, 64);
	gpu_zone(gen, 1010 * MS, "before", 5001 * (uint64_t)MS, 5002 * (uint64_t)MS);
	calibrate(gen, 2000 * MS, 10 * MS, 1, 64);
	gpu_zone(gen, 2010 * MS, "after", 11 * MS, 13 * MS);
	datgen_save(gen, TRACE);
	assert_rows("gpu_zones", "start_ns dur_ns", "1001000000|1000000\n2001000000|2000000\n");
}

TEST(zones_of_a_queue_that_was_never_calibrated_have_no_times)
{
	write_markers("10 1 pass\t[tm g z 1 2 q\\t 0 ]\n");
	assert_rows("gpu_zones", "start_ns dur_ns name", "||pass\n");
	ck_assert_int_eq(json_int_at(report(""), "gpu_zones/0/uncalibrated"), 1);
	assert_contains(run("tracemark export " TRACE).err, "never calibrated");
}

TEST(a_run_of_calls_stands_apart_from_the_zones_around_it)
{
	write_markers("100 2 outer\t(begin_ctx=4000000001) [tm z a.c:1]\n"
		      "110 2 dot\t[tm h b f0 9 v.c]\n"
		      "190 2 (end_ctx=4000000001)\n"
		      "300 1 \t[tm h e f0 50 1234]\n"
		      "310 2 dot\t[tm h b f0 9 v.c]\n"
		      "320 1 \t[tm h e f8 5 5]\n");
	assert_rows(
		"zones", "start_ns dur_ns self_ns tid name depth line calls complete",
		"100|90|90|2|outer|0|1||1\n110|50|50|2|dot|0|9|1234|1\n310|0|0|2|dot|0|9|1|0\n");
	ck_assert_int_eq(json_int_at(report(""), "calls/0/calls"), 1235);
	ck_assert_int_eq(json_int_at(events_like(export_json(TRACE), "X", "dot"), "0/args/calls"),
			 1234);
}

/* The survey only counts most markers of a thread that it knows. */
TEST(the_survey_finds_them_among_other_markers)
{
	struct datgen *gen = plain_trace();

	for (uint64_t i = 0; i < 4000; i++) {
		datgen_marker(gen, 5000 + 10 * i, 1, "chatter");
		if (i == 3000) {
			calibrate(gen, 35001, 35001, 1, 64);
			gpu_zone(gen, 35002, "early", 100, 200);
			datgen_marker(gen, 35003, 1, "m\t[tm l a 1 0 ]");
		}
	}
	datgen_save(gen, TRACE);
	ck_assert_int_eq(json_int_at(report(""), "locks/0/acquisitions"), 1);
	ck_assert_int_eq(json_int_at(export_json(TRACE), "metadata/origin_ns"), 100);
}

TEST(markers_that_are_malformed_are_messages)
{
	write_markers("1 1 a\t[tm l]\n2 1 b\t[tm l x 1]\n3 1 c\t[tm l a]\n4 1 d\t[tm a a 1]\n"
		      "5 1 e\t[tm a a 1 9223372036854775808]\n6 1 f\t[tm g c 1 0 64 1 1]\n"
		      "7 1 g\t[tm g c 1 1 65 1 1]\n8 1 h\t[tm g z 1 2 q]\n9 1 i\t[tm h e 1 1 0]\n");
	assert_rows("messages", "text", "a\nb\nc\nd\ne\nf\ng\nh\ni\n");
}

static uint64_t wild_number(uint64_t *seed)
{
	static const uint64_t edges[] = { 1, 2, 1000000000, INT64_MAX / 16, INT64_MAX, UINT64_MAX };

	return edges[random_below(seed, ARRAY_SIZE(edges))] - random_below(seed, 2);
}

static const char *wild_tag(uint64_t *seed)
{
	const uint64_t a = wild_number(seed), b = wild_number(seed), c = wild_number(seed);
	const int id = (int)random_below(seed, 3);

	switch (random_below(seed, 6)) {
	case 0:
		return format("a %c %x %" PRIu64, "aafe"[random_below(seed, 4)], id, a);
	case 1:
		return format("g c %" PRIx64 " %" PRIu64 " %d %" PRIu64 " 5", a, b, 1 + id * 31, c);
	case 2:
		return format("g z %" PRIx64 " %" PRIx64 " \"q\"\\t 1 ,", a, b);
	case 3:
		return format("h %c %x %" PRIu64 " 1", "be"[random_below(seed, 2)], id, a);
	default:
		return format("l %c %x 1 \"", "wWaAcqrr"[random_below(seed, 8)], id);
	}
}

TEST_LOOP(any_order_of_any_values_gives_well_formed_outputs, 3)
{
	struct datgen *gen = plain_trace();
	uint64_t seed = (uint64_t)_i + 1;

	for (uint64_t i = 1; i < 1500; i++)
		datgen_marker(gen, i * 30 * MS, 1 + (int)random_below(&seed, 4), "\"q\"\t[tm %s]",
			      wild_tag(&seed));
	datgen_save(gen, TRACE);
	ck_assert_uint_gt(export_table(TRACE, "locks").rows, 100);
	ck_assert_uint_gt(export_table(TRACE, "allocations").rows, 10);
	ck_assert_uint_gt(export_table(TRACE, "gpu_zones").rows, 100);
	ck_assert_str_eq(json_string_at(report(""), "locks/0/name"), "\"q\"");
	ck_assert_uint_gt(json_array_size(events_like(export_json(TRACE), "X", "hold \"q\"")), 50);
}
