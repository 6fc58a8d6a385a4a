/* The page in real browsers, from `view` and from `report --html`. drive.js has the scenes. */
#include <unistd.h>

#include "tests/recorder/flight.h"
#include "tests/support/scene.h"

#define MADE_UP_GAME BUILD_DIR "/tests/viewer/programs/made_up_game"
#define REAL_TRACES SOURCE_DIR "/../shared/traces/"
#define FIVE_MB 5000000

static const char *needs_browser(void)
{
	if (!have_program("chromium") || !have_program("node"))
		return "chromium or node is not installed";
	return access(SOURCE_DIR "/node_modules/puppeteer-core", F_OK) ? "npm ci has not been run"
								       : NULL;
}

static const char *needs_firefox(void)
{
	return have_program("firefox-esr") ? needs_browser() : "firefox-esr is not installed";
}

static const char *needs_real_traces(void)
{
	return access(REAL_TRACES, R_OK) == 0 ? needs_browser()
					      : "there are no real traces beside the project";
}

static void drive(const char *browser, const char *scene, const char *trace)
{
	output_of("node '" SOURCE_DIR "/tests/viewer/drive.js' %s %s '%s'", browser, scene, trace);
}

TEST_IF(a_user_finds_out_why_frames_were_late, needs_browser)
{
	output_of(MADE_UP_GAME " 400 " TRACE);
	drive("chromium", "game", TRACE);
}
END_TEST

TEST_IF(a_recording_shows_its_samples_locks_plots_and_source, needs_browser)
{
	drive("chromium", "recording", SOURCE_DIR "/tests/interface/recording.dat");
}
END_TEST

TEST_IF(a_frame_shows_its_image_and_a_fiber_has_a_track, needs_browser)
{
	output_of(
		"cc -D_GNU_SOURCE -I" SOURCE_DIR "/libmarker " SOURCE_DIR
		"/tests/interface/fibers.c "
		"-pthread && tracemark record --markers batch --no-top-markers --no-default-events -- ./a.out");
	output_of("node '" SOURCE_DIR "/tests/viewer/images.js' " TRACE);
}
END_TEST

TEST_IF(firefox_does_the_main_things, needs_firefox)
{
	output_of(MADE_UP_GAME " 400 " TRACE);
	drive("firefox-esr", "main", TRACE);
}
END_TEST

TEST_LOOP_IF(other_programs_traces_can_be_explored, 2, needs_real_traces)
{
	const char *name = _i ? "wintracecmd.etl" : "amdgpu_steamvr.dat";

	output_of("xz -dc '" REAL_TRACES "%s.xz' >%s", name, name);
	drive("chromium", "foreign", name);
}
END_TEST

TEST_IF(hostile_names_stay_text, needs_browser)
{
	static const char zone[] =
		"</script><!--<script>alert(1)</script><img src=x onerror=alert(2)>"
		"\"'&amp;{{data}}\xe2\x80\xae\xe2\x80\xac\033\xff";

	write_file("zone", zone, strlen(zone));
	output_of(MADE_UP_GAME " 220 '<i>&.dat' \"$(cat zone)\" '</svg><b>x'");
	drive("chromium", "hostile", "./<i>&.dat");
}
END_TEST

static const char *needs_recording_and_browser(void)
{
	return needs_recording() ? needs_recording() : needs_browser();
}

static const char *needs_recording_and_firefox(void)
{
	return needs_recording() ? needs_recording() : needs_firefox();
}

static void drive_live(const char *browser, const char *way)
{
	output_of("env -u SUDO_UID node '" SOURCE_DIR "/tests/viewer/drive_live.js' %s %s " HITCHES,
		  browser, way);
}

TEST_ALONE_IF(a_user_watches_a_game_pauses_and_saves, 1, needs_recording_and_browser)
{
	drive_live("chromium", "live");
}
END_TEST

TEST_ALONE_IF(firefox_does_the_same_with_a_stream, 1, needs_recording_and_firefox)
{
	drive_live("firefox-esr", "stream");
}
END_TEST

TEST_IF(an_empty_trace_makes_a_page, needs_browser)
{
	datgen_save(plain_trace(), TRACE);
	drive("chromium", "empty", TRACE);
}
END_TEST

/* More of everything than a page takes, with long names that cannot be compressed, and a gap. */
static void write_crowded_trace(void)
{
	struct datgen *gen = plain_trace();
	uint64_t time = 1000000000, seed = 1;
	char name[900] = "";

	for (unsigned frame = 0; frame < 20000; frame++) {
		datgen_marker(gen, time, 1, "frame\t[tm f]");
		for (unsigned i = 0; i < 24; i++)
			datgen_marker(gen, time += 300000, 1, "step (lduration=-%u)",
				      1 + (unsigned)random_below(&seed, 290000));
		if (frame % 8 == 0) {
			for (size_t i = 0; i + 1 < sizeof(name); i++)
				name[i] = (char)('A' + random_below(&seed, 58));
			datgen_marker(gen, time, 1, "B|1|%s", name);
			datgen_marker(gen, time += 30000000 + frame, 1, "E");
		}
		if (frame == 10001)
			datgen_lose(gen, 0, 77);
		time += 2800000;
	}
	datgen_save(gen, TRACE);
}

TEST(a_crowded_page_stays_small_and_says_what_it_left_out)
{
	size_t size;

	write_crowded_trace();
	if (needs_browser())
		output_of("tracemark report " TRACE " --html page.html");
	else
		drive("chromium", "crowded", TRACE);
	read_file("page.html", &size);
	ck_assert_uint_lt(size, FIVE_MB);
}
END_TEST

TEST(the_page_is_an_output_like_any_other)
{
	output_of(MADE_UP_GAME " 100 " TRACE);
	ck_assert_str_eq(output_of("tracemark report " TRACE " --html page.html"), "");
	ck_assert_str_eq(output_of("tracemark report " TRACE " --html - | cmp - page.html"), "");
	ck_assert_int_eq(run("tracemark report " TRACE " --html " TRACE).status, 1);
	ck_assert_int_eq(run("tracemark report " TRACE " --html absent/page.html").status, 1);
	ck_assert_int_eq(run("tracemark report " TRACE " --html - --json").status, 2);
	ck_assert_int_eq(run("tracemark info " TRACE " --html page.html").status, 2);
	ck_assert_int_eq(
		run("tracemark report " TRACE " --html failed.html --fail-if 'late>0'").status, 3);
	output_of("cmp failed.html page.html");
}
END_TEST
