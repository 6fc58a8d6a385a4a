/* The call stacks of samples: interned frames, and the symbols that a file may add at its end. */
#pragma once

#include "parser/perfetto/reader.h"

/* It lives as long as the reader. Each name may be NULL. */
struct stack_place {
	const struct name *function, *file, *module;
	uint64_t address;
	uint32_t line;
	bool is_kernel;
	const struct stack_place *inner; /* among symbols: the function that was inlined here */
};

/* Sets up to MAX_STACK_DEPTH places, the root first, and returns how many. */
size_t stack_look_up(struct reader *reader, struct sequence *sequence, uint64_t iid,
		     const struct stack_place **places, bool *is_truncated);
/* It lives as long as the reader. */
struct known_stack {
	uint32_t id;
	bool has_places; /* until they take too much memory */
	const struct stack_place *places[];
};

/* The same for the same frames; NULL once there are very many. */
const struct known_stack *stack_remember(struct reader *reader,
					 const struct stack_place *const *places, size_t count);

/* A sample's `source`. */
struct stack {
	const struct reader *reader;
	const struct stack_place *const *places;
	size_t count;
};

void stack_list_calls(const struct sample *sample, call_visit *visit, void *context);
/* Sets the sample's stack, lines and user_length. */
void stack_spell(struct replay *replay, struct sample *sample);
