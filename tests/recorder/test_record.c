/* `tracemark record` and `tracemark doctor`, on the real kernel, read back by trace-cmd. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "tests/recorder/live.h"

#define NOTE_INSTANCE "cat trace.dat.spool-*/instance >name"
#define AS_NOBODY "setpriv --reuid 65534 --regid 65534 --clear-groups"

/* The number that stands before `word` in the closing line. */
static long summary_figure(const char *summary, const char *word)
{
	const char *at = strstr(summary, word);

	assert_contains(summary, word);
	while (at[-1] != ' ')
		at--;
	return strtol(at, NULL, 10);
}

static char *event_names(void)
{
	return output_of("trace-cmd report trace.dat | "
			 "sed -nE 's/^.*\\[[0-9]+\\] +[0-9]+\\.[0-9]+: ([a-z_0-9]+):.*/\\1/p'");
}

static char *enabled_by(const char *options)
{
	return output_of(RECORD " -b 64 %s -- sh -c 'sort " INSTANCES
				"/$(cat trace.dat.spool-*/instance)/set_event'",
			 options);
}

static void assert_instance_is_gone(void)
{
	output_of("test -s name && test ! -e " INSTANCES "/$(cat name)");
}

TEST_IF(a_trivial_recording_is_small_private_and_tidy, needs_recording)
{
	/* The first clears away what other tests' killed recorders left. */
	const struct result result =
		run(RECORD " -b 64 -- true 2>/dev/null; rm trace.dat; umask 0; " RECORD
			   " -- sh -c '" NOTE_INSTANCE "'");
	struct stat status;

	ck_assert_int_eq(result.status, 0);
	ck_assert_uint_eq(count_of(result.err, "\n"), 1);
	assert_contains(result.err, "none lost");
	ck_assert_int_eq(summary_figure(result.err, " events"), count_of(event_names(), "\n"));
	ck_assert(stat("trace.dat", &status) == 0);
	ck_assert_int_eq(status.st_mode & 0777, 0600);
	ck_assert_int_lt(status.st_size, 300000);
	ck_assert_str_eq(output_of("ls -A"), "name\ntrace.dat\n");
	assert_instance_is_gone();
	assert_contains(output_of("trace-cmd dump --clock trace.dat"), "[mono]");
	assert_contains(output_of("trace-cmd report --stat trace.dat"), "CPU: 0\nentries: 0\n");
	assert_contains(output_of("trace-cmd report --uname trace.dat"), output_of("uname -m"));
}

TEST_LOOP_IF(threads_that_came_and_went_have_names_and_a_process, 2, needs_recording)
{
	const char *pid = output_of(RECORD " -b 4096 %s -- " SCENARIO " threads 1",
				    _i ? "--no-default-events" : "");

	for (int i = 0; i < 4; i++) {
		const char *tid = output_of(
			"trace-cmd report trace.dat | sed -nE "
			"'s/^ *worker %d-([0-9]+) .*innermost..begin.*/\\1/p' | tr -d '\\n'",
			i);

		ck_assert_str_ne(tid, "");
		output_of("grep -qaP '(^|\\D|\\x00)%s %s$' trace.dat", tid, pid);
	}
}

TEST_IF(a_flood_is_drained_while_it_runs, needs_recording)
{
	/* Ten times what the buffer holds, in bursts that each fit. */
	static const char script[] =
		"held() { cat " INSTANCES "/$(cat trace.dat.spool-*/instance)/per_cpu/*/stats |\n"
		"  awk '/^entries/ { n += $2 } END { print n }'; }\n"
		"for i in $(seq 25); do " SCENARIO " flood 10000\n"
		"  until [ $(held) -lt 1000 ]; do sleep 0.01; done\n"
		"done";
	struct result result;

	write_file("script", script, strlen(script));
	result = run(RECORD " -b 1024 --no-default-events -- sh script");
	assert_contains(result.err, " 250000 events");
	assert_contains(result.err, "none lost");
	ck_assert_uint_eq(count_of(recorded_markers(), "flood: 9999\t"), 25);
}

TEST_IF(lost_events_are_counted, needs_recording)
{
	const struct result result =
		run(RECORD " -b 16 --no-default-events -- " SCENARIO " overrun 20000");
	const long kept = summary_figure(result.err, " events");

	ck_assert_int_eq(result.status, 0);
	ck_assert_int_lt(kept, 20000);
	ck_assert_int_eq(kept + summary_figure(result.err, " lost"), 20000);
	assert_contains(result.err, "try -b");
	assert_contains(output_of("trace-cmd report trace.dat"), "EVENTS DROPPED");
}

