/* The name and process of each thread that a recording mentions. */
#pragma once

#include "common/buffer.h"
#include "common/map.h"
#include "common/memory.h"
#include "format/thread_identity.h"

struct recorded_thread {
	uint32_t tid;
	uint32_t pid;	   /* or 0 */
	uint64_t named_at; /* the time of the event that gave the name */
	char name[THREAD_NAME_SIZE];
};

/* Starts zeroed. */
struct thread_table {
	struct map by_tid;
	struct arena arena;
};

/* Finds or adds. Returns NULL for the idle thread, and on failure. */
struct recorded_thread *thread_table_note(struct thread_table *table, uint32_t tid,
					  struct error *error);
/* Keeps the name up to any NUL. */
void recorded_thread_set_name(struct recorded_thread *thread, struct text name);
void thread_table_copy(struct thread_table *to, const struct thread_table *from,
		       struct error *error);
/* Asks the kernel for what the events did not tell, and adds each process's main thread. */
bool thread_table_complete(struct thread_table *table, struct error *error);
/* Lines of "tid name" and of "tid pid". */
void thread_table_print(const struct thread_table *table, struct buffer *names,
			struct buffer *processes);
void thread_table_finish(struct thread_table *table);

/* The process and name of a thread that is alive, where /proc has the trace's id for it. */
struct thread_identity thread_look_up(int32_t tid);
/* Leaves `name`, of THREAD_NAME_SIZE bytes, as it is if the thread has ended. */
void read_thread_name(uint32_t tid, char *name);
/* Our id for the thread that has `own_tid` in its process's PID namespace; failing that, the same.
 */
uint32_t thread_id_outside(uint32_t pid, uint32_t own_tid);

/* Whether ids in /proc are the ones that the kernel's events carry. */
bool in_first_pid_namespace(void);
