/* `record --ring`, its triggers and its limits, on the real kernel. */
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/units.h"
#include "recorder/programs/protocol.h"
#include "tests/recorder/flight.h"

/* Saving runs ten steps below the recorder, and should not starve on a busy machine. */
#define RING "nice -n -10 " RECORD " -b 2048 --ring --after 20ms --cooldown 0"

/*
 * For a script that the recorder runs: `save N` asks for that snapshot, and waits for it. Each
 * takes at least one of the ring's slices.
 */
#define SCRIPT_HEAD                                                                \
	"await() { timeout 60 sh -c \"until [ -e $1 ]; do sleep 0.01; done\"; }\n" \
	"save() { kill -USR1 $PPID; await trace-00$1.dat; }\n"

static const char *const marker_modes[] = { "--markers text", "--markers batch" };

static const char *snapshots(void)
{
	return output_of("ls -A");
}

static struct table zones_named(const char *file, const char *name)
{
	return rows_where(export_table(file, "zones"), "name", name);
}

TEST_LOOP_IF(one_slow_frame_among_ten_thousand_gives_one_snapshot, ARRAY_SIZE(marker_modes),
	     needs_recording)
{
	struct table hitch, updates;

	output_of(RECORD " %s --ring --trigger 'frame>140ms' -- " HITCHES
			 " frames 7000 hitch 160 frames 2999",
		  marker_modes[_i]);
	ck_assert_str_eq(snapshots(), "trace-001.dat\n");
	hitch = zones_named("trace-001.dat", "load level");
	updates = zones_named("trace-001.dat", "update");
	ck_assert_uint_eq(hitch.rows, 1);
	ck_assert_int_eq(number(hitch, 0, "complete"), 1);
	ck_assert_int_ge(number(hitch, 0, "dur_ns"), 160 * NS_PER_MS);
	ck_assert_int_le(number(updates, 0, "start_ns"), number(hitch, 0, "start_ns") - NS_PER_S);
	ck_assert_int_gt(number(updates, updates.rows - 1, "start_ns"),
			 number(hitch, 0, "start_ns") + 400 * NS_PER_MS);
	ck_assert_str_eq(trigger_kinds("trace-001.dat"), "frame\n");
	assert_contains(output_of("tracemark info trace-001.dat"), "frame>140ms: frame ");
	assert_contains(output_of("trace-cmd report trace-001.dat"), "sched_switch");
	ck_assert_str_eq(output_of("stat -c %%a trace-001.dat"), "600\n");
}

TEST_LOOP_IF(a_hang_fires_once_and_before_its_end, 2 * ARRAY_SIZE(marker_modes), needs_recording)
{
	const struct result result =
		run("timeout 60 " RING " %s --trigger '%s' -- " HITCHES
		    " frames 5 hang trace-001.dat frames 5",
		    marker_modes[_i / 2], _i % 2 ? "frame>150ms" : "zone:stu*>150ms");

	ck_assert_int_eq(result.status, 0);
	ck_assert_str_eq(snapshots(), "trace-001.dat\n");
	assert_contains(result.err, "had not ended after");
	assert_contains(result.err, "in hitches ");
	ck_assert_str_eq(columns_of(zones_named("trace-001.dat", "stuck"), "complete"), "0\n");
}

TEST_LOOP_IF(a_zone_that_hangs_from_before_a_flood_of_names_is_in_a_snapshot,
	     ARRAY_SIZE(marker_modes), needs_recording)
{
	const char script[] =
		SCRIPT_HEAD HITCHES " frames 3 hitch 120 wait-in gate &\n"
				    "await gate.reached; " HITCHES " distinct 20000\n"
				    "save 1; save 2; save 3; echo >gate; wait; save 4\n";
	struct table zones;

	write_file("script", script, strlen(script));
	output_of(RING " %s --before 50ms -- sh script", marker_modes[_i]);
	zones = export_table("trace-003.dat", "zones");
	ck_assert_str_eq(columns_of(rows_where(zones, "name", "outer"), "thread depth complete"),
			 "hitches|0|0\n");
	ck_assert_str_eq(columns_of(rows_where(zones, "name", "blocked"), "thread depth complete"),
			 "hitches|1|0\n");
	/* Its end alone does not make it complete. A slow machine may have begun after that. */
	ck_assert_int_eq(column_sum(zones_named("trace-004.dat", "blocked"), "complete"), 0);
}

