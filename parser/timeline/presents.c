#include "parser/timeline/presents.h"

/* With more calls under way than this, returns were lost. */
#define MOST_HELD 64

struct held_mark {
	struct frame_mark mark;
	uint64_t handle;
};

struct surface {
	const struct thread *thread; /* that last presented to it; NULL if it was only carried */
	uint64_t handle;
	uint32_t number;
};

struct presents {
	struct timeline *timeline;
	struct held_mark held[MOST_HELD]; /* the oldest first */
	size_t count;
	struct map surfaces;		/* by process and handle: in the arena */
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

/* A `number` of 0 takes the process's next. NULL on failure. */
static struct surface *add_surface(struct presents *presents, uint32_t process, uint64_t handle,
				   uint32_t number)
{
	struct error *error = presents->timeline->error;
	uint32_t *count = array_at(&presents->surface_counts, process, error);
	struct surface *surface = arena_allocate(&presents->arena, sizeof(*surface), error);

	if (!count || !surface || !map_put(&presents->surfaces, process, handle, surface, error))
		return NULL;
	*surface = (struct surface){ .handle = handle, .number = number ? number : *count + 1 };
	*count = MAX(*count, surface->number);
	return surface;
}

static uint32_t surface_number(struct presents *presents, const struct held_mark *held)
{
	const uint32_t process = process_index(held->mark.thread);
	struct surface *surface = map_get(&presents->surfaces, process, held->handle);

	if (!surface && !(surface = add_surface(presents, process, held->handle, 0)))
		return 0;
	surface->thread = held->mark.thread;
	return surface->number;
}

void presents_carry(struct timeline *to, const struct timeline *from)
{
	const struct surface *surface;

	for (size_t at = 0; to->presents && (surface = map_next(&from->presents->surfaces, &at));)
		if (surface->thread && !thread_has_ended(surface->thread))
			add_surface(to->presents,
				    process_index(thread_carry(to->catalog, surface->thread)),
				    surface->handle, surface->number);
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
