/* Reclaim, compaction and GPU buffer moves that a thread has to do before it may go on. */
#include "parser/decode/decoders.h"

enum amdgpu_placement {
	AMDGPU_GTT = 1,
	AMDGPU_VRAM = 2,
};

struct open_stall {
	int64_t start;
	enum stall_kind kind;
	bool is_open;
};

struct stalls {
	ARRAY(struct open_stall) threads;
};

static void hand_over(const struct event *event, int64_t start, enum stall_kind kind)
{
	struct timeline *timeline = event->timeline;

	if (timeline_keeps(timeline, start, event->time, event->thread))
		timeline->sink->stall(timeline->sink,
				      &(struct stall){ start, event->time, event->thread, kind });
}

static void begin_stall(struct stalls *stalls, const struct event *event, enum stall_kind kind)
{
	struct open_stall *open =
		array_at(&stalls->threads, event->thread->index, event->timeline->error);

	if (open)
		*open = (struct open_stall){ event->time, kind, true };
}

static void decode_reclaim(void *state, const struct event *event)
{
	begin_stall(state, event, STALL_RECLAIM);
}

static void decode_compaction(void *state, const struct event *event)
{
	begin_stall(state, event, STALL_COMPACTION);
}

static void decode_end(void *state, const struct event *event)
{
	struct stalls *stalls = state;
	struct open_stall *open =
		array_at(&stalls->threads, event->thread->index, event->timeline->error);

	if (open && open->is_open && open->start >= event->timeline->lossless_since)
		hand_over(event, MIN(open->start, event->time), open->kind);
	if (open)
		open->is_open = false;
}

static void decode_move(void *state, const struct event *event)
{
	(void)state;
	hand_over(event, event->time, STALL_BUFFER_MOVE);
}

/* A new buffer "moves" from system memory to its first place, which copies nothing. */
static void decode_amdgpu_move(void *state, const struct event *event)
{
	const uint32_t from = event_u32(event, 0), to = event_u32(event, 1);

	if (from == AMDGPU_VRAM || (from == AMDGPU_GTT && to == AMDGPU_VRAM))
		decode_move(state, event);
}

static void decode_xe_move(void *state, const struct event *event)
{
	if (!event_u32(event, 0) && !text_starts_with(event_text(event, 0), TEXT("yes")))
		decode_move(state, event);
}

static bool wanted(const struct timeline *timeline)
{
	return timeline->sink->stall;
}

static void finish(void *state)
{
	struct stalls *stalls = state;

	free(stalls->threads.items);
}

static const struct event_decoder decoders[] = {
	{ "vmscan", "mm_vmscan_direct_reclaim_begin", .decode = decode_reclaim },
	{ "vmscan", "mm_vmscan_direct_reclaim_end", .decode = decode_end },
	{ "vmscan", "mm_vmscan_memcg_reclaim_begin", .decode = decode_reclaim },
	{ "vmscan", "mm_vmscan_memcg_reclaim_end", .decode = decode_end },
	{ "vmscan", "mm_vmscan_node_reclaim_begin", .decode = decode_reclaim },
	{ "vmscan", "mm_vmscan_node_reclaim_end", .decode = decode_end },
	{ "compaction", "mm_compaction_begin", .decode = decode_compaction },
	{ "compaction", "mm_compaction_end", .decode = decode_end },
	{ "amdgpu", "amdgpu_bo_move", .fields = { "old_placement|from", "new_placement|to" },
	  .decode = decode_amdgpu_move },
	{ "amdgpu", "amdgpu_ttm_bo_move", .fields = { "old_placement|from", "new_placement|to" },
	  .decode = decode_amdgpu_move },
	{ "i915", "i915_gem_evict", .decode = decode_move },
	{ "xe", "xe_bo_move", .fields = { "move_lacks_source" }, .decode = decode_xe_move,
	  .layouts = { "move_lacks_source:{*move_lacks_source}, {*}" } },
	{ 0 },
};

const struct decoder_set stall_decoders = {
	.decoders = decoders,
	.wanted = wanted,
	.state_size = sizeof(struct stalls),
	.finish = finish,
};
