#include "viewer/answers/answer.h"

#include <inttypes.h>

void number_set_add(struct number_set *set, uint32_t number, struct error *error)
{
	uint64_t *word = array_at(&set->words, number / 64, error);

	if (word)
		*word |= UINT64_C(1) << number % 64;
}

const struct lane *next_lane(const struct index *index, const struct question *question,
			     size_t *place)
{
	const size_t listed = question->lanes.count;

	while (*place < (listed ? listed : index->lanes.count)) {
		const size_t id = listed ? question->lanes.items[*place] : *place;
		const struct lane *lane = id < index->lanes.count ? index->lanes.items[id] : NULL;

		++*place;
		if (lane && question->kinds & KIND_OF_LANE(lane->kind) &&
		    (question->track == ANY_NUMBER || question->track == lane->track))
			return lane;
	}
	return NULL;
}

struct answer answer_open(const struct index *index, struct buffer *out, size_t longest_text)
{
	put_open(out, NULL, '{');
	return (struct answer){ index, out, out->error, .longest_text = longest_text };
}

void put_label(struct answer *answer, const char *key, uint32_t label)
{
	if (key)
		put_key(answer->out, key);
	put_number(answer->out, label);
	number_set_add(&answer->labels, label, answer->error);
}

void put_real(struct buffer *out, const char *key, double real)
{
	if (key)
		put_key(out, key);
	if (real > -0x1p53 && real < 0x1p53 && real == (double)(int64_t)real)
		put_number(out, (int64_t)real);
	else
		buffer_printf(out, "%.17g,", real);
}

static void put_cut_text(struct answer *answer, struct text text)
{
	const bool is_cut = text.length > answer->longest_text;

	if (is_cut)
		for (text.length = answer->longest_text;
		     text.length && (text.data[text.length] & 0xc0) == 0x80;)
			text.length--;
	answer->has_cut_text |= is_cut;
	buffer_put_char(answer->out, '"');
	escape_json(answer->out, text);
	buffer_put(answer->out, is_cut ? TEXT("…\",") : TEXT("\","));
}

static void put_numbered_key(struct buffer *out, size_t number)
{
	buffer_put_char(out, '"');
	buffer_put_u64(out, number);
	buffer_put(out, TEXT("\":"));
}

static void put_calls(struct answer *answer)
{
	put_open(answer->out, "calls", '{');
	/* Backwards, since a call's parent has a lesser number. */
	for (size_t number = answer->calls.words.count * 64; number-- > 1;) {
		const struct tree_call *call;

		if (!number_set_has(&answer->calls, (uint32_t)number))
			continue;
		call = &answer->index->calls.calls.items[number];
		number_set_add(&answer->calls, call->parent, answer->error);
		put_numbered_key(answer->out, number);
		put_open(answer->out, NULL, '[');
		put_number(answer->out, call->parent);
		put_label(answer, NULL, call->name);
		put_label(answer, NULL, call->line);
		put_number(answer->out, call->passes_self);
		put_close(answer->out, ']');
	}
	put_close(answer->out, '}');
}

void answer_close(struct answer *answer)
{
	struct buffer *out = answer->out;

	put_calls(answer);
	put_open(out, "labels", '{');
	for (size_t word = 0; word < answer->labels.words.count; word++) {
		for (uint64_t bits = answer->labels.words.items[word]; bits; bits &= bits - 1) {
			const size_t label = word * 64 + (size_t)__builtin_ctzll(bits);

			put_numbered_key(out, label);
			put_cut_text(answer, index_label_text(answer->index, (uint32_t)label));
		}
	}
	put_close(out, '}');
	put_flag_member(out, "has_cut_text", answer->has_cut_text);
	put_close(out, '}');
	drop_comma(out);
	free(answer->labels.words.items);
	free(answer->calls.words.items);
	free(answer->tracks.words.items);
}

/* Members at the end that are 0 or empty are left out. */
static void put_item(const struct entry_writer *writer, const struct item *item)
{
	struct answer *answer = writer->answer;
	struct buffer *out = answer->out;
	const enum lane_kind kind = writer->lane->kind;
	const bool has_more = item->more.length && (writer->has_details || kind == LANE_ZONES);
	const bool has_text = has_more || item->text.length;
	const bool has_call = kind == LANE_SAMPLES;
	const uint32_t place = has_call && !writer->has_details ? 0 : item->place;

	if (kind == LANE_PLOT)
		put_real(out, NULL, real_of_value(item->value));
	else if (item->value || item->flags || place || item->other || has_text)
		put_number(out, item->value);
	if (item->flags || place || item->other || has_text)
		put_number(out, item->flags);
	number_set_add(&answer->tracks, item->other, answer->error);
	if (has_call)
		number_set_add(&answer->calls, place, answer->error);
	else if (kind != LANE_STATES && kind != LANE_GAPS)
		number_set_add(&answer->labels, place, answer->error);
	if (place || item->other || has_text)
		put_number(out, place);
	if (item->other || has_text)
		put_number(out, item->other);
	if (has_text)
		put_cut_text(answer, item->text);
	if (has_more) {
		put_open(out, NULL, '{');
		buffer_put(out, item->more);
		put_close(out, '}');
	}
}

void put_entry(void *context, const struct box *box, const struct item *item)
{
	struct entry_writer *writer = context;
	struct buffer *out = writer->answer->out;

	put_open(out, NULL, '[');
	put_number(out, box->start - writer->start);
	put_number(out, box->end - box->start);
	put_label(writer->answer, NULL, box->name);
	put_number(out, item ? 0 : box->count);
	if (item) {
		put_item(writer, item);
	} else if (writer->lane->kind == LANE_PLOT) {
		put_real(out, NULL, box->low);
		put_real(out, NULL, box->high);
	} else {
		put_number(out, box->busy);
		put_number(out, box->longest);
	}
	put_close(out, ']');
	writer->start = box->start;
	writer->count++;
}
