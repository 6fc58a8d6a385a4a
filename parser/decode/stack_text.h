/* Spells stacks from the tables in a recording: functions, root first, joined by ';'. */
#pragma once

#include "format/stack_tables.h"
#include "parser/timeline/timeline.h"

/* Starts zeroed. */
struct stack_speller {
	struct stack_tables tables;
	struct buffer functions, lines;
};

static inline bool stack_speller_is_loaded(const struct stack_speller *speller)
{
	return speller->functions.error;
}

/* False if the tables are damaged, and so empty. */
bool stack_speller_load(struct stack_speller *speller, struct catalog *catalog);
void stack_speller_finish(struct stack_speller *speller);

/* A function's or a file's name, without the ';' that joins frames. */
void stack_put_frame_text(struct buffer *out, struct text text);

struct text stack_speller_module(const struct stack_speller *speller,
				 const struct stack_location *location);
/* These two add the next frames inwards. */
void stack_speller_add(struct stack_speller *speller, const struct stack_location *location);
void stack_speller_add_unnamed(struct stack_speller *speller, struct text module, uint64_t address);
/* Adds all the frames of a stack in the tables. */
void stack_speller_add_stack(struct stack_speller *speller, uint32_t stack);
/* Returns what was added, and starts anew. */
struct call_stack stack_speller_take(struct stack_speller *speller, struct timeline *timeline);

/* Visits a stack's frames, root first. Unlike the text, an unnamed one stands for its function. */
void stack_speller_visit(const struct stack_speller *speller, uint32_t stack, call_visit *visit,
			 void *context);
