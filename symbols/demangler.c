#include "symbols/demangler.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/file.h"
#include "common/user.h"

#define USUAL_PATIENCE_MS 30000
#define MOST_WORDS 64
/* Its output may be this many times as long as its input, and a little more. */
#define MOST_GROWTH 256
#define SPARE_OUTPUT 65536
#define STATUS_CANNOT_RUN 127

/* Splits `command` in place. `words` has room for a NULL after the last. */
static bool split_words(char *command, char **words, struct error *why)
{
	size_t count = 0;

	for (char *from = command; *(from += strspn(from, " \t"));) {
		char *to = from, quote = 0;

		if (count == MOST_WORDS)
			return error_set(why, "it has more than %d words", MOST_WORDS);
		words[count++] = to;
		for (; *from && (quote || !strchr(" \t", *from)); from++) {
			if (*from == quote)
				quote = 0;
			else if (!quote && strchr("'\"", *from))
				quote = *from;
			else
				*to++ = *from;
		}
		if (quote)
			return error_set(why, "a quote is not closed");
		from += *from != '\0';
		*to = '\0';
	}
	words[count] = NULL;
	return count || error_set(why, "it names no program");
}

static _Noreturn void run_child(char **words, char **environment, int input, int output)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (environment)
		environ = environment;
	if (dup2(input, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
	    become_calling_user())
		execvp(words[0], words);
	_exit(STATUS_CANNOT_RUN);
}

static void collect(int fd, int patience_ms, uint64_t limit, struct buffer *out)
{
	struct pollfd readable = { fd, POLLIN, 0 };
	char bytes[16384];

	for (ssize_t size = 1; size > 0 && !out->error->failed;) {
		if (TEMP_FAILURE_RETRY(poll(&readable, 1, patience_ms)) <= 0)
			error_set(out->error, "it does not answer");
		else if ((size = TEMP_FAILURE_RETRY(read(fd, bytes, sizeof(bytes)))) > 0)
			buffer_put_bytes(out, bytes, (size_t)size);
		if (buffer_text(out).length > limit)
			error_set(out->error, "it prints without end");
	}
}

static void reap(pid_t child, int patience_ms, struct error *why)
{
	int status = 0;

	for (int waited_ms = 0; waitpid(child, &status, WNOHANG) == 0; waited_ms++) {
		if (waited_ms >= patience_ms)
			error_set(why, "it does not end");
		if (why->failed)
			kill(child, SIGKILL);
		usleep(1000);
	}
	if (WIFSIGNALED(status))
		error_set(why, "it died of signal %d", WTERMSIG(status));
	else if (WEXITSTATUS(status) == STATUS_CANNOT_RUN)
		error_set(why, "it cannot be run");
	else if (WEXITSTATUS(status))
		error_set(why, "it exited with status %d", WEXITSTATUS(status));
}

/* Its input is a file, so that neither side can wait for the other. */
static void filter(const struct demangler *demangler, char **words, struct text lines,
		   struct buffer *out)
{
	const int patience_ms = demangler->patience_ms ? demangler->patience_ms : USUAL_PATIENCE_MS;
	const int input = memfd_create("names", MFD_CLOEXEC);
	int ends[2] = { -1, -1 };
	pid_t child = -1;

	if (input >= 0 && write_all(input, lines.data, lines.length) &&
	    lseek(input, 0, SEEK_SET) == 0 && pipe2(ends, O_CLOEXEC) == 0)
		child = fork();
	if (child == 0)
		run_child(words, demangler->environment, input, ends[1]);
	if (child < 0)
		error_set_errno(out->error, "cannot start it");
	close_if_open(input);
	close_if_open(ends[1]);
	if (child > 0) {
		collect(ends[0], patience_ms, (uint64_t)lines.length * MOST_GROWTH + SPARE_OUTPUT,
			out);
		reap(child, patience_ms, out->error);
	}
	close_if_open(ends[0]);
}

static size_t count_lines(struct text text)
{
	size_t count = 0;

	for (struct text line; text_take_line(&text, &line);)
		count++;
	return count;
}

static bool translate(const struct demangler *demangler, struct text lines, struct buffer *out)
{
	char *command = strdup(demangler->command), *words[MOST_WORDS + 1] = { 0 }, context[128];
	struct error *why = out->error;

	if (!command)
		error_no_memory(why);
	else if (split_words(command, words, why) && words[0])
		filter(demangler, words, lines, out);
	free(command);
	if (count_lines(buffer_text(out)) != count_lines(lines))
		error_set(why, "it must print a line for each that it reads, and gave %zu for %zu",
			  count_lines(buffer_text(out)), count_lines(lines));
	snprintf(context, sizeof(context), "the demangler '%.100s'", demangler->command);
	if (why->failed)
		error_prefix(why, context);
	return !why->failed;
}

bool demangler_check(const struct demangler *demangler, struct error *why)
{
	struct buffer out;

	buffer_init(&out, why);
	if (demangler->command)
		translate(demangler, TEXT("main\n"), &out);
	buffer_finish(&out);
	return !why->failed;
}

/* Sets `renamed[S]` to S for each string that names a function and fits on a line. */
static void choose_names(const struct stack_tables *tables, uint32_t *renamed)
{
	for (size_t i = 0; i < tables->locations.count; i++) {
		const struct stack_location *location = &tables->locations.items[i];

		if (tables->modules.items[location->module].kind == MODULE_KERNEL)
			continue;
		for (uint32_t depth = 0; depth < location->frame_count; depth++) {
			const uint32_t name =
				tables->frames.items[location->first_frame + depth].function;

			if (!strpbrk(stack_tables_text(tables, name).data, "\r\n"))
				renamed[name] = name;
		}
	}
}

size_t demangler_apply(const struct demangler *demangler, struct stack_tables *tables,
		       struct error *why)
{
	const uint32_t count = (uint32_t)tables->strings.count;
	uint32_t *renamed = demangler->command ? allocate(count, sizeof(*renamed), why) : NULL;
	struct buffer names, answers;
	size_t changed = 0;

	if (!renamed)
		return 0;
	buffer_init(&names, why);
	buffer_init(&answers, why);
	choose_names(tables, renamed);
	for (uint32_t i = 0; i < count; i++)
		if (renamed[i])
			buffer_printf(&names, "%s\n", stack_tables_text(tables, i).data);
	if (buffer_text(&names).length && translate(demangler, buffer_text(&names), &answers)) {
		struct text rest = buffer_text(&answers), line;

		for (uint32_t i = 0; i < count; i++) {
			if (renamed[i] && text_take_line(&rest, &line) && text_trim(line).length)
				renamed[i] = stack_tables_string(tables, text_trim(line));
			changed += renamed[i] && renamed[i] != i;
		}
		for (size_t i = 0; i < tables->frames.count; i++)
			if (renamed[tables->frames.items[i].function])
				tables->frames.items[i].function =
					renamed[tables->frames.items[i].function];
	}
	buffer_finish(&answers);
	buffer_finish(&names);
	free(renamed);
	return changed;
}
