/* amdgpu's moves of buffers, which hold up the thread that does them. */
#include "parser/gpu/gpu.h"

enum amdgpu_placement {
	AMDGPU_FREED = -1,
	AMDGPU_GTT = 1,
	AMDGPU_VRAM = 2,
};

/* A new buffer "moves" from system memory, and a freed one to nowhere. Neither is copied. */
static void decode_move(void *state, const struct event *event)
{
	const int32_t from = event_i32(event, 0), to = event_i32(event, 1);

	if ((from == AMDGPU_VRAM && to != AMDGPU_FREED) ||
	    (from == AMDGPU_GTT && to == AMDGPU_VRAM))
		decode_buffer_move(state, event);
}

static const struct event_decoder decoders[] = {
	{ "amdgpu", "amdgpu_bo_move", .fields = { "old_placement|from", "new_placement|to" },
	  .decode = decode_move },
	{ "amdgpu", "amdgpu_ttm_bo_move", .fields = { "old_placement|from", "new_placement|to" },
	  .decode = decode_move },
	{ 0 },
};

const struct decoder_set amdgpu_memory_decoders = { .decoders = decoders, .wanted = wants_stalls };
