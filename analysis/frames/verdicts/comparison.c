#include "analysis/frames/verdicts/comparison.h"

#include <inttypes.h>

#include "analysis/frames/verdicts/fiber_runs.h"
#include "analysis/frames/verdicts/sentence.h"
#include "format/stack_tables.h"

/* A row is shown if it takes at least this part of the frame. */
#define SMALLEST_ROW 50
#define DEEPEST_TREE 128

struct writer {
	struct frames *frames;
	struct names *names;
	struct buffer text;
	enum comparison_section section;
	ARRAY(const struct share *) shown; /* the longest first */
};

static struct share *add_row(struct breakdown *section, uint64_t key, struct share *parent,
			     int64_t time)
{
	return breakdown_add(section, SHARE_ROW, hash_pair(parent ? parent->key : 0, key), parent,
			     time);
}

static struct share *add_thread(struct breakdown *section, const struct thread *thread,
				int64_t time)
{
	struct share *row = add_row(section, thread_key(thread), NULL, time);

	if (row)
		row->reason.rival = thread;
	return row;
}

static int64_t time_within(const struct frame_index *index, const struct frame_row *row)
{
	return MAX(MIN(row->end, index->end) - MAX(row->start, index->start), 0);
}

/* Zones come in the order of their ends, so going backwards a parent precedes its children. */
static void add_zones(struct breakdown *section, struct frame_index *index,
		      const struct thread *thread)
{
	const struct frame_rows zones =
		frame_index_after(index, ROW_WHOLE_ZONE, thread->index, index->start);
	struct {
		int64_t start;
		struct share *row;
	} open[DEEPEST_TREE] = { { INT64_MIN, zones.at != zones.end ? add_thread(section, thread, 0)
								    : NULL } };
	size_t depth = 0;

	for (const struct frame_row *zone = zones.end; open[0].row && zone != zones.at;) {
		struct share *row;

		for (zone--; zone->start < open[depth].start;)
			depth--;
		row = add_row(section, zone->zone->key, open[depth].row, time_within(index, zone));
		if (!row)
			return;
		row->reason.zone = zone->zone;
		if (!depth)
			open[0].row->amount += time_within(index, zone);
		if (depth + 1 < DEEPEST_TREE) {
			open[++depth].start = zone->start;
			open[depth].row = row;
		}
	}
}

static void add_stack(struct breakdown *section, struct share *root, const struct call_node *stack,
		      int64_t time)
{
	const struct call_node *path[MAX_STACK_DEPTH];
	size_t depth = 0;

	for (; stack && depth < MAX_STACK_DEPTH; stack = stack->caller)
		if (!(stack->function->traits & IS_ENTRY_POINT))
			path[depth++] = stack;
	for (size_t shown = 0; root && depth-- && shown < DEEPEST_TREE; shown++) {
		root = add_row(section, path[depth]->function->index, root, time);
		if (root)
			root->call = path[depth];
		/* Its first function says what the kernel was asked for. */
		if (path[depth]->function->is_kernel)
			break;
	}
}

/* Each sample stands for an equal part of the time that its thread ran. */
static void add_calls(struct breakdown *section, struct frame_index *index,
		      const struct thread *thread)
{
	struct frame_rows states =
		frame_index_after(index, ROW_STRETCH, thread->index, index->start);
	struct frame_rows samples =
		frame_index_after(index, ROW_SAMPLE, thread->index, index->start);
	const int64_t count = samples.end - samples.at;
	int64_t running = states.at ? 0 : index->end - index->start;
	struct share *root;

	for (; states.at && states.at != states.end; states.at++)
		running += states.at->activity == DOING_WORK ? time_within(index, states.at) : 0;
	root = count ? add_thread(section, thread, running) : NULL;
	for (; root && samples.at != samples.end; samples.at++)
		add_stack(section, root, samples.at->stack, running / count);
}

static void add_waits(struct breakdown *section, const struct breakdown *path)
{
	for (size_t i = 0; i < path->shares.count; i++) {
		const struct share *detail = path->shares.items[i];
		struct share *row;

		if (detail->kind == SHARE_DETAIL && detail->cause != CAUSE_CPU &&
		    (row = add_row(section, detail->key, NULL, detail->amount)))
			row->reason = detail->reason;
	}
}

static void add_waiting_calls(struct breakdown *section, struct frame_index *index,
			      const struct thread *thread)
{
	struct frame_rows waits =
		frame_index_after(index, ROW_WAIT_SAMPLE, thread->index, index->start);

	for (; waits.at != waits.end; waits.at++) {
		const int64_t time = time_within(index, waits.at);

		add_stack(section, add_thread(section, thread, time), waits.at->stack, time);
	}
}

static void add_others(struct comparison *comparison, struct frame_index *index)
{
	for (uint32_t cpu = 0; cpu < comparison->cpus; cpu++) {
		struct frame_rows stays = frame_index_after(index, ROW_STAY, cpu, index->start);

		for (; stays.at != stays.end; stays.at++)
			if (stays.at->thread != comparison->threads[0])
				add_thread(&comparison->sections[COMPARED_OTHERS], stays.at->thread,
					   time_within(index, stays.at));
	}
}

