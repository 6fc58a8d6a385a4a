#include "tests/support/test.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Each test is a process, so staying reachable until its end is as good as being freed. */
struct kept {
	struct kept *next;
	void *memory;
} * all_kept;

void *keep(void *memory)
{
	struct kept *kept = malloc(sizeof(*kept));

	if (!kept || !memory)
		abort();
	*kept = (struct kept){ all_kept, memory };
	all_kept = kept;
	return memory;
}

#define FORMAT_ARGUMENTS(text, format)                    \
	do {                                              \
		va_list args;                             \
		va_start(args, format);                   \
		if (vasprintf(&(text), format, args) < 0) \
			abort();                          \
		va_end(args);                             \
		keep(text);                               \
	} while (0)

char *format(const char *format, ...)
{
	char *text;

	FORMAT_ARGUMENTS(text, format);
	return text;
}

char *read_file(const char *path, size_t *size)
{
	FILE *file = fopen(path, "re"), *copy;
	char *data, block[65536];
	size_t length, count;

	ck_assert_msg(file, "cannot open %s", path);
	copy = open_memstream(&data, &length);
	while ((count = fread(block, 1, sizeof(block), file)))
		fwrite(block, 1, count, copy);
	fclose(copy);
	fclose(file);
	if (size)
		*size = length;
	return keep(data);
}

void write_file(const char *path, const void *data, size_t size)
{
	FILE *file = fopen(path, "we");

	ck_assert_msg(file, "cannot create %s", path);
	ck_assert(fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

uint64_t random_below(uint64_t *seed, uint64_t limit)
{
	*seed = *seed * 6364136223846793005u + 1442695040888963407u;
	return (*seed >> 24) % limit;
}

static char *take_capture(int fd)
{
	char *text = read_file(format("/proc/self/fd/%d", fd), NULL);

	close(fd);
	return text;
}

struct result run(const char *format, ...)
{
	const int out = memfd_create("out", MFD_CLOEXEC), err = memfd_create("err", MFD_CLOEXEC);
	struct result result;
	char *command;
	pid_t child;
	int status;

	FORMAT_ARGUMENTS(command, format);
	child = fork();
	if (child == 0) {
		dup2(out, STDOUT_FILENO);
		dup2(err, STDERR_FILENO);
		execl("/bin/sh", "sh", "-c", command, NULL);
		_exit(127);
	}
	ck_assert(child > 0 && waitpid(child, &status, 0) == child);
	result.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	result.out = take_capture(out);
	result.err = take_capture(err);

	/* A sanitizer exits with 1, which a test of a failure would accept. */
	assert_lacks(result.err, "Sanitizer");
	assert_lacks(result.err, "runtime error:");
	return result;
}

char *output_of(const char *format, ...)
{
	struct result result;
	char *command;

	FORMAT_ARGUMENTS(command, format);
	result = run("%s", command);
	ck_assert_msg(result.status == 0, "status %d from %.500s: %.1500s", result.status, command,
		      result.err);
	return result.out;
}

bool have_program(const char *name)
{
	return system(format("command -v %s >/dev/null", name)) == 0; /* NOLINT(cert-env33-c) */
}

const char *needs_trace_cmd(void)
{
	return have_program("trace-cmd") ? NULL : "trace-cmd is not installed";
}

size_t count_of(const char *text, const char *part)
{
	const size_t length = strlen(part);
	size_t count = 0;

	/* Not strstr(), which under ASan measures all the rest of the text at each call. */
	for (; *text; text++)
		count += *text == *part && strncmp(text, part, length) == 0;
	return count;
}
