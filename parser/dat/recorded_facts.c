#include "parser/dat/recorded_facts.h"

#include "format/omission.h"
#include "format/private_option.h"
#include "format/process_fate.h"
#include "parser/dat/crashes.h"
#include "parser/timeline/threads.h"

static void read_host_facts(struct catalog *catalog, struct cursor part)
{
	while (part.left) {
		const struct text key = cursor_string(&part);
		const struct text value = cursor_string(&part);

		if (!part.overrun)
			catalog_set_fact(catalog, NULL, key, value);
	}
}

/* The kernel's own events say more, where they were recorded. */
static void read_command_death(struct catalog *catalog, struct cursor part)
{
	const uint64_t time = cursor_u64(&part);
	const int32_t pid = (int32_t)cursor_u32(&part);
	const uint32_t signal = cursor_u32(&part);
	struct thread *process;

	if (part.overrun || pid <= 0 || !signal || time >= (uint64_t)TIME_LIMIT)
		return;
	for (size_t i = 0; i < catalog->facts.deaths.count; i++) {
		struct death *death = &catalog->facts.deaths.items[i];

		if (death->thread->pid == pid && death->signal == signal) {
			death->is_command = true;
			return;
		}
	}
	if (catalog_has_event(catalog, "signal_deliver") && catalog->facts.deaths.count)
		return;
	process = thread_of(catalog, pid);
	thread_set_pid(catalog, process, pid);
	catalog_add_death(catalog, &(struct death){ .time = (int64_t)time,
						    .thread = process,
						    .signal = signal,
						    .is_command = true });
}

/* Without the kernel's events, only the recorder can tell a hang from an exit. */
static void tell_fate(struct catalog *catalog, struct thread *process, int64_t stopped,
		      bool has_ended)
{
	struct trace_facts *facts = &catalog->facts;

	for (size_t i = 0; i < facts->triggers.count; i++)
		stopped = MAX(stopped, facts->triggers.items[i].time);
	for (size_t i = 0; has_ended && i < facts->threads.count; i++)
		if (facts->threads.items[i]->leader == process)
			thread_leaves(catalog, facts->threads.items[i], stopped);
	for (size_t i = 0; i < facts->deaths.count; i++)
		has_ended &= facts->deaths.items[i].thread != process;
	if (!has_ended)
		process->last_seen = facts->end = MAX(facts->end, stopped);
}

static void read_command(struct catalog *catalog, struct cursor part)
{
	const uint64_t stopped = cursor_u64(&part);
	const int32_t pid = (int32_t)cursor_u32(&part);
	const bool has_ended = cursor_u32(&part);
	struct thread *process;

	if (part.overrun || pid <= 0 || stopped >= (uint64_t)TIME_LIMIT || !catalog->facts.events)
		return;
	process = thread_of(catalog, pid);
	catalog->facts.command = process;
	if (!catalog_shows_linux_exits(catalog))
		tell_fate(catalog, process, (int64_t)stopped, has_ended);
}

static struct process_fate read_fate(struct cursor *part)
{
	struct process_fate fate;

	fate.time = (int64_t)MIN(cursor_u64(part), (uint64_t)TIME_LIMIT - 1);
	fate.pid = cursor_u32(part);
	fate.fate = cursor_u32(part);
	return fate;
}

/* Each library has a row, and one that was unloaded says nothing of a process that went on. */
static void read_fates(struct catalog *catalog, struct cursor part)
{
	struct trace_facts *facts = &catalog->facts;
	int64_t *exits = allocate(facts->threads.count + 1, sizeof(*exits), catalog->error);

	while (exits && part.left >= sizeof(struct process_fate)) {
		const struct process_fate fate = read_fate(&part);
		const struct thread *known = thread_if_known(catalog, (int32_t)fate.pid);
		struct thread *process = known ? facts->threads.items[known->index] : NULL;

		if (!process || process == facts->command)
			continue;
		if (fate.fate == FATE_EXITED) {
			exits[process->index] =
				exits[process->index] ? exits[process->index] : fate.time;
			continue;
		}
		exits[process->index] = NO_TIME;
		process->last_seen = MAX(process->last_seen, fate.time);
		facts->end = MAX(facts->end, fate.time);
		if (fate.fate == FATE_VANISHED)
			process->killed = process->last_seen;
	}
	for (size_t i = 0; exits && i < facts->threads.count; i++) {
		struct thread *thread = facts->threads.items[i];

		if (exits[process_index(thread)] > 0)
			thread_leaves(catalog, thread,
				      MAX(exits[process_index(thread)], thread->last_seen));
	}
	free(exits);
}

void read_recorded_facts(struct catalog *catalog)
{
	struct cursor parts = catalog->private_parts, part, fates = { 0 };
	struct omission omission;

	for (uint32_t tag; part_next(&parts, &tag, &part);) {
		if (tag == PART_HOST_FACTS)
			read_host_facts(catalog, part);
		else if (tag == PART_COMMAND_DEATH)
			read_command_death(catalog, part);
		else if (tag == PART_COMMAND)
			read_command(catalog, part);
		else if (tag == PART_FATES)
			fates = part;
		else if (tag == PART_OMISSION && omission_read_part(part, &omission))
			catalog_warn(catalog, "%s", omission_describe(&omission).text);
	}
	if (fates.left && catalog->facts.events && !catalog_shows_linux_exits(catalog))
		read_fates(catalog, fates);
	read_recorded_crashes(catalog);
}
