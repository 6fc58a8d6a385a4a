/* What GPU drivers call their interrupts. For a driver without events, it is all that shows. */
#include "parser/decode/decoders.h"

bool is_gpu_interrupt(struct text name)
{
	static const char *const beginnings[] = {
		"nvidia", "nvkm", "nouveau", "amdgpu",	 "radeon",  "i915", "gpu-irq",
		"adreno", "kgsl", "v3d",     "panfrost", "panthor", "mali", "vmwgfx",
	};

	for (size_t i = 0; i < ARRAY_SIZE(beginnings); i++)
		if (text_starts_with(name, text_of(beginnings[i])))
			return true;
	return text_equals(name, TEXT("xe")) || text_starts_with(name, TEXT("xe-"));
}
