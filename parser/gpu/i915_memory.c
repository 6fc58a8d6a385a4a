/* i915's evictions of buffers, which hold up the thread that does them. */
#include "parser/gpu/gpu.h"

static const struct event_decoder decoders[] = {
	{ "i915", "i915_gem_evict", .decode = decode_buffer_move },
	{ 0 },
};

const struct decoder_set i915_memory_decoders = { .decoders = decoders, .wanted = wants_stalls };
