/*
 * tracemark_images.h: a thumbnail of a frame, which the viewer shows beside it.
 * SPDX-License-Identifier: MIT
 *
 *	TRACEMARK_FRAME_IMAGE(pixels, 320, 180);
 *	TRACEMARK_FRAME();
 *
 * It reads at most 128 by 72 of the pixels, however many there are, and allocates nothing.
 */
#ifndef TRACEMARK_IMAGES_H
#define TRACEMARK_IMAGES_H

#include "tracemark_support.h"

/* The frame that is under way. A pixel is four bytes, R, G, B and A; the top row comes first. */
#define TRACEMARK_FRAME_IMAGE(rgba, width, height) \
	TRACEMARK_FRAME_IMAGE_OF(rgba, width, height, 0, 0)

/* An earlier frame, whose pixels were read back without waiting. From any thread. */
#define TRACEMARK_FRAME_IMAGE_OF(rgba, width, height, frames_ago, is_upside_down)    \
	TRACEMARK_DO(tracemark_frame_image(                                          \
		rgba, TRACEMARK_AS(uint32_t, width), TRACEMARK_AS(uint32_t, height), \
		TRACEMARK_AS(uint32_t, frames_ago), !!(is_upside_down)))

/* ---- That is the whole interface. ---- */

TRACEMARK_API int tracemark_frame_image(const void *rgba, uint32_t width, uint32_t height,
					uint32_t frames_ago, int is_upside_down);

#ifndef TRACEMARK_DISABLE
#define TRACEMARK_BLOCKS_PER_MARKER 64

struct tracemark_thumbnail {
	uint32_t width, height;
	const unsigned char *rows[TRACEMARK_IMAGE_HEIGHT];
	size_t columns[TRACEMARK_IMAGE_WIDTH]; /* in bytes from a row's start */
};

/* Scales one side of the image as another's `full` length is scaled to `most`, in whole blocks. */
static inline uint32_t tracemark_shrink(uint64_t side, uint64_t full, uint64_t most)
{
	const uint64_t blocks = ((full > most ? side * most / full : side) + 2) / 4;

	return blocks ? 4 * TRACEMARK_CAST(uint32_t, blocks) : 4;
}

/* Keeps the darkest and the lightest pixel's colour, and for each pixel one of four steps between.
 */
static inline char *tracemark_put_block(char *at, const struct tracemark_thumbnail *thumbnail,
					uint32_t left, uint32_t top)
{
	const unsigned char *pixels[16];
	uint32_t lights[16], darkest = UINT32_MAX, lightest = 0, scale;
	uint64_t steps = 0;

	for (uint32_t i = 0; i < 16; i++) {
		pixels[i] = thumbnail->rows[top + i / 4] + thumbnail->columns[left + i % 4];
		/* With its number in the low bits, one comparison finds both the light and the
		 * pixel. */
		lights[i] = (2u * pixels[i][0] + 5u * pixels[i][1] + pixels[i][2]) << 4 | i;
		darkest = lights[i] < darkest ? lights[i] : darkest;
		lightest = lights[i] > lightest ? lights[i] : lightest;
	}
	scale = (4u << 24) / (lightest - darkest + 1);
	for (uint32_t i = 0; i < 16; i++)
		steps |= TRACEMARK_U64((lights[i] - darkest) * scale >> 24) << 2 * i;
	for (uint32_t i = 0; i < 3; i++) {
		at[i] = TRACEMARK_IMAGE_DIGITS[pixels[darkest % 16][i] / 4];
		at[3 + i] = TRACEMARK_IMAGE_DIGITS[pixels[lightest % 16][i] / 4];
	}
	for (uint32_t i = 0; i < 6; i++)
		at[6 + i] = TRACEMARK_IMAGE_DIGITS[steps >> 6 * i & 63];
	return at + TRACEMARK_IMAGE_BLOCK_DIGITS;
}

static inline void tracemark_send_thumbnail(const struct tracemark_thumbnail *thumbnail,
					    uint32_t frames_ago)
{
	const uint32_t across = thumbnail->width / 4, blocks = across * thumbnail->height / 4;
	char digits[TRACEMARK_BLOCKS_PER_MARKER * TRACEMARK_IMAGE_BLOCK_DIGITS + 1];

	for (uint32_t first = 0; first < blocks; first += TRACEMARK_BLOCKS_PER_MARKER) {
		char *at = digits;

		for (uint32_t i = first; i < blocks && i < first + TRACEMARK_BLOCKS_PER_MARKER; i++)
			at = tracemark_put_block(at, thumbnail, i % across * 4, i / across * 4);
		*at = '\0';
		TRACEMARK_TAG(digits, "%c %u %u %u %u", TRACEMARK_TAG_IMAGE, thumbnail->width,
			      thumbnail->height, frames_ago, first);
	}
}

TRACEMARK_API int tracemark_frame_image(const void *rgba, uint32_t width, uint32_t height,
					uint32_t frames_ago, int is_upside_down)
{
	const int is_wide = TRACEMARK_U64(width) * TRACEMARK_IMAGE_HEIGHT >
			    TRACEMARK_U64(height) * TRACEMARK_IMAGE_WIDTH;
	const uint32_t full = is_wide ? width : height;
	const uint32_t most = is_wide ? TRACEMARK_IMAGE_WIDTH : TRACEMARK_IMAGE_HEIGHT;
	struct tracemark_thumbnail thumbnail;

	if (!rgba || !width || !height)
		return 0;
	thumbnail.width = tracemark_shrink(width, full, most);
	thumbnail.height = tracemark_shrink(height, full, most);
	for (size_t x = 0; x < thumbnail.width; x++)
		thumbnail.columns[x] = 4 * ((2 * x + 1) * width / 2 / thumbnail.width);
	for (size_t y = 0; y < thumbnail.height; y++) {
		const size_t row = (2 * y + 1) * height / 2 / thumbnail.height;

		thumbnail.rows[y] = TRACEMARK_CAST(const unsigned char *, rgba) +
				    4 * (is_upside_down ? height - 1 - row : row) * width;
	}
	tracemark_send_thumbnail(&thumbnail, frames_ago);
	return 1;
}
#endif /* !TRACEMARK_DISABLE */
#endif /* TRACEMARK_IMAGES_H */
