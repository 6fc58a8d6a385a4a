/* Names, text, values and colours on zones, colours on messages, units, and threads' names. */
#include "tests/libmarker/annotations/annotated.h"

static void write_annotated_markers(void)
{
	write_markers("5 1 before any zone\t[tm t]\n"
		      "6 1 \t[tm v 1]\n"
		      "10 1 outer\t(begin_ctx=4000000001) [tm z a.c:1]\n"
		      "11 1 =first, \"quoted\"\t[tm t]\n"
		      "12 2 other\t(begin_ctx=4000000001) [tm z a.c:3]\n"
		      "20 1 inner\t(begin_ctx=4000000002) [tm z a.c:2]\n"
		      "21 1 renamed\t[tm n]\n"
		      "22 1 \t[tm v 5]\n"
		      "23 1 \t[tm v -9223372036854775807]\n"
		      "24 1 \t[tm k 0000ff]\n"
		      "30 1 (end_ctx=4000000002)\n"
		      "31 1 second\t[tm t]\n"
		      "32 2 \t[tm v 4]\n"
		      "33 2 (end_ctx=4000000001)\n"
		      "40 1 (end_ctx=4000000001)\n"
		      "50 1 warning\t[tm M ff8000]\n"
		      "60 1 heap: 3\t[tm c MB]\n"
		      "61 1 heap: 6\t[tm c MB]\n"
		      "62 3 heap: 1\t[tm c]\n");
}

TEST(notes_belong_to_the_innermost_zone_of_their_thread)
{
	write_annotated_markers();
	assert_rows("zones", "name self_ns text value color",
		    "outer|20|'=first, \"quoted\"\nsecond||\n"
		    "other|21||4|\n"
		    "renamed|10||-9223372036854775807|#0000ff\n");
	assert_rows("messages", "text color", "before any zone|\nwarning|#ff8000\n");
	assert_rows("counters", "name value unit", "heap|3|MB\nheap|6|MB\nheap|1|\n");
	assert_same_as_text("zones", "name text value color");
}

TEST(notes_are_arguments_in_the_json)
{
	json_t *export;

	write_annotated_markers();
	export = export_json(TRACE);
	assert_viewable(export);
	ck_assert_str_eq(json_string_at(events_like(export, "X", "outer"), "0/args/text"),
			 "=first, \"quoted\"\nsecond");
	ck_assert_int_eq(json_int_at(events_like(export, "X", "other"), "0/args/value"), 4);
	ck_assert_int_eq(json_int_at(events_like(export, "X", "other"), "0/args/line"), 3);
	ck_assert_str_eq(json_string_at(events_like(export, "X", "renamed"), "0/args/value"),
			 "-9223372036854775807");
	ck_assert_str_eq(json_string_at(events_like(export, "X", "renamed"), "0/args/color"),
			 "#0000ff");
	ck_assert_str_eq(json_string_at(events_like(export, "i", "warning"), "0/args/color"),
			 "#ff8000");
	ck_assert_int_eq(json_int_at(events_like(export, "C", ""), "1/args/heap (MB)"), 6);
}

TEST(the_report_sums_up_plots_values_and_colours)
{
	json_t *report;

	write_annotated_markers();
	report = summary_of("report");
	ck_assert_uint_eq(json_array_size(json_at(report, "plots")), 2);
	ck_assert_int_eq(json_int_at(report, "plots/0/count"), 2);
	ck_assert_int_eq(json_int_at(report, "plots/0/min"), 3);
	ck_assert_double_eq(json_real_value(json_at(report, "plots/0/mean")), 4.5);
	ck_assert_int_eq(json_int_at(report, "plots/0/max"), 6);
	ck_assert_str_eq(json_string_at(report, "plots/0/unit"), "MB");
	ck_assert_str_eq(json_string_at(report, "zone_values/0/name"), "other");
	ck_assert_int_eq(json_int_at(report, "zone_values/0/max"), 4);
	ck_assert_str_eq(json_string_at(report, "message_colors/0/color"), "#ff8000");
	assert_contains(output_of("tracemark report " TRACE), "4.50");
}

TEST(text_survives_the_sort_on_disk)
{
	struct datgen *gen = plain_trace();
	const int count = 40000;
	struct table zones;

	for (int i = 0; i < count; i++) {
		datgen_marker(gen, 10 * (uint64_t)i + 1, 1,
			      "z\t(begin_ctx=4000000001) [tm z a.c:1]");
		datgen_marker(gen, 10 * (uint64_t)i + 2, 1, "%0*d\t[tm t]", 1 + i % 600, i);
		datgen_marker(gen, 10 * (uint64_t)i + 3, 1, "(end_ctx=4000000001)");
	}
	datgen_save(gen, TRACE);
	zones = export_table(TRACE, "zones");
	ck_assert_uint_eq(zones.rows, count);
	for (int i = 0; i < count; i += 997)
		ck_assert_str_eq(cell(zones, (size_t)i, "text"), format("%0*d", 1 + i % 600, i));
}

TEST(a_given_name_outlasts_the_kernels_until_an_exec)
{
	struct datgen *gen = plain_trace();

	datgen_define(gen, "sched", "sched_process_exec", "s32 pid");
	for (int tid = 1; tid <= 2; tid++) {
		datgen_marker(gen, 10 * (uint64_t)tid, tid, "hello");
		datgen_marker(gen, 10 * (uint64_t)tid + 1, tid,
			      "a name of more than 15 bytes, x=1\t[tm T]");
		datgen_marker(gen, 10 * (uint64_t)tid + 2, tid, "(end_ctx=1)");
	}
	datgen_at(gen, 30, 0, 2);
	datgen_define(gen, "task", "task_rename", "s32 pid,comm newcomm");
	datgen_event(gen, "task_rename", "1|a name of more");
	datgen_event(gen, "task_rename", "2|other");
	datgen_event(gen, "sched_process_exec", "2");
	datgen_save(gen, TRACE);
	assert_rows("messages", "thread", "a name of more than 15 bytes, x=1\nother\n");
}

TEST_LOOP_IF(a_program_annotates_its_markers, 2, needs_recording)
{
	json_t *info;

	output_of(RECORD " %s -- " ANNOTATED, MARKER_MODE(_i));
	assert_rows("zones", "thread name depth text value color",
		    "the main thread of the game|load forest|0|12 trees||\n"
		    "the main thread of the game|mesh|1||-7|#00ff80\n");
	assert_rows("messages", "text color", "late by 3|#ff0000\n");
	assert_contains(rows_of(TRACE, "counters", "name value unit"), "heap|2.5|MB\n");
	info = summary_of("info");
	ck_assert_str_eq(json_string_at(info, "program_facts/0/key"), "version");
	ck_assert_str_eq(json_string_at(info, "program_facts/0/value"), "1.2 max=3");
}
