#include "parser/dat/recorded_facts.h"

#include "format/omission.h"
#include "format/private_option.h"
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

/* Without the kernel's events, only the recorder can tell a program that hangs from one that left.
 */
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

void read_recorded_facts(struct catalog *catalog)
{
	struct cursor parts = catalog->private_parts, part;
	struct omission omission;

	for (uint32_t tag; part_next(&parts, &tag, &part);) {
		if (tag == PART_HOST_FACTS)
			read_host_facts(catalog, part);
		else if (tag == PART_COMMAND_DEATH)
			read_command_death(catalog, part);
		else if (tag == PART_COMMAND)
			read_command(catalog, part);
		else if (tag == PART_OMISSION && omission_read_part(part, &omission))
			catalog_warn(catalog, "%s", omission_describe(&omission).text);
	}
}