TEST_IF(a_request_that_comes_with_the_end_is_not_lost, needs_recording)
{
	run(RING " -- sh -c 'kill -STOP $PPID; kill -USR1 $PPID; kill -HUP $PPID; "
		 "kill -CONT $PPID; exec sleep 60'");
	ck_assert_str_eq(trigger_kinds("trace-001.dat"), "signal\n");
}

TEST_IF(ended_programs_slow_sets_and_other_names_trigger_nothing, needs_recording)
{
	const struct result result =
		run(RING " --no-default-events --trigger 'frame>200ms' --trigger 'zone:other>1ms' "
			 "--trigger message:absent -- sh -c '" HITCHES
			 " frames 5 hitch 5 say present slow-tick 300; " HITCHES " play 400'");

	ck_assert_int_eq(result.status, 0);
	assert_contains(result.err, "no snapshot");
	ck_assert_str_eq(snapshots(), "");
}

TEST_IF(a_program_that_is_slow_to_quit_is_no_hitch, needs_recording)
{
	output_of(RING " --after 1m --trigger 'frame>50ms' -- " HITCHES " frames 1 idle 250");
	ck_assert_str_eq(snapshots(), "");
}

TEST_IF(every_kind_of_trigger_is_named_in_its_file, needs_recording)
{
	const struct result result =
		run(RING " --trigger 'zone:load level>4ms' --trigger 'message:of mem' "
			 "--trigger event:signal:signal_generate -e signal_generate -f 'sig == 28' "
			 "-- " HITCHES
			 " hitch 5 until trace-001.dat say 'out of memory' until trace-002.dat "
			 "snapshot 'a\tb' until trace-003.dat signal 10 until trace-004.dat "
			 "signal 28 until trace-005.dat crash 11");
	static const char *const wanted[][2] = {
		{ "zone\n", "zone:load level>4ms: load level " },
		{ "message\n", "message:of mem: out of memory, in hitches " },
		{ "program\n", "TRACEMARK_SNAPSHOT: a\tb, in hitches " },
		{ "signal\n", "SIGUSR1" },
		{ "event\n", "event:signal:signal_generate: signal:signal_generate on CPU" },
		{ "crash\n", "the command died of SIGSEGV" },
	};

	ck_assert_int_eq(result.status, 139);
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		const char *file = format("trace-%03zu.dat", i + 1);

		ck_assert_str_eq(trigger_kinds(file), wanted[i][0]);
		assert_contains(json_string_at(triggers_of(file), "0/reason"), wanted[i][1]);
	}
	ck_assert_uint_eq(zones_named("trace-006.dat", "doomed").rows, 1);
	/* Snapshots overlap. */
	ck_assert_uint_eq(zones_named("trace-002.dat", "load level").rows, 1);
}

TEST_IF(a_crash_that_is_learnt_of_late_has_the_time_before_its_fault, needs_recording)
{
	const char script[] = SCRIPT_HEAD HITCHES " say early play 400 say late crash 11\n"
						  "save 1; save 2; save 3; save 4; exit 139\n";

	write_file("script", script, strlen(script));
	ck_assert_int_eq(run(RING " --before 50ms -- sh script").status, 139);
	ck_assert_str_eq(trigger_kinds("trace-005.dat"), "crash\n");
	ck_assert_uint_eq(zones_named("trace-005.dat", "doomed").rows, 1);
	ck_assert_str_eq(columns_of(export_table("trace-005.dat", "messages"), "text"), "late\n");
}

TEST_IF(frames_can_come_from_another_source, needs_recording)
{
	output_of(RING " --trigger 'frame>100ms' --frames set:autosave -- " HITCHES
		       " slow-tick 120");
	assert_contains(json_string_at(triggers_of("trace-001.dat"), "0/reason"),
			"a frame of autosave ");
}

TEST_LOOP_IF(a_snapshot_has_its_time_and_the_names_from_before_it, ARRAY_SIZE(marker_modes),
	     needs_recording)
{
	struct table updates;

	output_of(RING
		  " %s --before 100ms --sample -- " HITCHES
		  " introduce 'a name longer than the kernel keeps' say early burn 20 play 700 "
		  "say late burn 40 snapshot now until trace-001.dat",
		  marker_modes[_i]);
	updates = zones_named("trace-001.dat", "update");
	ck_assert_str_eq(columns_of(export_table("trace-001.dat", "messages"), "text"),
			 "late\nnow\n");
	ck_assert_str_eq(cell(updates, 0, "thread"), "a name longer than the kernel keeps");
	ck_assert_int_le(number(updates, 0, "start_ns"),
			 json_int_at(triggers_of("trace-001.dat"), "0/time_ns") - 95 * NS_PER_MS);
	assert_contains(output_of("tracemark info trace-001.dat"), "level");
	assert_contains(output_of("tracemark export trace-001.dat --format folded"), "burn");
}

