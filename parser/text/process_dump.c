/*
 * A dump is a table of processes and then one of threads, and perhaps both again:
 *
 *	USER PID PPID VSZ RSS WCHAN PC S NAME COMM
 *	USER PID TID CMD
 *
 * Before Android 8 both have one heading, which ends in NAME.
 */
#include "parser/text/process_dump.h"

#define COLUMNS_FROM_PPID_TO_NAME 6

enum table {
	TABLE_NONE,
	TABLE_PROCESSES,
	TABLE_THREADS,
	TABLE_OLD_PROCESSES,
	TABLE_OLD_THREADS, /* its threads look just like its processes */
};

static struct text take_word(struct text *line)
{
	struct text word;

	*line = text_trim(*line);
	word = (struct text){ line->data, 0 };
	while (word.length < line->length && !is_space(line->data[word.length]))
		word.length++;
	*line = text_skip(*line, word.length);
	return word;
}

static bool take_id(struct text *line, int32_t *id)
{
	struct text word = take_word(line);
	uint64_t value;

	if (!text_take_u64(&word, &value) || word.length || value == 0 || value > INT32_MAX)
		return false;
	*id = (int32_t)value;
	return true;
}

static struct text last_word(struct text line)
{
	struct text last = TEXT("");

	for (struct text word; (word = take_word(&line)).length;)
		last = word;
	return last;
}

static enum table table_under(struct text heading, enum table previous)
{
	const struct text last = last_word(heading);

	if (text_equals(last, TEXT("COMM")))
		return TABLE_PROCESSES;
	if (text_equals(last, TEXT("CMD")))
		return TABLE_THREADS;
	if (text_equals(last, TEXT("NAME")))
		return previous == TABLE_OLD_PROCESSES ? TABLE_OLD_THREADS : TABLE_OLD_PROCESSES;
	return TABLE_NONE;
}

/* A process goes by its main thread's name, so that thread gets the name in full. */
static void name_process(struct catalog *catalog, int32_t pid, struct text name)
{
	struct thread *leader = thread_listed(catalog, pid, pid, TEXT(""));

	/* The kernel's own threads have no name but the short one, which ps puts in brackets. */
	if (!text_starts_with(name, TEXT("[")))
		thread_give_name(catalog, leader, name);
}

/* `row` is what follows the PID. */
static void read_row(struct catalog *catalog, enum table table, int32_t pid, struct text row)
{
	int32_t tid;

	if (table == TABLE_THREADS && take_id(&row, &tid)) {
		thread_listed(catalog, tid, pid, text_trim(row));
	} else if (table == TABLE_OLD_PROCESSES) {
		name_process(catalog, pid, last_word(row));
	} else if (table == TABLE_PROCESSES) {
		for (int i = 0; i < COLUMNS_FROM_PPID_TO_NAME; i++)
			take_word(&row);
		name_process(catalog, pid, take_word(&row));
	}
}

void process_dump_read(struct catalog *catalog, struct text dump)
{
	enum table table = TABLE_NONE;
	int32_t pid;

	for (struct text line; !catalog->error->failed && text_take_line(&dump, &line);) {
		if (text_equals(take_word(&line), TEXT("USER")))
			table = table_under(line, table);
		else if (take_id(&line, &pid))
			read_row(catalog, table, pid, line);
	}
}
