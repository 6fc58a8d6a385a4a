#include "share/programs.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

#include "analysis/frames/verdicts/breakdown.h"
#include "common/units.h"
#include "format/private_option.h"
#include "format/process_fate.h"
#include "format/stand_in.h"

/* Ids are used again, so in a damaged trace the line of a thread's creators may be a circle. */
#define MOST_GENERATIONS 256
/* What /proc shows of a worker beyond this is its queue, which may be named after a device. */
#define LONGEST_KERNEL_NAME 15
/* A program marks on after it was last seen, but one that ended long ago has given up its id. */
#define OLDEST_SIGHTING NS_PER_S

struct public_thread {
	enum thread_role role; /* 0 until it is decided */
	const struct name *name;
};

/* No event says which threads are the kernel's, and most began before the trace. */
static const char *const kernel_names[] = {
	"kthreadd",
	"kworker/[0-9uR]*",
	"ksoftirqd/[0-9]*",
	"ktimers/[0-9]*",
	"migration/[0-9]*",
	"cpuhp/[0-9]*",
	"idle_inject/[0-9]*",
	"irq_work/[0-9]*",
	"irq/[0-9]*-*",
	"watchdog/[0-9]*",
	"watchdogd",
	"rcu_sched",
	"rcu_preempt",
	"rcu_bh",
	"rcu_gp",
	"rcu_par_gp",
	"rcu_tasks_*",
	"rcu_exp_*",
	"rcu[bcg]/[0-9]*",
	"rcuo[gpsb]/[0-9]*",
	"kswapd[0-9]*",
	"kcompactd[0-9]*",
	"khugepaged",
	"khungtaskd",
	"ksmd",
	"kauditd",
	"kdevtmpfs",
	"oom_reaper",
	"psimon",
	"hwrng",
	"jbd2/*",
	"xfsaild/*",
	"btrfs-cleaner",
	"btrfs-transacti*",
	"f2fs_*-[0-9]*",
	"dmcrypt_write*",
	"scsi_eh_[0-9]*",
	"usb-storage",
	"mmcqd/[0-9]*",
	"md[0-9]*_raid*",
	"sugov:[0-9]*",
	"card[0-9]-crtc[0-9]",
	"crtc_commit:[0-9]*",
	"crtc_event:[0-9]*",
	"*/signal:[0-9]",
	"gfx",
	"gfx_[0-9]*",
	"gfx_low",
	"gfx_high",
	"comp_[0-9].[0-9].[0-9]",
	"sdma[0-9]*",
	"vcn_dec*",
	"vcn_enc*",
	"ring[0-9]",
	"ttm_swap",
	"nv_queue",
};

void programs_finish(struct programs *programs)
{
	free(programs->threads.items);
	map_finish(&programs->launched);
	map_finish(&programs->hidden);
	map_finish(&programs->hidden_threads);
	names_finish(&programs->names);
	arena_finish(&programs->arena);
}

static bool is_kernel_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(kernel_names); i++)
		if (fnmatch(kernel_names[i], name, 0) == 0)
			return true;
	return false;
}

static bool is_of_kernel(const struct thread *thread)
{
	const char *name = name_text(thread->name).data;

	if (thread->pid != NO_ID && thread->pid != thread->tid)
		return false;
	/* NFS names a thread after its server's address. */
	if (thread->creator)
		return text_equals(name_text(thread->creator->name), TEXT("kthreadd")) &&
		       isalpha((unsigned char)name[0]) && !strstr(name, "::");
	return !thread->tid || is_kernel_name(name);
}

static bool descends_from(const struct thread *thread, const struct thread *ancestor,
			  bool crosses_processes)
{
	for (int i = 0; ancestor && thread && i < MOST_GENERATIONS; i++) {
		if (process_index(thread) == process_index(ancestor))
			return true;
		if (thread->leader && !crosses_processes)
			return false;
		thread = thread->leader ? thread->leader->creator : thread->creator;
	}
	return false;
}

void programs_read_launched(struct programs *programs, struct cursor parts)
{
	struct process_fate fate;
	struct cursor part;

	for (uint32_t tag; programs->facts->command && part_next(&parts, &tag, &part);)
		while (tag == PART_FATES && process_fate_read(&part, &fate))
			if (fate.time >= programs->facts->start - OLDEST_SIGHTING)
				map_put(&programs->launched, fate.pid, 0, programs,
					programs->scrubber->error);
}

