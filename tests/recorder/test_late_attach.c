/* Programs that were running before their recorder. */
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "recorder/programs/protocol.h"
#include "tests/recorder/live.h"
#include "tests/support/table.h"

/*
 * `start [PREFIX [PROGRAM]]` runs the program as $program, and `tell TEXT` has it mark that and
 * prints its state. `await STATE` waits for one. `begin FILE OPTION...` starts $recorder, and `end
 * PID` ends one.
 */
#define FUNCTIONS                                                                                     \
	"set -e\n"                                                                                    \
	"start() { mkfifo in out; $1 ${2:-./batched obey} <in >out & program=$!\n"                    \
	"  exec 3>in 4<out; await idle\n"                                                             \
	"  page=$(find /proc/$program/fd -lname '/memfd:tracemark *'); }\n"                           \
	"tell() { echo \"$1\" >&3; read -r state <&4; echo $state; }\n"                               \
	"await() { for i in $(seq 3000); do [ $(tell) = $1 ] && return; sleep 0.01; done; false; }\n" \
	"await_said() { timeout 30 sh -c \"until grep -q '$1' $2; do sleep 0.01; done\"; }\n"         \
	"begin() { file=$1; shift\n"                                                                  \
	"  " RECORD                                                                                   \
	" -b 4096 --no-top-markers -o $file \"$@\" 2>$file.log 3>&- & recorder=$!; }\n"               \
	"end() { kill $1; wait $1; }\n"

static const char *const modes[] = { "text", "batch" };

static char *play_here(const char *script)
{
	const char *whole = format(FUNCTIONS "%s\n", script);

	write_file("script", whole, strlen(whole));
	return output_of("cp " BATCHED " . && sh script");
}

static char *play(const char *script)
{
	ck_assert(unshare(CLONE_NEWNET) == 0);
	return play_here(script);
}

static const char *messages_of(const char *file)
{
	return columns_of(export_table(file, "messages"), "text");
}

TEST_LOOP_IF(a_program_attaches_lets_go_and_attaches_again, 4, needs_recording)
{
	const char *script = format("start; tell before\n"
				    "begin first.dat -p $program --markers %s\n"
				    "await recorded; tell one; end $recorder; tell between\n"
				    "ls /proc/$program/task | wc -l\n"
				    "ls -l /proc/$program/fd | grep -c trace_marker || true\n"
				    "begin second.dat -p $program --markers %s\n"
				    "await recorded; tell two; end $recorder; tell after",
				    modes[_i % 2], modes[_i / 2]);

	ck_assert_str_eq(play(script), "idle\nrecorded\nidle\n1\n0\nrecorded\nidle\n");
	ck_assert_str_eq(messages_of("first.dat"), "one\n");
	ck_assert_str_eq(messages_of("second.dat"), "two\n");
	ck_assert_str_eq(columns_of(export_table("second.dat", "zones"), "name thread complete"),
			 "heard|named early|1\n");
	assert_contains(output_of("tracemark info second.dat"), "1.2");
}

TEST_ALONE_IF(the_first_of_two_recorders_keeps_a_program, 2, needs_recording)
{
	play(format("start; begin first.dat -p $program --markers %s; first=$recorder\n"
		    "await recorded; begin second.dat --markers %s\n"
		    "await_said 'another recorder' second.dat.log; tell one\n"
		    "end $first; await recorded; tell two; end $recorder",
		    modes[_i], modes[!_i]));
	ck_assert_str_eq(messages_of("first.dat"), "one\n");
	ck_assert_str_eq(messages_of("second.dat"), "two\n");
	ck_assert_uint_eq(count_of(output_of("sed '$d' second.dat.log"), "(named early)"), 1);
	assert_contains(run("tracemark info second.dat").err, "(named early) are left out");
}

TEST_IF(a_recorder_in_another_network_keeps_its_program, needs_recording)
{
	play("start; begin first.dat -p $program; await recorded\n"
	     "unshare --net " RECORD
	     " -b 4096 -p $program -d 200ms 2>log; tell one; end $recorder");
	ck_assert_str_eq(messages_of("first.dat"), "one\n");
	assert_contains(read_file("log", NULL), "another recorder");
}

TEST_LOOP_IF(a_program_leaves_a_killed_recorder_for_the_next, 2, needs_recording)
{
	play(format(
		"start; begin first.dat -p $program --markers %s; await recorded\n"
		"kill -KILL $recorder; wait $recorder || true; tell lost; cp $page old\n"
		"begin second.dat -p $program --markers batch\n"
		"timeout 30 sh -c \"while cmp -s old $page; do sleep 0.01; done\"; await recorded\n"
		"tell found; end $recorder; tracemark recover first.dat; " RECORD
		" -b 4096 -- true",
		modes[_i]));
	ck_assert_str_eq(messages_of("second.dat"), "found\n");
}

TEST_IF(a_stopped_recorder_holds_a_program_up_only_once, needs_recording)
{
	const char *script = "start; begin trace.dat -p $program\n"
			     "await_said tracemark- $page; kill -STOP $recorder\n"
			     "tell one; tell two; kill -CONT $recorder\n"
			     "await recorded; tell three; end $recorder";

	ck_assert_str_eq(play(script), "idle\nidle\nrecorded\n");
	ck_assert_str_eq(messages_of("trace.dat"), "three\n");
}

TEST_ALONE_IF(root_records_another_users_program, 2, needs_recording)
{
	play(format("start 'setpriv --reuid 65534 --regid 65534 --clear-groups'\n"
		    "begin trace.dat --markers %s; await recorded; tell heard; end $recorder",
		    modes[_i]));
	ck_assert_str_eq(messages_of("trace.dat"), "heard\n");
}

