/* Tracks for each GPU queue that a program measures itself. */
#include "exporters/chrome/arguments.h"
#include "exporters/chrome/lanes.h"

void json_gpu_zone(struct sink *sink, const struct gpu_zone *zone)
{
	struct json *json = json_of(sink);
	const struct json_thread *thread = json_thread(json, zone->thread);
	struct lanes *lanes = array_at(&json->program_queues, zone->queue->index, json->error);

	if (!thread || !lanes || zone->start == NO_TIME)
		return;
	if (!lanes->label.data) {
		const struct text name = cells_name(&json->cells, zone->queue->name);

		buffer_printf(&json->cells.draft, "GPU %.*s", TEXT_ARGS(name));
		*lanes = (struct lanes){ .pid = thread->overflow.pid,
					 .label = cells_keep(&json->cells) };
	}
	if (!json_open_on_lanes(json, lanes, zone->start, zone->end))
		return;
	buffer_put(json->out, cells_name(&json->cells, zone->name));
	buffer_printf(json->out, "\",\"args\":{\"interpolated\":%d", zone->interpolated);
	json_put_location(json, "file", "line", zone->file, zone->line);
	buffer_put(json->out, TEXT("}}"));
}

void json_gpu_zones_finish(struct json *json)
{
	for (size_t i = 0; i < json->program_queues.count; i++)
		lanes_finish(&json->program_queues.items[i]);
	free(json->program_queues.items);
}
