#include "share/inventory.h"

struct collector {
	struct sink sink;
	struct inventory *inventory;
};

void inventory_add(struct inventory *inventory, enum inventory_kind kind, struct text text)
{
	struct inventory_list *list = inventory ? &inventory->lists[kind] : NULL;
	const struct name *name;

	if (!list || !text.length)
		return;
	name = names_intern(&list->known, text, inventory->error);
	if (list->known.count > list->names.count && array_extend(&list->names, inventory->error))
		list->names.items[list->names.count - 1] = name;
}

static void add(struct sink *sink, enum inventory_kind kind, struct text text)
{
	inventory_add(container_of(sink, struct collector, sink)->inventory, kind, text);
}

static void add_site(struct sink *sink, const struct name *name, const struct name *file)
{
	add(sink, NAMED_ZONES, name_text(name));
	add(sink, NAMED_SOURCE_FILES, name_text(file));
}

static void take_zone(struct sink *sink, const struct zone *zone)
{
	add_site(sink, zone->name, zone->file);
	if (zone->notes)
		add(sink, NAMED_MESSAGES, zone->notes->text);
}

static void take_message(struct sink *sink, const struct message *message)
{
	add(sink, NAMED_MESSAGES, message->text);
}

static void take_counter(struct sink *sink, const struct counter *counter)
{
	add_site(sink, counter->name, NULL);
}

static void take_frame_mark(struct sink *sink, const struct frame_mark *mark)
{
	add_site(sink, mark->set, NULL);
}

static void take_lock(struct sink *sink, const struct acquisition *lock)
{
	add_site(sink, lock->name, lock->site.file);
}

static void take_allocation(struct sink *sink, const struct allocation *block)
{
	add_site(sink, block->pool->name, block->site.file);
}

static void take_gpu_zone(struct sink *sink, const struct gpu_zone *zone)
{
	add_site(sink, zone->name, zone->file);
	add_site(sink, zone->queue->name, NULL);
}

bool inventory_read(struct inventory *inventory, struct trace *trace)
{
	const struct trace_facts *facts = trace_facts(trace);
	struct collector collector = {
		.sink = { .zone = take_zone,
			  .message = take_message,
			  .counter = take_counter,
			  .frame_mark = take_frame_mark,
			  .lock = take_lock,
			  .allocation = take_allocation,
			  .gpu_zone = take_gpu_zone },
		.inventory = inventory,
	};
	struct buffer line;

	inventory_add(inventory, NAMED_FACTS, name_text(facts->host));
	buffer_init(&line, inventory->error);
	for (size_t i = 0; i < facts->stated.count; i++) {
		buffer_clear(&line);
		buffer_printf(&line, "%s: %s", facts->stated.items[i].key->data,
			      facts->stated.items[i].value->data);
		inventory_add(inventory, NAMED_FACTS, buffer_text(&line));
	}
	buffer_finish(&line);
	return trace_read(trace, &collector.sink, &KEEP_EVERYTHING);
}

void inventory_finish(struct inventory *inventory)
{
	for (size_t i = 0; i < INVENTORY_KINDS; i++) {
		names_finish(&inventory->lists[i].known);
		free(inventory->lists[i].names.items);
	}
}
