/* Stacks with the names that the caller finds for them, from the identities of their images. */
#pragma once

#include "parser/decode/stack_text.h"
#include "parser/etl/images.h"

/* Starts zeroed. Its memory follows the distinct stacks. */
struct named_stacks {
	struct stack_speller speller;
	struct map modules;   /* by path and identity */
	struct map locations; /* by module and address */
	struct map nodes;     /* by caller and location */
	struct arena arena;
	ARRAY(bool) is_return; /* by location: its address is one short of the file's */
	size_t named_locations;
	struct lent_name functions, lines;
};

/* Returns the stack that is `caller` and one more frame. `image` may be NULL. */
uint32_t named_stacks_add(struct named_stacks *stacks, struct catalog *catalog, uint32_t caller,
			  const struct image *image, uint64_t address, bool is_return);
/* Has the catalog's namer look for what has been added. */
void named_stacks_name(struct named_stacks *stacks, const struct catalog *catalog);
/* Sets the sample's stack, lines and calls. */
void named_stacks_spell(struct named_stacks *stacks, struct timeline *timeline, uint32_t stack,
			struct sample *sample);
void named_stacks_finish(struct named_stacks *stacks);
