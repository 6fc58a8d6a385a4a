/* Recorders that are killed, disks that fill, and the other ways in which a recording goes wrong.
 */
#include <stdlib.h>
#include <string.h>

#include "tests/recorder/flight.h"
#include "tests/recorder/mishaps.h"

/*
 * Any recorder on the machine removes a dead one's instance, unless this lock is held.
 * It lasts until the shell ends or closes descriptor 8.
 */
#define KEEP_STALE_INSTANCES "exec 8<" INSTANCES " && flock -s 8"

#define AWAIT_PAGES UNTIL("grep -qas flood trace.dat.spool-*/cpu*")

/* Records `command`, and kills the recorder after it. Then runs `next`. */
static struct result after_a_kill(const char *options, const char *command, const char *next)
{
	const char *script =
		format("cat trace.dat.spool-*/instance >name\n%s\ntouch ready\n" AWAIT(
			       "killed") "\n" SCENARIO " say alive && touch survived\n",
		       command);

	write_file("script", script, strlen(script));
	return run(
		RECORD " -b 4096 %s -- sh script & " AWAIT(
			"ready") " && " KEEP_STALE_INSTANCES
				 " && kill -KILL $! && { wait; touch killed; } 2>/dev/null && " AWAIT(
					 "survived") " && %s",
		options, next);
}

static struct table messages_of(const char *file)
{
	return export_table(file, "messages");
}

static size_t count_messages(const char *file, const char *text)
{
	return rows_where(messages_of(file), "text", text).rows;
}

TEST_IF(recover_gives_what_was_drained_and_what_the_kernel_held, needs_recording)
{
	const struct result result =
		after_a_kill("", SCENARIO " flood 20000; " AWAIT_PAGES "; " SCENARIO " say last",
			     "echo old >older && touch -d yesterday older && mv older trace.dat && "
			     "tracemark recover trace.dat");
	const char *markers = recorded_markers();

	ck_assert_int_eq(result.status, 0);
	assert_contains(result.err, "0 lost");
	ck_assert_uint_eq(count_of(markers, "flood: "), 20000);
	assert_contains(markers, "last\t[tm m]\n");
	ck_assert_str_eq(cell(rows_where(messages_of("trace.dat"), "text", "last"), 0, "thread"),
			 "scenario");
	ck_assert_str_eq(output_of("ls -d trace*; stat -c %%a trace.dat"), "trace.dat\n600\n");
	output_of("test -s name && test ! -e " INSTANCES "/$(cat name)");
	assert_contains(run("tracemark recover trace.dat").err, "nothing to recover");
}

TEST_IF(recover_gives_what_the_kernel_held_for_a_ring_and_replaces_nothing, needs_recording)
{
	const struct result result = after_a_kill(
		"--ring", "kill -STOP $PPID; echo unread >" INSTANCES "/$(cat name)/trace_marker",
		"echo old >trace.dat && touch -d yesterday trace.dat && "
		"tracemark recover trace.dat");

	ck_assert_int_eq(result.status, 0);
	assert_contains(result.err, "ring ends with it");
	ck_assert_uint_eq(count_messages("trace-recovered.dat", "unread"), 1);
	ck_assert_str_eq(output_of("ls -d trace*; cat trace.dat"),
			 "trace-recovered.dat\ntrace.dat\nold\n");
	output_of("test -s name && test ! -e " INSTANCES "/$(cat name)");
}

TEST_IF(root_follows_no_strangers_link_to_the_outputs_folder, needs_recording)
{
	static const char *const refused[] = { "theirs", "own/../theirs/.", "$PWD/to-theirs" };

	output_of("mkdir -p real/sub && echo old >real/trace.dat && ln -s real theirs && "
		  "chown -h 65533 theirs && ln -s $PWD/real own && ln -s theirs to-theirs && "
		  "ln -s loop loop");
	for (size_t i = 0; i < sizeof(refused) / sizeof(*refused); i++)
		assert_contains(run(RECORD " -o %s/trace.dat -- true", refused[i]).err,
				"another user's link");
	assert_contains(run(RECORD " -o loop/trace.dat -- true").err, "Too many levels");
	assert_contains(run(RECORD " -o real/trace.dat/x -- true").err, "Not a directory");
	ck_assert_str_eq(read_file("real/trace.dat", NULL), "old\n");
	output_of("SUDO_UID=65533 SUDO_GID=65533 tracemark record -b 64 --no-default-events "
		  "--no-top-markers -o own/../to-theirs//sub/trace.dat -- true");
	ck_assert_str_eq(output_of("ls real/sub"), "trace.dat\n");
}

