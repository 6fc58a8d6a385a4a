/* Reclaim and compaction that a thread has to do before it may go on. */
#include "parser/decode/decoders.h"

struct open_stall {
	int64_t start;
	enum stall_kind kind;
	bool is_open;
};

struct stalls {
	ARRAY(struct open_stall) threads;
};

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
		timeline_stall(event->timeline,
			       &(struct stall){ MIN(open->start, event->time), event->time,
						event->thread, open->kind, NULL });
	if (open)
		open->is_open = false;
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
	{ 0 },
};

const struct decoder_set stall_decoders = {
	.decoders = decoders,
	.wanted = wants_stalls,
	.state_size = sizeof(struct stalls),
	.finish = finish,
};
