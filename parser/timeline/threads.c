#include "parser/timeline/threads.h"

#include <stdio.h>

#include "format/limits.h"

/* Linux's ids end far below this one, and those that exporters make up begin far above. */
#define FIRST_FIBER_ID (INT32_C(1) << 29)
#define LONGEST_FIBER_LABEL 256

static struct thread_life *life_of(struct thread *thread)
{
	return container_of(thread, struct thread_life, thread);
}

static void make_current(struct catalog *catalog, struct thread_life *life)
{
	catalog->cache[(uint32_t)life->thread.tid % THREAD_CACHE_SIZE] = NULL;
	map_put(&catalog->lives, (uint32_t)life->thread.tid, 0, life, catalog->error);
}

static struct thread_life *add_life(struct catalog *catalog, int32_t tid)
{
	struct thread_life *life;
	struct thread **slot;

	if (catalog->facts.threads.count > MAX_THREADS) {
		error_set(catalog->error, "it has more than %d threads, which is the limit",
			  MAX_THREADS);
		return NULL;
	}
	life = arena_allocate(&catalog->arena, sizeof(*life), catalog->error);
	slot = life ? array_push(&catalog->facts.threads, catalog->error) : NULL;
	if (!slot)
		return NULL;
	life->thread = (struct thread){
		.index = (uint32_t)(catalog->facts.threads.count - 1),
		.tid = tid,
		.pid = NO_ID,
		.left = NO_TIME,
		.killed = NO_TIME,
		.last_seen = NO_TIME,
	};
	life->first = life;
	*slot = &life->thread;
	make_current(catalog, life);
	return life;
}

static struct thread_life *current_life(struct catalog *catalog, int32_t tid)
{
	struct thread_life *life = map_get(&catalog->lives, (uint32_t)tid, 0);

	if (!life)
		life = add_life(catalog, tid);
	return life ? life : life_of(catalog->spare_thread);
}

void threads_init(struct catalog *catalog)
{
	struct thread_life *idle = add_life(catalog, 0);

	if (!idle)
		return;
	idle->thread.pid = 0;
	idle->thread.name = catalog_name(catalog, TEXT("<idle>"));
	idle->thread.leader = catalog->spare_thread = &idle->thread;
}

void threads_rewind(struct catalog *catalog)
{
	catalog->births = 0;
	for (size_t i = 0; i < catalog->facts.threads.count; i++) {
		struct thread_life *life = life_of(catalog->facts.threads.items[i]);

		if (life->first == life)
			make_current(catalog, life);
	}
}

struct thread_position threads_position(const struct catalog *catalog)
{
	return (struct thread_position){ catalog->facts.threads.count, catalog->births };
}

void threads_rewind_to(struct catalog *catalog, struct thread_position position)
{
	catalog->births = position.births;
	for (size_t i = catalog->facts.threads.count; i-- > position.threads;) {
		const struct thread_life *born = life_of(catalog->facts.threads.items[i]);

		for (struct thread_life *life = born->first; life != born; life = life->next)
			if (life->next == born)
				make_current(catalog, life);
	}
}

struct thread *threads_find(struct catalog *catalog, int32_t tid)
{
	struct thread_life *life = current_life(catalog, tid);

	life->active = true;
	return catalog->cache[(uint32_t)tid % THREAD_CACHE_SIZE] = &life->thread;
}

struct thread *thread_listed(struct catalog *catalog, int32_t tid, int32_t pid, struct text name)
{
	struct thread *thread = &current_life(catalog, tid)->thread;

	thread_set_name(catalog, thread, name);
	thread_set_pid(catalog, thread, pid);
	return thread;
}

void thread_fill_in(struct catalog *catalog, int32_t tid, int32_t pid, struct text name)
{
	struct thread *thread = &current_life(catalog, tid)->thread;
	const bool was_surveying = catalog->surveying;

	catalog->surveying = true;
	if (!thread->name)
		thread_set_name(catalog, thread, name);
	if (thread->pid == NO_ID)
		thread_set_pid(catalog, thread, pid);
	catalog->surveying = was_surveying;
}

struct thread *thread_born(struct catalog *catalog, int32_t tid)
{
	struct thread_life *old = current_life(catalog, tid);
	const uint64_t birth = ++catalog->births;

	if (catalog->surveying && old->active && tid != 0) {
		old->next = add_life(catalog, tid);
		if (old->next) {
			old->next->first = old->first;
			old->next->birth = birth;
		}
	} else if (old->next && old->next->birth == birth) {
		make_current(catalog, old->next);
	}
	return thread_of(catalog, tid);
}

