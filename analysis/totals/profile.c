#include "analysis/totals/profile.h"

#include "analysis/distribution.h"
#include "common/sorter.h"

#define SORTING_MEMORY (8 * 1024 * 1024)

/* A zone's row comes when it ends, long after its samples; so both are sorted by their start. */
struct zone_start {
	const struct thread *thread;
	const struct name *name;
	int64_t start, end;
};
_Static_assert(sizeof(struct zone_start) < sizeof(struct sample), "their sizes tell them apart");

struct open_zones {
	ARRAY(struct zone_start) list; /* each name once */
};

struct gathering {
	struct sink sink;
	struct profiles *profiles;
	struct error *error;
	bool only_in_zones;
	struct sorter sorter;
	ARRAY(struct open_zones) open; /* by thread */
	struct map groups;	       /* by the event's group, and thread or zone */
	struct map totals;	       /* by group and stack */
	struct map functions;	       /* by group and function */
	struct buffer record;	       /* a sample and its lent stack, for the sorter */
	uint32_t group_count;
};

static struct sample_group *new_group(struct gathering *gathering)
{
	struct sample_group *group =
		arena_allocate(&gathering->profiles->arena, sizeof(*group), gathering->error);

	if (group)
		group->index = gathering->group_count++;
	return group;
}

static struct profile *profile_for(struct gathering *gathering, const struct sample *sample)
{
	struct profiles *profiles = gathering->profiles;
	struct sample_group *all;
	struct profile *profile;

	for (size_t i = 0; i < profiles->events.count; i++)
		if (profiles->events.items[i].event == sample->event)
			return &profiles->events.items[i];
	all = new_group(gathering);
	profile = all ? array_push(&profiles->events, gathering->error) : NULL;
	if (profile)
		*profile = (struct profile){ sample->event, sample->is_count, sample->is_wait,
					     .all = all };
	return profile;
}

/* Of `thread` and `zone`, one is NULL, and `index` is the other's. */
static struct sample_group *group_for(struct gathering *gathering, struct profile *profile,
				      const struct thread *thread, const struct name *zone,
				      uint32_t index)
{
	struct sample_groups *groups = thread ? &profile->threads : &profile->zones;
	const uint64_t key = (uint64_t)!thread << 32 | index;
	struct sample_group *group = map_get(&gathering->groups, profile->all->index, key);

	if (group)
		return group;
	group = new_group(gathering);
	if (!group || !array_extend(&groups->list, gathering->error))
		return NULL;
	group->thread = thread;
	group->zone = zone;
	groups->list.items[groups->list.count - 1] = group;
	map_put(&gathering->groups, profile->all->index, key, group, gathering->error);
	return group;
}

/* Every wait ends in the scheduler, so the user's call says more. */
static size_t self_end_of(const struct sample *sample)
{
	return sample->is_wait && sample->user_length ? sample->user_length
						      : name_text(sample->stack).length;
}

static void keep_stack(struct gathering *gathering, struct sample_group *group,
		       const struct sample *sample)
{
	const uint64_t key = sample->stack ? sample->stack->index : UINT64_MAX;
	struct stack_total *total = map_get(&gathering->totals, group->index, key);

	if (!total) {
		total = arena_allocate(&gathering->profiles->arena, sizeof(*total),
				       gathering->error);
		if (!total || !array_extend(&group->stacks, gathering->error))
			return;
		total->stack = sample->stack;
		total->self_end = self_end_of(sample);
		group->stacks.items[group->stacks.count - 1] = total;
		map_put(&gathering->totals, group->index, key, total, gathering->error);
	}
	total->weight = saturating_add(total->weight, sample->weight);
	total->samples++;
}

static void keep_function(struct gathering *gathering, struct sample_group *group,
			  const struct function_total *row)
{
	struct function_total *sum = map_get(&gathering->functions, group->index, row->name->index);

	if (!sum) {
		sum = arena_allocate(&gathering->profiles->arena, sizeof(*sum), gathering->error);
		if (!sum || !array_extend(&group->functions, gathering->error))
			return;
		sum->name = row->name;
		group->functions.items[group->functions.count - 1] = sum;
		map_put(&gathering->functions, group->index, row->name->index, sum,
			gathering->error);
	}
	function_total_add(sum, row);
}

