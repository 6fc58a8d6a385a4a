#include <unistd.h>

#include "tests/recorder/live.h"
#include "tests/support/scene.h"

#define MADE_UP_GAME BUILD_DIR "/tests/viewer/programs/made_up_game"
#define ENGINE BUILD_DIR "/tests/analysis/programs/engine"
#define FIVE_MB 5000000

static const char *needs_browser(void)
{
	if (!have_program("chromium") || !have_program("node"))
		return "chromium or node is not installed";
	return access(SOURCE_DIR "/node_modules/playwright-core", F_OK) ? "npm ci has not been run"
									: NULL;
}

static const char *needs_browser_and_samples(void)
{
	return needs_browser() ? needs_browser() : needs_recording();
}

static void drive(const char *scene)
{
	output_of("node '" SOURCE_DIR "/tests/viewer/drive.js' %s page.html", scene);
}

static json_t *data_of_page(void)
{
	char *start = strstr(read_file("page.html", NULL), "type=\"application/json\">");

	*strchr(start, '<') = '\0';
	return parse_json(strchr(start, '>') + 1);
}

TEST_IF(a_reader_finds_out_why_frames_were_late, needs_browser)
{
	output_of(MADE_UP_GAME " 400 game.dat && tracemark report game.dat --html page.html");
	drive("game");
}
END_TEST

TEST_IF(hostile_names_stay_text, needs_browser)
{
	static const char zone[] =
		"</script><!--<script>alert(1)</script><img src=x onerror=alert(2)>"
		"\"'&amp;{{data}}\xe2\x80\xae\xe2\x80\xac\033\xff";

	write_file("zone", zone, strlen(zone));
	output_of(MADE_UP_GAME " 220 '<i>&.dat' \"$(cat zone)\" '</svg><b>x' && "
			       "tracemark report './<i>&.dat' --html page.html");
	drive("hostile");
}
END_TEST

TEST_IF(samples_make_a_flame_graph, needs_browser_and_samples)
{
	output_of(RECORD " --sample --no-default-events -b 512 -- " ENGINE " 30 500000 100 && "
			 "tracemark report trace.dat --html page.html");
	drive("flame");
}
END_TEST

TEST_IF(an_empty_trace_makes_a_page, needs_browser)
{
	datgen_save(plain_trace(), TRACE);
	output_of("tracemark report " TRACE " --html - >page.html");
	drive("empty");
}
END_TEST

/* More of everything than a page takes, with long names that grow sixfold when escaped. */
static void write_crowded_trace(void)
{
	struct datgen *gen = plain_trace();
	uint64_t time = 1000000000;
	char name[900] = "";

	memset(name, '<', sizeof(name) - 1);
	for (unsigned frame = 0; frame < 20000; frame++) {
		const bool is_late = frame % 8 == 0, is_worst = frame % 80 == 0;

		datgen_marker(gen, time, 1, "frame\t[tm f]");
		if (is_late) {
			datgen_marker(gen, time, 1, "B|1|%u%s", frame, name);
			for (unsigned i = 0; is_worst && i < 600; i++)
				datgen_marker(gen, time += 80000, 1, "step (lduration=-50000)");
			datgen_marker(gen, time += 30000000, 1, "E");
		}
		time += 10000000;
	}
	datgen_save(gen, TRACE);
}

TEST(a_crowded_page_stays_small_and_says_what_it_left_out)
{
	size_t size;

	write_crowded_trace();
	output_of("tracemark report " TRACE " --html page.html");
	read_file("page.html", &size);
	ck_assert_uint_lt(size, FIVE_MB);
	ck_assert_int_eq(json_int_at(data_of_page(), "sets/0/late"), 2500);
	assert_contains(json_string_at(data_of_page(), "left_out/0"), "1501 rows of zones");
	if (!needs_browser())
		drive("crowded");
}
END_TEST

TEST(the_page_holds_what_the_other_outputs_say)
{
	json_t *report, *page, *worst;
	struct table frame;

	report = parse_json(output_of(MADE_UP_GAME " 400 " TRACE " && tracemark report " TRACE
						   " --json --html page.html"));
	page = data_of_page();
	ck_assert(json_equal(json_at(report, "zones"), json_at(page, "report/zones")));
	ck_assert(json_equal(json_at(report, "gpu_queues"), json_at(page, "report/gpu_queues")));
	ck_assert_uint_eq(json_array_size(json_at(page, "sets/0/points")), 2 * 400);
	ck_assert_uint_eq(json_array_size(json_at(page, "late")),
			  rows_where(export_table(TRACE, "frames"), "late", "1").rows);
	worst = json_at(page, "late/0");
	frame = rows_where(export_table(TRACE, "frames"), "index", "205");
	ck_assert_int_eq(json_int_at(worst, "length"), number(frame, 0, "dur_ns"));
	ck_assert_int_eq(json_int_at(worst, "parts/2"), number(frame, 0, "blocked_ns"));
	ck_assert_str_eq(json_string_at(worst, "culprit"), "streamer");

	/* Times keep their origin, so that a page of a part can be asked for by them. */
	output_of("tracemark report " TRACE " --from 3s --to 3.6s --html page.html");
	ck_assert_int_eq(json_int_at(data_of_page(), "late/0/start"), json_int_at(worst, "start"));
}
END_TEST

TEST(the_page_is_an_output_like_any_other)
{
	output_of(MADE_UP_GAME " 100 " TRACE);
	ck_assert_str_eq(output_of("tracemark report " TRACE " --html page.html"), "");
	ck_assert_int_eq(run("tracemark report " TRACE " --html " TRACE).status, 1);
	ck_assert_int_eq(run("tracemark report " TRACE " --html absent/page.html").status, 1);
	ck_assert_int_eq(run("tracemark report " TRACE " --html - --json").status, 2);
	ck_assert_int_eq(run("tracemark info " TRACE " --html page.html").status, 2);
	ck_assert_int_eq(
		run("tracemark report " TRACE " --html failed.html --fail-if 'late>0'").status, 3);
	ck_assert_str_eq(read_file("failed.html", NULL), read_file("page.html", NULL));
}
END_TEST
