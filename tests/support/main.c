#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/test.h"

#define TIMEOUT_SECONDS 120
#define MAX_TESTS 2048

static struct registration {
	const char *file;
	const TTest *const *test;
	test_obstacle *obstacle;
	int rounds;
	bool is_alone;
} tests[MAX_TESTS];
static size_t test_count;
static bool will_record; /* the test whose obstacle was asked last */
static char root[] = "/tmp/tracemark-tests-XXXXXX";

void test_register(const char *file, const TTest *const *test, int rounds, test_obstacle *obstacle,
		   bool is_alone)
{
	if (test_count == MAX_TESTS)
		abort();
	tests[test_count++] = (struct registration){ file, test, obstacle, rounds, is_alone };
}

static void enter_empty_folder(void)
{
	char *folder = format("%s/XXXXXX", root);

	ck_assert(mkdtemp(folder) && chmod(folder, 0755) == 0 && chdir(folder) == 0);
}

static const char *suite_name(const char *file)
{
	const char *name = strrchr(file, '/') + strlen("/test_");

	return format("%.*s", (int)strcspn(name, "."), name);
}

/* All runs lock one folder. A lock on another is their queue, so that none waits for ever. */
static void lock_machine(int mode)
{
	static int queue, machine, held;

	if (!held) {
		queue = open(SOURCE_DIR "/tests", O_RDONLY | O_CLOEXEC);
		machine = open(SOURCE_DIR "/tests/support", O_RDONLY | O_CLOEXEC);
	}
	if (held == LOCK_EX && mode == LOCK_EX)
		return;
	ck_assert(flock(machine, LOCK_UN) == 0 && flock(queue, LOCK_EX) == 0 &&
		  flock(machine, mode) == 0 && flock(queue, LOCK_UN) == 0);
	held = mode;
}

static void share_the_machine(void)
{
	lock_machine(LOCK_SH);
}

static void take_the_machine(void)
{
	lock_machine(LOCK_EX);
}

/* Each run then has ports and socket names of its own, and nothing reaches another machine. */
static void leave_the_network(void)
{
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	const int fd = unshare(CLONE_NEWNET) == 0 ? socket(AF_INET, SOCK_DGRAM, 0) : -1;

	if (fd >= 0) {
		ioctl(fd, SIOCSIFFLAGS, &loopback);
		close(fd);
	}
}

static bool clear_away_files(void)
{
	const char *command =
		getenv("KEEP_TEST_FILES") ? "mv %s \"$KEEP_TEST_FILES\"" : "rm -rf %s";

	return system(format(command, root)) == 0; /* NOLINT(cert-env33-c) */
}

/* The core's tests need only the build's packages, and no privilege. */
static bool is_core(const char *file)
{
	static const char *const folders[] = { "tests/analysis/", "tests/common/",
					       "tests/exporters/", "tests/parser/",
					       "tests/share/" };

	for (size_t i = 0; i < sizeof(folders) / sizeof(folders[0]); i++)
		if (strstr(file, folders[i]))
			return true;
	return false;
}

/* $ALLOWED_SKIPS may name a file with a line for each reason that a test may have to skip. */
static bool may_skip(const char *reason)
{
	FILE *list = getenv("ALLOWED_SKIPS") ? fopen(getenv("ALLOWED_SKIPS"), "r") : NULL;
	bool is_listed = !getenv("ALLOWED_SKIPS");
	char line[256];

	while (list && !is_listed && fgets(line, sizeof(line), list))
		is_listed = strcmp(line, format("%s\n", reason)) == 0;
	if (list)
		fclose(list);
	return is_listed;
}

void test_will_record(void)
{
	will_record = true;
}

/* TEST_PART=recording runs the tests that record, and TEST_PART=others the rest. */
static bool is_in_part(void)
{
	const char *part = getenv("TEST_PART");

	return !part || will_record == (strcmp(part, "recording") == 0);
}

int main(int argc, char **argv)
{
	const char *only = getenv("CK_RUN_SUITE"), *file = "";
	const char *wrappers = getenv("TRACEMARK_TEST_PATH"); /* for a cross-build */
	SRunner *runner = srunner_create(NULL);
	const bool only_core = argc == 2 && strcmp(argv[1], "core") == 0;
	int skipped = 0, wrongly_skipped = 0, failed, total;
	Suite *suite = NULL;

	/* Some tests act as another user, who must be able to enter. */
	if (!mkdtemp(root) || chmod(root, 0755) != 0)
		return EXIT_FAILURE;
	setenv("PATH", format("%s:%s", wrappers ? wrappers : BUILD_DIR, getenv("PATH")), 1);
	unsetenv("DEBUGINFOD_URLS");
	signal(SIGHUP, SIG_DFL); /* under nohup, the recorder would ignore it */
	leave_the_network();

	for (const struct registration *entry = tests; entry < tests + test_count; entry++) {
		const char *name = (*entry->test)->name, *obstacle;
		TCase *test_case;

		if ((only && strcmp(only, suite_name(entry->file)) != 0) ||
		    (only_core && !is_core(entry->file)))
			continue;
		will_record = false;
		obstacle = entry->obstacle ? entry->obstacle() : NULL;
		if (!is_in_part())
			continue;
		if (obstacle) {
			printf("%s %s: %s\n", may_skip(obstacle) ? "SKIP" : "FAIL: may not skip",
			       name, obstacle);
			*(may_skip(obstacle) ? &skipped : &wrongly_skipped) += entry->rounds;
			continue;
		}
		if (strcmp(file, entry->file) != 0) {
			file = entry->file;
			suite = suite_create(suite_name(file));
			srunner_add_suite(runner, suite);
		}
		test_case = tcase_create(name);
		tcase_set_timeout(test_case, TIMEOUT_SECONDS);
		tcase_add_unchecked_fixture(
			test_case, entry->is_alone ? take_the_machine : share_the_machine, NULL);
		tcase_add_checked_fixture(test_case, enter_empty_folder, NULL);
		tcase_add_loop_test(test_case, *entry->test, 0, entry->rounds);
		suite_add_tcase(suite, test_case);
	}

	fflush(stdout);
	srunner_run_all(runner, CK_ENV);
	failed = srunner_ntests_failed(runner) + wrongly_skipped;
	total = srunner_ntests_run(runner) + wrongly_skipped;
	srunner_free(runner);
	printf("%d passed, %d failed, %d skipped\n", total - failed, failed, skipped);
	if (failed)
		printf("The tests' files are in %s\n", root);
	else if (!clear_away_files())
		return EXIT_FAILURE;
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
