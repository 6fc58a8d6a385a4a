/* `record --stream`, and what `view` makes of a stream. test_viewer.c has the page's side. */
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/units.h"
#include "tests/recorder/flight.h"
#include "tests/viewer/served.h"

#define STREAM "TMPDIR=. " RECORD " -b 4096 --stream"
#define VIEW "exec tracemark view - --no-open"

static json_t *answer_to(const struct served *served, const char *question)
{
	const struct reply reply = ask(served, question);

	ck_assert_msg(reply.status == 200, "%s: %s", question, reply.body);
	return parse_json(reply.body);
}

static struct reply post(const struct served *served, const char *action)
{
	return send_request(served, format("POST /%s/%s", served->key, action), "127.0.0.1");
}

/* The test's time limit ends this if the answer never comes. */
static void await_answer(const struct served *served, const char *question, const char *part)
{
	while (!strstr(ask(served, question).body, part))
		output_of("sleep 0.02");
}

static struct served serve_whole(const char *command)
{
	const struct served served = serve(command);

	await_answer(&served, "status", "\"live\":\"ended\"");
	return served;
}

static int64_t count_of_items(const struct served *served, const char *conditions)
{
	return json_int_at(answer_to(served, format("count?%s", conditions)), "count");
}

TEST_LOOP_IF(a_stream_shows_what_its_saved_file_holds, 2, needs_recording)
{
	struct served served;
	struct table zones;

	output_of(STREAM " %s -- " HITCHES
			 " pace 2 introduce 'the main thread' frames 100 say hello "
			 "plot 42 hitch 600 frames 100 >stream",
		  MARKER_MODE(_i));
	ck_assert_str_eq(output_of("ls -A"), "stream\n");
	served = serve_whole(VIEW " --budget 400ms -o kept.dat <stream");
	ck_assert_str_eq(post(&served, "save").body, "{\"path\":\"kept-001.dat\"}");
	zones = export_table("kept-001.dat", "zones");
	ck_assert_uint_eq(rows_where(zones, "name", "update").rows, 200);
	ck_assert_str_eq(cell(zones, 0, "thread"), "the main thread");
	ck_assert_int_eq(count_of_items(&served, "kinds=zones"), 201);
	ck_assert_int_eq(count_of_items(&served, "kinds=frames"), 201);
	ck_assert_int_eq(count_of_items(&served, "kinds=messages&text=hello"), 1);
	ck_assert_int_eq(count_of_items(&served, "kinds=verdicts"), 1);
	assert_contains(ask(&served, "items?kinds=verdicts").body, "\"culprit\":\"load level\"");
	assert_contains(output_of("tracemark frames kept-001.dat --budget 400ms"),
			"\"load level\"");
	assert_contains(ask(&served, "overview").body, "\"the main thread\"");
	assert_contains(output_of("trace-cmd report kept-001.dat"),
			_i ? "sched_switch" : "tracing_mark_write: hello");
	ck_assert_str_eq(output_of("stat -c %%a kept-001.dat"), "600\n");
	ck_assert_int_eq(post(&served, "other").status, 404);
	ck_assert_int_eq(ask(&served, "save").status, 404);
	ck_assert_int_eq(send_request(&served, "POST /save", "127.0.0.1").status, 403);
	interrupt(&served);
}

TEST_IF(self_times_around_and_in_fibers_are_those_of_the_saved_file, needs_recording)
{
	struct served served;
	struct table zones;
	json_t *answer, *row;
	size_t i;

	output_of("cc -D_GNU_SOURCE -pthread -I'" SOURCE_DIR "/libmarker' '" SOURCE_DIR
		  "/tests/interface/fibers.c' -o fibers && " STREAM " -- ./fibers >stream");
	served = serve_whole(VIEW " <stream");
	post(&served, "save");
	zones = export_table("trace-001.dat", "zones");
	answer = answer_to(&served, "totals?kinds=zones");
	json_array_foreach (json_object_get(answer, "totals"), i, row) {
		const char *name =
			json_string_at(answer, format("labels/%d", (int)json_int_at(row, "name")));
		const struct table named = rows_where(zones, "name", name);
		int64_t self = 0;

		for (size_t zone = 0; zone < named.rows; zone++)
			self += strtoll(cell(named, zone, "self_ns"), NULL, 10);
		ck_assert_int_eq(json_int_at(row, "self"), self);
	}
	ck_assert_uint_eq(i, 3);
	interrupt(&served);
}

TEST_IF(a_stream_has_no_kernel_addresses_and_no_paths, needs_recording)
{
	struct served served;

	output_of("cp " HITCHES " a-private-long-program-name && " STREAM
		  " -- ./a-private-long-program-name say hello >stream");
	served = serve_whole(VIEW " <stream");
	post(&served, "save");
	interrupt(&served);
	ck_assert_str_eq(output_of("trace-cmd report -R trace-001.dat | grep -E "
				   "'=(0x)?ffff[0-9a-f]{12}|filename=[./]' || true"),
			 "");
}

TEST_IF(only_the_latest_time_is_kept_and_a_hang_outlasts_a_flood_of_names, needs_recording)
{
	struct served served;
	json_t *overview;

	output_of(
		STREAM
		" -- sh -c '" HITCHES " introduce sleeper say early wait-in gate & " HITCHES
		" pace 1 until gate.reached distinct 70000 play 500 say late; kill -HUP $PPID; wait' >stream; "
		"true");
	served = serve_whole(VIEW " --history 200ms <stream");
	overview = answer_to(&served, "overview");
	ck_assert_int_gt(json_int_at(overview, "generation"), 1);
	ck_assert_int_gt(json_int_at(overview, "from"), 500 * NS_PER_MS);
	ck_assert_int_eq(count_of_items(&served, "kinds=messages"), 1);
	ck_assert_int_eq(count_of_items(&served, "text=zone%20number"), 0);
	assert_contains(ask(&served, "overview").body, "\"sleeper\"");
	post(&served, "save");
	interrupt(&served);
	ck_assert_str_eq(
		columns_of(rows_where(export_table("trace-001.dat", "zones"), "name", "blocked"),
			   "thread depth complete"),
		"sleeper|1|0\n");
}

