/* The kernel's events in Perfetto's bundles. */
#include "tests/parser/perfetto/perfetto.h"

#define BUNDLE(cpu, fields) "1{10:2 1{1:" #cpu " " fields "}}\n"
#define EVENT(time, tid, payload) "2{1:" #time " 2:" #tid " " payload "} "
#define MARKER(time, tid, text) EVENT(time, tid, "3{2:'" text "\n'}")
#define SWITCH(time, from, state, to) \
	EVENT(time, from,             \
	      "4{1:'t" #from "' 2:" #from " 3:120 4:" #state " 5:'t" #to "' 6:" #to " 7:110}")

TEST(bundles_out_of_order_give_stays_and_zones)
{
	write_pftrace(BUNDLE(1, SWITCH(300, 0, 0, 7) MARKER(310, 7, "E|7") SWITCH(400, 7, 2, 0))
			      BUNDLE(0, SWITCH(100, 0, 0, 7) MARKER(150, 7, "B|7|load")
						SWITCH(200, 7, 1, 0)));
	assert_pftrace("sched", "start_ns dur_ns cpu tid prio end_state",
		       "100|100|0|7|110|sleeping\n300|100|1|7|110|uninterruptible\n");
	assert_pftrace("zones", "start_ns dur_ns thread name", "150|160|t7|load\n");
	assert_contains(rows_of(PFTRACE, "events", "event fields"), "ftrace:print|buf=B|7|load\n");
	ck_assert_str_eq(
		json_string_at(parse_json(output_of("tracemark info --json " PFTRACE)), "format"),
		"perfetto");
}

TEST(compact_scheduling_knows_who_was_on_the_cpu)
{
	write_pftrace(BUNDLE(0, "4{5:'swapper' 5:'game' 5:'audio' 1[100 100 50 50] 2[0 1 0 1] "
				"3[7 0 8 0] 4[120 120 -1 120] 6[1 0 2 0] "
				"7[150 110] 8[8 7] 9[0 0] 10[120 120] 11[2 1] 12[1 9]}"));
	assert_pftrace("sched", "start_ns dur_ns thread prio complete",
		       "100|100|game|120|0\n250|50|audio|-1|1\n");
	ck_assert_str_eq(columns_of(rows_where(export_table(PFTRACE " --sort", "states"), "state",
					       "runnable"),
				    "start_ns thread waker_tid woken_by"),
			 "150|audio|7|thread\n260|game||hardirq\n");
}

/* Perfetto has no message for amdgpu's events, so it writes them in one of two generic ways. */
TEST_LOOP(generic_events_reach_the_drivers_decoders, 2)
{
	static const char *const submits[] = {
		EVENT(100, 7,
		      "327{1:'amdgpu_cs_ioctl' 2{1:'timeline' 3:'gfx'} 2{1:'context' 5:4} 2{1:'seqno' 5:9}}")
			EVENT(120, 3,
			      "327{1:'amdgpu_sched_run_job' 2{1:'timeline' 3:'gfx'} 2{1:'context' 5:4} 2{1:'seqno' 5:9}}"),
		EVENT(100, 7, "65536{1:'gfx' 2:4 3:9}") EVENT(
			120, 3,
			"65537{1:'gfx' 2:4 3:9}") "11{1:65536 3:'amdgpu' 2{1:'amdgpu_cs_ioctl' 2{1:'timeline' 3:1 5:9} 2{1:'context' 3:2 5:4} 2{1:'seqno' 3:3 5:4}}}"
						  "11{1:65537 3:'amdgpu' 2{1:'amdgpu_sched_run_job' 2{1:'timeline' 3:1 5:9} 2{1:'context' 3:2 5:4} 2{1:'seqno' 3:3 5:4}}}",
	};

	write_pftrace(
		format(BUNDLE(0, "%s" EVENT(500, 0, "416{1:4 2:'drm_sched' 3:9 4:'gfx'}")
					 EVENT(600, 0, "409{1:0 3:77}") EVENT(700, 0, "9999{1:1}")),
		       submits[_i]));
	assert_pftrace("gpu", "start_ns dur_ns queue tid submit_ns status",
		       "120|380|gfx|7|100|done\n");
	assert_pftrace("vblanks", "ts_ns display seq", "600|0|77\n");
	assert_contains(rows_of(PFTRACE, "events", "event"), "unknown_9999\n");
}

TEST(a_field_that_the_kernel_lacked_is_absent)
{
	write_pftrace(BUNDLE(0, EVENT(100, 7, "236{2:'sh' 3:'renamed'}") MARKER(200, 7, "hello")));
	assert_pftrace("messages", "thread text", "renamed|hello\n");
}

TEST(process_trees_name_processes_in_full)
{
	write_pftrace(
		"1{8:50 10:3 2{1{1:5 3:'com.example.longname' 3:'--secret'} 1{1:9 3:'/usr/bin/tool'}"
		" 2{1:6 2:'RenderThread' 3:5}}}" BUNDLE(
			0, EVENT(90, 5, "236{1:5 3:'xample.longname'}") MARKER(100, 6, "a")
				   MARKER(200, 9, "b")));
	assert_pftrace("messages", "pid thread process",
		       "5|RenderThread|com.example.longname\n9|tool|tool\n");
}

TEST(other_ftrace_clocks_are_put_on_the_traces)
{
	write_pftrace(
		"1{10:1 6{1{1:6 2:5000} 1{1:5 2:1000}}}" BUNDLE(0, "5:4 " MARKER(1100, 7, "raw"))
			BUNDLE(1, "5:3 6:300 7:9000 " MARKER(250, 7, "local")));
	assert_pftrace("messages", "ts_ns text", "5100|raw\n8950|local\n");
}

TEST(the_losses_that_a_file_reports_are_gaps)
{
	write_pftrace(
		"1{10:2 34{1:1 2{1:0 3:10}}}" BUNDLE(0, "10:0 " MARKER(100, 7, "B|7|a")) BUNDLE(
			1, "10:90 " MARKER(150, 8,
					   "late")) BUNDLE(0,
							   "3:1 10:100 " MARKER(
								   300, 7,
								   "E|7")) BUNDLE(0,
										  "10:300 " MARKER(
											  400, 7,
											  "whole"))
			BUNDLE(0,
			       "10:450 " MARKER(
				       500, 7,
				       "after a lost bundle")) "1{10:2 34{1:2 2{1:0 3:52}}} 1{10:1 35{1{18:3}}}");
	assert_pftrace("gaps", "start_ns dur_ns cpu lost reason",
		       "|||42|overrun\n||||dropped\n100|50|1||late-start\n100|200|0||overrun\n"
		       "400|100|0||dropped\n");
	assert_pftrace("zones", "name complete", "a|0\n");
}

TEST(a_dropped_packet_is_no_loss_if_it_is_the_first)
{
	write_pftrace("1{10:2 42:1 1{1:0 " MARKER(100, 7, "a") "}}" BUNDLE(
		0, MARKER(200, 7, "b")) "1{10:2 42:1 1{1:0 " MARKER(300, 7, "c") "}}");
	assert_pftrace("gaps", "start_ns dur_ns cpu reason", "200|100|0|dropped\n");
}

TEST_IF(real_perfetto_traces_give_the_right_answers, needs_real_pftraces)
{
	const struct result result = run("python3 " SOURCE_DIR "/../shared/check-traces "
					 "\"$(command -v tracemark)\" '*.pftrace'");

	ck_assert_msg(result.status == 0, "%.2000s", result.out);
}
