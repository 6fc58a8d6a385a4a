#include "parser/timeline/presents.h"

/* With more calls under way than this, returns were lost. */
#define MOST_HELD 64

struct held_mark {
	struct frame_mark mark;
	uint64_t handle;
};

struct presents {
	struct timeline *timeline;
	struct held_mark held[MOST_HELD]; /* the oldest first */
	size_t count;
	struct map surfaces;		/* by process and handle: the number, in the arena */
	ARRAY(uint32_t) surface_counts; /* by process */
	struct arena arena;
};

struct presents *presents_create(struct timeline *timeline)
{
	struct presents *presents = allocate(1, sizeof(*presents), timeline->error);

	if (presents)
		presents->timeline = timeline;
	return presents;
}

static uint32_t surface_number(struct presents *presents, const struct held_mark *held)
{
	struct error *error = presents->timeline->error;
	const uint32_t process = process_index(held->mark.thread);
	uint32_t *number = map_get(&presents->surfaces, process, held->handle), *count;

	if (!number && (count = array_at(&presents->surface_counts, process, error)) &&
	    (number = arena_allocate(&presents->arena, sizeof(*number), error))) {
		*number = ++*count;
		map_put(&presents->surfaces, process, held->handle, number, error);
	}
	return number ? *number : 0;
}

static void remove_mark(struct presents *presents, size_t at, bool is_frame)
{
	struct held_mark held = presents->held[at];

	memmove(&presents->held[at], &presents->held[at + 1],
		(--presents->count - at) * sizeof(held));
	if (is_frame) {
		held.mark.surface = surface_number(presents, &held);
		timeline_frame_mark(presents->timeline, &held.mark);
	}
}

void presents_release(struct presents *presents)
{
	while (presents->count)
		remove_mark(presents, 0, true);
}

void presents_finish(struct presents *presents)
{
	presents_release(presents);
	map_finish(&presents->surfaces);
	free(presents->surface_counts.items);
	arena_finish(&presents->arena);
	free(presents);
}

void present_begins(struct timeline *timeline, const struct frame_mark *mark, uint64_t handle)
{
	struct presents *presents = timeline->presents;

	if (!presents)
		return;
	/* If a surface is presented to again, the earlier call's return is missing. */
	for (size_t at = presents->count; at-- > 0;)
		if (presents->held[at].handle == handle &&
		    process_index(presents->held[at].mark.thread) == process_index(mark->thread))
			remove_mark(presents, at, true);
	if (presents->count == MOST_HELD)
		remove_mark(presents, 0, true);
	presents->held[presents->count++] = (struct held_mark){ *mark, handle };
}

void present_fails(struct timeline *timeline, const struct thread *thread, uint64_t handle)
{
	struct presents *presents = timeline->presents;

	for (size_t at = presents ? presents->count : 0; at-- > 0;)
		if (presents->held[at].mark.thread == thread && presents->held[at].handle == handle)
			remove_mark(presents, at, false);
}

void present_returns(struct timeline *timeline, const struct thread *thread, bool failed)
{
	struct presents *presents = timeline->presents;

	for (size_t at = 0; presents && at < presents->count;) {
		if (presents->held[at].mark.thread == thread)
			remove_mark(presents, at, !failed);
		else
			at++;
	}
}
