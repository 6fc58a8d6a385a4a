/* The answers about items that meet a question's conditions. */
#include <ctype.h>

#include "viewer/answers/answer.h"

#define MAX_MARK_STEPS 8192

struct search {
	const struct index *index;
	const struct question *question;
	struct error *error;
	struct number_set names; /* the labels that hold the question's text */
	uint64_t name_bits;
};

static bool holds_text(struct text text, struct text wanted)
{
	for (size_t at = 0; at + wanted.length <= text.length; at++) {
		size_t same = 0;

		while (same < wanted.length && tolower((unsigned char)text.data[at + same]) ==
						       tolower((unsigned char)wanted.data[same]))
			same++;
		if (same == wanted.length)
			return true;
	}
	return false;
}

/* free() its names' words. */
static struct search search_open(const struct answer *answer, const struct question *question)
{
	struct search search = { answer->index, question, .error = answer->error };

	for (uint32_t label = 1; question->text.length && label < answer->index->labels.count;
	     label++) {
		if (holds_text(index_label_text(answer->index, label), question->text)) {
			number_set_add(&search.names, label, answer->error);
			search.name_bits |= label_bit(label);
		}
	}
	if (!question->text.length)
		search.name_bits =
			question->name == ANY_NUMBER ? UINT64_MAX : label_bit(question->name);
	return search;
}

static struct lane_cursor search_lane(const struct search *search, const struct lane *lane)
{
	const struct question *question = search->question;
	struct lane_cursor cursor = lane_cursor_open(lane, &search->index->file, question->from,
						     question->to, search->error);

	cursor.shortest = question->shortest;
	cursor.names = search->name_bits;
	cursor.wants_text = question->text.length;
	return cursor;
}

static bool is_or_any(uint32_t number, uint32_t wanted)
{
	return wanted == ANY_NUMBER || number == wanted;
}

static bool next_match(const struct search *search, struct lane_cursor *cursor)
{
	const struct question *question = search->question;
	const struct item *item = &cursor->item;

	while (lane_cursor_next(cursor))
		if (is_or_any(item->name, question->name) &&
		    is_or_any(item->place, question->place) &&
		    is_or_any(item->other, question->other) &&
		    (item->flags & question->flags) == question->flags &&
		    item->end - item->start <= question->longest &&
		    item->value >= question->least_value && item->value <= question->most_value &&
		    (!question->text.length || number_set_has(&search->names, item->name) ||
		     holds_text(item->text, question->text)))
			return true;
	return false;
}

void answer_count(struct answer *answer, const struct question *question)
{
	const struct search search = search_open(answer, question);
	const struct lane *lane;
	int64_t count = 0;

	for (size_t place = 0; (lane = next_lane(answer->index, question, &place));) {
		struct lane_cursor cursor = search_lane(&search, lane);

		while (next_match(&search, &cursor))
			count++;
		lane_cursor_close(&cursor);
	}
	put_number_member(answer->out, "count", count);
	free(search.names.words.items);
}

/* ---- Where the matches lie, to a pixel ---- */

static void put_marks(struct buffer *out, const struct search *search, const struct lane *lane,
		      int64_t step)
{
	struct lane_cursor cursor = search_lane(search, lane);

	buffer_printf(out, "\"%u\":[", lane->id);
	while (next_match(search, &cursor)) {
		put_number(out, cursor.item.start);
		put_number(out, cursor.item.end);
		/* What ends within this pixel adds nothing, and whole leaves of it go unread. */
		cursor.from = cursor.item.end + step;
	}
	put_close(out, ']');
	lane_cursor_close(&cursor);
}

void answer_marks(struct answer *answer, const struct question *question)
{
	const struct index *index = answer->index;
	const int64_t span = MIN(question->to, index->to) - MAX(question->from, index->from);
	const struct search search = search_open(answer, question);
	const struct lane *lane;

	put_open(answer->out, "marks", '{');
	for (size_t place = 0;
	     question->lanes.count && (lane = next_lane(index, question, &place));)
		put_marks(answer->out, &search, lane,
			  MAX(MAX(question->step, span / MAX_MARK_STEPS), 1));
	put_close(answer->out, '}');
	free(search.names.words.items);
}

