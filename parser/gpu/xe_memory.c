/* xe's moves of buffers, which hold up the thread that does them. */
#include "parser/gpu/gpu.h"

static void decode_move(void *state, const struct event *event)
{
	if (!event_u32(event, 0) && !text_starts_with(event_text(event, 0), TEXT("yes")))
		decode_buffer_move(state, event);
}

static const struct event_decoder decoders[] = {
	{ "xe", "xe_bo_move", .fields = { "move_lacks_source" }, .decode = decode_move,
	  .layouts = { "move_lacks_source:{*move_lacks_source}, {*}" } },
	{ 0 },
};

const struct decoder_set xe_memory_decoders = { .decoders = decoders, .wanted = wants_stalls };