/* Whether the line of its creators, as far as the file shows it, begins with a launched program. */
static bool is_launched(const struct programs *programs, const struct thread *thread)
{
	for (int i = 0; i < MOST_GENERATIONS; i++) {
		const struct thread *process = thread->leader ? thread->leader : thread;

		if (!process->creator)
			return map_get(&programs->launched, (uint32_t)process->tid, 0);
		thread = process->creator;
	}
	return false;
}

bool keep_rules_match(struct programs *programs, const char *name, bool is_event)
{
	bool any = false;

	for (size_t i = 0; i < programs->rule_count; i++) {
		struct keep_rule *rule = &programs->rules[i];

		if ((!is_event || strchr(rule->pattern, ':')) &&
		    (strcmp(rule->pattern, name) == 0 || fnmatch(rule->pattern, name, 0) == 0))
			any = rule->has_matched = true;
	}
	return any;
}

static enum thread_role decide_role(struct programs *programs, const struct thread *thread)
{
	bool is_kept = descends_from(thread, programs->facts->command, true) ||
		       descends_from(thread, programs->main_thread, false) ||
		       is_launched(programs, thread);

	if (process_name(thread))
		is_kept |= keep_rules_match(programs, process_name(thread)->data, false);
	if (thread->name)
		is_kept |= keep_rules_match(programs, thread->name->data, false);
	if (is_kept && thread->tid)
		return ROLE_KEPT;
	return is_of_kernel(thread) ? ROLE_KERNEL : ROLE_HIDDEN;
}

enum thread_role thread_role(struct programs *programs, const struct thread *thread)
{
	struct public_thread *known =
		array_at(&programs->threads, thread->index, programs->scrubber->error);

	if (known && !known->role)
		known->role = decide_role(programs, thread);
	return known ? known->role : ROLE_HIDDEN;
}

/* Verdicts add up threads whose names differ only in digits, so those must share a number. */
static size_t number_of(struct programs *programs, struct map *numbers, const struct thread *thread)
{
	struct error *error = programs->scrubber->error;
	const uint64_t key = thread_key(thread);
	size_t *number = map_get(numbers, key, 0);

	if (!number && (number = arena_allocate(&programs->arena, sizeof(*number), error))) {
		*number = numbers->count + 1;
		map_put(numbers, key, 0, number, error);
	}
	return number ? *number : 0;
}

static const struct name *hidden_name(struct programs *programs, const struct thread *thread)
{
	const struct thread *process = thread->leader ? thread->leader : thread;
	const size_t program = number_of(programs, &programs->hidden, process);
	char text[64];

	if (!thread->name || thread_key(thread) == thread_key(process))
		snprintf(text, sizeof(text), STAND_IN_PREFIX "%zu", program);
	else
		snprintf(text, sizeof(text), STAND_IN_PREFIX "%zu.%zu", program,
			 number_of(programs, &programs->hidden_threads, thread));
	return names_intern(&programs->names, text_of(text), programs->scrubber->error);
}

const struct name *public_name(struct programs *programs, const struct thread *thread)
{
	const enum thread_role role = thread_role(programs, thread);
	struct scrubber *scrubber = programs->scrubber;
	struct text name = name_text(thread->name);
	struct public_thread *known;

	if (thread->index >= programs->threads.count)
		return names_intern(&programs->names, TEXT(""), scrubber->error);
	known = &programs->threads.items[thread->index];
	if (known->name)
		return known->name;
	/* Verdicts know it by its name, which says only that Wine ran. */
	if (role == ROLE_HIDDEN && text_starts_with(name, TEXT("wineserver")))
		return known->name =
			       names_intern(&programs->names, TEXT("wineserver"), scrubber->error);
	if (role == ROLE_HIDDEN)
		return known->name = hidden_name(programs, thread);
	if (role == ROLE_KERNEL)
		name.length = MIN(name.length, LONGEST_KERNEL_NAME);
	name = role == ROLE_KERNEL ? scrub_name(scrubber, name) : scrub_text(scrubber, name);
	return known->name = names_intern(&programs->names, name, scrubber->error);
}

const struct thread *hidden_thread_named(struct programs *programs, struct text name)
{
	for (size_t i = 0; i < programs->facts->threads.count; i++) {
		const struct thread *thread = programs->facts->threads.items[i];

		if (thread->name && text_equals(name_text(thread->name), name) &&
		    thread_role(programs, thread) == ROLE_HIDDEN &&
		    !is_kernel_name(thread->name->data))
			return thread;
	}
	return NULL;
}
