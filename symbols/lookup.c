#include "symbols/lookup.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/file.h"
#include "symbols/elf_names.h"
#include "symbols/files.h"

/*
 * The child's answer has a 32-bit count of frames for each address, and for each frame its 32-bit
 * line, its function and its file, each with a NUL. This word follows if all of that can be
 * trusted.
 */
#define END_OF_ANSWER UINT32_MAX

static void put_word(struct buffer *out, uint32_t word)
{
	buffer_put_bytes(out, &word, sizeof(word));
}

static void put_string(struct buffer *out, const struct stack_tables *tables, uint32_t string)
{
	buffer_put(out, stack_tables_text(tables, string));
	buffer_put_char(out, '\0');
}

static void put_answer(struct buffer *out, const struct lookup *lookup, struct stack_tables *tables)
{
	struct elf_names *names = elf_names_open(lookup->fd, lookup->search, tables);
	struct stack_frame frames[MAX_INLINED_FRAMES];
	uint64_t start = 0, size = UINT64_MAX;

	if (!names || (lookup->is_from_text && !elf_names_text(names, &start, &size)))
		size = 0;
	for (size_t i = 0; i < lookup->count && !tables->error->failed; i++) {
		const uint64_t address = lookup->addresses[i];
		const size_t count =
			address < size ? elf_names_find(names, start + address, frames) : 0;

		put_word(out, (uint32_t)count);
		for (size_t j = 0; j < count; j++) {
			put_word(out, frames[j].line);
			put_string(out, tables, frames[j].function);
			put_string(out, tables, frames[j].file);
		}
	}
	if (!tables->error->failed && names && elf_names_is_intact(names))
		put_word(out, END_OF_ANSWER);
	buffer_flush(out);
}

static _Noreturn void run_child(const struct lookup *lookup, struct stack_tables *tables, int fd)
{
	struct buffer out;

	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	buffer_init_fd(&out, fd, "a pipe", tables->error);
	put_answer(&out, lookup, tables);
	_exit(0);
}

/* With no `tables`, it only checks that the answer is whole. */
static bool read_answer(struct text text, const struct lookup *lookup, struct stack_tables *tables)
{
	struct cursor answer = cursor_over(text.data, text.length, HOST_IS_BIG_ENDIAN);
	struct stack_frame frames[MAX_INLINED_FRAMES];

	for (size_t i = 0; i < lookup->count; i++) {
		const uint32_t count = cursor_u32(&answer);

		if (answer.overrun || count > MAX_INLINED_FRAMES)
			return false;
		for (size_t j = 0; j < count; j++) {
			const uint32_t line = cursor_u32(&answer);
			const struct text function = cursor_string(&answer);
			const struct text file = cursor_string(&answer);

			if (tables) {
				frames[j].function = stack_tables_string(tables, function);
				frames[j].file = stack_tables_string(tables, file);
				frames[j].line = line;
			}
		}
		if (tables)
			lookup->take(lookup->context, i, frames, count);
	}
	return cursor_u32(&answer) == END_OF_ANSWER;
}

bool lookup_run(const struct lookup *lookup, struct stack_tables *tables)
{
	struct buffer answer;
	bool is_whole;
	int ends[2];
	pid_t child;

	if (tables->error->failed)
		return false;
	if (pipe2(ends, O_CLOEXEC) != 0)
		return error_set_errno(tables->error, "cannot look up symbols");
	child = fork();
	if (child == 0) {
		close(ends[0]);
		run_child(lookup, tables, ends[1]);
	}
	if (child < 0)
		error_set_errno(tables->error, "cannot look up symbols");
	close(ends[1]);
	buffer_init(&answer, tables->error);
	read_and_close(ends[0], &answer);
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	is_whole = read_answer(buffer_text(&answer), lookup, NULL) &&
		   read_answer(buffer_text(&answer), lookup, tables);
	buffer_finish(&answer);
	return is_whole;
}
