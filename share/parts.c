/* The private option of a copy. A part that is not named here is left out. */
#include <inttypes.h>

#include "format/machine_counter.h"
#include "format/marker_overhead.h"
#include "format/omission.h"
#include "format/private_option.h"
#include "format/process_fate.h"
#include "parser/dat/crashes.h"
#include "share/copy.h"
#include "share/markers.h"

#define HIDDEN_REASON "for a reason that is not shared"

/* They describe a kind of machine, and no particular one. */
static const char *const shared_facts[] = {
	"system", "kernel", "cpu", "cpu_governor", "memory", "gpu", "marker_cost", "recorder",
};

static void put_string(struct buffer *out, struct text text)
{
	buffer_put(out, text);
	buffer_put_char(out, '\0');
}

/* The first word of a command line that is quoted for a shell. */
static struct text program_of(struct text command)
{
	struct text word;
	const char end = text_take(&command, TEXT("'")) ? '\'' : ' ';

	if (!text_take_until(&command, end, &word))
		return command;
	/* A quote within the word leaves only some folders before it. */
	return end == '\'' && command.length && command.data[0] != ' ' ? TEXT("") : word;
}

/* NULL unless the file has a thread with that id, and it is kept. */
static const struct thread *kept_thread(struct copy *copy, uint32_t tid)
{
	const struct thread *thread = thread_if_known(copy->file->catalog, (int32_t)tid);

	return thread && thread_role(copy->programs, thread) == ROLE_KEPT ? thread : NULL;
}

static void put_overhead(struct copy *copy, struct text remark, struct buffer *out)
{
	const struct thread *thread;
	uint64_t percent, tid;

	if (!marker_overhead_parse(remark, &percent, &tid) ||
	    !(thread = kept_thread(copy, (uint32_t)tid)))
		return;
	copy_list_thread(copy, thread);
	put_string(out, TEXT(MARKER_OVERHEAD_FACT));
	buffer_printf(out, OVERHEAD_FORMAT, percent, tid,
		      public_name(copy->programs, thread)->data);
	buffer_put_char(out, '\0');
}

static void put_facts(struct copy *copy, struct cursor part, struct buffer *out)
{
	const size_t start = part_open(out, PART_HOST_FACTS);

	while (part.left) {
		const struct text key = cursor_string(&part), value = cursor_string(&part);

		if (text_equals(key, TEXT("command"))) {
			put_string(out, key);
			put_string(out, scrub_path(copy->scrubber, program_of(value)));
		} else if (text_equals(key, TEXT(MARKER_OVERHEAD_FACT))) {
			put_overhead(copy, value, out);
		}
		for (size_t i = 0; i < ARRAY_SIZE(shared_facts); i++) {
			if (text_equals(key, text_of(shared_facts[i]))) {
				put_string(out, key);
				put_string(out, scrub_text(copy->scrubber, value));
			}
		}
	}
	part_close(out, start);
}

/* Both parts are a time, the command's process, and a word on how it ended. */
static void put_command(struct copy *copy, uint32_t tag, struct cursor part, struct buffer *out)
{
	int64_t time = (int64_t)cursor_u64(&part);
	uint32_t words[2];

	words[0] = cursor_u32(&part);
	words[1] = cursor_u32(&part);
	if (part.overrun || (tag == PART_COMMAND_DEATH && (time < copy->from || time > copy->to)))
		return;
	if (time > copy->to) {
		time = copy->to;
		words[1] = 0;
	}
	part_begin(out, tag, sizeof(time) + sizeof(words));
	buffer_put_bytes(out, &time, sizeof(time));
	buffer_put_bytes(out, words, sizeof(words));
}

/* A reason may quote any program's marker, any event, or the user's own note. */
static void put_trigger(const struct copy *copy, struct cursor part, struct buffer *out)
{
	struct trigger trigger;

	if (!trigger_read_part(part, &trigger) || trigger.time < copy->from ||
	    trigger.start > copy->to)
		return;
	memcpy(trigger.reason, HIDDEN_REASON, sizeof(HIDDEN_REASON));
	trigger.time = MIN(trigger.time, copy->to);
	trigger_put_part(out, &trigger);
}

/* A kept program's crash stays. The address is in a process that no longer exists. */
static void put_crash(struct copy *copy, struct cursor part, struct buffer *out)
{
	const struct death *death;
	struct crash_part crash;

	if (!crash_read_part(part, &crash) || crash.time < copy->from || crash.time > copy->to)
		return;
	death = death_of_crash(copy->file->catalog, &crash);
	if (!death || thread_role(copy->programs, death->thread) != ROLE_KEPT)
		return;
	crash.flags &= CRASH_HAS_ADDRESS | CRASH_IS_TRUNCATED;
	if (!(crash.flags & CRASH_HAS_ADDRESS) || may_be_kernel_address(crash.address)) {
		crash.flags &= CRASH_IS_TRUNCATED;
		crash.address = 0;
	}
	crash.stack = shared_stacks_copy(&copy->stacks, crash.stack);
	crash_put_part(out, &crash);
}

/* A program that ended after the cut was running at the cut's end. */
static void put_fates(struct copy *copy, struct cursor part, struct buffer *out)
{
	const size_t start = part_open(out, PART_FATES);

	for (struct process_fate fate; process_fate_read(&part, &fate);) {
		if (!kept_thread(copy, fate.pid))
			continue;
		if (fate.time > copy->to)
			fate = (struct process_fate){ copy->to, fate.pid, FATE_RUNNING };
		buffer_put_bytes(out, &fate, sizeof(fate));
	}
	part_close(out, start);
}