TEST_IF(recover_keeps_batched_zones_and_samples, needs_recording)
{
	const struct result result = after_a_kill(
		"--markers batch --sample",
		HITCHES " frames 100 burn 30 & wait; " SCENARIO
			" say last; " UNTIL("grep -qas last trace.dat.spool-*/batches0") "; " UNTIL(
				"grep -qas programs/hitches trace.dat.spool-*/parts"),
		"tracemark recover trace.dat && tracemark symbolize trace.dat");

	assert_contains(result.err, "'tracemark symbolize trace.dat'");
	assert_contains(result.err, "batched markers end where the recorder was killed");
	ck_assert_str_eq(columns_of(export_table("trace.dat", "gaps"), "cpu reason"), "|overrun\n");
	ck_assert_uint_eq(rows_where(export_table("trace.dat", "zones"), "name", "update").rows,
			  100);
	assert_contains(output_of("tracemark export trace.dat --format folded"), "burn");
}

TEST_IF(recover_keeps_what_was_said_to_be_left_out, needs_recording)
{
	after_a_kill("--markers batch",
		     HOSTS " lack_descriptors; " UNTIL("test -s trace.dat.spool-*/omissions"),
		     "tracemark recover trace.dat");
	assert_contains(run("tracemark info trace.dat").err, "could not make its ring");
}

TEST_IF(an_overrun_is_a_gap_and_spoils_the_rows_that_it_touches, needs_recording)
{
	const struct result result = run(RECORD " -b 128 --no-default-events -- " ON_ONE_CPU HITCHES
						" hitch 1 overrun 0");
	struct table zones;

	assert_contains(result.err, "lost (try -b 16384)");
	ck_assert_int_gt(count_lost("trace.dat"), 5000);
	zones = export_table("trace.dat", "zones");
	ck_assert_str_eq(columns_of(rows_where(zones, "name", "load level"), "complete"), "1\n");
	ck_assert_str_eq(columns_of(rows_where(zones, "name", "overrun"), "complete"), "0\n");
}

TEST_IF(the_next_record_rescues_a_killed_one_and_recover_spares_its_file, needs_recording)
{
	struct result result = after_a_kill(
		"", SCENARIO " say first",
		"exec 8<&- && " RECORD " -b 64 --no-default-events -- " SCENARIO " say second");

	assert_contains(result.err, "'tracemark recover trace.dat'");
	output_of("test ! -e " INSTANCES "/$(cat name)");
	result = run("tracemark recover trace.dat");
	assert_contains(result.err, "trace-recovered.dat: ");
	ck_assert_uint_eq(count_messages("trace.dat", "second"), 1);
	/* Unless some other recorder came between. */
	if (!strstr(result.err, "the instance was gone"))
		ck_assert_uint_eq(count_messages("trace-recovered.dat", "first"), 1);
}

TEST_IF(recover_without_the_kernels_part_ends_with_a_gap, needs_recording)
{
	const struct result result =
		after_a_kill("", SCENARIO " flood 20000; " AWAIT_PAGES,
			     "rmdir " INSTANCES "/$(cat name) && tracemark recover trace.dat");
	const struct table gaps = export_table("trace.dat", "gaps");
	json_t *info = parse_json(output_of("tracemark info --json trace.dat"));

	assert_contains(result.err, "before the gap at its end");
	ck_assert_int_eq(gaps.rows, strtol(output_of("getconf _NPROCESSORS_ONLN"), NULL, 10));
	for (size_t i = 0; i < gaps.rows; i++)
		ck_assert_int_eq(number(gaps, i, "start_ns") + number(gaps, i, "dur_ns"),
				 json_int_at(info, "end_ns"));
	output_of("trace-cmd report trace.dat | grep -q 'flood: 10000'");
}

/* rm fails if the recorder adds a file to its spool just then. */
#define REMOVE(path) "until rm -rf " path "; do :; done"

