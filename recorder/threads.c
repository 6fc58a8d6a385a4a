#include "recorder/threads.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "recorder/kernel/instance.h"

#define FIRST_PID_NAMESPACE_INODE 0xeffffffcu

struct recorded_thread *thread_table_note(struct thread_table *table, uint32_t tid,
					  struct error *error)
{
	struct recorded_thread *thread = map_get(&table->by_tid, tid, 0);

	if (thread || tid == 0 || tid > INT32_MAX)
		return thread;
	thread = arena_allocate(&table->arena, sizeof(*thread), error);
	if (!thread || !map_put(&table->by_tid, tid, 0, thread, error))
		return NULL;
	thread->tid = tid;
	return thread;
}

void recorded_thread_set_name(struct recorded_thread *thread, struct text name)
{
	const size_t length = strnlen(name.data, MIN(name.length, sizeof(thread->name) - 1));

	memcpy(thread->name, name.data, length);
	thread->name[length] = '\0';
}

void thread_table_copy(struct thread_table *to, const struct thread_table *from,
		       struct error *error)
{
	const struct recorded_thread *thread;

	for (size_t position = 0; (thread = map_next(&from->by_tid, &position));) {
		struct recorded_thread *copy = thread_table_note(to, thread->tid, error);

		if (copy)
			*copy = *thread;
	}
}

bool in_first_pid_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) != 0 ||
	       status.st_ino == FIRST_PID_NAMESPACE_INODE;
}

static struct text read_proc(uint32_t tid, const char *file, char *storage, size_t size)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%u/%s", tid, file);
	return read_small_file(path, storage, size);
}

static void take_process(struct recorded_thread *thread, struct text value)
{
	uint64_t pid;

	if (!thread->pid && text_take_u64(&value, &pid))
		thread->pid = (uint32_t)pid;
}

/* The kernel's table may still hold an earlier thread of this id, so what we saw comes first. */
static void take_saved_process(struct recorded_thread *thread, struct text value)
{
	if (!thread->pid)
		take_process(thread, value);
}

static void take_saved_name(struct recorded_thread *thread, struct text value)
{
	if (!thread->name[0] && !text_equals(value, TEXT("<...>")))
		recorded_thread_set_name(thread, value);
}

static void take_live_process(struct recorded_thread *thread)
{
	const struct text key = TEXT("\nTgid:\t");
	char storage[512];
	const struct text status = read_proc(thread->tid, "status", storage, sizeof(storage));
	const char *found = text_find(status, key);

	if (found)
		take_process(thread, text_between(found + key.length, text_end(status)));
}

void read_thread_name(uint32_t tid, char *name)
{
	char storage[THREAD_NAME_SIZE];
	const struct text line = read_proc(tid, "comm", storage, sizeof(storage));

	if (line.length)
		*(char *)mempcpy(name, line.data, line.length - 1) = '\0';
}

static void take_live_name(struct recorded_thread *thread)
{
	if (!thread->name[0])
		read_thread_name(thread->tid, thread->name);
}

/* The id that a thread of the process knows itself by, or 0. */
static uint64_t innermost_id(uint32_t pid, uint32_t tid)
{
	char file[32], storage[4096];
	struct text status, line;
	uint64_t id = 0;

	snprintf(file, sizeof(file), "task/%u/status", tid);
	status = read_proc(pid, file, storage, sizeof(storage));
	while (!id && text_take_line(&status, &line))
		if (text_take(&line, TEXT("NSpid:")))
			while (text_take(&line, TEXT("\t")) && text_take_u64(&line, &id))
				continue;
	return id;
}

uint32_t thread_id_outside(uint32_t pid, uint32_t own_tid)
{
	uint32_t found = own_tid;
	char path[32];
	DIR *tasks;

	snprintf(path, sizeof(path), "/proc/%u/task", pid);
	tasks = innermost_id(pid, pid) != pid ? opendir(path) : NULL;
	if (!tasks)
		return own_tid;
	for (const struct dirent *task; (task = readdir(tasks));) {
		const uint32_t tid = (uint32_t)strtoul(task->d_name, NULL, 10);

		if (tid && innermost_id(pid, tid) == own_tid)
			found = tid;
	}
	closedir(tasks);
	return found;
}

struct thread_identity thread_look_up(int32_t tid)
{
	struct recorded_thread thread = { .tid = (uint32_t)tid };
	struct thread_identity identity = { 0 };

	if (in_first_pid_namespace()) {
		take_live_process(&thread);
		read_thread_name(thread.tid, identity.name);
		identity.pid = (int32_t)thread.pid;
	}
	return identity;
}

/* The kernel's own tables, of lines "tid value", remember threads that have ended. */
static void read_saved(struct thread_table *table, const char *file,
		       void (*take)(struct recorded_thread *, struct text))
{
	char *content = read_top_level_file(file);
	struct text rest = text_of(content ? content : ""), line;
	uint64_t tid;

	while (text_take_line(&rest, &line)) {
		if (text_take_u64(&line, &tid) && text_take(&line, TEXT(" "))) {
			struct recorded_thread *thread = map_get(&table->by_tid, tid, 0);

			if (thread)
				take(thread, line);
		}
	}
	free(content);
}

static void read_live(struct thread_table *table, void (*take)(struct recorded_thread *))
{
	struct recorded_thread *thread;

	if (in_first_pid_namespace())
		for (size_t position = 0; (thread = map_next(&table->by_tid, &position));)
			take(thread);
}

static bool add_main_threads(struct thread_table *table, struct error *error)
{
	/* Adding to the table would upset a walk over it. */
	uint32_t *pids = allocate(table->by_tid.count + 1, sizeof(*pids), error);
	struct recorded_thread *thread;
	size_t count = 0;

	if (!pids)
		return false;
	for (size_t position = 0; (thread = map_next(&table->by_tid, &position));)
		pids[count++] = thread->pid;
	for (size_t i = 0; i < count; i++) {
		thread = thread_table_note(table, pids[i], error);
		if (thread)
			thread->pid = thread->tid;
	}
	free(pids);
	return !error->failed;
}

bool thread_table_complete(struct thread_table *table, struct error *error)
{
	read_saved(table, "saved_tgids", take_saved_process);
	read_live(table, take_live_process);
	if (!add_main_threads(table, error))
		return false;
	read_live(table, take_live_name);
	read_saved(table, "saved_cmdlines", take_saved_name);
	return true;
}

void thread_table_print(const struct thread_table *table, struct buffer *names,
			struct buffer *processes)
{
	const struct recorded_thread *thread;

	for (size_t position = 0; (thread = map_next(&table->by_tid, &position));) {
		if (thread->pid)
			buffer_printf(processes, "%u %u\n", thread->tid, thread->pid);
		/* trace-cmd stops reading at a line without a name. */
		if (!text_trim(text_of(thread->name)).length)
			continue;
		buffer_printf(names, "%u ", thread->tid);
		for (const char *c = thread->name; *c; c++)
			buffer_put(names, *c == '\n' ? TEXT(" ") : (struct text){ c, 1 });
		buffer_put_char(names, '\n');
	}
}

void thread_table_finish(struct thread_table *table)
{
	map_finish(&table->by_tid);
	arena_finish(&table->arena);
}