TEST_ALONE_IF(a_program_that_starts_later_is_found, 1, needs_recording)
{
	play("begin trace.dat; " AWAIT_TRACING(
		"trace.dat") "\n"
			     "mkfifo in out; ./batched obey <in >out & exec 3>in 4<out\n"
			     "await recorded; tell later; end $recorder");
	ck_assert_str_eq(messages_of("trace.dat"), "later\n");
}

TEST_IF(a_command_or_a_pid_leaves_other_programs_alone, needs_recording)
{
	const char *script = "start; sleep 30 3>&- & other=$!\n"
			     "begin pid.dat -p $other -d 300ms\n" RECORD
			     " -b 4096 -- sh -c 'sleep 0.2; echo >&3; head -n1 <&4'\n"
			     "tell unheard; wait $recorder; kill $other";

	ck_assert_str_eq(play(script), "idle\nidle\n");
	ck_assert_str_eq(messages_of("pid.dat"), "");
}

TEST_IF(what_keeps_a_program_out_of_reach_is_said, needs_recording)
{
	play("start\n"
	     "chmod 777 .; cp " BUILD_DIR "/tracemark .\n"
	     "setpriv --reuid 65534 --regid 65534 --clear-groups ./tracemark record -o own.dat "
	     "--markers batch -p $program -d 10ms 2>user");
	assert_contains(read_file("user", NULL), "another user");
}

TEST_IF(a_command_that_loses_its_environment_is_found, needs_recording)
{
	play("mkfifo in out\n" RECORD " -b 4096 -- sh -c 'env -i ./batched obey <in >out; true' &\n"
	     "exec 3>in 4<out; await recorded; tell bare; exec 3>&-; wait $!");
	ck_assert_str_eq(messages_of("trace.dat"), "bare\n");
	assert_contains(run("tracemark info trace.dat").err, "inherit TRACEMARK_RECORDER");
}

TEST_ALONE_IF(a_confined_program_attaches_lets_go_and_attaches_again, ARRAY_SIZE(confinements),
	      needs_plain_programs)
{
	const char *script = format("start '%s'; begin first.dat -p $program\n"
				    "await recorded; tell one; end $recorder; tell between\n"
				    "begin second.dat --markers batch\n"
				    "await recorded; tell two; end $recorder; tell after",
				    confinements[_i]);

	ck_assert_str_eq(play(script), "recorded\nidle\nrecorded\nidle\n");
	ck_assert_str_eq(messages_of("first.dat"), "one\n");
	ck_assert_str_eq(messages_of("second.dat"), "two\n");
	assert_contains(output_of("tracemark info first.dat"), "1.2");
}

TEST_IF(a_program_that_has_sandboxed_itself_is_left_alone, needs_plain_programs)
{
	ck_assert_str_eq(play("start '' '" HOSTS " obey_sandboxed'; begin trace.dat -p $program\n"
			      "await_said seccomp trace.dat.log; tell; end $recorder; tell"),
			 "idle\nidle\n");
	assert_contains(run("tracemark info trace.dat").err, "has given itself a seccomp filter");
}

TEST_ALONE_IF(a_program_that_has_closed_all_descriptors_is_found, 3, needs_recording)
{
	const char *user = _i == 2 ? "setpriv --reuid 65534 --regid 65534 --clear-groups" : "";

	if (_i == 2 && *run("grep '[1-3]' /proc/sys/kernel/yama/ptrace_scope").out)
		user = "";
	play(format("chmod 777 .; cp " HOSTS " " BUILD_DIR
		    "/tracemark .; start '%s' './hosts obey_with_all_closed'\n"
		    "%s ./tracemark record --markers batch %s 2>log 3>&- & recorder=$!\n"
		    "await recorded; end $recorder",
		    user, user, _i ? "-p $program" : ""));
	assert_contains(messages_of("trace.dat"), "recorded");
}

#define STRANGER 65532
#define IN_CONTAINER \
	"setpriv --reuid 65533 --regid 65533 --clear-groups unshare --user --map-current-user"

static int listen_as_stranger(const char ticket[TRACEMARK_TICKET_SIZE])
{
	struct sockaddr_un address;
	const socklen_t size = ticket_address(ticket, &address);
	int fd;

	ck_assert(unshare(CLONE_NEWNET) == 0);
	fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	ck_assert(seteuid(STRANGER) == 0 && bind(fd, (struct sockaddr *)&address, size) == 0 &&
		  listen(fd, SOMAXCONN) == 0 && seteuid(0) == 0);
	return fd;
}

TEST_LOOP_IF(a_stranger_with_an_ended_recorders_name_gets_nothing, 2, needs_recording)
{
	static const char tickets[][TRACEMARK_TICKET_SIZE] = { "tracemark-ended/r0",
							       "tracemark-ended/0" };
	const int listener = listen_as_stranger(tickets[_i]);
	size_t visits = 0;
	char byte;

	play_here(format("start 'env TRACEMARK_RECORDER=%s %s'\n"
			 "begin trace.dat -p $program; await recorded; tell ours; end $recorder",
			 tickets[_i], _i ? IN_CONTAINER : ""));
	for (int fd; (fd = accept(listener, NULL, NULL)) >= 0; close(fd), visits++)
		ck_assert_int_eq(recv(fd, &byte, 1, MSG_DONTWAIT), 0);
	ck_assert_uint_gt(visits, 0);
	ck_assert_str_eq(messages_of("trace.dat"), "ours\n");
}

TEST_IF(a_program_does_not_hold_the_last_marker_file, needs_recording)
{
	ck_assert_str_eq(play("start; begin trace.dat -p $program; await recorded\n"
			      "ls -l /proc/$recorder/fd | grep -c trace_marker; end $recorder"),
			 "1\n");
}
