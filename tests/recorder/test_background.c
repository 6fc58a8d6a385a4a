/* `start`, `snapshot`, `status` and `stop`, and who may use them. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "recorder/flight/control_protocol.h"
#include "tests/recorder/flight.h"

#define OWNER 65534
#define STRANGER 65533
#define AS(user) "setpriv --reuid " #user " --regid " #user " --clear-groups "
#define AS_ROOT "env -u SUDO_UID "
#define FOR_OWNER "SUDO_UID=65534 SUDO_GID=65534 "

static const char *name(void)
{
	return format("test-%d", getpid());
}

/* It follows the test's process, so that it ends even if the test fails. */
static struct result start(const char *prefix, const char *options)
{
	return run("%s tracemark start --no-top-markers -b 4096 --after 0 -p %d --name %s %s",
		   prefix, getpid(), name(), options);
}

static struct result control(const char *prefix, const char *command)
{
	const char *here = keep(getcwd(NULL, 0));

	return run("cd / && %s %s/tracemark %s --name %s", prefix, here, command, name());
}

static long process_of(struct result started)
{
	ck_assert_msg(started.status == 0, "%s", started.err);
	return strtol(strrchr(started.err, ' '), NULL, 10);
}

TEST_IF(a_background_recorder_saves_on_request_and_stops_clean, needs_recording)
{
	const char *here = keep(getcwd(NULL, 0));
	/* The pipe ends only if the recorder lets go of it. */
	const long pid = process_of(start(AS_ROOT, "-o hitch.dat --cooldown 1h 7>&1 | cat"));
	struct result result;

	output_of("cp " BUILD_DIR "/tracemark .");
	assert_contains(start(AS_ROOT, "").err, format("running already, as process %ld", pid));
	ck_assert_str_eq(control(AS_ROOT, "snapshot 'the door stuck'").out,
			 format("%s/hitch-001.dat\n", here));
	ck_assert_str_eq(json_string_at(triggers_of("hitch-001.dat"), "0/reason"),
			 "tracemark snapshot: the door stuck");
	ck_assert_str_eq(control(AS_ROOT, "snapshot").out, format("%s/hitch-002.dat\n", here));
	ck_assert_uint_gt(export_table("hitch-002.dat", "sched").rows, 0);
	result = control(AS_ROOT, "status");
	ck_assert_int_eq(result.status, 0);
	assert_contains(result.out, format("Process    %ld,", pid));
	assert_contains(result.out, "2 saved, 0 waiting");

	assert_contains(control(AS_ROOT, "stop").err, "stopped; 2 snapshots");
	assert_lacks(output_of("ls " INSTANCES), format("tracemark-%ld-", pid));
	ck_assert_str_eq(output_of("ls -A"), "hitch-001.dat\nhitch-002.dat\ntracemark\n");
	for (size_t i = 0; i < 3; i++) {
		result = control(AS_ROOT, (const char *[]){ "status", "snapshot", "stop" }[i]);
		ck_assert_int_eq(result.status, 1);
		assert_contains(result.err, "no recorder");
	}
}

TEST_IF(start_tells_why_it_could_not, needs_recording)
{
	const struct result result = start(AS_ROOT, "-e no_such_event");

	ck_assert_int_eq(result.status, 1);
	assert_contains(result.err, "no event that matches");
	ck_assert_int_eq(start(AS_ROOT, "-o -").status, 2);
	ck_assert_int_eq(run("tracemark start -- true").status, 2);
	ck_assert_int_eq(run("tracemark stop now").status, 2);
}

TEST_IF(start_works_for_a_caller_without_standard_descriptors, needs_recording)
{
	ck_assert_int_eq(start(AS_ROOT, "-e no_such_event <&- 2>&-").status, 1);
	ck_assert_int_eq(start(AS_ROOT, "<&- >&- 2>&-").status, 0);
	assert_contains(output_of(AS_ROOT "tracemark snapshot --name %s", name()), "trace-001.dat");
	output_of(AS_ROOT "tracemark stop --name %s", name());
}

