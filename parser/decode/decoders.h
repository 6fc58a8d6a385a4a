/* The table of everything that understands kernel events, and its state during one pass. */
#pragma once

#include "parser/decode/event.h"

#define MAX_DECODER_SETS 32

enum decoder_topic {
	TOPIC_NONE = 0,
	TOPIC_DISPLAY = 1 << 0,
	TOPIC_GPU = 1 << 1,
};

/* The decoders of one subject or driver, which share a state. */
struct decoder_set {
	const struct event_decoder *decoders; /* ends with a zeroed one */
	/* Whether this pass needs them. NULL means always. */
	bool (*wanted)(const struct timeline *timeline);
	size_t state_size; /* zeroed at the start of each pass */
	void (*finish)(void *state);
	/* Takes its events from every buffer instance, not only from the first that has them. */
	bool from_all_buffers;
	/* Whether a ring of the DRM scheduler with this name is one of its software queues. */
	bool (*names_software_ring)(struct text ring);

	/* The recorder enables its decoders' events by default, and these "system:event" too. */
	const char *also_recorded[6];
	enum decoder_topic topic;
	/* For `doctor`, which looks for the first decoder's system, if there is a title. */
	const char *title, *remedy;
	struct {
		const char *event, *remedy;
	} better_with;
};

/* For the `wanted` of a set or a decoder. */
bool wants_zones(const struct timeline *timeline);
bool wants_jobs(const struct timeline *timeline);
bool wants_stalls(const struct timeline *timeline);

/* Both of dma_fence's generations of one event. */
#define FENCE_EVENT(suffix, ...)                                             \
	{ .system = "dma_fence", .name = "dma_fence_" suffix, __VA_ARGS__ }, \
	{                                                                    \
		.system = "fence", .name = "fence_" suffix, __VA_ARGS__      \
	}

struct decoding {
	struct timeline *timeline;
	void *states[MAX_DECODER_SETS]; /* NULL for a set that is not wanted */
};

struct decoder_match {
	const struct decoder_set *set;
	const struct event_decoder *decoder;
	void *state;
};

void decoding_init(struct decoding *decoding, struct timeline *timeline);
void decoding_finish(struct decoding *decoding);

/*
 * Steps `match`, which starts zeroed, through the decoders for an event; `system` may be empty.
 * With `accepted`, the rest of the current match's set is skipped.
 */
bool decoding_next_match(const struct decoding *decoding, struct text system, struct text name,
			 struct decoder_match *match, bool accepted);

/* Steps through the alternatives in one of a decoder's `fields`. */
bool field_spec_next(struct text *spec, struct text *name);
bool field_spec_is_optional(const char *spec);

bool is_software_ring(struct text ring);
/* Whether an interrupt handler has a GPU driver's name. */
bool is_gpu_interrupt(struct text name);

/* Ends with NULL. */
extern const struct decoder_set *const decoder_sets[];