static void add_to_group(struct gathering *gathering, struct sample_group *group,
			 const struct sample *sample)
{
	const struct function_totals *unkept = &gathering->profiles->unkept;

	if (!group)
		return;
	if (name_is_lent(sample->stack))
		for (size_t i = 0; i < unkept->rows.count; i++)
			keep_function(gathering, group, &unkept->rows.items[i]);
	else
		keep_stack(gathering, group, sample);
	group->weight = saturating_add(group->weight, sample->weight);
	group->samples++;
	group->truncated += sample->truncated;
}

static void add_sample(struct gathering *gathering, const struct sample *sample,
		       const struct zone_start *zones, size_t zone_count)
{
	struct profile *profile;

	if (gathering->only_in_zones && !zone_count)
		return;
	profile = profile_for(gathering, sample);
	if (!profile)
		return;
	if (name_is_lent(sample->stack)) {
		const struct stack_total stack = { sample->stack, self_end_of(sample),
						   sample->weight, 1 };

		function_totals_clear(&gathering->profiles->unkept);
		function_totals_add_stack(&gathering->profiles->unkept, &stack, gathering->error);
	}
	add_to_group(gathering, profile->all, sample);
	add_to_group(gathering,
		     group_for(gathering, profile, sample->thread, NULL, sample->thread->index),
		     sample);
	for (size_t i = 0; i < zone_count; i++)
		add_to_group(
			gathering,
			group_for(gathering, profile, NULL, zones[i].name, zones[i].name->index),
			sample);
}

static void take_sample(struct sink *sink, const struct sample *sample)
{
	add_sample(container_of(sink, struct gathering, sink), sample, NULL, 0);
}

static void sort_sample(struct sink *sink, const struct sample *sample)
{
	struct gathering *gathering = container_of(sink, struct gathering, sink);
	struct text record;

	buffer_clear(&gathering->record);
	buffer_put_bytes(&gathering->record, sample, sizeof(*sample));
	if (name_is_lent(sample->stack))
		buffer_put_bytes(&gathering->record, sample->stack,
				 sizeof(*sample->stack) + sample->stack->length + 1);
	record = buffer_text(&gathering->record);
	if (!gathering->error->failed)
		sorter_add(&gathering->sorter, sample->time, 1, record.data, record.length);
}

static void sort_zone(struct sink *sink, const struct zone *zone)
{
	const struct zone_start start = { zone->thread, zone->name, zone->start, zone->end };

	sorter_add(&container_of(sink, struct gathering, sink)->sorter, zone->start, 0, &start,
		   sizeof(start));
}

static struct open_zones *zones_open_at(struct gathering *gathering, const struct thread *thread,
					int64_t time)
{
	struct open_zones *open = array_at(&gathering->open, thread->index, gathering->error);
	size_t kept = 0;

	if (!open)
		return NULL;
	for (size_t i = 0; i < open->list.count; i++)
		if (open->list.items[i].end >= time)
			open->list.items[kept++] = open->list.items[i];
	open->list.count = kept;
	return open;
}

static void open_zone(struct gathering *gathering, const struct zone_start *zone)
{
	struct open_zones *open = zones_open_at(gathering, zone->thread, zone->start);

	for (size_t i = 0; open && i < open->list.count; i++) {
		if (open->list.items[i].name == zone->name) {
			open->list.items[i].end = MAX(open->list.items[i].end, zone->end);
			return;
		}
	}
	if (open && array_extend(&open->list, gathering->error))
		open->list.items[open->list.count - 1] = *zone;
}

static void take_sorted(void *context, const void *record, size_t size)
{
	const struct open_zones *open;
	struct sample sample;

	if (size == sizeof(struct zone_start)) {
		open_zone(context, record);
		return;
	}
	sample = *(const struct sample *)record;
	if (size > sizeof(sample))
		sample.stack = (const void *)((const struct sample *)record + 1);
	open = zones_open_at(context, sample.thread, sample.time);
	if (open)
		add_sample(context, &sample, open->list.items, open->list.count);
}

