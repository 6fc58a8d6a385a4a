#include "parser/decode/decoders.h"

#include <stdlib.h>

#include "parser/gpu/drivers.h" /* made from the list in parser/gpu/local.mk */

/* One line for each: X(name) stands for the set name_decoders. */
/* clang-format off */
#define FOR_EACH_SET(X) \
	X(marker) \
	X(batch_gap) \
	X(task) \
	X(sched) \
	X(interrupt) \
	X(stall) \
	X(signal) \
	X(sample) \
	X(frequency) \
	X(idle_state) \
	X(vblank) \
	X(vsync_counter) \
	X(fence) \
	FOR_EACH_DRIVER(X)
/* clang-format on */

#define DECLARE_SET(name) extern const struct decoder_set name##_decoders;
#define LIST_SET(name) &name##_decoders,
FOR_EACH_SET(DECLARE_SET)
const struct decoder_set *const decoder_sets[] = { FOR_EACH_SET(LIST_SET) NULL };
_Static_assert(ARRAY_SIZE(decoder_sets) <= MAX_DECODER_SETS, "raise MAX_DECODER_SETS");

bool wants_jobs(const struct timeline *timeline)
{
	return timeline->jobs;
}

bool wants_zones(const struct timeline *timeline)
{
	return timeline->zones;
}

bool wants_stalls(const struct timeline *timeline)
{
	return timeline->sink->stall;
}

bool is_software_ring(struct text ring)
{
	for (size_t i = 0; decoder_sets[i]; i++)
		if (decoder_sets[i]->names_software_ring &&
		    decoder_sets[i]->names_software_ring(ring))
			return true;
	return false;
}

void decoding_init(struct decoding *decoding, struct timeline *timeline)
{
	*decoding = (struct decoding){ .timeline = timeline };
	for (size_t i = 0; decoder_sets[i]; i++)
		if (!decoder_sets[i]->wanted || decoder_sets[i]->wanted(timeline))
			decoding->states[i] =
				allocate(1, decoder_sets[i]->state_size, timeline->error);
}

void decoding_finish(struct decoding *decoding)
{
	for (size_t i = 0; decoder_sets[i]; i++) {
		if (decoding->states[i] && decoder_sets[i]->finish)
			decoder_sets[i]->finish(decoding->states[i]);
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

	while (match->set && decoder_sets[i] != match->set)
		i++;
	for (i += match->set && accepted; decoder_sets[i]; i++) {
		const struct event_decoder *decoder = decoder_sets[i] == match->set
							      ? match->decoder + 1
							      : decoder_sets[i]->decoders;

		for (; decoding->states[i] && decoder->name; decoder++) {
			if (handles(decoder, system, name) &&
			    (!decoder->wanted || decoder->wanted(decoding->timeline))) {
				*match = (struct decoder_match){ decoder_sets[i], decoder,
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

/* The kernel pads its hexadecimal to 8 or 16 digits. No kernel address is that short in decimal. */
uint64_t printed_pointer(struct text text)
{
	struct text rest = text;
	uint64_t address = 0;

	if (text.length != 8 && text.length != 16 && text_take_u64(&rest, &address) && !rest.length)
		return address;
	text_take(&text, TEXT("0x"));
	return text_take_hex(&text, &address) ? address : 0;
}
