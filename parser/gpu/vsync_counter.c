/* Android's compositor toggles a counter at each refresh that somebody waits for. */
#include "parser/gpu/gpu.h"
#include "parser/timeline/displays.h"

#define LONGEST_PERIOD_NS (50 * NS_PER_MS)

struct vsync {
	const struct name *display; /* NULL until the counter appears */
	bool is_duplicate;	    /* the kernel's own vblanks are in the trace */
	char value;
	uint32_t toggles;
	int64_t time, interval, period; /* the latest of each; the last two may be 0 */
};

/* The counter stops while nothing is drawn. A longer interval is a new rate only if it repeats. */
static bool is_one_refresh(const struct vsync *vsync, int64_t interval)
{
	return interval >= SHORTEST_PERIOD_NS && interval <= LONGEST_PERIOD_NS &&
	       (!vsync->period || interval < vsync->period * 3 / 2 ||
		llabs(interval - vsync->interval) < interval / 10);
}

static void toggle(struct vsync *vsync, const struct event *event)
{
	const int64_t interval = event->time - vsync->time;
	const bool has_period = is_one_refresh(vsync, interval);

	vsync->interval = interval;
	if (has_period)
		vsync->period = interval;
	display_unnumbered_vblank(event->timeline->displays, vsync->display, event->time,
				  ++vsync->toggles, has_period ? interval : NO_TIME);
}

/* "C|PID|VSYNC|0", or VSYNC-app since Android 4.4. The value is only ever 0 or 1. */
static bool parse(struct text text, struct text *name, char *value)
{
	uint64_t pid;

	if (!text_take(&text, TEXT("C|")) || !text_take_u64(&text, &pid) ||
	    !text_take(&text, TEXT("|")) || !text_take_until(&text, '|', name) ||
	    !(text_equals(*name, TEXT("VSYNC")) || text_equals(*name, TEXT("VSYNC-app"))))
		return false;
	text = text_trim(text);
	if (text.length != 1)
		return false;
	*value = text.data[0];
	return *value == '0' || *value == '1';
}

static void decode_marker(void *state, const struct event *event)
{
	struct catalog *catalog = event->timeline->catalog;
	struct vsync *vsync = state;
	struct text name;
	char value;

	if (vsync->is_duplicate || !parse(event_text(event, 0), &name, &value))
		return;
	if (!vsync->display) {
		vsync->display = catalog_name(catalog, name);
		vsync->is_duplicate = catalog_has_event(catalog, "drm_vblank_event");
	} else if (!text_equals(name, name_text(vsync->display))) {
		return;
	} else if (value != vsync->value) {
		/* A program's own counter of that name, for its setting, stays as it is. */
		toggle(vsync, event);
	}
	vsync->value = value;
	vsync->time = event->time;
}

static bool wanted(const struct timeline *timeline)
{
	return timeline->sink->vblank;
}

static const struct event_decoder decoders[] = {
	{ .system = "ftrace",
	  .name = "print",
	  .fields = { "buf" },
	  .decode = decode_marker,
	  .layouts = { "{*buf}" },
	  .not_recorded = true },
	{ 0 },
};

const struct decoder_set vsync_counter_decoders = {
	.decoders = decoders,
	.wanted = wanted,
	.state_size = sizeof(struct vsync),
	.from_all_buffers = true,
};
