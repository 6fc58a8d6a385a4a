/* Whom `view` answers, what it reads, and how it starts and ends. */
#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/scene.h"
#include "tests/viewer/served.h"

TEST(it_answers_only_its_own_key_and_host)
{
	static const char *const mistakes[] = { "view?from=x",	   "view?lanes=1,,2",
						"items?order=up",  "items?limit=0",
						"items?after=1,2", "count?kinds=zone",
						"count?path=/" };
	struct served served, other;
	const char *page;

	write_markers("1000 1 B|1|a\n2000 1 E\n");
	served = serve("exec tracemark view " TRACE " --no-open");
	other = serve("exec tracemark view " TRACE " --no-open");
	page = format("GET /%s/", served.key);
	assert_contains(read_file("/proc/net/tcp", NULL),
			format(" %08X:%04X 00000000:0000 0A", htonl(INADDR_LOOPBACK), served.port));
	assert_contains(ask(&served, "").body, "<!doctype html>");
	ck_assert_int_eq(send_request(&served, page, "localhost:8080").status, 200);
	ck_assert_int_eq(send_request(&served, page, "localhost.example").status, 403);
	ck_assert_int_eq(send_request(&served, page, "127.0.0.1:80@example").status, 403);
	ck_assert_int_eq(send_request(&served, "GET /", "127.0.0.1").status, 403);
	ck_assert_int_eq(send_request(&served, "GET /overview", "127.0.0.1").status, 403);
	ck_assert_int_eq(send_request(&served, format("GET /%s/", other.key), "127.0.0.1").status,
			 403);
	ck_assert_int_eq(send_request(&served, format("PUT /%s/", served.key), "127.0.0.1").status,
			 405);
	ck_assert_int_eq(ask(&served, TRACE).status, 404);
	for (size_t i = 0; i < sizeof(mistakes) / sizeof(*mistakes); i++)
		ck_assert_int_eq(ask(&served, mistakes[i]).status, 400);
	ck_assert_int_eq(
		json_int_at(parse_json(ask(&served, "count?text=A&kinds=zones").body), "count"), 1);
	for (const char *const *name =
		     (const char *const[]){ "view", "marks", "items", "totals", "flame",
					    "histogram", "source", NULL };
	     *name; name++)
		parse_json(
			ask(&served,
			    format("%s?lanes=0,99999&from=9223372036854775807&to=-9223372036854775807&step=-5&name=99999&event=7",
				   *name))
				.body);

	assert_contains(run("tracemark view " TRACE " --port %u", served.port).err,
			"cannot listen on port");
	ck_assert_int_eq(run("tracemark view " TRACE " --port 65536").status, 2);
	ck_assert_int_eq(run("tracemark view " TRACE " --source " TRACE).status, 1);
	ck_assert_int_eq(run("tracemark view absent.dat").status, 1);
	interrupt(&served);
	interrupt(&other);
}
END_TEST

/* What the server gives for the place of the zone of this name; "" if nothing. */
static const char *source_of(const struct served *served, const char *zone)
{
	json_t *items = parse_json(ask(served, format("items?kinds=zones&text=%s", zone)).body);
	json_t *source = parse_json(
		ask(served, format("source?name=%d", (int)json_int_at(items, "items/0/2/6"))).body);

	return json_object_get(source, "text") ? json_string_at(source, "text") : "";
}

TEST(no_file_outside_the_source_folder_is_read)
{
	static const char *const places[][2] = {
		{ "/build/game/src/a.c", "inside" },
		{ "C:\\\\game\\\\b.c", "also" },
		{ "near.c", "inside" },
		{ "../outside.c", "" },
		{ "src/../../outside.c", "" },
		{ "far.c", "" },
		{ "up/outside.c", "" },
		{ "../game-2/c.c", "" },
		{ "pipe.c", "" },
		{ "src", "" },
	};
	const size_t count = sizeof(places) / sizeof(*places);
	struct datgen *gen = plain_trace();
	struct served served;

	output_of(
		"mkdir -p game/src game-2 && printf inside >game/src/a.c && printf also >game/b.c && "
		"printf no >outside.c && printf no >game-2/c.c && mkfifo game/pipe.c && "
		"ln -s src/a.c game/near.c && ln -s ../outside.c game/far.c && ln -s .. game/up");
	for (size_t i = 0; i <= count; i++) {
		datgen_marker(gen, 1000 + 10 * i, 1,
			      "zone%02zu\t(begin_ctx=4000000001) [tm z %s:1]", i,
			      i < count ? places[i][0]
					: format("%s/outside.c", (char *)keep(getcwd(NULL, 0))));
		datgen_marker(gen, 1005 + 10 * i, 1, "(end_ctx=4000000001)");
	}
	datgen_save(gen, TRACE);
	served = serve("exec tracemark view " TRACE " --no-open --source game");
	for (size_t i = 0; i <= count; i++)
		ck_assert_str_eq(source_of(&served, format("zone%02zu", i)),
				 i < count ? places[i][1] : "");
	interrupt(&served);

	served = serve("exec tracemark view " TRACE " --no-open");
	ck_assert_str_eq(source_of(&served, "zone00"), "");
	interrupt(&served);
}
END_TEST

static const char *needs_root(void)
{
	return getuid() == 0 ? NULL : "it needs root";
}

TEST_IF(the_browser_runs_as_the_user_and_gets_an_address_for_one_use, needs_root)
{
	struct served served;
	struct reply reply;
	char *opened, *ticket;

	write_markers("1000 1 hello\n");
	output_of(
		"printf '#!/bin/sh\\necho \"$(id -u) $1\" >opened\\n' >browser && mkfifo opened && "
		"chmod 777 . browser opened");
	served = serve("exec env -u SUDO_UID BROWSER=./browser tracemark view " TRACE " 2>said");
	ck_assert_int_eq(ask(&served, "status").status, 200);
	assert_contains(read_file("said", NULL), "never started as root");
	interrupt(&served);

	served = serve(
		"exec env SUDO_UID=65534 SUDO_GID=65534 BROWSER=./browser tracemark view " TRACE);
	opened = output_of("cat opened");
	assert_contains(opened, format("65534 http://127.0.0.1:%u/", served.port));
	assert_lacks(opened, served.key);
	ticket = format("GET %.34s", strchr(strstr(opened, "127.0"), '/'));
	reply = send_request(&served, ticket, "127.0.0.1");
	ck_assert_int_eq(reply.status, 303);
	assert_contains(reply.head, served.key);
	ck_assert_int_eq(send_request(&served, ticket, "127.0.0.1").status, 403);
	interrupt(&served);
}
END_TEST