TEST_IF(event_options_mean_what_they_do_to_trace_cmd, needs_recording)
{
	const char *enabled = enabled_by("-e signal -v -e sched_waking -e 'task:*'");

	assert_contains(enabled, "sched:sched_switch\n");
	assert_contains(enabled, "signal:signal_deliver\nsignal:signal_generate\n");
	assert_lacks(enabled, "sched_waking");
	assert_lacks(enabled, "task:");
	ck_assert_str_eq(enabled_by("--no-default-events -e 'sched:*_f?rk' -e no_such_event -i "
				    "-e signal/signal_deliver -e ftrace:print"),
			 "sched:sched_process_fork\nsignal:signal_deliver\n");
}

TEST_IF(an_event_must_pass_all_its_filters, needs_recording)
{
	output_of("for name in a b c; do cp /bin/true tm-filter-$$-$name; done; " RECORD
		  " -b 64 --no-default-events -e sched_process_exec -f \"filename ~ '*-$$-*'\" "
		  "-f 'filename ~ \"*a\" || filename ~ \"*b\"' -- "
		  "sh -c 'for p in ./tm-filter-*; do $p; done'");
	ck_assert_str_eq(event_names(), "sched_process_exec\nsched_process_exec\n");
}

TEST_IF(a_failure_leaves_the_older_file_and_nothing_else, needs_recording)
{
	static const struct {
		const char *arguments, *message;
		int status;
	} cases[] = {
		{ "-e no_such_event -- true", "no event that matches 'no_such_event'", 1 },
		{ "-e sched_switch -f 'nonsense ==' -- true", "refuses the filter", 1 },
		{ "-o absent/trace.dat -- true", "cannot write absent/trace.dat", 1 },
		{ "-o link -- true", "not a regular file", 1 },
		{ "-o ./ -- true", "not a regular file", 1 },
		{ "-p 2147483647", "cannot follow process", 1 },
		{ "-- ./absent", "cannot run ./absent", 127 },
		{ "-- ./trace.dat", "cannot run ./trace.dat", 126 },
	};

	output_of("echo old >trace.dat && ln -s trace.dat link");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct result result =
			run("echo $$; exec " RECORD " -b 64 %s", cases[i].arguments);

		assert_contains(result.err, cases[i].message);
		ck_assert_int_eq(result.status, cases[i].status);
		ck_assert_str_eq(output_of("ls -A; cat link"), "link\ntrace.dat\nold\n");
		assert_lacks(output_of("ls " INSTANCES),
			     format("tracemark-%ld-", strtol(result.out, NULL, 10)));
	}
}

TEST(wrong_usage_is_status_2)
{
	static const char *const mistakes[] = {
		"-d 5",	 "-d 0",	 "-b 1x",	  "-b 0",
		"-p -1", "-p 1 -- true", "-f 'pid == 1'", "-v -e sched -f 'pid == 1'",
		"-o",	 "-o ''",	 "--nonsense",
	};

	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++)
		ck_assert_msg(run(RECORD " %s", mistakes[i]).status == 2, "%s", mistakes[i]);
}

TEST_IF(the_command_keeps_its_status_and_streams, needs_recording)
{
	const struct result result = run("echo in | " RECORD " -b 64 -- sh -c 'cat; exit 42'");

	ck_assert_int_eq(result.status, 42);
	ck_assert_str_eq(result.out, "in\n");
	ck_assert_int_eq(run(RECORD " -b 64 -- sh -c 'kill -KILL $$'").status, 137);
	ck_assert_str_eq(output_of(RECORD " -b 64 -- grep SigBlk /proc/self/status"),
			 output_of("grep SigBlk /proc/self/status"));
	ck_assert_str_eq(output_of(RECORD " -b 64 -- ls /proc/self/fd"),
			 output_of("ls /proc/self/fd"));
}

TEST_ALONE_IF(time_or_the_end_of_a_process_stops_it, 1, needs_recording)
{
	output_of("timeout 60 " RECORD " -b 512 -d 200ms");
	assert_contains(event_names(), "sched_switch");
	output_of("timeout 60 " RECORD " -b 512 -d 1s -- sh -c 'echo $$ >pid; exec sleep 100'");
	output_of("test ! -e /proc/$(cat pid)");
	output_of("(" AWAIT_TRACING(
		"p.dat") ") & timeout 60 " RECORD
			 " -b 4096 -o p.dat -p $! && trace-cmd report p.dat | grep -q \"exit: .* pid=$! \"");
}

