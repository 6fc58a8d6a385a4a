/* Depth, self time and overlap, however late and in whatever dialect zones arrive. */
#include <inttypes.h>
#include <stdlib.h>

#include "tests/support/scene.h"

TEST(a_parent_may_come_after_its_children)
{
	write_markers("20 1 first (lduration=-10)\n"
		      "25 1 B|1|second\n"
		      "28 1 deep (lduration=-2)\n"
		      "30 1 E\n"
		      "40 1 parent (lduration=-30)\n"
		      "50 1 touching (lduration=-10)\n"
		      "90 2 root (lduration=60 tid=1 offset=-90)\n");
	assert_rows("zones", "name depth self_ns",
		    "root|0|20\nparent|1|15\nfirst|2|10\nsecond|2|3\ndeep|3|2\ntouching|1|10\n");
	assert_viewable(export_json(TRACE));
}

TEST(a_parent_may_be_announced_before_its_children)
{
	json_t *export;

	write_markers(
		"100 1 parent (lduration=100)\n110 1 B|1|child\n150 1 E\n300 1 B|1|next\n310 1 E\n");
	assert_rows("zones", "name depth self_ns", "parent|0|60\nchild|1|40\nnext|0|10\n");
	export = export_json(TRACE);
	ck_assert_int_eq(json_int_at(events_like(export, "X", "child"), "0/tid"), 1);
	ck_assert_int_eq(json_int_at(events_like(export, "X", "parent"), "0/tid"), 1);
}

TEST(a_zone_that_overlaps_leaves_the_others_alone)
{
	json_t *export;

	write_markers("100 1 early (begin_ctx=1)\n"
		      "200 1 B|1|frame\n"
		      "300 1 B|1|work\n"
		      "400 1 E\n"
		      "450 1 (end_ctx=1)\n"
		      "500 1 inside (begin_ctx=2)\n"
		      "600 1 (end_ctx=2)\n"
		      "650 1 reaches back (lduration=-500)\n"
		      "700 1 late (begin_ctx=3)\n"
		      "800 1 E\n"
		      "850 1 B|1|next\n"
		      "860 1 E\n"
		      "900 1 (end_ctx=3)\n");
	assert_rows(
		"zones", "name depth self_ns",
		"early|0|350\nreaches back|0|500\nframe|0|400\nwork|1|100\ninside|1|100\nlate|0|200\nnext|0|10\n");
	export = export_json(TRACE);
	assert_viewable(export);
	ck_assert_int_eq(json_int_at(events_like(export, "X", "frame"), "0/tid"), 1);
	ck_assert_int_gt(json_int_at(events_like(export, "X", "late"), "0/tid"), 1 << 22);
}

TEST(an_async_zone_is_no_parent)
{
	write_markers(
		"10 1 S|1|load|1\n20 1 B|1|frame\n22 1 S|1|quick|2\n24 1 F|1|quick|2\n30 1 E\n40 1 F|1|load|1\n");
	assert_rows("zones", "name depth self_ns", "load|0|30\nframe|0|8\nquick|1|2\n");
}

TEST(zones_that_the_end_cuts_off_still_nest)
{
	write_markers(
		"10 1 B|1|outer\n20 1 inner\t(begin_ctx=4000000001) [tm z a.c:1]\n30 1 done (lduration=-5)\n50 2 last\n");
	assert_rows("zones", "name dur_ns depth complete",
		    "outer|40|0|0\ninner|30|1|0\ndone|5|2|1\n");
	ck_assert_int_eq(
		json_int_at(events_like(export_json(TRACE), "X", "outer"), "0/args/complete"), 0);
}

TEST(a_lost_end_does_not_deepen_later_zones)
{
	struct datgen *gen = plain_trace();

	datgen_marker(gen, 10, 1, "first\t(begin_ctx=4000000001) [tm z a.c:1]");
	datgen_lose(gen, 0, 1);
	datgen_marker(gen, 30, 1, "second\t(begin_ctx=4000000001) [tm z a.c:1]");
	datgen_marker(gen, 40, 1, "(end_ctx=4000000001)");
	datgen_save(gen, TRACE);
	assert_rows("zones", "name depth complete", "first|0|0\nsecond|0|1\n");
}

TEST(equal_times_keep_their_order)
{
	write_markers(
		"5000 1 B|1|a\n5000 1 B|1|b\n5000 1 E\n5000 1 B|1|c\n6000 1 E\n6000 1 E\n6000 1 B|1|d\n6000 1 E\n");
	assert_rows("zones", "name depth self_ns", "a|0|0\nb|1|0\nc|1|1000\nd|0|0\n");
	ck_assert_str_eq(
		output_of("tracemark export " TRACE
			  " | grep -o '\"ts.*\"name\":\".\"' | tr -d '\"'"),
		"ts:0.001,dur:0.001,name:b\nts:0.003,dur:0.997,name:c\nts:0.000,dur:1.001,name:a\nts:1.002,dur:0.001,name:d\n");
}

struct planted {
	int64_t start, length, self;
	int depth, style;
};

/* Random trees on three threads, each zone in a random dialect. Zone N is named "N". */
static struct planted *plant(uint64_t seed, int count)
{
	struct planted *zones = keep(calloc((size_t)count, sizeof(*zones)));
	struct datgen *gen = plain_trace();
	int stacks[3][12], depths[3] = { 0 }, made = 0;

