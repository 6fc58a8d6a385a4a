#include "recorder/saving/late_names.h"

#include "format/ring_page.h"
#include "recorder/saving/page_walk.h"
#include "symbols/jit_history.h"

struct renaming {
	const struct layout *layout;
	struct jit_history history;
};

static bool rename_page(void *context, uint8_t *bytes)
{
	struct renaming *renaming = context;
	struct ring_page page =
		ring_page_open(cursor_over(bytes, renaming->layout->page_size, HOST_IS_BIG_ENDIAN),
			       renaming->layout->long_size);
	bool has_changed = false;

	for (struct cursor payload; ring_page_next(&page, &payload);) {
		struct cursor field = sample_stack_field(payload);
		uint32_t stack, renamed;

		if (!field.left)
			continue;
		stack = (uint32_t)cursor_peek(&field, 0, sizeof(stack));
		renamed = jit_history_stack_at(&renaming->history, stack, (int64_t)page.time);
		memcpy(bytes + (field.at - bytes), &renamed, sizeof(renamed));
		has_changed |= renamed != stack;
	}
	return has_changed;
}

void rename_jit_samples(const struct recording *recording, struct error *error)
{
	const struct layout *layout = recording->layout;
	struct renaming renaming = { .layout = layout };

	if (jit_history_init(&renaming.history, sampler_stacks(recording->sampler)))
		for (uint32_t cpu = 0; cpu < layout->cpus; cpu++)
			walk_pages(layout, recording->streams[layout->cpus + cpu], rename_page,
				   &renaming, error);
	jit_history_finish(&renaming.history);
}

void complete_stack_parts(const struct recording *recording, struct buffer *parts,
			  struct error *why)
{
	const struct text old = buffer_text(parts);
	const struct cursor all = cursor_over(old.data, old.length, HOST_IS_BIG_ENDIAN);
	struct stack_tables tables;
	struct buffer completed;

	if (!crash_stacks_has_any(recording->crashes) && !recording->demangler.command)
		return;
	stack_tables_init(&tables, parts->error);
	buffer_init(&completed, parts->error);
	if (stack_tables_read_parts(&tables, all)) {
		crash_stacks_put(recording->crashes, &tables, &completed);
		if (!parts->error->failed)
			demangler_apply(&recording->demangler, &tables, why);
	}
	if (tables.locations.count && !parts->error->failed) {
		stack_tables_replace_parts(&tables, all, &completed);
		buffer_clear(parts);
		buffer_put(parts, buffer_text(&completed));
	}
	buffer_finish(&completed);
	stack_tables_finish(&tables);
}