TEST_LOOP_IF(a_signal_gives_a_complete_file, 3, needs_recording)
{
	static const struct {
		const char *name;
		int status;
	} signals[] = { { "HUP", 129 }, { "INT", 130 }, { "TERM", 143 } };
	const struct result result =
		run("env --default-signal " RECORD " -b 4096 -- sh -c '" NOTE_INSTANCE "; " SCENARIO
		    " say last; kill -%s $PPID; exec sleep 100'",
		    signals[_i].name);

	ck_assert_int_eq(result.status, signals[_i].status);
	ck_assert_str_eq(recorded_markers(), "last\t[tm m]\n");
	assert_instance_is_gone();
}

TEST_IF(a_killed_recorder_leaves_its_spool_and_the_next_removes_its_instance, needs_recording)
{
	const char script[] = NOTE_INSTANCE
		"\n" SCENARIO " flood 20000 || exit\n"
		"until grep -qa 'flood: 10000' trace.dat.spool-*/cpu*; do sleep 0.01; done\n"
		"kill -KILL $PPID\n" SCENARIO " say alive && touch survived\n";

	write_file("script", script, strlen(script));
	ck_assert_int_eq(run("echo old >trace.dat; " RECORD " -b 4096 -- sh script").status, 137);
	output_of(AWAIT("survived"));
	ck_assert_str_eq(read_file("trace.dat", NULL), "old\n");

	output_of("mkdir elsewhere && " RECORD " -b 64 -o elsewhere/trace.dat -- true");
	assert_instance_is_gone();
	assert_contains(run("tracemark recover trace.dat").err, "the instance was gone");
	assert_contains(recorded_markers(), "flood: 10000\t");
}

TEST_IF(only_instances_of_dead_recorders_are_removed, needs_recording)
{
	/* No process has this id: a live recorder in another PID namespace looks like this. */
	const char *locked = format(INSTANCES "/tracemark-2147483647-%08x", getpid());
	const char *foreign = format(INSTANCES "/tracemark-2147483647-%d-not-ours", getpid());
	const struct result result =
		run("exec 8<" INSTANCES " && flock -s 8 && mkdir %s %s && exec 9<%s && flock 9 && "
		    "exec 8<&- && " RECORD " -b 64 -- true && cat %s/tracing_on %s/tracing_on",
		    foreign, locked, locked, locked, foreign);

	run("rmdir %s %s", locked, foreign);
	ck_assert_str_eq(result.out, "1\n1\n");
}

TEST_IF(under_sudo_the_caller_runs_the_command_and_owns_the_file, needs_recording)
{
	const char *sudo = "SUDO_UID=65534 SUDO_GID=65534 tracemark record -b 4096";

	output_of("cp " SCENARIO " .");
	ck_assert_str_eq(
		output_of("%s -- sh -c 'id -u; id -G; echo $USER; ./scenario say hi'", sudo),
		"65534\n65534\nnobody\n");
	ck_assert_str_eq(output_of("stat -c '%%u %%g %%a' trace.dat"), "65534 65534 600\n");
	ck_assert_str_eq(recorded_markers(), "hi\t[tm m]\n");
	ck_assert_str_eq(output_of("%s --as-root -- id -u; stat -c %%u trace.dat", sudo),
			 "0\n65534\n");
}

TEST_IF(tracefs_is_mounted_where_it_is_not, needs_recording)
{
	output_of("unshare --mount sh -c 'umount -a -l -t tracefs,debugfs; "
		  "test ! -e " INSTANCES " && " RECORD " -b 4096 -- " SCENARIO " say mounted'");
	ck_assert_str_eq(recorded_markers(), "mounted\t[tm m]\n");
}

TEST_IF(without_privilege_both_commands_name_the_remedy, needs_recording)
{
	struct result result;

	assert_contains(output_of("tracemark doctor"), "yes scheduling");
	output_of("cp " BUILD_DIR "/tracemark .");
	result = run(AS_NOBODY " ./tracemark doctor");
	ck_assert_int_eq(result.status, 1);
	assert_contains(result.out, "fix: sudo");
	result = run(AS_NOBODY " ./tracemark record -- true");
	ck_assert_int_eq(result.status, 1);
	assert_contains(result.err, "sudo");
	ck_assert_uint_eq(count_of(result.err, "\n"), 3);
}
