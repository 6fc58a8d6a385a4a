/*
 * Gives zones their depth and self time. A parent can arrive any time after its children, so the
 * zones are set aside and walked twice: backwards, where parents come first, for depth; then
 * forwards, where children do, for self time. Nearly all come in the order of their ends, and only
 * the others need sorting.
 */
#pragma once

#include "parser/timeline/timeline.h"

struct nesting *nesting_create(struct timeline *timeline);
void nesting_add(struct nesting *nesting, const struct zone *zone);
/* Delivers every zone in the order of their ends, and frees the nesting. */
void nesting_finish(struct nesting *nesting);
