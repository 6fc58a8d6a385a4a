/*
 * Processes and threads. Windows draws both ids from one pool, so a process is entered as a
 * thread that never runs, and that leads the others and gives them their process's name.
 */
#include "parser/etl/fields.h"

#define OPCODE_START 1
#define OPCODE_END 2

static struct thread *task_of(struct etl_pass *pass, const struct etl_record *record, int32_t id)
{
	return record->opcode == OPCODE_START ? thread_born(pass->catalog, id)
					      : thread_of(pass->catalog, id);
}

static void decode_process(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct cursor payload = cursor_at(etl_payload(record), record->pointer_size);
	const int32_t pid = (int32_t)cursor_u32(&payload);
	struct thread *leader;

	(void)state;
	if (pid <= 0)
		return;
	leader = task_of(pass, record, pid);
	cursor_skip(&payload, 12u + (record->version >= 3 ? record->pointer_size : 0u) +
				      (record->version >= 4 ? 4u : 0u));
	etl_skip_user(&payload, record);
	thread_set_pid(pass->catalog, leader, pid);
	thread_set_name(pass->catalog, leader, etl_take_text(&payload));
}

static void learn_thread(struct etl_pass *pass, const struct etl_record *record, size_t name_offset)
{
	struct cursor payload = etl_payload(record), name = cursor_at(payload, name_offset);
	const int32_t pid = (int32_t)cursor_u32(&payload), tid = (int32_t)cursor_u32(&payload);
	struct thread *thread;

	if (tid <= 0)
		return;
	thread = task_of(pass, record, tid);
	if (!pass->catalog->surveying)
		return;
	thread_set_pid(pass->catalog, thread, pid);
	pass->catalog->facts.shows_exits = true;
	if (record->opcode == OPCODE_START && record->tid > 0 && record->tid != tid)
		thread->creator = thread_of(pass->catalog, record->tid);
	if (record->opcode == OPCODE_END)
		thread_leaves(pass->catalog, thread, record->time);
	buffer_clear(&pass->scratch);
	put_utf16(&pass->scratch, &name);
	thread_set_name(pass->catalog, thread, buffer_text(&pass->scratch));
}

static void decode_thread(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	(void)state;
	learn_thread(pass, record,
		     record->version >= 3 ? 16 + 7u * record->pointer_size : record->size);
}

static void decode_set_name(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	(void)state;
	learn_thread(pass, record, 8);
}

/* As on Linux, a thread that was never named goes by its program's name. */
static void end_pass(void *state, struct etl_pass *pass)
{
	const struct trace_facts *facts = &pass->catalog->facts;

	(void)state;
	for (size_t i = 0; i < facts->threads.count && pass->catalog->surveying; i++) {
		struct thread *thread = facts->threads.items[i];

		if (!thread->name)
			thread->name = process_name(thread);
	}
}

#define PROCESS ":p pid:4 parent:4 session:4 exit_status:4 :p@3 :4@4 :U image:s command:w"
#define THREAD "pid:4 tid:4 :p :p :p :p :p start:p :p :4 priority:1@3 :1 :2 name:w@3"

static const struct etl_decoder decoders[] = {
	{ "Process", 1, FOR_EVERY_PASS, "Start", PROCESS, decode_process, NULL },
	{ "Process", 2, FOR_SURVEY, "End", PROCESS, decode_process, NULL },
	{ "Process", 3, FOR_SURVEY, "DCStart", PROCESS, decode_process, NULL },
	{ "Process", 4, FOR_SURVEY, "DCEnd", PROCESS, decode_process, NULL },
	{ "Process", 39, FOR_SURVEY, "Defunct", PROCESS, decode_process, NULL },
	{ "Thread", 1, FOR_EVERY_PASS, "Start", THREAD, decode_thread, NULL },
	{ "Thread", 2, FOR_SURVEY, "End", THREAD, decode_thread, NULL },
	{ "Thread", 3, FOR_SURVEY, "DCStart", THREAD, decode_thread, NULL },
	{ "Thread", 4, FOR_SURVEY, "DCEnd", THREAD, decode_thread, NULL },
	{ "Thread", 72, FOR_SURVEY, "SetName", "pid:4 tid:4 name:w", decode_set_name, NULL },
	{ "EventTrace", 0, 0, "Header", "buffer_size:4 :4 build:4 cpus:4", NULL, NULL },
	{ 0 },
};

const struct etl_subject etl_tasks = { .decoders = decoders, .end_pass = end_pass };