TEST_LOOP_IF(a_recording_outlives_its_folder, 12, needs_recording)
{
	static const char *const removals[] = { REMOVE("out") "; mkdir -p out/sub", REMOVE("out"),
						REMOVE("out/sub/*"), "mv out old; mkdir out" };
	static const char *const modes[][2] = { { "--markers text", "trace.dat" },
						{ "--markers batch", "trace.dat" },
						{ "--after 0", "trace-001.dat" } };
	const char *file = format("out/sub/%s", modes[_i % 3][1]);

	output_of("mkdir -p out/sub && " RECORD " -o out/sub/trace.dat %s -- sh -ec '" HITCHES
		  " say before; %s; " HITCHES " say after snapshot now'",
		  modes[_i % 3][0], removals[_i / 3]);
	ck_assert_uint_eq(count_messages(file, "before") + count_messages(file, "after"), 2);
	ck_assert_str_eq(output_of("find . -type f -o -name '*spool*'"), format("./%s\n", file));
}

TEST_IF(a_folder_is_made_again_for_sudos_caller_and_through_no_link, needs_recording)
{
	const char *record = "SUDO_UID=65534 SUDO_GID=65534 tracemark record -b 64 --as-root "
			     "-o home/out/trace.dat --";

	output_of("mkdir -p elsewhere home/out && chown -R 65534 home && %s sh -c '" REMOVE(
			  "home/out") "'",
		  record);
	ck_assert_str_eq(output_of("stat -c %%u home/out home/out/trace.dat"), "65534\n65534\n");
	output_of("%s sh -c 'mv home/out home/old; ln -s ../elsewhere home/out'", record);
	ck_assert_str_eq(output_of("find . -type f"), "./home/old/trace.dat\n");
}

TEST_LOOP_IF(a_killed_saver_leaves_nothing, 3, needs_recording)
{
	static const char *const mishaps[] = { "KILL_AT_SYNC=saver", "KILL_AT_SYNC=both",
					       "KILL_AT_SYNC=saver NO_TMPFILE=1" };
	const struct result result =
		run("%s " WITH_MISHAPS RECORD " -b 4096 --ring -- " HITCHES " snapshot now",
		    mishaps[_i]);

	ck_assert_int_eq(result.status, _i == 1 ? 137 : 1);
	if (_i == 1) /* the saver holds the spool's lock until it is dead */
		output_of(
			"flock trace.dat.spool-* true && tracemark recover trace.dat && rm trace.dat");
	else
		assert_contains(result.err, "the process that saved a snapshot died");
	ck_assert_str_eq(output_of("ls -A"), "");
}

TEST_IF(a_snapshot_is_saved_where_every_file_needs_a_name, needs_recording)
{
	ck_assert_str_eq(output_of("NO_TMPFILE=1 " WITH_MISHAPS RECORD " -b 4096 --ring -- " HITCHES
				   " snapshot now && ls -A"),
			 "trace-001.dat\n");
}

TEST_IF(recover_leaves_a_live_recording_alone, needs_recording)
{
	const struct result result = run(
		RECORD " -b 4096 -- sh -c 'tracemark recover trace.dat || " SCENARIO " say after'");

	assert_contains(result.err, "still being recorded");
	ck_assert_str_eq(recorded_markers(), "after\t[tm m]\n");
}

TEST_IF(recover_refuses_foreign_linked_and_damaged_spools, needs_recording)
{
	static const char *const cases[][2] = {
		{ "chown 65534 $spool", "not private to this user" },
		{ "chmod 777 $spool", "not private to this user" },
		{ "mv $spool real; ln -s real $spool", "cannot open" },
		{ "rm -f $spool/cpu0; ln -s ../secret $spool/cpu0", "cannot read the pages" },
		{ "truncate -s 700 $spool/head", "damaged" },
		{ "echo 99999999 >$spool/machine", "damaged" },
	};

	output_of(RECORD " -b 4096 -o whole.dat -- sh -c 'cp -r whole.dat.spool-* kept'; "
			 "rm kept/instance; head -c 8192 /dev/zero >secret");
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		const struct result result =
			run("spool=trace.dat.spool-0123abcd; rm -rf $spool; cp -r kept $spool; %s; "
			    "tracemark recover trace.dat; test $? = 1 -a ! -e trace.dat",
			    cases[i][0]);

		ck_assert_int_eq(result.status, 0);
		assert_contains(result.err, cases[i][1]);
	}
}

/* Runs a script in a folder of that size, and copies its files out. */
static struct result on_small_disk(const char *size, const char *script)
{
	write_file("script", script, strlen(script));
	return run("mkdir disk && unshare --mount sh -c 'mount -t tmpfs -o size=%s none disk && "
		   "cd disk && { sh ../script; status=$?; cp -r . ../copy; exit $status; }'",
		   size);
}

