/* ftrace text in its several layouts. */
#include "parser/text/scan.h"
#include "tests/support/scene.h"

static void write_text(const char *text)
{
	write_file(TRACE, text, strlen(text));
}

TEST(every_column_layout)
{
	write_text(
		"# tracer: nop\n#\n"
		"    old-1   [000] 10.000001: 0: one\n"
		"   <...>-2 (-----) [001] ...1 10.000002: tracing_mark_write: two\n"
		" a b-[3] c-3     (      9) [002] dN.2. 10.000003: tracing_mark_write:  three\n"
		"x-4 [0] 1.0 y-4     [003]    10.000000004: print:                tracing_mark_write: four\n"
		"inst:        trace-cmd-5     [000]    10.000005: print:                 ip=tracing_mark_write buf=five\n"
		"  sh-6  [000]    10.000006: print:                0xffff00000819ff24s: six: 6\n");
	ck_assert_str_eq(
		columns_of(export_table(TRACE, "messages"), "ts_ns pid tid thread text"),
		"10000001000||1|old|one\n10000002000||2||two\n10000003000|9|3|a b-[3] c| three\n"
		"10000000004||4|x-4 [0] 1.0 y|four\n10000005000||5|trace-cmd|five\n10000006000||6|sh|six: 6\n");
}

TEST(a_marker_s_writer_may_have_its_offset_or_address)
{
	write_text(" a-1 [000] 1.0: tracing_mark_write+0x77/0x120: B|1|zone: one\n"
		   " a-1 [000] 2.0: tracing_mark_write <ffffffff8120a0c7>: E\n");
	assert_rows("zones", "name complete", "zone: one|1\n");
}

TEST(switches_in_three_spellings_with_awkward_names)
{
	write_text(
		"  <idle>-0 [000] d..2 1.000001: sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=a x=1 next_pid=5 next_prio=98\n"
		"   a x=1-5 [000] 1.000002: sched_switch:  a x=1:5 [98] R+ ==> k/2:1 [x]:6 [120]\n"
		"   <...>-6 [000] 1.000004: sched_switch:   prev_comm=k/2:1 [x] prev_pid=6 prev_prio=120 prev_state=2 next_comm=b next_pid=7 next_prio=-1\n"
		"       b-7 [000] d.h2 1.000005: sched_waking: comm=k/2:1 [x] pid=6 prio=120 target_cpu=000\n"
		"       b-7 [000] d..2 1.000007: sched_switch: prev_comm=b prev_pid=7 prev_prio=-1 prev_state=D|K ==> next_comm=swapper/0 next_pid=0 next_prio=120\n");
	assert_rows(
		"sched", "thread prio dur_ns end_state",
		"a x=1|98|1000|runnable\nk/2:1 [x]|120|2000|uninterruptible\nb|-1|3000|uninterruptible\n");
	assert_contains(rows_of(TRACE, "states", "tid state waker_tid woken_by"),
			"6|uninterruptible||hardirq\n");
}

TEST(unreadable_lines_are_counted_and_headings_are_not)
{
	struct result result;

	write_text(format("\xef\xbb\xbfversion = 6\r\nCPU 1 is empty\r\ncpus=4\r\n\r\n"
			  " a-1 [000] 1.5: tracing_mark_write: B|1|zone\r\n"
			  "garbage\r\n%0300000d\r\n"
			  " a-1 [000] 1.6: <stack trace>\r\n => schedule\r\n"
			  " a-1 [000] 2.0: tracing_mark_write: E",
			  0));
	assert_rows("zones", "name dur_ns", "zone|500000000\n");
	result = run("tracemark info --json " TRACE);
	assert_contains(result.err, "2 lines could not be read; the first is line 6");
	ck_assert_int_eq(json_int_at(parse_json(result.out), "cpus"), 4);
	ck_assert_int_eq(json_int_at(parse_json(result.out), "events_by_name/kernel_stack"), 1);
}

TEST(lines_may_end_in_spaces_or_a_carriage_return)
{
	write_text(
		"# tracer: nop\r a-1 [000] 1.5: tracing_mark_write: B|1|zone \r a-1 [000] 2.0: tracing_mark_write: E \r");
	assert_rows("zones", "name complete", "zone|1\n");
}

