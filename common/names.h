/* Interned text: equal names share one address and one small number. */
#pragma once

#include "common/memory.h"
#include "common/text.h"

struct name {
	uint32_t index; /* counts from 0, for arrays that hold something per name */
	uint32_t length;
	char data[]; /* also NUL-terminated */
};

/* Starts zeroed. */
struct names {
	struct name_slot *slots;
	size_t capacity;
	size_t count;
	struct arena arena;
};

/* The name lives until names_finish(). On failure it is the empty name, never NULL. */
const struct name *names_intern(struct names *names, struct text text, struct error *error);
/* Searches all the names, so it is slow. NULL if there is none with that index. */
const struct name *names_find_index(const struct names *names, uint32_t index);
/* A hint that the text will be interned soon. */
void names_prefetch(const struct names *names, struct text text);
void names_finish(struct names *names);

/* A name that is not interned: it has no index, and lasts only until its lender's next one. */
#define LENT_NAME UINT32_MAX

static inline bool name_is_lent(const struct name *name)
{
	return name && name->index == LENT_NAME;
}

/* NULL, an unknown name, gives empty text. */
static inline struct text name_text(const struct name *name)
{
	return name ? (struct text){ name->data, name->length } : TEXT("");
}
