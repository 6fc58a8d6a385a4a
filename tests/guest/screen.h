/* A display, driven through the kernel's modesetting interface. Any failure ends the program. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct screen {
	int fd;
	uint32_t crtc;
	uint32_t buffers[2];
	unsigned flips;
};

/* What the kernel tells the program about a refresh. It rounds the time down to microseconds. */
struct refresh {
	uint32_t seq;
	int64_t ns;
};

/* Turns on the first display of the driver with that name. */
struct screen screen_open(const char *driver);
/* Shows the other buffer, and waits until that has happened. */
struct refresh screen_flip(struct screen *screen);
/* Waits for a vblank without flipping. Returns false if the driver has no vblanks. */
bool screen_wait(const struct screen *screen, struct refresh *refresh);