TEST(one_file_may_mix_line_endings)
{
	write_text("# tracer: nop\n a-1 [000] 1.5: 0: B|1|a\r a-1 [000] 2.0: 0: E\r\n"
		   " a-1 [000] 2.5: 0: B|1|b\n a-1 [000] 3.0: 0: E\n");
	assert_rows("zones", "name complete", "a|1\nb|1\n");
}

TEST(a_crlf_across_two_chunks_ends_one_line)
{
	const char *first = " a-1 [000] 1.5: 0: B|1|a\r\n#";

	write_text(
		format("%s%*s\r\ngarbage\r\n", first, SCAN_TEXT_SIZE - 1 - (int)strlen(first), ""));
	assert_contains(run("tracemark info " TRACE).err, "the first is line 3");
}

TEST(a_marker_s_html_does_not_make_a_page)
{
	write_text(" a-1 [000] 1.5: 0: got\n<html>\n");
	assert_rows("messages", "text", "got\n");
}

TEST(losses_in_the_kernel_s_words)
{
	write_text("# entries-in-buffer/entries-written: 4/10   #P:2\n"
		   " a-1 [001] 1.0: other: x\n"
		   " a-1 [000] 2.0: tracing_mark_write: B|1|zone\n"
		   " a-1 [000] 3.0: tracing_mark_write: E\n"
		   "CPU:1 [LOST 7 EVENTS]\n"
		   " a-1 [001] 4.0: other: x\n");
	assert_rows("gaps", "start_ns dur_ns cpu lost", "|||6\n1000000000|3000000000|1|7\n");
	assert_rows("zones", "complete", "0\n");
}

TEST(drivers_own_print_formats)
{
	write_text(
		" g-5 [0] 1.000001: amdgpu_cs_ioctl: sched_job=9, timeline=gfx_0.0.0, context=41, seqno=3, ring_name=gfx_0.0.0, num_ibs=1\n"
		" g-5 [0] 1.000002: drm_sched_job: entity=00000000aa, id=9, fence=000000001f, ring=gfx_0.0.0, job count:0, hw job count:0\n"
		" k-6 [0] 1.000003: drm_run_job: entity=00000000aa, id=9, fence=000000001f, ring=gfx_0.0.0, job count:0, hw job count:1\n"
		" k-6 [0] 1.000004: drm_sched_process_job: fence=000000001e signaled\n"
		" k-6 [0] 1.000005: drm_sched_process_job: fence=000000001f signaled\n"
		" g-5 [0] 1.000011: drm_sched_job_queue: dev=0000:03:00.0, fence=8:2, ring=sdma0, job count:0, hw job count:0, client_id:4\n"
		" k-6 [0] 1.000012: drm_sched_job_run: dev=0000:03:00.0, fence=8:2, ring=sdma0, job count:0, hw job count:1, client_id:4\n"
		" k-6 [0] 1.000015: drm_sched_job_done: fence=8:2 signaled\n"
		" g-5 [0] 1.000021: i915_request_queue: dev=1, engine=2:1, ctx=70, seqno=4, flags=0x0\n"
		" g-5 [0] 1.000022: i915_request_in: dev=1, engine=2:1, ctx=70, seqno=4, prio=0, port=0\n"
		" g-5 [0] 1.000026: i915_request_out: dev=1, engine=2:1, ctx=70, seqno=4, completed?=1\n"
		" k-6 [0] 1.000031: v3d_submit_cl: dev=0, RCL, seqno=12, 0x00001000..0x00002000\n"
		" k-6 [0] 1.000036: v3d_rcl_irq: dev=0, seqno=12\n"
		" g-5 [0] 1.000041: msm_gpu_submit: id=3 pid=5 ring=0 bos=1 cmds=1\n"
		" k-6 [0] 1.000042: msm_gpu_submit_flush: id=3 pid=5 ring=0:77 ticks=1000\n"
		" k-6 [0] 1.000059: msm_gpu_submit_retired: id=3 pid=5 ring=0:77 elapsed=6000 ns mhz=800 start=1096 end=1211\n"
		" k-6 [0] 1.000060: intel_crtc_flip_done: dev 0000:00:02.0, pipe B, frame=5, scanline=1\n");
	assert_rows(
		"gpu", "device queue context seqno tid dur_ns",
		"|gfx_0.0.0|41|3|5|2000\n0000:03:00.0|sdma0|8|2|5|3000\n1|vcs1|70|4|5|4000\n0|v3d_render||12||5000\n|ring0||77|5|6000\n");
	assert_rows("flips", "display", "1\n");
}