	for (int64_t time = 1000; made < count || depths[0] || depths[1] || depths[2];) {
		const int thread = (int)random_below(&seed, 3);
		int *depth = &depths[thread];

		time += 1 + (int64_t)random_below(&seed, 50);
		datgen_at(gen, (uint64_t)time, (uint32_t)random_below(&seed, 2), thread + 1);
		if (made < count && (int)random_below(&seed, 11) >= *depth) {
			const int style = (int)random_below(&seed, 4);

			zones[made] =
				(struct planted){ .start = time, .depth = *depth, .style = style };
			if (style == 0)
				datgen_event(gen, "print", "%d\t(begin_ctx=%u) [tm z a.c:1]", made,
					     4000000001u + (unsigned)*depth);
			else if (style < 3)
				datgen_event(gen, "print",
					     style == 1 ? "B|1|%d" : "%d (begin_ctx=%d)", made,
					     *depth);
			stacks[thread][(*depth)++] = made++;
		} else if (*depth) {
			const int number = stacks[thread][--*depth];
			struct planted *zone = &zones[number];

			zone->self += zone->length = time - zone->start;
			if (*depth)
				zones[stacks[thread][*depth - 1]].self -= zone->length;
			if (zone->style == 3)
				datgen_event(gen, "print", "%d (lduration=-%" PRId64 ")", number,
					     zone->length);
			else
				datgen_event(gen, "print", zone->style == 1 ? "E" : "(end_ctx=%u)",
					     (zone->style ? 0 : 4000000001u) + (unsigned)*depth);
		}
	}
	datgen_save(gen, TRACE);
	return zones;
}

/* The last round is too large for memory, and goes through scratch files. */
TEST_LOOP(random_trees_come_back_whole, 9)
{
	const int count = _i == 8 ? 250000 : 400;
	const struct planted *zones = plant((uint64_t)_i, count);
	const struct table table = export_table(TRACE " --sort", "zones");

	ck_assert_int_eq(table.rows, count);
	for (size_t row = 0; row < table.rows; row++)
		if (number(table, row, "name") != (int64_t)row ||
		    number(table, row, "start_ns") != zones[row].start ||
		    number(table, row, "dur_ns") != zones[row].length ||
		    number(table, row, "self_ns") != zones[row].self ||
		    number(table, row, "depth") != zones[row].depth)
			ck_abort_msg("zone %zu differs", row);
	assert_lacks(output_of("tracemark export " TRACE " | grep thread_name || true"),
		     "overlapping");
}

TEST_LOOP(random_overlaps_stay_viewable, 10)
{
	struct datgen *gen = plain_trace();
	uint64_t seed = (uint64_t)_i, time = 10000;
	struct table table;
	json_t *export;

	for (int i = 0; i < 1500; i++) {
		static const char *const forms[] = { "B|1|b%d",
						     "E|%d",
						     "c (begin_ctx=%d)",
						     "(end_ctx=%d)",
						     "S|1|s|%d",
						     "F|1|s|%d",
						     "l (lduration=-%d0)",
						     "p (lduration=%d0)",
						     "o (lduration=77 offset=-%d00)" };

		time += random_below(&seed, 3) * random_below(&seed, 40);
		datgen_at(gen, time, 0, 1 + (int)random_below(&seed, 2));
		datgen_event(gen, "print", forms[random_below(&seed, 9)],
			     (int)random_below(&seed, 8));
	}
	datgen_save(gen, TRACE);

	table = export_table(TRACE, "zones");
	for (size_t row = 0; row < table.rows; row++)
		if (number(table, row, "self_ns") < 0 ||
		    number(table, row, "self_ns") > number(table, row, "dur_ns"))
			ck_abort_msg("row %zu has an impossible self time", row);
	export = export_json(TRACE);
	assert_viewable(export);
	ck_assert_int_eq(json_array_size(events_like(export, "X", NULL)), table.rows);
}

TEST(exec_and_exit_cut_off_a_thread_s_zones)
{
	struct datgen *gen = plain_trace();

	datgen_define(gen, "sched", "sched_process_exec", "str filename,s32 pid,s32 old_pid");
	datgen_define(gen, "sched", "sched_process_exit", "comm comm,s32 pid,s32 prio");
	play(gen, "100 0 5 print launch\t(begin_ctx=4000000001) [tm z a.c:1]\n"
		  "110 1 7 print B|6|second thread\n"
		  "200 0 5 sched_process_exec game|5|5\n210 1 6 sched_process_exec game|6|7\n"
		  "300 0 5 print B|5|main\n310 0 5 print B|5|quit\n"
		  "400 0 5 sched_process_exit game|5|120\n900 0 9 print later\n");
	assert_rows("zones", "name dur_ns depth complete",
		    "launch|100|0|0\nsecond thread|100|0|0\nmain|100|0|0\nquit|90|1|0\n");
}

TEST(recursion_counts_each_moment_once)
{
	json_t *walk;

	write_markers(
		"0 1 frame\t[tm f]\n0 1 B|1|walk\n10 1 B|1|step\n20 1 B|1|walk\n30 2 B|1|walk\n"
		"35 2 E\n80 1 E\n90 1 E\n100 1 E\n100 1 frame\t[tm f]\n");
	walk = json_at(parse_json(output_of("tracemark report --json " TRACE)), "zones/0");
	ck_assert_int_eq(json_int_at(walk, "total_ns"), 105);
	ck_assert_int_eq(json_int_at(walk, "mean_ns"), 55);
	ck_assert_int_eq(
		run("tracemark report --fail-if 'zone:walk.per_frame>105ns' "
		    "--fail-if 'zone:walk.total>105ns' --fail-if 'zone:walk.total<105ns' " TRACE)
			.status,
		0);
}
