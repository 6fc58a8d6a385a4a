/* A real recording's tables, against what the program did and what trace-cmd reads. */
#include <string.h>

#include "common/memory.h"
#include "tests/recorder/live.h"
#include "tests/support/table.h"

static struct table record_table(const char *command, const char *name)
{
	output_of(RECORD " -b 4096 -- %s", command);
	return export_table("trace.dat --sort", name);
}

static void check_zone(struct table zones, const char *name, size_t count, const char *thread,
		       const char *macro)
{
	const struct table rows = rows_where(zones, "name", name);

	ck_assert_uint_eq(rows.rows, count);
	ck_assert_uint_eq(rows_where(rows, "thread", thread).rows, count);
	ck_assert_uint_eq(rows_where(rows, "process", "game").rows, count);
	ck_assert_int_eq(column_sum(rows, "complete"), count);
	assert_contains(cell(rows, 0, "file"), "libmarker/examples/game.c");
	assert_contains(output_of("sed -n %sp " SOURCE_DIR "/libmarker/examples/game.c",
				  cell(rows, 0, "line")),
			macro);
}

static int64_t zone_sum(struct table zones, const char *name, const char *column)
{
	return column_sum(rows_where(zones, "name", name), column);
}

TEST_IF(the_example_gives_the_zones_that_it_ran, needs_recording)
{
	const struct table zones = record_table(GAME, "zones");
	const struct table counters = export_table("trace.dat", "counters");

	ck_assert_uint_eq(zones.rows, 8 * 60 + 1);
	check_zone(zones, "update", 60, "game", "ZONE(\"update\")");
	check_zone(zones, "physics", 60, "game", "BEGIN(\"physics\")");
	check_zone(zones, "load level", 1, "game", "ZONE(\"load level\")");
	check_zone(zones, "draw scene", 60, "render", "ZONEF(");
	check_zone(zones, "queued for render", 60, "game", "BEGIN_CTX(");
	check_zone(zones, "wait for vsync", 60, "game", "DURATION(");

	ck_assert_int_eq(zone_sum(zones, "update", "depth"), 0);
	ck_assert_int_eq(zone_sum(zones, "physics", "depth"), 60);
	ck_assert_int_eq(zone_sum(zones, "draw shadows", "depth"), 60);
	ck_assert_int_ge(zone_sum(zones, "physics", "dur_ns"), 60 * 2000000);
	ck_assert_int_ge(zone_sum(zones, "load level", "dur_ns"), 25000000);
	ck_assert_int_eq(zone_sum(zones, "render", "dur_ns") - zone_sum(zones, "render", "self_ns"),
			 zone_sum(zones, "draw shadows", "dur_ns") +
				 zone_sum(zones, "draw scene", "dur_ns"));

	ck_assert_str_eq(columns_of(export_table("trace.dat", "messages"), "thread text"),
			 "game|level 2 has 28 enemies\n");
	ck_assert_uint_eq(rows_where(counters, "name", "enemies").rows, 60);
	for (size_t frame = 0; frame < 60; frame++)
		ck_assert_int_eq(number(rows_where(counters, "name", "enemies"), frame, "value"),
				 20 + frame % 16);
}

static char *sorted(const char *lines)
{
	write_file("lines", lines, strlen(lines));
	return output_of("LC_ALL=C sort lines");
}

/* Lines of "ns|cpu|tid|event|rest" from trace-cmd. */
#define TRACE_CMD_ROWS                                                                            \
	"trace-cmd report -t -R trace.dat | LC_ALL=C sed -nE 's/^.*-([0-9]+) +\\[0*([0-9]+)\\] +" \
	"([0-9]+)\\.([0-9]{9}): ([a-z_0-9]+): */\\3\\4|\\2|\\1|\\5|/p'"

TEST_IF(trace_cmd_agrees_on_every_event, needs_recording)
{
	const struct table events = record_table(GAME, "events");
	const char *rows = columns_of(events, "ts_ns cpu tid event");

	ck_assert_uint_gt(events.rows, 1000);
	write_file("rows", rows, strlen(rows));
	output_of("sed -E 's/[a-z_0-9]+://' rows | LC_ALL=C sort >ours; " TRACE_CMD_ROWS
		  " | cut -d'|' -f1-4 | LC_ALL=C sort | diff ours - >&2");
}