/* ---- The first few matches, in some order ---- */

struct found {
	struct item_key key;
	int64_t length;
};

static int compare_keys(const struct item_key *left, const struct item_key *right)
{
	if (left->start != right->start)
		return left->start < right->start ? -1 : 1;
	if (left->lane != right->lane)
		return left->lane < right->lane ? -1 : 1;
	return (left->position > right->position) - (left->position < right->position);
}

static bool comes_before(enum item_order order, const struct found *left, const struct found *right)
{
	if (order == ORDER_LONGEST && left->length != right->length)
		return left->length > right->length;
	return order == ORDER_PREVIOUS ? compare_keys(&left->key, &right->key) > 0
				       : compare_keys(&left->key, &right->key) < 0;
}

/* Keeps `best` in order, and no longer than the limit. It has room for one more. */
static void offer(const struct question *question, struct found *best, size_t *count,
		  struct found found)
{
	size_t low = 0, high = *count;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (comes_before(question->order, &best[middle], &found))
			low = middle + 1;
		else
			high = middle;
	}
	memmove(best + low + 1, best + low, (*count - low) * sizeof(*best));
	best[low] = found;
	*count = MIN(*count + 1, question->limit);
}

/* Spares the cursor what cannot come between `after` and the worst that is kept. */
static void narrow(const struct question *question, struct lane_cursor *cursor,
		   const struct found *worst)
{
	if (question->has_after && question->order == ORDER_NEXT)
		cursor->from = MAX(cursor->from, question->after.start);
	if (question->has_after && question->order == ORDER_PREVIOUS)
		cursor->to = MIN(cursor->to, question->after.start);
	if (worst && question->order == ORDER_NEXT)
		cursor->to = MIN(cursor->to, worst->key.start);
	if (worst && question->order == ORDER_PREVIOUS)
		cursor->from = MAX(cursor->from, worst->key.start);
	if (worst && question->order == ORDER_LONGEST)
		cursor->shortest = MAX(cursor->shortest, worst->length);
}

static void find_in_lane(const struct search *search, const struct lane *lane, struct found *best,
			 size_t *count)
{
	const struct question *question = search->question;
	const struct found after = { .key = question->after };
	struct lane_cursor cursor = search_lane(search, lane);

	cursor.backwards = question->order == ORDER_PREVIOUS;
	for (;;) {
		struct found found;

		narrow(question, &cursor, *count == question->limit ? &best[*count - 1] : NULL);
		if (!next_match(search, &cursor))
			break;
		found = (struct found){ { cursor.item.start, lane->id, cursor.position },
					cursor.item.end - cursor.item.start };
		if (!question->has_after || question->order == ORDER_LONGEST ||
		    comes_before(question->order, &after, &found))
			offer(question, best, count, found);
	}
	lane_cursor_close(&cursor);
}

static void put_found(struct answer *answer, const struct item_key *key)
{
	const struct lane *lane = answer->index->lanes.items[key->lane];
	struct lane_cursor cursor =
		lane_cursor_open(lane, &answer->index->file, 0, 0, answer->error);
	const struct item *item = &cursor.item;

	if (lane_cursor_seek(&cursor, key->position)) {
		put_open(answer->out, NULL, '[');
		put_number(answer->out, key->lane);
		put_number(answer->out, (int64_t)key->position);
		put_entry(&(struct entry_writer){ answer, lane, .has_details = true },
			  &(struct box){ item->start, item->end, .name = item->name }, item);
		put_close(answer->out, ']');
	}
	lane_cursor_close(&cursor);
}

void answer_items(struct answer *answer, const struct question *question)
{
	const struct search search = search_open(answer, question);
	struct found *best = allocate(question->limit + 1, sizeof(*best), answer->error);
	const struct lane *lane;
	size_t count = 0;

	for (size_t place = 0; best && (lane = next_lane(answer->index, question, &place));)
		find_in_lane(&search, lane, best, &count);
	put_open(answer->out, "items", '[');
	for (size_t i = 0; i < count; i++)
		put_found(answer, &best[i].key);
	put_close(answer->out, ']');
	free(best);
	free(search.names.words.items);
}