static int compare_groups(const void *a, const void *b)
{
	const struct sample_group *const *left = a, *const *right = b;

	if ((*left)->weight != (*right)->weight)
		return (*left)->weight > (*right)->weight ? -1 : 1;
	return (*left)->index < (*right)->index ? -1 : 1;
}

static int rank_of(const struct profile *profile)
{
	if (text_equals(name_text(profile->event), TEXT("cycles")))
		return 0;
	return profile->is_wait ? 3 : profile->is_count ? 2 : 1;
}

static int compare_profiles(const void *a, const void *b)
{
	const struct profile *left = a, *right = b;

	if (rank_of(left) != rank_of(right))
		return rank_of(left) - rank_of(right);
	return strcmp(name_text(left->event).data, name_text(right->event).data);
}

void profiles_open(struct profiles *profiles, struct trace *trace, const struct filter *filter,
		   enum profile_detail detail, struct error *error)
{
	struct gathering *gathering =
		trace_facts(trace)->samples ? allocate(1, sizeof(*gathering), error) : NULL;

	*profiles = (struct profiles){ .gathering = gathering };
	if (!gathering)
		return;
	*gathering = (struct gathering){
		.sink = detail == PROFILE_FUNCTIONS || filter->zone_pattern
				? (struct sink){ .zone = sort_zone, .sample = sort_sample }
				: (struct sink){ .sample = take_sample },
		.profiles = profiles,
		.error = error,
		.only_in_zones = filter->zone_pattern,
	};
	gathering->sink.borrows_stacks = detail == PROFILE_FUNCTIONS;
	buffer_init(&gathering->record, error);
	sorter_init(&gathering->sorter, SORTING_MEMORY, error);
	trace_subscribe(trace, &gathering->sink, filter);
}

static void end_gathering(struct profiles *profiles)
{
	struct gathering *gathering = profiles->gathering;

	if (!gathering)
		return;
	sorter_finish(&gathering->sorter);
	for (size_t i = 0; i < gathering->open.count; i++)
		free(gathering->open.items[i].list.items);
	free(gathering->open.items);
	map_finish(&gathering->groups);
	map_finish(&gathering->totals);
	map_finish(&gathering->functions);
	buffer_finish(&gathering->record);
	free(gathering);
	profiles->gathering = NULL;
}

void profiles_settle(struct profiles *profiles)
{
	if (profiles->gathering)
		sorter_drain(&profiles->gathering->sorter, take_sorted, profiles->gathering);
	end_gathering(profiles);
	for (size_t i = 0; i < profiles->events.count; i++) {
		array_sort(&profiles->events.items[i].threads.list, compare_groups);
		array_sort(&profiles->events.items[i].zones.list, compare_groups);
	}
	array_sort(&profiles->events, compare_profiles);
}

bool profiles_gather(struct profiles *profiles, struct trace *trace, const struct filter *filter,
		     enum profile_detail detail, struct error *error)
{
	profiles_open(profiles, trace, filter, detail, error);
	if (trace_read_subscribed(trace))
		profiles_settle(profiles);
	return !error->failed;
}

static void finish_group(struct sample_group *group)
{
	free(group->stacks.items);
	free(group->functions.items);
}

static void finish_groups(struct sample_groups *groups)
{
	for (size_t i = 0; i < groups->list.count; i++)
		finish_group(groups->list.items[i]);
	free(groups->list.items);
}

void profiles_finish(struct profiles *profiles)
{
	end_gathering(profiles);
	for (size_t i = 0; i < profiles->events.count; i++) {
		finish_group(profiles->events.items[i].all);
		finish_groups(&profiles->events.items[i].threads);
		finish_groups(&profiles->events.items[i].zones);
	}
	free(profiles->events.items);
	function_totals_finish(&profiles->unkept);
	arena_finish(&profiles->arena);
}

void function_totals_of(struct function_totals *totals, const struct sample_group *group,
			struct error *error)
{
	function_totals_clear(totals);
	for (size_t i = 0; i < group->functions.count; i++) {
		const struct function_total *sum = group->functions.items[i];

		function_total_add(function_totals_row(totals, name_text(sum->name), error), sum);
	}
	for (size_t i = 0; i < group->stacks.count; i++)
		function_totals_add_stack(totals, group->stacks.items[i], error);
}