struct thread *thread_add_fiber(struct catalog *catalog, const struct thread *runner,
				const struct name *name)
{
	const struct thread *process = runner->leader ? runner->leader : runner;
	struct thread_life *life =
		add_life(catalog, FIRST_FIBER_ID + (int32_t)catalog->facts.threads.count);
	char label[LONGEST_FIBER_LABEL];

	if (!life)
		return NULL;
	snprintf(label, sizeof(label), "fiber %.*s", TEXT_ARGS(name_text(name)));
	life->thread.name = catalog_name(catalog, text_of(label));
	life->thread.fiber_name = name;
	life->thread.pid = runner->pid;
	life->thread.leader = runner->leader;
	life->thread.left = runner->leader ? process->left : NO_TIME;
	life->thread.killed = process->killed;
	life->thread.last_seen = process->last_seen;
	return &life->thread;
}

void thread_rename(struct catalog *catalog, struct thread *thread, struct text name)
{
	struct thread_life *life = life_of(thread);

	life->kernel_name = catalog_name(catalog, name);
	if (!life->name_is_given)
		thread->name = life->kernel_name;
}

void thread_give_name(struct catalog *catalog, struct thread *thread, struct text name)
{
	if (catalog->surveying && thread->tid && name.length) {
		thread->name = catalog_name(catalog, name);
		life_of(thread)->name_is_given = true;
	}
}

void thread_forget_given_name(const struct catalog *catalog, struct thread *thread)
{
	struct thread_life *life = life_of(thread);

	if (catalog->surveying && life->name_is_given) {
		thread->name = life->kernel_name;
		life->name_is_given = false;
	}
}

void thread_set_pid(struct catalog *catalog, struct thread *thread, int32_t pid)
{
	if (!catalog->surveying || pid <= 0 || thread->tid == 0)
		return;
	life_of(thread)->pid_is_claimed = false;
	if (thread->pid != pid) {
		struct thread *leader =
			pid == thread->tid ? thread : &current_life(catalog, pid)->thread;

		thread->pid = pid;
		thread->leader = leader;
		if (leader->pid == NO_ID) {
			leader->pid = pid;
			leader->leader = leader;
		}
	}
}

int32_t thread_claim_pid(struct catalog *catalog, struct thread *thread, int32_t pid)
{
	if (pid > 0 && thread->pid == NO_ID && catalog->surveying) {
		thread_set_pid(catalog, thread, pid);
		life_of(thread)->pid_is_claimed = true;
	}
	return pid > 0 && life_of(thread)->pid_is_claimed ? pid : thread->pid;
}

void thread_leaves(const struct catalog *catalog, struct thread *thread, int64_t time)
{
	if (catalog->surveying)
		thread->left = MAX(thread->left, time);
}

static const struct thread_life *const_life_of(const struct thread *thread)
{
	return (const void *)((const char *)thread - offsetof(struct thread_life, thread));
}

void thread_ends(struct thread *thread)
{
	life_of(thread)->has_ended = true;
}

bool thread_has_ended(const struct thread *thread)
{
	return const_life_of(thread)->has_ended || const_life_of(thread)->next;
}

struct thread *thread_carry(struct catalog *to, const struct thread *thread)
{
	struct thread *carried = thread_of(to, thread->tid);

	if (thread->leader && thread->leader != thread)
		thread_fill_in(to, thread->pid, thread->pid, name_text(thread->leader->name));
	thread_fill_in(to, thread->tid, thread->pid, name_text(thread->name));
	life_of(carried)->name_is_given = const_life_of(thread)->name_is_given;
	carried->left = thread->left;
	carried->last_seen = thread->last_seen;
	return carried;
}

void threads_carry_named(struct catalog *to, const struct catalog *from)
{
	for (size_t i = 0; i < from->facts.threads.count; i++) {
		const struct thread *thread = from->facts.threads.items[i];

		if (const_life_of(thread)->name_is_given && !thread_has_ended(thread))
			thread_carry(to, thread);
	}
}

void threads_end_survey(struct catalog *catalog)
{
	const struct trace_facts *facts = &catalog->facts;
	struct thread *const *threads = facts->threads.items;

	for (size_t i = 0; i < facts->deaths.count; i++)
		threads[process_index(facts->deaths.items[i].thread)]->killed =
			facts->deaths.items[i].time;
	for (size_t i = 0; i < facts->threads.count; i++) {
		struct thread *process = threads[process_index(threads[i])];

		threads[i]->killed = process->killed;
		/* In a growing trace, a fiber is made before its process leaves. */
		if (threads[i]->fiber_name)
			threads[i]->left = process->left;
		process->last_seen = MAX(process->last_seen, threads[i]->last_seen);
	}
}

const struct thread *thread_if_known(const struct catalog *catalog, int32_t tid)
{
	const struct thread_life *life = map_get(&catalog->lives, (uint32_t)tid, 0);

	while (life && life->next)
		life = life->next;
	return life ? &life->thread : NULL;
}
