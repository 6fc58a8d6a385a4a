#include "parser/timeline/allocations.h"

struct block {
	struct allocation row;
	struct block *older, *newer;
};

struct heap {
	struct memory_pool pool;
	const struct name *plot;
	int64_t in_use;
	struct block *oldest, *newest;
	struct heap *next_used; /* of its process */
	bool is_used;		/* since its process last called exec */
};

struct allocations {
	struct timeline *timeline;
	const struct name *unit; /* of the plots */
	ARRAY(struct heap *) list;
	struct map by_name; /* within a process */
	struct map blocks;  /* by pool and address */
	struct map used;    /* by process: a list of its allocations */
	struct arena arena;
	struct pool spare_blocks;
};

struct allocations *allocations_create(struct timeline *timeline)
{
	struct allocations *allocations = allocate(1, sizeof(*allocations), timeline->error);

	if (allocations)
		*allocations = (struct allocations){
			.timeline = timeline, .unit = catalog_name(timeline->catalog, TEXT("bytes"))
		};
	return allocations;
}

static const struct name *plot_name(struct catalog *catalog, const struct name *pool)
{
	const struct name *name;
	struct buffer text;

	buffer_init(&text, catalog->error);
	buffer_put(&text, TEXT("memory: "));
	buffer_put(&text, name_text(pool));
	name = catalog_name(catalog, buffer_text(&text));
	buffer_finish(&text);
	return name;
}

static struct heap *heap_of(struct allocations *allocations, const struct memory_mark *mark)
{
	struct error *error = allocations->timeline->error;
	const uint64_t process = process_number(mark->thread);
	struct heap *heap = map_get(&allocations->by_name, process, mark->pool->index);

	if (heap)
		return heap;
	heap = arena_allocate(&allocations->arena, sizeof(*heap), error);
	if (!heap || !array_extend(&allocations->list, error))
		return NULL;
	heap->pool = (struct memory_pool){ .index = (uint32_t)allocations->list.count - 1,
					   .name = mark->pool,
					   .thread = mark->thread,
					   .peak_time = NO_TIME };
	heap->plot = plot_name(allocations->timeline->catalog, mark->pool);
	map_put(&allocations->by_name, process, mark->pool->index, heap, error);
	return allocations->list.items[heap->pool.index] = heap;
}

/* What is in use when the filter's time begins counts towards the peak within it. */
static void note_use(const struct filter *filter, struct heap *heap, int64_t time)
{
	struct memory_pool *pool = &heap->pool;

	if (time > filter->to)
		return;
	if (time < filter->from || pool->peak_time == NO_TIME || heap->in_use > pool->peak) {
		pool->peak = heap->in_use;
		pool->peak_time = MAX(time, filter->from);
	}
}

static void plot_use(struct allocations *allocations, struct heap *heap,
		     const struct memory_mark *mark)
{
	note_use(&allocations->timeline->pool_filter, heap, mark->time);
	timeline_counter(allocations->timeline,
			 &(struct counter){ .time = mark->time,
					    .pid = mark->thread->pid,
					    .thread = mark->thread,
					    .name = heap->plot,
					    .unit = allocations->unit,
					    .is_integer = true,
					    .magnitude = (uint64_t)heap->in_use,
					    .real = (double)heap->in_use });
}

/* `end` is NO_TIME for a block that was never freed, and `freer` NULL if no free was seen. */
static void end_block(struct allocations *allocations, struct heap *heap, struct block *block,
		      int64_t end, const struct thread *freer)
{
	struct timeline *timeline = allocations->timeline;
	struct allocation *row = &block->row;

	row->end = end == NO_TIME ? NO_TIME : MAX(end, row->start);
	row->freer = freer;
	row->complete = (freer || end == NO_TIME) && row->start >= timeline->lossless_since;
	if (timeline->sink->allocation &&
	    timeline_keeps(timeline, row->start, end == NO_TIME ? INT64_MAX : end, row->thread))
		timeline->sink->allocation(timeline->sink, row);

	heap->in_use -= row->size;
	*(block->older ? &block->older->newer : &heap->oldest) = block->newer;
	*(block->newer ? &block->newer->older : &heap->newest) = block->older;
	map_remove(&allocations->blocks, heap->pool.index, row->address);
	pool_give(&allocations->spare_blocks, block);
}

