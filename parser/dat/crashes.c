#include "parser/dat/crashes.h"

#include "parser/decode/stack_text.h"

/* perf and the trace each read the clock, and the thread may be preempted between the two. */
#define LONGEST_DISAGREEMENT NS_PER_S
/* The recorder stores no more. It bounds the work and the text that a damaged file can ask for. */
#define MOST_PARTS 4096
#define MOST_TEXT (64 * 1024 * 1024)

struct death *death_of_crash(const struct catalog *catalog, const struct crash_part *crash)
{
	for (size_t i = 0; i < catalog->facts.deaths.count && crash->time < TIME_LIMIT; i++) {
		struct death *death = &catalog->facts.deaths.items[i];

		if (death->knows_thread && (uint32_t)death->thread->tid == crash->tid &&
		    death->signal == crash->signal &&
		    llabs(death->time - crash->time) < LONGEST_DISAGREEMENT)
			return death;
	}
	return NULL;
}

/* Returns the length of its text. */
static size_t spell_stack(struct stack_speller *speller, struct catalog *catalog, uint32_t stack,
			  struct death *death)
{
	if (!stack_speller_is_loaded(speller))
		stack_speller_load(speller, catalog);
	if (!stack || stack > speller->tables.nodes.count)
		return 0;
	stack_speller_add_stack(speller, stack);
	death->stack.functions = catalog_name(catalog, buffer_text(&speller->functions));
	death->stack.lines = catalog_name(catalog, buffer_text(&speller->lines));
	buffer_clear(&speller->functions);
	buffer_clear(&speller->lines);
	return (size_t)death->stack.functions->length + death->stack.lines->length;
}

void read_recorded_crashes(struct catalog *catalog)
{
	struct cursor parts = catalog->private_parts, part;
	struct stack_speller speller = { 0 };
	size_t count = 0, text = 0;

	for (uint32_t tag;
	     count < MOST_PARTS && text < MOST_TEXT && part_next(&parts, &tag, &part);) {
		struct crash_part crash;
		struct death *death;

		if (tag != PART_CRASH || !crash_read_part(part, &crash))
			continue;
		count++;
		death = death_of_crash(catalog, &crash);
		if (!death)
			continue;
		death->address = crash.address;
		death->has_address = crash.flags & CRASH_HAS_ADDRESS;
		death->is_truncated = crash.flags & CRASH_IS_TRUNCATED;
		text += spell_stack(&speller, catalog, crash.stack, death);
	}
	stack_speller_finish(&speller);
}