TEST_IF(the_cool_down_defers_triggers_and_loses_none, needs_recording)
{
	struct table messages;

	output_of(RECORD " -b 2048 --before 50ms --after 0 --cooldown 1s -- " HITCHES
			 " snapshot a play 300 snapshot b play 150 snapshot c until trace-002.dat");
	ck_assert_str_eq(snapshots(), "trace-001.dat\ntrace-002.dat\n");
	messages = export_table("trace-002.dat", "messages");
	ck_assert_uint_eq(rows_where(messages, "text", "b").rows, 1);
	ck_assert_int_ge(
		json_int_at(parse_json(output_of("tracemark info --json trace-002.dat")), "end_ns"),
		json_int_at(triggers_of("trace-001.dat"), "0/time_ns") + NS_PER_S);
}

TEST_IF(a_cool_down_that_outlasts_the_ring_loses_no_trigger, needs_recording)
{
	/* The trigger and the time before it are in one slice, which the ring drops at once. */
	output_of(RING " --no-default-events --ring-size 1 --before 1ms --cooldown 1h -- " HITCHES
		       " snapshot a until trace-001.dat play 30 snapshot b play 3000");
	ck_assert_str_eq(snapshots(), "trace-001.dat\ntrace-002.dat\n");
	ck_assert_uint_eq(rows_where(export_table("trace-002.dat", "messages"), "text", "b").rows,
			  1);
}

TEST_IF(a_hitch_during_a_save_gets_the_next_snapshot, needs_recording)
{
	/* The saver cannot end while its message finds the pipe full. */
	output_of(
		"mkfifo log && exec 7<>log && { dd if=/dev/zero of=log oflag=nonblock bs=1k 2>/dev/null; "
		"(" AWAIT(
			"done") "; timeout 60 dd bs=64k count=1 <&7 >/dev/null 2>&1) & } && " RING
				" --before 20ms -- sh -c '" HITCHES
				" snapshot a until trace-001.dat "
				"snapshot b play 600; test ! -e trace-002.dat && touch done' 2>&7");
	assert_contains(json_string_at(triggers_of("trace-002.dat"), "0/reason"), ": b,");
	ck_assert_uint_eq(rows_where(export_table("trace-002.dat", "messages"), "text", "b").rows,
			  1);
}

TEST_IF(a_save_keeps_no_program_waiting_for_a_hang_up, needs_recording)
{
	struct pollfd peer = { socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), POLLIN, 0 };
	char ticket[TRACEMARK_TICKET_SIZE] = "";
	struct sockaddr_un address;
	socklen_t size;
	bool has_hung_up;

	output_of(
		"mkfifo log && exec 7<>log; dd if=/dev/zero of=log oflag=nonblock bs=1k 2>&-; (" RING
		" -- timeout 60 sh -c 'printenv TRACEMARK_RECORDER >ticket; exec " HITCHES
		" touch ready until go snapshot a until end'; touch ended) >&7 2>&7 & " AWAIT(
			"ready"));
	snprintf(ticket, sizeof(ticket), "%s", read_file("ticket", NULL));
	size = ticket_address(ticket, &address);
	/* It is accepted before the save, and speaks while the saver finds its pipe full. */
	has_hung_up = connect(peer.fd, (struct sockaddr *)&address, size) == 0 &&
		      run("touch go; " AWAIT("trace-001.dat")).status == 0 &&
		      send(peer.fd, "", 1, MSG_NOSIGNAL) == 1 && poll(&peer, 1, 10000) == 1;
	close(peer.fd);
	output_of("touch end; dd if=log bs=64k count=1 >/dev/null 2>&1; " AWAIT("ended"));
	ck_assert(has_hung_up);
}