/* With a command, the recorder looks at no other processes than those that this started. */
static void put_omission(struct copy *copy, struct cursor part, struct buffer *out)
{
	struct omission old, omission;
	const struct thread *process;
	struct text name;

	if (!omission_read_part(part, &old))
		return;
	process = kept_thread(copy, old.pid);
	if (!process && !copy->programs->facts->command)
		return;
	name = process ? name_text(public_name(copy->programs, process))
		       : scrub_text(copy->scrubber, text_of(old.name));
	name.length = MIN(name.length, sizeof(omission.name) - 1);
	omission = (struct omission){ old.pid, old.reason, "" };
	if (name.length)
		memcpy(omission.name, name.data, name.length);
	inventory_add(copy->inventory, NAMED_PROGRAMS, name);
	omission_put_part(out, &omission);
}

/* A cgroup's name may hold a user's or a program's, so it gets its process's id instead. */
static void put_counter_subject(struct copy *copy, struct machine_counter_head head,
				struct text subject, struct buffer *out)
{
	const struct thread *process = thread_if_known(copy->file->catalog, (int32_t)head.number);

	if (head.kind == MACHINE_THROTTLED) {
		if (process)
			copy_list_thread(copy, process);
		buffer_printf(out, "group-%" PRIu32, head.number);
	} else if (text_equals(subject, TEXT("CPU")) || text_equals(subject, TEXT("GPU"))) {
		buffer_put(out, subject);
	}
	buffer_put_char(out, '\0');
}

/* The last reading before the cut still holds, and the first after it ends a total. */
static void put_counter(struct copy *copy, struct cursor part, struct buffer *out)
{
	struct machine_counter_head head;
	size_t start;

	head.kind = cursor_u32(&part);
	head.number = cursor_u32(&part);
	if (part.overrun || head.kind >= MACHINE_COUNTER_KINDS)
		return;
	start = part_open(out, PART_MACHINE_COUNTER);
	buffer_put_bytes(out, &head, sizeof(head));
	put_counter_subject(copy, head, cursor_string(&part), out);
	for (struct machine_reading reading = { NO_TIME, 0 };
	     part.left >= sizeof(reading) && reading.time <= copy->to;) {
		reading.time = (int64_t)cursor_u64(&part);
		reading.value = cursor_u64(&part);
		if (part.left < sizeof(reading) ||
		    (int64_t)cursor_peek(&part, 0, sizeof(reading.time)) > copy->from)
			buffer_put_bytes(out, &reading, sizeof(reading));
	}
	part_close(out, start);
}

/* The file's own markers from before its start. A begin counts if its zone is still open. */
static void put_earlier_marker(struct copy *copy, uint32_t tag, struct cursor part,
			       struct buffer *out)
{
	struct catalog *catalog = copy->file->catalog;
	const int32_t tid = (int32_t)cursor_u32(&part);
	const struct thread *thread = thread_of(catalog, tid);
	struct text text;

	if (part.overrun || thread_role(copy->programs, thread) != ROLE_KEPT ||
	    (tag == PART_EARLIER_BEGIN &&
	     !map_get(&copy->open_begins, thread->index, (uint64_t)catalog->facts.start)))
		return;
	text = scrub_marker(copy->scrubber, cursor_text(&part, part.left), &copy->text);
	copy_list_thread(copy, thread);
	part_begin(out, tag, sizeof(tid) + text.length);
	buffer_put_bytes(out, &tid, sizeof(tid));
	buffer_put(out, text);
}

void copy_put_parts(struct copy *copy, struct buffer *out)
{
	struct catalog *catalog = copy->file->catalog;
	struct cursor parts = catalog->private_parts, part;

	if (catalog->facts.command)
		copy_list_thread(copy, catalog->facts.command);
	threads_rewind(catalog);
	for (uint32_t tag; part_next(&parts, &tag, &part);) {
		if (tag == PART_HOST_FACTS)
			put_facts(copy, part, out);
		else if (tag == PART_COMMAND || tag == PART_COMMAND_DEATH)
			put_command(copy, tag, part, out);
		else if (tag == PART_MACHINE_COUNTER)
			put_counter(copy, part, out);
		else if (tag == PART_FATES)
			put_fates(copy, part, out);
		else if (tag == PART_OMISSION)
			put_omission(copy, part, out);
		else if (tag == PART_CRASH)
			put_crash(copy, part, out);
		else if (tag == PART_TRIGGER)
			put_trigger(copy, part, out);
		else if (tag == PART_EARLIER_MARKER || tag == PART_EARLIER_BEGIN)
			put_earlier_marker(copy, tag, part, out);
	}
	earlier_markers_forget(&copy->earlier_markers, copy->from);
	earlier_markers_put_parts(&copy->earlier_markers, copy->from, out);
	buffer_put(out, buffer_text(&copy->begins));
	earlier_zones_put_parts(&copy->earlier_zones, TIME_LIMIT, out);
	shared_stacks_put_parts(&copy->stacks, out);
	if (copy->site_count) {
		part_begin(out, PART_SITES, buffer_text(&copy->site_table).length);
		buffer_put(out, buffer_text(&copy->site_table));
	}
}