TEST_IF(every_stay_on_a_cpu_is_between_two_of_trace_cmds_switches, needs_recording)
{
	const struct table stays = rows_where(record_table(GAME, "sched"), "complete", "1");
	const char *expected =
		output_of(TRACE_CMD_ROWS
			  " | LC_ALL=C sed -nE 's/^([0-9]+)[|]([0-9]+)[|][0-9]+[|]sched_switch[|]"
			  ".*prev_pid=([0-9]+) .*next_pid=([0-9]+) .*/\\1 \\2 \\3 \\4/p' | "
			  "awk '$3 && tid[$2] == $3 { print since[$2] \"|\" $2 \"|\" $3 } "
			  "{ tid[$2] = $4; since[$2] = $1 }' | LC_ALL=C sort");

	ck_assert_uint_ge(rows_where(stays, "thread", "render").rows, 1);
	ck_assert(strcmp(sorted(columns_of(stays, "start_ns cpu tid")), expected) == 0);
}

TEST_IF(names_that_look_like_syntax_stay_names, needs_recording)
{
	static const char *const names[] = {
		"(end_ctx=4000000000)",
		"x (lduration=-5) tid=1",
		"B|1|atrace",
		"E",
		"tab\t[tm c]",
		"line\nbreak \\n",
		"a: 5",
		"[Compositor] Before flush",
		" spaces ",
		"caf\xc3\xa9, \"quoted\"",
	};
	const char *arguments = "";
	struct table zones, counters, messages;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		arguments = format("%s '%s'", arguments, names[i]);
	zones = record_table(format(SCENARIO " name %s", arguments), "zones");
	counters = programs_counters("trace.dat");
	messages = record_table(format(SCENARIO " say %s", arguments), "messages");
	ck_assert_uint_eq(zones.rows, ARRAY_SIZE(names));
	ck_assert_int_eq(column_sum(zones, "complete"), ARRAY_SIZE(names));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		ck_assert_str_eq(cell(zones, i, "name"), names[i]);
		ck_assert_str_eq(cell(counters, i, "name"), names[i]);
		ck_assert_str_eq(cell(messages, i, "text"), names[i]);
	}
}

TEST_IF(counters_keep_their_values, needs_recording)
{
	const char *counters;

	output_of("cc -I" SOURCE_DIR "/libmarker " SOURCE_DIR
		  "/tests/recorder/programs/every_macro.c");
	record_table("./a.out", "counters");
	counters = columns_of(programs_counters("trace.dat"), "name value");
	assert_contains(counters, "least|-9223372036854775808\n");
	assert_contains(counters, "|18446744073709551615\n");
	assert_contains(counters, "int|-1\nfloat|0.25\ntenth|0.1\n");
}

TEST_IF(zones_nest_across_libraries, needs_recording)
{
	ck_assert_str_eq(columns_of(record_table(SCENARIO " library " PLUGIN, "zones"),
				    "name depth complete"),
			 "main|0|1\nhelper|1|1\ninnermost|2|1\n");
}

TEST_IF(a_forked_child_is_a_process_of_its_own, needs_recording)
{
	const struct table zones = record_table(SCENARIO " forks", "zones");

	ck_assert_str_eq(columns_of(zones, "name depth complete process"),
			 "parent|0|1|scenario\ninnermost|0|1|scenario\n");
	ck_assert_int_ne(number(zones, 0, "pid"), number(zones, 1, "pid"));
	ck_assert_int_eq(number(zones, 1, "pid"), number(zones, 1, "tid"));
}

TEST_IF(the_file_tells_how_many_events_were_lost, needs_recording)
{
	json_t *info;

	output_of(RECORD " -b 16 --no-default-events -- " SCENARIO " overrun 20000");
	info = parse_json(output_of("tracemark info --json trace.dat"));
	ck_assert_int_gt(json_int_at(info, "lost_events"), 0);
	ck_assert_int_eq(json_int_at(info, "events") + json_int_at(info, "lost_events"), 20000);
}