TEST_LOOP_IF(a_full_disk_gives_what_fitted_and_spares_the_older_file, 2, needs_recording)
{
	const struct result result = on_small_disk(
		_i ? "256k" : "4m", "echo old >trace.dat\n" RECORD " -b 16384 -- sh -c '" SCENARIO
				    " flood 200000; exec sleep 100'");
	const struct table counters =
		rows_where(export_table("copy/trace-partial.dat", "counters"), "name", "flood");

	ck_assert_int_eq(result.status, 1);
	assert_contains(result.err, "cannot write trace.dat: No space left on device");
	assert_contains(result.err, "trace-partial.dat has what could be saved");
	ck_assert_str_eq(output_of("ls copy; cat copy/trace.dat"),
			 "trace-partial.dat\ntrace.dat\nold\n");
	ck_assert_int_gt(strtol(output_of("stat -c %%s copy/trace-partial.dat"), NULL, 10),
			 _i ? 128 * 1024 : 3000 * 1024);
	ck_assert_uint_gt(counters.rows, _i ? 500 : 10000);
	ck_assert_uint_gt(export_table("copy/trace-partial.dat", "gaps").rows, 0);
	ck_assert_uint_eq(count_of(output_of("trace-cmd report copy/trace-partial.dat"), "flood: "),
			  counters.rows);
}

TEST_IF(a_recording_that_fits_once_but_not_twice_is_saved_whole, needs_recording)
{
	const struct result result = on_small_disk(
		"4m", RECORD " -b 16384 --no-default-events -- " SCENARIO " flood 55000");

	ck_assert_int_eq(result.status, 0);
	ck_assert_int_gt(strtol(output_of("stat -c %%s copy/trace.dat"), NULL, 10), 2 << 20);
	ck_assert_uint_eq(
		rows_where(export_table("copy/trace.dat", "counters"), "name", "flood").rows,
		55000);
	ck_assert_str_eq(output_of("ls copy"), "trace.dat\n");
}

TEST_IF(a_limit_on_file_size_gives_what_fitted, needs_recording)
{
	const struct result result =
		run("ulimit -f 400; " RECORD " -b 4096 -- " SCENARIO " flood 50000");

	ck_assert_int_eq(result.status, 1);
	assert_contains(result.err, "cannot write trace.dat: File too large");
	ck_assert_str_eq(output_of("ls -A"), "trace.dat\n");
	ck_assert_uint_gt(export_table("trace.dat", "gaps").rows, 0);
	ck_assert_uint_gt(rows_where(export_table("trace.dat", "counters"), "name", "flood").rows,
			  0);
}

TEST_IF(standard_output_gets_the_file_and_nothing_else, needs_recording)
{
	const char *record = "TMPDIR=$PWD/tmp " RECORD
			     " -b 4096 -o - -- sh -c 'echo noise; " SCENARIO " say piped'";
	const struct result result =
		run("mkdir tmp; %s | tracemark export - --format csv --table messages", record);

	ck_assert_str_eq(columns_of(parse_csv(result.out), "text"), "piped\n");
	assert_contains(result.err, "noise\n");
	assert_contains(result.err, "standard output: ");
	output_of("%s >>trace.dat", record);
	ck_assert_str_eq(recorded_markers(), "piped\t[tm m]\n");
	assert_contains(run("%s >/dev/full", record).err, "cannot write standard output");
	ck_assert_str_eq(output_of("ls -A . tmp | grep -v markers"),
			 ".:\ntmp\ntrace.dat\n\ntmp:\n");
}

static const char *needs_top_level_markers(void)
{
	if (needs_recording())
		return needs_recording();
	/* NOLINTNEXTLINE(cert-env33-c) */
	return system("test -e /sys/kernel/tracing/options/copy_trace_marker")
		       ? "the guests test kernels without copy_trace_marker"
		       : NULL;
}

TEST_IF(top_level_markers_are_captured_unless_declined, needs_top_level_markers)
{
	const char *command = "sh -c 'echo from the top $PPID >/sys/kernel/tracing/trace_marker; "
			      "echo -n from the top $PPID' 2>/dev/null";
	const char *switches = "cd /sys/kernel/tracing; cat tracing_on trace_clock trace_options";
	const char *before = output_of("%s", switches);
	const char *text = output_of("tracemark record -b 4096 -- %s", command);

	ck_assert_uint_eq(count_messages("trace.dat", text), 1);
	text = output_of("tracemark record -b 4096 --no-top-markers -- %s", command);
	ck_assert_uint_eq(count_messages("trace.dat", text), 0);
	ck_assert_str_eq(output_of("%s", switches), before);
}