static void fill_sections(struct comparison *comparison, struct frame_index *index,
			  const struct breakdown *path)
{
	struct breakdown *sections = comparison->sections;
	struct fiber_list fibers = { 0 };

	for (size_t i = 0; i < COMPARED_SECTION_COUNT; i++)
		breakdown_clear(&sections[i]);
	for (size_t i = 0; i < comparison->thread_count; i++) {
		if (i && !in_one_process(comparison->threads[i], comparison->threads[0]))
			continue;
		add_zones(&sections[COMPARED_ZONES], index, comparison->threads[i]);
		add_calls(&sections[COMPARED_CALLS], index, comparison->threads[i]);
		fibers_of_thread(index, comparison->threads[i], &fibers);
	}
	for (size_t i = 0; i < fibers.count; i++)
		add_zones(&sections[COMPARED_ZONES], index, fibers.fibers[i]);
	add_waits(&sections[COMPARED_WAITS], path);
	add_others(comparison, index);
	if (comparison->thread_count)
		add_waiting_calls(&sections[COMPARED_WAITING_CALLS], index, comparison->threads[0]);
}

void comparison_learn(struct comparison *comparison, struct frame_index *index,
		      const struct breakdown *path)
{
	fill_sections(comparison, index, path);
	for (size_t i = 0; i < COMPARED_SECTION_COUNT; i++)
		usual_frame_learn(&comparison->usual[i], &comparison->sections[i], 0);
}

static struct text take_text(struct writer *writer)
{
	const struct name *name =
		names_intern(writer->names, buffer_text(&writer->text), writer->text.error);

	buffer_clear(&writer->text);
	return name_text(name);
}

static void put_zone_place(struct buffer *out, const struct zone_site *zone)
{
	if (zone && zone->file) {
		buffer_put(out, text_after_last(name_text(zone->file), '/'));
		buffer_printf(out, ":%" PRIu32, zone->line);
	}
}

static void write_row(struct writer *writer, const struct share *share, uint32_t depth)
{
	struct comparison_row row = { writer->section, depth, .time = share->amount,
				      .usual = share->usual };
	const struct zone_site *zone = share->reason.zone;
	const struct thread *thread = share->reason.rival;

	if (writer->section == COMPARED_WAITS) {
		reason_spell(&writer->text, &share->reason, WORK_UNKNOWN);
		row.name = take_text(writer);
		buffer_put(&writer->text, name_text(zone ? zone->name : NULL));
	} else if (share->call) {
		row.name = name_text(share->call->function->name);
		call_spell_place(&writer->text, share->call);
	} else if (zone) {
		row.name = name_text(zone->name);
		put_zone_place(&writer->text, zone);
	} else {
		if (thread->name)
			buffer_put(&writer->text, name_text(thread->name));
		else
			buffer_printf(&writer->text, "%" PRId32, thread->tid);
		row.name = take_text(writer);
		buffer_put(&writer->text, name_text(process_name(thread)));
	}
	row.place = take_text(writer);
	if (array_extend(&writer->frames->comparison, writer->text.error))
		writer->frames->comparison.items[writer->frames->comparison.count - 1] = row;
}

/* Whether it is a library's step between two others, which has next to no time of its own. */
static bool only_passes_on(const struct writer *writer, const struct share *share)
{
	if (!share->call || (share->call->is_programs && share->call->function->is_named) ||
	    !share->parent || !share->parent->call ||
	    share->parent->call->function->module != share->call->function->module)
		return false;
	for (size_t i = 0; i < writer->shown.count; i++)
		if (writer->shown.items[i]->parent == share)
			return writer->shown.items[i]->amount >= share->amount - share->amount / 20;
	return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST_TREE bounds it */
static void write_children(struct writer *writer, const struct share *parent, uint32_t depth)
{
	for (size_t i = 0; i < writer->shown.count; i++) {
		const struct share *share = writer->shown.items[i];
		bool is_written;

		if (share->parent != parent)
			continue;
		is_written = !only_passes_on(writer, share);
		if (is_written)
			write_row(writer, share, depth);
		write_children(writer, share, depth + is_written);
	}
}

static int compare_shares(const void *a, const void *b)
{
	const struct share *left = *(const struct share *const *)a,
			   *right = *(const struct share *const *)b;

	if (left->amount != right->amount)
		return left->amount > right->amount ? -1 : 1;
	return (left->key > right->key) - (left->key < right->key);
}

void comparison_make(struct comparison *comparison, struct frame_index *index,
		     const struct breakdown *path, struct frames *frames, struct names *names)
{
	struct writer writer = { .frames = frames, .names = names };

	buffer_init(&writer.text, path->error);
	fill_sections(comparison, index, path);
	for (; writer.section < COMPARED_SECTION_COUNT; writer.section++) {
		struct breakdown *section = &comparison->sections[writer.section];

		usual_frame_compare(&comparison->usual[writer.section], section);
		writer.shown.count = 0;
		for (size_t i = 0; i < section->shares.count; i++)
			if (section->shares.items[i]->amount >
				    (index->end - index->start) / SMALLEST_ROW &&
			    array_extend(&writer.shown, path->error))
				writer.shown.items[writer.shown.count - 1] =
					section->shares.items[i];
		array_sort(&writer.shown, compare_shares);
		write_children(&writer, NULL, 0);
	}
	free(writer.shown.items);
	buffer_finish(&writer.text);
}

void comparison_finish(struct comparison *comparison)
{
	for (size_t i = 0; i < COMPARED_SECTION_COUNT; i++) {
		breakdown_finish(&comparison->sections[i]);
		usual_frame_finish(&comparison->usual[i]);
	}
}