static void list_as_used(struct allocations *allocations, struct heap *heap)
{
	const uint64_t process = process_number(heap->pool.thread);

	if (heap->is_used)
		return;
	heap->is_used = true;
	heap->next_used = map_remove(&allocations->used, process, 0);
	map_put(&allocations->used, process, 0, heap, allocations->timeline->error);
}

void memory_allocated(struct allocations *allocations, const struct memory_mark *mark)
{
	struct error *error = allocations->timeline->error;
	struct heap *heap = heap_of(allocations, mark);
	struct block *block;

	if (!heap)
		return;
	block = map_get(&allocations->blocks, heap->pool.index, mark->address);
	if (block)
		end_block(allocations, heap, block, mark->time, NULL);
	block = pool_take(&allocations->spare_blocks, sizeof(*block), error);
	if (!block)
		return;
	*block = (struct block){ .row = { .start = mark->time,
					  .thread = mark->thread,
					  .pool = &heap->pool,
					  .address = mark->address,
					  .size = MIN(mark->size, INT64_MAX - heap->in_use),
					  .site = mark->site,
					  .stack = mark->stack },
				 .older = heap->newest };
	*(heap->newest ? &heap->newest->newer : &heap->oldest) = block;
	heap->newest = block;
	map_put(&allocations->blocks, heap->pool.index, mark->address, block, error);
	heap->in_use += block->row.size;
	list_as_used(allocations, heap);
	plot_use(allocations, heap, mark);
}

void memory_freed(struct allocations *allocations, const struct memory_mark *mark)
{
	struct heap *heap = heap_of(allocations, mark);
	struct block *block =
		heap ? map_get(&allocations->blocks, heap->pool.index, mark->address) : NULL;

	if (block) {
		end_block(allocations, heap, block, mark->time, mark->thread);
		plot_use(allocations, heap, mark);
	} else if (heap &&
		   filter_keeps_time(&allocations->timeline->pool_filter, mark->time, mark->time)) {
		heap->pool.unmatched_frees++;
	}
}

void memory_emptied(struct allocations *allocations, const struct memory_mark *mark)
{
	struct heap *heap = heap_of(allocations, mark);

	if (!heap)
		return;
	while (heap->oldest)
		end_block(allocations, heap, heap->oldest, mark->time, mark->thread);
	plot_use(allocations, heap, mark);
}

void allocations_cut_process(struct allocations *allocations, const struct thread *thread,
			     int64_t time)
{
	for (struct heap *heap = map_remove(&allocations->used, process_number(thread), 0); heap;
	     heap = heap->next_used) {
		heap->is_used = false;
		if (!heap->oldest)
			continue;
		while (heap->oldest)
			end_block(allocations, heap, heap->oldest, NO_TIME, NULL);
		plot_use(allocations, heap,
			 &(struct memory_mark){ .time = time, .thread = thread });
	}
}

void allocations_finish(struct allocations *allocations)
{
	struct timeline *timeline = allocations->timeline;

	for (size_t i = 0; i < allocations->list.count && !timeline->error->failed; i++) {
		struct heap *heap = allocations->list.items[i];

		while (heap->oldest)
			end_block(allocations, heap, heap->oldest, NO_TIME, NULL);
		if (timeline->sink->memory_pool &&
		    timeline_keeps_thread(timeline, heap->pool.thread) &&
		    (heap->pool.peak_time != NO_TIME || heap->pool.unmatched_frees))
			timeline->sink->memory_pool(timeline->sink, &heap->pool);
	}
	free(allocations->list.items);
	map_finish(&allocations->by_name);
	map_finish(&allocations->blocks);
	map_finish(&allocations->used);
	arena_finish(&allocations->arena);
	pool_finish(&allocations->spare_blocks);
	free(allocations);
}