/* Goes past the command's own search, and speaks to this test's recorder. */
static bool is_answered(uid_t user)
{
	const char *socket_name =
		output_of("grep -om1 '" CONTROL_PREFIX "%d/%s/.*' /proc/net/unix | tr -d '\\n'",
			  OWNER, name());
	const struct control_request request = { CONTROL_MAGIC, CONTROL_STATUS, "" };
	struct sockaddr_un address;
	const socklen_t size = control_address(&address, text_of(socket_name));
	const pid_t child = fork();
	int status;

	if (child == 0) {
		const int fd = setuid(user) == 0 ? socket(AF_UNIX, SOCK_SEQPACKET, 0) : -1;
		char byte;

		if (connect(fd, (struct sockaddr *)&address, size) != 0)
			_exit(2);
		send(fd, &request, sizeof(request), MSG_NOSIGNAL);
		_exit(recv(fd, &byte, 1, 0) == 1);
	}
	ck_assert(waitpid(child, &status, 0) == child && WEXITSTATUS(status) < 2);
	return WEXITSTATUS(status);
}

TEST_IF(only_its_owner_and_root_control_a_recorder, needs_recording)
{
	output_of("cp " BUILD_DIR "/tracemark .");
	process_of(start(FOR_OWNER, ""));
	assert_contains(control(AS(65533), "stop").err, "no recorder");
	ck_assert(!is_answered(STRANGER));
	ck_assert(is_answered(OWNER));
	ck_assert_int_eq(control(AS(65534), "snapshot").status, 0);
	ck_assert_str_eq(output_of("stat -c '%%u %%a' trace-001.dat"), "65534 600\n");
	ck_assert_int_eq(control(AS_ROOT, "stop").status, 0);
}

TEST_IF(a_socket_in_another_users_name_is_not_believed, needs_recording)
{
	struct sockaddr_un address;
	const socklen_t size =
		control_address(&address, text_of(format(CONTROL_PREFIX "0/%s/0", name())));
	const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	output_of("cp " BUILD_DIR "/tracemark .");
	ck_assert(seteuid(STRANGER) == 0 && bind(fd, (struct sockaddr *)&address, size) == 0 &&
		  listen(fd, 16) == 0 && seteuid(0) == 0);
	assert_contains(control(AS_ROOT, "status").err, "no recorder");
	process_of(start(AS_ROOT, ""));
	ck_assert_int_eq(control(AS_ROOT, "stop").status, 0);
}

TEST_IF(a_swapped_folder_does_not_redirect_snapshots, needs_recording)
{
	output_of("cp " BUILD_DIR "/tracemark . && mkdir out victim");
	process_of(start(FOR_OWNER, "-o out/trace.dat"));
	output_of("mv out moved && ln -s victim out");
	ck_assert_int_eq(control(AS(65534), "snapshot ../victim/x").status, 0);
	ck_assert_int_eq(control(AS(65534), "stop").status, 0);
	ck_assert_str_eq(output_of("ls -A moved victim"), "moved:\ntrace-001.dat\n\nvictim:\n");
}

TEST_IF(a_program_captures_itself_through_gpuviss_functions, needs_recording)
{
	const char *pattern = "s/[0-9]{4}(-[0-9]{2}){2}_[0-9]{2}(-[0-9]{2}){2}/DATE/; s|$PWD|HERE|";

	output_of("cp " BUILD_DIR "/tests/recorder/programs/captures 'a;b c'; " AS_ROOT
		  "'./a;b c' >out");
	ck_assert_str_eq(output_of("sed -E \"%s\" out", pattern),
			 "start 0\ncapture 0 a;b c_DATE.dat\ncapture 0 HERE/a;b c_DATE.dat\n"
			 "stop 0\nstop -1\n");
	ck_assert_str_eq(
		output_of(
			"for file in *.dat; do tracemark export \"$file\" --format csv "
			"--table messages | grep -oE ',(first|second),' | tr -d '\\n'; echo; done"),
		",first,\n,first,,second,\n");
}

TEST_ALONE_IF(a_running_program_is_judged_and_lets_go_at_the_stop, 1, needs_recording)
{
	const char *game =
		output_of("timeout 60 " HITCHES
			  " touch ready until go snapshot late until end >/dev/null & " AWAIT(
				  "ready") "; echo -n $!");
	const long pid = process_of(
		run(AS_ROOT "tracemark start --no-top-markers -b 4096 --after 0 -d 60s --name %s",
		    name()));

	output_of("touch go; " AWAIT("trace-001.dat") "; " AS_ROOT "tracemark stop --name %s",
		  name());
	assert_lacks(output_of("ls " INSTANCES), format("tracemark-%ld-", pid));
	output_of("kill -0 %s && touch end", game);
	assert_contains(json_string_at(triggers_of("trace-001.dat"), "0/reason"),
			": late, in hitches");
}
