#include "tests/guest/screen.h"

#include <err.h>
#include <fcntl.h>
#include <libdrm/drm.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define MAX_CARDS 16
#define MAX_OBJECTS 16

/* VGA, which has 59.94 refreshes a second. */
static const struct drm_mode_modeinfo mode = {
	.clock = 25175,
	.hdisplay = 640,
	.hsync_start = 656,
	.hsync_end = 752,
	.htotal = 800,
	.vdisplay = 480,
	.vsync_start = 490,
	.vsync_end = 492,
	.vtotal = 525,
};

#define REQUEST(fd, name, argument)                        \
	do {                                               \
		if (ioctl(fd, DRM_IOCTL_##name, argument)) \
			err(1, #name);                     \
	} while (0)

static int open_card(const char *driver)
{
	for (int card = 0; card < MAX_CARDS; card++) {
		char path[32], name[32] = "";
		struct drm_version version = { .name = name, .name_len = sizeof(name) - 1 };
		int fd;

		snprintf(path, sizeof(path), "/dev/dri/card%d", card);
		fd = open(path, O_RDWR | O_CLOEXEC);
		if (fd < 0)
			continue;
		REQUEST(fd, VERSION, &version);
		if (strcmp(name, driver) == 0)
			return fd;
		close(fd);
	}
	errx(1, "no card has the driver %s", driver);
}

static uint32_t create_buffer(int fd)
{
	struct drm_mode_create_dumb memory = { .width = mode.hdisplay,
					       .height = mode.vdisplay,
					       .bpp = 32 };
	struct drm_mode_fb_cmd buffer = {
		.width = memory.width, .height = memory.height, .bpp = memory.bpp, .depth = 24
	};

	REQUEST(fd, MODE_CREATE_DUMB, &memory);
	buffer.pitch = memory.pitch;
	buffer.handle = memory.handle;
	REQUEST(fd, MODE_ADDFB, &buffer);
	return buffer.fb_id;
}

struct screen screen_open(const char *driver)
{
	struct screen screen = { .fd = open_card(driver) };
	uint32_t crtcs[MAX_OBJECTS] = { 0 }, connectors[MAX_OBJECTS] = { 0 };
	struct drm_mode_card_res resources = {
		.crtc_id_ptr = (uintptr_t)crtcs,
		.count_crtcs = MAX_OBJECTS,
		.connector_id_ptr = (uintptr_t)connectors,
		.count_connectors = MAX_OBJECTS,
	};
	struct drm_mode_crtc setting = {
		.set_connectors_ptr = (uintptr_t)connectors,
		.count_connectors = 1,
		.mode = mode,
		.mode_valid = 1,
	};

	REQUEST(screen.fd, MODE_GETRESOURCES, &resources);
	setting.crtc_id = screen.crtc = crtcs[0];
	setting.fb_id = screen.buffers[0] = create_buffer(screen.fd);
	screen.buffers[1] = create_buffer(screen.fd);
	REQUEST(screen.fd, MODE_SETCRTC, &setting);
	return screen;
}

static struct refresh read_refresh(const struct screen *screen)
{
	struct drm_event_vblank event;

	if (read(screen->fd, &event, sizeof(event)) != sizeof(event))
		err(1, "cannot read the display's event");
	return (struct refresh){ event.sequence,
				 (event.tv_sec * INT64_C(1000000) + event.tv_usec) * 1000 };
}

struct refresh screen_flip(struct screen *screen)
{
	struct drm_mode_crtc_page_flip flip = {
		.crtc_id = screen->crtc,
		.fb_id = screen->buffers[++screen->flips % 2],
		.flags = DRM_MODE_PAGE_FLIP_EVENT,
	};

	REQUEST(screen->fd, MODE_PAGE_FLIP, &flip);
	return read_refresh(screen);
}

bool screen_wait(const struct screen *screen, struct refresh *refresh)
{
	union drm_wait_vblank wait = {
		.request = { .type = _DRM_VBLANK_RELATIVE | _DRM_VBLANK_EVENT, .sequence = 1 },
	};

	if (ioctl(screen->fd, DRM_IOCTL_WAIT_VBLANK, &wait))
		return false;
	*refresh = read_refresh(screen);
	return true;
}
