#include "share/copy.h"

static struct copy *copy_of(struct dat_walker *walker)
{
	return container_of(walker, struct copy, walker);
}

static void list_one_thread(struct copy *copy, const struct thread *thread)
{
	if (thread->tid <= 0 || map_get(&copy->listed, (uint32_t)thread->tid, 0) ||
	    !array_extend(&copy->threads, copy->error))
		return;
	copy->threads.items[copy->threads.count - 1] = thread;
	map_put(&copy->listed, (uint32_t)thread->tid, 0, copy, copy->error);
	public_name(copy->programs, thread);
}

void copy_list_thread(struct copy *copy, const struct thread *thread)
{
	list_one_thread(copy, thread);
	if (thread->leader && thread->leader != thread)
		list_one_thread(copy, thread->leader);
}

uint64_t copy_page_time(const struct copy *copy, int64_t time)
{
	return (uint64_t)MAX(time - copy->file->clock.offset, 0);
}

/* A stack shows what a program is, so a hidden one has none. */
static bool may_show_stack(struct copy *copy, enum event_fate fate, const struct dat_record *record)
{
	const enum thread_role role = thread_role(copy->programs, record->thread);
	const struct format_field *stack = format_field(record->format, TEXT("stack"));

	if (role == ROLE_KERNEL && fate == EVENT_SAMPLE && stack)
		return stack_is_of_kernel(&copy->stacks,
					  (uint32_t)field_number(&stack->field, &record->bytes));
	return role != ROLE_HIDDEN;
}

/* All of the kernel's instances go into the top buffer, since their names may tell something. */
static uint32_t stream_of(const struct copy *copy, const struct dat_extent *extent)
{
	const struct name *instance = copy->file->buffers.items[extent->buffer];

	return extent->cpu +
	       (text_equals(name_text(instance), TEXT("samples")) ? copy->layout.cpus : 0);
}

static void copy_event(struct copy *copy, struct copied_type *type, const struct dat_record *record)
{
	const struct event_plan *plan = &type->plan;
	size_t size = 0;

	/* Readers decode an event from one instance only. */
	if (plan->is_decoded && type->buffer != record->extent->buffer)
		return;
	if (plan->fate > EVENT_COPIED && !may_show_stack(copy, plan->fate, record)) {
		if (copy->inventory)
			copy->inventory->hidden_stacks++;
		return;
	}
	if (plan->fate != EVENT_DROPPED && record->extent->cpu < copy->layout.cpus)
		size = copy_fields(copy, plan, record);
	if (!size) {
		inventory_add(copy->inventory, LEFT_OUT_EVENTS, name_text(plan->name));
		return;
	}
	type->is_written = true;
	copy_list_thread(copy, record->thread);
	shared_pages_add(&copy->pages, stream_of(copy, record->extent),
			 copy_page_time(copy, record->time),
			 (struct text){ (const char *)copy->record, size });
}

static void take_record(struct dat_walker *walker, const struct dat_record *record)
{
	struct copy *copy = copy_of(walker);
	struct copied_type *type = array_at(&copy->types, record->id, copy->error);

	if (!type)
		return;
	if (!type->plan.name)
		*type = (struct copied_type){ plan_event(copy->programs, record->format),
					      record->format, record->extent->buffer, false };
	if (type->plan.fate >= EVENT_MARKER)
		copy_marker(copy, type->plan.fate, record);
	else if (record->time >= copy->from)
		copy_event(copy, type, record);
}

static void take_loss(struct dat_walker *walker, const struct dat_extent *extent,
		      const struct stream_loss *loss)
{
	struct copy *copy = copy_of(walker);

	if (loss->end > copy->from && loss->start < copy->to)
		shared_pages_add_loss(&copy->pages,
				      extent->cpu < copy->layout.cpus ? stream_of(copy, extent)
								      : copy->layout.cpus,
				      copy_page_time(copy, loss->end), loss->lost);
}

static void note_late_starts(struct copy *copy)
{
	const struct catalog *catalog = copy->file->catalog;

	for (size_t i = 0; i < catalog->late_starts.count; i++) {
		const struct gap *gap = &catalog->late_starts.items[i];

		if (gap->end > copy->from && (uint32_t)gap->cpu < copy->layout.cpus)
			shared_pages_add_loss(&copy->pages, (uint32_t)gap->cpu,
					      copy_page_time(copy, gap->end), 0);
	}
}

static void take_open_zones(struct dat_walker *walker, struct timeline *timeline)
{
	zones_visit_open(timeline, copy_open_zone, copy_of(walker));
}

/* A sink that takes zones has the parser pair them. */
static void ignore_zone(struct sink *sink, const struct zone *zone)
{
	(void)sink;
	(void)zone;
}

bool copy_records(struct copy *copy)
{
	struct dat_file *file = copy->file;

	copy->scrubber = copy->programs->scrubber;
	copy->error = file->error;
	buffer_init(&copy->text, copy->error);
	buffer_init(&copy->site_table, copy->error);
	buffer_init(&copy->begins, copy->error);
	addresses_init(&copy->addresses, file, copy->inventory);
	shared_stacks_init(&copy->stacks, file->catalog->private_parts, copy->scrubber,
			   copy->inventory);
	copy_load_sites(copy);
	if (!copy_invent_layout(copy) ||
	    !shared_pages_init(&copy->pages, &copy->layout, copy->error))
		return false;
	copy->record = allocate(1, copy->layout.page_size, copy->error);
	copy->earlier_zones.latest_cut = TIME_LIMIT;
	note_late_starts(copy);

	/* The first walk learns which zones are open, so that the second can keep their begins. */
	copy->walker = (struct dat_walker){ .sink.zone = ignore_zone,
					    .from = copy->from,
					    .to = copy->from,
					    .cut = take_open_zones };
	dat_walk(file, &copy->walker);
	copy->walker =
		(struct dat_walker){ .to = copy->to, .record = take_record, .loss = take_loss };
	if (dat_walk(file, &copy->walker))
		shared_pages_flush(&copy->pages);
	return !copy->error->failed;
}

void copy_finish(struct copy *copy)
{
	shared_pages_finish(&copy->pages);
	layout_finish(&copy->layout);
	shared_stacks_finish(&copy->stacks);
	addresses_finish(&copy->addresses);
	earlier_zones_finish(&copy->earlier_zones);
	earlier_markers_finish(&copy->earlier_markers);
	free(copy->types.items);
	free(copy->record);
	free(copy->threads.items);
	free(copy->sites.items);
	buffer_finish(&copy->text);
	buffer_finish(&copy->site_table);
	buffer_finish(&copy->begins);
	map_finish(&copy->listed);
	map_finish(&copy->timelines);
	map_finish(&copy->end_names);
	map_finish(&copy->authors);
	map_finish(&copy->open_begins);
	names_finish(&copy->names);
	arena_finish(&copy->arena);
}