TEST_IF(the_limit_holds_programs_back_and_no_file_is_overwritten, needs_recording)
{
	const struct result result = run(
		"echo old >trace-001.dat; ln -s victim trace-002.dat; " RING
		" --max-snapshots 1 -- " HITCHES
		" snapshot ../../x until trace-003.dat snapshot b play 250 signal 10 until trace-004.dat");

	ck_assert_int_eq(result.status, 0);
	ck_assert_uint_eq(count_of(result.err, "--max-snapshots 1 is reached"), 1);
	ck_assert_str_eq(snapshots(),
			 "trace-001.dat\ntrace-002.dat\ntrace-003.dat\ntrace-004.dat\n");
	ck_assert_str_eq(read_file("trace-001.dat", NULL), "old\n");
	ck_assert_str_eq(trigger_kinds("trace-004.dat"), "signal\n");
}

TEST_IF(a_waiting_snapshot_is_saved_when_a_signal_ends_the_recorder, needs_recording)
{
	run(RECORD " -b 2048 --after 1h -- " HITCHES " snapshot last signal 15 until never");
	ck_assert_str_eq(trigger_kinds("trace-001.dat"), "program\n");
}

TEST_IF(a_small_ring_says_what_it_lacked, needs_recording)
{
	const struct result result =
		run(RING " --ring-size 1 -- " HITCHES " play 250 distinct 30000 snapshot now");

	assert_contains(result.err, "try --ring-size 4");
	ck_assert_int_lt(strtol(output_of("stat -c %%s trace-001.dat"), NULL, 10), 1200 * 1024);
	ck_assert_uint_eq(zones_named("trace-001.dat", "zone number 29999").rows, 1);
}

TEST_IF(an_overrun_is_counted_in_the_snapshot_and_is_no_hitch, needs_recording)
{
	const struct result result =
		run(RING " -b 128 --trigger 'frame>150ms' -- " ON_ONE_CPU HITCHES
			 " overrun 200 play 150 signal 10 play 10");

	assert_contains(result.err, "events were lost (try -b ");
	ck_assert_str_eq(trigger_kinds("trace-001.dat"), "signal\n");
	ck_assert_int_gt(count_lost("trace-001.dat"), 5000);
}

TEST_IF(triggers_work_on_after_a_flood_of_names, needs_recording)
{
	output_of(RING " --no-default-events --before 10ms --trigger 'zone:load*>30ms' -- " HITCHES
		       " distinct 10000 hitch 40 until trace-001.dat distinct 10000 hitch 40");
	ck_assert_str_eq(snapshots(), "trace-001.dat\ntrace-002.dat\n");
	ck_assert_str_eq(trigger_kinds("trace-001.dat"), "zone\n");
	ck_assert_str_eq(trigger_kinds("trace-002.dat"), "zone\n");
}

TEST_IF(a_full_disk_gives_the_end_of_the_snapshot, needs_recording)
{
	const struct result result = run(
		"mkdir disk && unshare --mount sh -c \"mount -t tmpfs -o size=1m none disk && " RING
		" --no-default-events -o disk/trace.dat -- " HITCHES
		" distinct 20000 play 250 snapshot now; echo \\$?; cp disk/* .\"");

	assert_contains(result.out, "1\n");
	assert_contains(result.err, "No space left on device");
	assert_contains(result.err, "all that fitted");
	ck_assert_str_eq(columns_of(export_table("trace-001.dat", "messages"), "text"), "now\n");
}

TEST(wrong_flight_options_are_status_2)
{
	static const char *const mistakes[] = {
		"--trigger frame",
		"--trigger 'frame>'",
		"--trigger 'frame>40'",
		"--trigger 'frame>0'",
		"--trigger 'zone:>5ms'",
		"--trigger zone:update",
		"--trigger message:",
		"--trigger event:sched",
		"--trigger event:sched:",
		"--trigger event::x",
		"--trigger ''",
		"--before 5",
		"--after 25h",
		"--max-snapshots 0",
		"--ring-size 1x",
		"--name a/b",
		"--name ''",
		"--frames set",
		"--ring -o -",
	};

	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++)
		ck_assert_msg(run(RECORD " %s -- true", mistakes[i]).status == 2, "%s",
			      mistakes[i]);
}

TEST_IF(what_would_fail_at_the_trigger_fails_at_the_start, needs_recording)
{
	assert_contains(run(RING " --trigger event:no:such -- true").err,
			"no event that matches 'no:such'");
	assert_contains(run(RING " -o absent/trace.dat -- true").err,
			"cannot write absent/trace.dat");
	ck_assert_int_eq(run(RING " -- ./absent").status, 127);
	ck_assert_str_eq(snapshots(), "");
}
