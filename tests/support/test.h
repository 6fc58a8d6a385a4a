/*
 * Tests register themselves with check, in a suite named after their file:
 * CK_RUN_SUITE=zones runs those of test_zones.c. Each runs in an empty folder of its own.
 */
#pragma once

#include <check.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__SANITIZE_ADDRESS__)
#define IS_SANITIZED 1
#elif defined(__has_feature)
#define IS_SANITIZED __has_feature(address_sanitizer)
#else
#define IS_SANITIZED 0
#endif

/* Returns why a test cannot run here, or NULL if it can. */
typedef const char *test_obstacle(void);
/* An obstacle calls this for a test that records, which a busy machine would disturb. */
void test_will_record(void);

void test_register(const char *file, const TTest *const *test, int rounds, test_obstacle *obstacle,
		   bool is_alone);

#define REGISTERED_TEST(name, rounds, obstacle, is_alone)                     \
	static const TTest *name;                                             \
	__attribute__((constructor)) static void name##_register(void)        \
	{                                                                     \
		test_register(__FILE__, &(name), rounds, obstacle, is_alone); \
	}                                                                     \
	START_TEST(name)

/* Runs `rounds` times, with the round's number in `_i`. */
#define TEST_LOOP_IF(name, rounds, obstacle) REGISTERED_TEST(name, rounds, obstacle, false)
/* Other runs wait meanwhile: the test needs quiet, or its recorder would take their programs. */
#define TEST_ALONE_IF(name, rounds, obstacle) REGISTERED_TEST(name, rounds, obstacle, true)

#define TEST(name) TEST_LOOP_IF(name, 1, NULL)
#define TEST_IF(name, obstacle) TEST_LOOP_IF(name, 1, obstacle)
#define TEST_LOOP(name, rounds) TEST_LOOP_IF(name, rounds, NULL)

#define assert_contains(text, part) \
	ck_assert_msg(strstr(text, part), "\"%s\" is not in: %.1500s", part, text)
#define assert_lacks(text, part) \
	ck_assert_msg(!strstr(text, part), "\"%s\" is in: %.1500s", part, text)

/* Hands over malloc()ed memory, to be freed when the test ends. */
void *keep(void *memory);
char *format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* NUL-terminated. `size` may be NULL. */
char *read_file(const char *path, size_t *size);
void write_file(const char *path, const void *data, size_t size);

/* A seeded generator, the same on every machine. Returns a number below `limit`. */
uint64_t random_below(uint64_t *seed, uint64_t limit);

struct result {
	int status; /* as the shell gives it: 128 plus the number of a fatal signal */
	char *out, *err;
};

/* Runs a shell command. The command under test is on its PATH, as `tracemark`. */
struct result run(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The same, for a command that must succeed. Returns its standard output. */
char *output_of(const char *format, ...) __attribute__((format(printf, 1, 2)));
bool have_program(const char *name);
const char *needs_trace_cmd(void);
size_t count_of(const char *text, const char *part);
