#include "exporters/frame_label.h"

#include <inttypes.h>

void frame_label_put(struct buffer *out, const struct frame_set *set)
{
	const struct name *process = set->thread ? process_name(set->thread) : NULL;

	if (set->kind == SOURCE_FLIPS)
		buffer_put(out, TEXT("display "));
	buffer_put(out, set->name);
	if (process && set->kind != SOURCE_FLIPS) {
		buffer_put(out, TEXT(" of "));
		buffer_put(out, name_text(process));
	}
	if (set->surface > 1)
		buffer_printf(out, ", window %" PRIu32, set->surface);
}