TEST_IF(a_pause_forgets_nothing_and_a_full_history_then_has_a_gap, needs_recording)
{
	const struct served served = serve(
		"exec env -u SUDO_UID TMPDIR=. tracemark view --live --no-open --no-top-markers -d 300s "
		"--history 1h --history-size 4 --no-default-events -- " HITCHES
		" pace 1 say early until paused distinct 36000 "
		"until resumed say late until never");

	await_answer(&served, "count?kinds=messages", "\"count\":1");
	post(&served, "pause");
	output_of("touch paused");
	await_answer(&served, "status", "\"is_full\":true");
	ck_assert_int_eq(count_of_items(&served, "text=early"), 1);
	ck_assert_int_eq(count_of_items(&served, "text=zone%20number"), 0);
	post(&served, "resume");
	output_of("touch resumed");
	await_answer(&served, "count?text=late&kinds=messages", "\"count\":1");
	ck_assert_int_gt(count_of_items(&served, "kinds=gaps"), 0);
	interrupt(&served);
	/* Both the recorder and the game have gone. */
	ck_assert_str_eq(
		output_of(
			"grep -las 'until.resume[d]' /proc/[0-9]*/cmdline | "
			"xargs -r -n1 dirname | xargs -r -I{} readlink {}/cwd | grep -Fx \"$PWD\" || true"),
		"");
}

TEST_IF(a_viewer_that_does_not_read_holds_up_nothing_and_gets_a_gap, needs_recording)
{
	const struct result result =
		run(RECORD
		    " --no-default-events --stream -- " HITCHES
		    " pace 1 distinct 180000 play 300 touch done until emptied play 300 say late | "
		    "{ " AWAIT("done") "; head -c 8000000; touch emptied; cat; } >stream");
	struct served served;

	assert_contains(result.err, "the viewer was too slow");
	served = serve_whole(VIEW " <stream");
	ck_assert_int_gt(count_of_items(&served, "kinds=gaps"), 0);
	ck_assert_int_eq(count_of_items(&served, "kinds=messages&text=late"), 1);
	interrupt(&served);
}

TEST_ALONE_IF(a_viewer_that_has_gone_ends_a_recording_but_not_a_game, 1, needs_recording)
{
	output_of("{ " STREAM " -- sh -c '" HITCHES
		  " until gone play 300; exit 7'; echo $? >status; } | "
		  "{ exec <&-; touch gone; }");
	ck_assert_str_eq(read_file("status", NULL), "7\n");
	output_of("{ timeout 60 env " STREAM "; echo $? >status; } | true");
	ck_assert_str_eq(read_file("status", NULL), "0\n");
}

TEST_IF(a_cut_or_damaged_stream_is_shown_or_refused, needs_recording)
{
	uint64_t seed = 1;
	size_t size;
	char *whole;

	output_of(RECORD_SMALL " --stream --markers batch -e sched_switch -- " HITCHES
			       " pace 1 frames 100 hitch 50 frames 200 >stream");
	whole = read_file("stream", &size);
	for (int round = 0; round < 12; round++) {
		char *bytes = keep(memcpy(malloc(size), whole, size));
		struct result result;

		for (int i = 0; i < 3 * round; i++)
			bytes[32 + random_below(&seed, size - 32)] = (char)random_below(&seed, 256);
		write_file("damaged", bytes,
			   round % 3 ? size : 19 + random_below(&seed, size - 19));
		/* A part that is too large makes it fail, once it has read all that comes before.
		 */
		result = run(
			"{ cat damaged; head -c 40000000 /dev/zero | tr '\\0' '\\377'; } | tracemark view - --no-open");
		ck_assert_msg(result.status == 1 && count_of(result.err, "\n") == 1, "round %d: %s",
			      round, result.err);
	}
}

TEST_IF(a_recorder_that_fails_leaves_no_viewer, needs_recording)
{
	struct result result = run("TMPDIR=. tracemark view --live --no-open -- ./absent");

	ck_assert_int_eq(result.status, 127);
	ck_assert_str_eq(result.out, "");
	result = run("TMPDIR=. tracemark view --live --no-open -e no_such_event");
	ck_assert_int_eq(result.status, 1);
	ck_assert_uint_eq(count_of(result.err, "tracemark: "), 1);
}

TEST(a_file_still_comes_through_standard_input)
{
	const struct served served = serve("mkfifo pipe; cat '" SOURCE_DIR
					   "/libmarker/examples/game.dat' >pipe & " VIEW " <pipe");

	ck_assert_int_eq(count_of_items(&served, "kinds=frames"), 30);
	ck_assert_int_eq(post(&served, "save").status, 405);
	interrupt(&served);
}

TEST(wrong_uses_of_a_live_recording_are_status_2)
{
	static const char *const mistakes[] = {
		"record --stream --ring", "record --stream --sample",  "record --stream -o a.dat",
		"view --live --ring",	  "view --live --wait-stacks", "view --live --history 0",
		"view --live --from 1s",
	};

	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++)
		ck_assert_msg(run("tracemark %s", mistakes[i]).status == 2, "%s", mistakes[i]);
	ck_assert_int_eq(run("echo 'tracemark stream 1' | tracemark view - --to 1s").status, 2);
	assert_contains(run("echo 'tracemark stream 1' | tracemark view -").err, "ends before");
}
