#include "analysis/totals/annotations.h"

/* `variant` tells apart those of one kind and name. */
static void tally(struct sink *sink, struct annotation like, uint32_t variant, double value)
{
	struct annotations *annotations = container_of(sink, struct annotations, sink);
	const uint64_t subject = (uint64_t)like.kind << 33 | (like.name ? like.name->index + 1 : 0);
	struct annotation *entry = map_get(&annotations->by_key, subject, variant);

	if (!entry) {
		entry = arena_allocate(&annotations->arena, sizeof(*entry), annotations->error);
		if (!entry || !array_extend(&annotations->list, annotations->error))
			return;
		*entry = like;
		entry->least = entry->greatest = value;
		annotations->list.items[annotations->list.count - 1] = entry;
		map_put(&annotations->by_key, subject, variant, entry, annotations->error);
	}
	if (like.detail)
		entry->detail = like.detail;
	entry->count++;
	entry->least = MIN(entry->least, value);
	entry->greatest = MAX(entry->greatest, value);
	entry->sum += value;
	entry->last = value;
}

static void add_stack(struct sink *sink, const struct name *zone, const struct name *stack)
{
	if (stack)
		tally(sink,
		      (struct annotation){ .kind = ANNOTATION_STACK,
					   .pid = NO_ID,
					   .name = zone,
					   .detail = stack },
		      stack->index, 0);
}

static void add_zone(struct sink *sink, const struct zone *zone)
{
	if (!zone->notes)
		return;
	if (zone->notes->has_value)
		tally(sink,
		      (struct annotation){
			      .kind = ANNOTATION_ZONE_VALUE, .pid = NO_ID, .name = zone->name },
		      0, (double)zone->notes->value);
	add_stack(sink, zone->name, zone->notes->stack.functions);
}

static void add_message(struct sink *sink, const struct message *message)
{
	if (message->has_color)
		tally(sink,
		      (struct annotation){ .kind = ANNOTATION_MESSAGE_COLOR,
					   .pid = NO_ID,
					   .color = message->color },
		      message->color, 0);
	add_stack(sink, NULL, message->stack.functions);
}

static void add_counter(struct sink *sink, const struct counter *counter)
{
	tally(sink,
	      (struct annotation){ .kind = ANNOTATION_PLOT,
				   .pid = counter->pid,
				   .name = counter->name,
				   .detail = counter->unit },
	      (uint32_t)counter->pid, counter->real);
}

static int compare(const void *a, const void *b)
{
	const struct annotation *left = *(struct annotation *const *)a;
	const struct annotation *right = *(struct annotation *const *)b;
	int order;

	if (left->kind != right->kind)
		return left->kind < right->kind ? -1 : 1;
	if (left->count != right->count)
		return left->count > right->count ? -1 : 1;
	order = strcmp(name_text(left->name).data, name_text(right->name).data);
	if (!order)
		order = strcmp(name_text(left->detail).data, name_text(right->detail).data);
	if (!order)
		order = (left->pid > right->pid) - (left->pid < right->pid);
	return order ? order : (int)left->color - (int)right->color;
}

void annotations_open(struct annotations *annotations, struct trace *trace,
		      const struct filter *filter, struct error *error)
{
	*annotations = (struct annotations){
		.sink = { .zone = add_zone, .message = add_message, .counter = add_counter },
		.error = error,
	};
	trace_subscribe(trace, &annotations->sink, filter);
}

void annotations_settle(struct annotations *annotations)
{
	array_sort(&annotations->list, compare);
}

void annotations_finish(struct annotations *annotations)
{
	free(annotations->list.items);
	map_finish(&annotations->by_key);
	arena_finish(&annotations->arena);
}
