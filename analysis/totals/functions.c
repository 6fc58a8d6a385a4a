#include "analysis/totals/functions.h"

#include "analysis/distribution.h"

void function_totals_clear(struct function_totals *totals)
{
	while (totals->rows.count)
		totals->row_by_name.items[totals->rows.items[--totals->rows.count].name->index] = 0;
}

struct function_total *function_totals_row(struct function_totals *totals, struct text function,
					   struct error *error)
{
	const struct name *name =
		names_intern(&totals->names, function.length ? function : TEXT("[unknown]"), error);
	uint32_t *place = array_at(&totals->row_by_name, name->index, error);

	if (!place)
		return NULL;
	if (!*place) {
		if (!array_extend(&totals->rows, error))
			return NULL;
		*place = (uint32_t)totals->rows.count;
		totals->rows.items[*place - 1] = (struct function_total){ .name = name };
	}
	return &totals->rows.items[*place - 1];
}

static struct function_total *add_function(struct function_totals *totals, struct text function,
					   const struct stack_total *stack, struct error *error)
{
	struct function_total *row = function_totals_row(totals, function, error);

	if (row && row->latest != stack) {
		row->total = saturating_add(row->total, stack->weight);
		row->latest = stack;
	}
	return row;
}

void function_totals_add_stack(struct function_totals *totals, const struct stack_total *stack,
			       struct error *error)
{
	const struct text whole = name_text(stack->stack);
	const size_t self_end = MIN(stack->self_end, whole.length);
	struct text rest = { whole.data, self_end }, frame;
	struct function_total *leaf;

	while (text_take_until(&rest, ';', &frame))
		add_function(totals, frame, stack, error);
	leaf = add_function(totals, rest, stack, error);
	if (leaf) {
		leaf->self = saturating_add(leaf->self, stack->weight);
		leaf->self_samples += stack->samples;
	}
	if (self_end == whole.length)
		return;
	for (rest = text_skip(whole, self_end + 1); text_take_until(&rest, ';', &frame);)
		add_function(totals, frame, stack, error);
	add_function(totals, rest, stack, error);
}

void function_total_add(struct function_total *to, const struct function_total *from)
{
	if (!to)
		return;
	to->self = saturating_add(to->self, from->self);
	to->total = saturating_add(to->total, from->total);
	to->self_samples += from->self_samples;
}

static int greater_first(int64_t left, int64_t right)
{
	return (left < right) - (left > right);
}

static int compare_by_self(const void *a, const void *b)
{
	const struct function_total *left = a, *right = b;

	if (left->self != right->self)
		return greater_first(left->self, right->self);
	if (left->total != right->total)
		return greater_first(left->total, right->total);
	return strcmp(left->name->data, right->name->data);
}

static int compare_by_total(const void *a, const void *b)
{
	const struct function_total *left = a, *right = b;

	return left->total != right->total ? greater_first(left->total, right->total)
					   : compare_by_self(a, b);
}

void function_totals_sort(struct function_totals *totals, bool by_total)
{
	array_sort(&totals->rows, by_total ? compare_by_total : compare_by_self);
}

void function_totals_finish(struct function_totals *totals)
{
	free(totals->rows.items);
	free(totals->row_by_name.items);
	names_finish(&totals->names);
}
