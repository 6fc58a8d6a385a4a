/* What tracemark_images.h writes: a frame's thumbnail, in several markers. */
#include "parser/decode/tag_arguments.h"

#define BLOCK_SIDE 4
#define MOST_DIGITS                                                                 \
	(TRACEMARK_IMAGE_WIDTH / BLOCK_SIDE * TRACEMARK_IMAGE_HEIGHT / BLOCK_SIDE * \
	 TRACEMARK_IMAGE_BLOCK_DIGITS)
/* So many threads may be in the middle of an image at one time. */
#define MOST_DRAFTS 16

struct marker_images {
	struct draft {
		struct frame_image image; /* of no thread while it is free */
		char digits[MOST_DIGITS];
	} drafts[MOST_DRAFTS];
};

/* The thread's own, or else the one that has waited longest. */
static struct draft *draft_for(struct marker_images *images, const struct thread *thread)
{
	struct draft *oldest = images->drafts;

	for (struct draft *draft = images->drafts; draft < images->drafts + MOST_DRAFTS; draft++) {
		if (draft->image.thread == thread)
			return draft;
		if (draft->image.time < oldest->image.time)
			oldest = draft;
	}
	return oldest;
}

static bool are_digits(struct text text)
{
	for (size_t i = 0; i < text.length; i++)
		if (!text.data[i] || !strchr(TRACEMARK_IMAGE_DIGITS, text.data[i]))
			return false;
	return true;
}

/* An image that lacks one of its markers is left out. */
static void add_piece(struct timeline *timeline, struct draft *draft, struct text digits,
		      size_t offset)
{
	struct frame_image *image = &draft->image;
	const size_t whole = (size_t)image->width / BLOCK_SIDE * (image->height / BLOCK_SIDE) *
			     TRACEMARK_IMAGE_BLOCK_DIGITS;

	if (offset == image->blocks.length && digits.length <= whole - offset &&
	    are_digits(digits)) {
		memcpy(draft->digits + offset, digits.data, digits.length);
		image->blocks.length += digits.length;
		if (image->blocks.length < whole)
			return;
		if (timeline_keeps(timeline, image->time, image->time, image->thread))
			timeline->sink->frame_image(timeline->sink, image);
	}
	*image = (struct frame_image){ 0 };
}

bool decode_image_tag(const struct marker *marker, struct text text, struct text arguments)
{
	struct marker_images **images = &marker->cache->images;
	uint64_t width, height, frames_ago, first;
	struct draft *draft;

	if (!text_take_u64(&arguments, &width) || !width || width > TRACEMARK_IMAGE_WIDTH ||
	    !take_number(&arguments, &height, 1, TRACEMARK_IMAGE_HEIGHT) ||
	    (width | height) % BLOCK_SIDE || !take_number(&arguments, &frames_ago, 0, UINT32_MAX) ||
	    !take_number(&arguments, &first, 0, MOST_DIGITS))
		return false;
	if (!marker->timeline->sink->frame_image ||
	    (!*images && !(*images = allocate(1, sizeof(**images), marker->timeline->error))))
		return true;
	draft = draft_for(*images, marker->thread);
	if (first == 0)
		draft->image = (struct frame_image){ marker->time,	   marker->thread,
						     (uint32_t)width,	   (uint32_t)height,
						     (uint32_t)frames_ago, { draft->digits, 0 } };
	if (draft->image.thread == marker->thread)
		add_piece(marker->timeline, draft, text,
			  (size_t)first * TRACEMARK_IMAGE_BLOCK_DIGITS);
	return true;
}
