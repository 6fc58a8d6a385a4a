#include "parser/decode/decoders.h"

#include <stdlib.h>

static const struct decoder_set *const sets[] = {
	&marker_decoders,
	&task_decoders,
	&sched_decoders,
};
_Static_assert(ARRAY_SIZE(sets) <= MAX_DECODER_SETS, "raise MAX_DECODER_SETS");

void decoding_init(struct decoding *decoding, struct timeline *timeline)
{
	*decoding = (struct decoding){ .timeline = timeline };
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++)
		if (!sets[i]->wanted || sets[i]->wanted(timeline))
			decoding->states[i] = allocate(1, sets[i]->state_size, timeline->error);
}

void decoding_finish(struct decoding *decoding)
{
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
		if (decoding->states[i] && sets[i]->finish)
			sets[i]->finish(decoding->states[i]);
		free(decoding->states[i]);
	}
}

static bool handles(const struct event_decoder *decoder, struct text system, struct text name)
{
	return text_equals(name, text_of(decoder->name)) &&
	       (!decoder->system || !system.length ||
		text_equals(system, text_of(decoder->system)));
}

bool decoding_next_match(const struct decoding *decoding, struct text system, struct text name,
			 struct decoder_match *match, bool accepted)
{
	size_t i = 0;

	while (match->set && sets[i] != match->set)
		i++;
	for (i += match->set && accepted; i < ARRAY_SIZE(sets); i++) {
		const struct event_decoder *decoder =
			sets[i] == match->set ? match->decoder + 1 : sets[i]->decoders;

		for (; decoding->states[i] && decoder->name; decoder++) {
			if (handles(decoder, system, name)) {
				*match = (struct decoder_match){ sets[i], decoder,
								 decoding->states[i] };
				return true;
			}
		}
	}
	return false;
}

bool field_spec_next(struct text *spec, struct text *name)
{
	if (spec->length == 0)
		return false;
	if (!text_take_until(spec, '|', name)) {
		*name = (struct text){ spec->data, spec->length - (text_end(*spec)[-1] == '?') };
		spec->length = 0;
	}
	return true;
}

bool field_spec_is_optional(const char *spec)
{
	return strchr(spec, '?');
}

uint64_t printed_number(struct text text)
{
	uint64_t value = 0;
	int64_t negative;

	if (text_take(&text, TEXT("0x")))
		text_take_hex(&text, &value);
	else if (!text_take_u64(&text, &value))
		return text_take_i64(&text, &negative) ? (uint64_t)negative
						       : text_starts_with(text, TEXT("true"));
	return value;
}
