/*
 * Writes the trace of a made-up game at 60 Hz, with a GPU and four kinds of hitch.
 * Usage: made_up_game FRAMES FILE [ZONE THREAD], the last two to rename "load_mesh" and "streamer".
 */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/datgen.h"

#define US UINT64_C(1000)
#define MS UINT64_C(1000000)
#define PERIOD UINT64_C(16666667)
#define IN_INTERRUPT 0x09
#define ASLEEP 1
#define MAX_EVENTS 256

enum thread {
	IDLE,
	GAME = 4100,
	STREAMER,
	INDEXER = 977
};

/* One frame's events, which are written in the order of their times. */
static struct event {
	uint64_t time;
	size_t order;
	uint32_t cpu;
	enum thread thread;
	const char *name;
	char values[1100];
} events[MAX_EVENTS];
static size_t event_count;
static const char *mesh_zone = "load_mesh", *streamer_name = "streamer";

static uint64_t about(uint64_t ns)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005u + 1442695040888963407u;
	return ns * (850 + (state >> 33) % 300) / 1000;
}

static uint32_t cpu_of(enum thread thread)
{
	return thread == STREAMER;
}

static const char *name_of(enum thread thread)
{
	return thread == GAME	    ? "game"
	       : thread == STREAMER ? streamer_name
	       : thread == INDEXER  ? "file-indexer"
				    : "swapper";
}

static __attribute__((format(printf, 5, 6))) void
add(uint64_t time, uint32_t cpu, enum thread thread, const char *name, const char *format, ...)
{
	struct event *event = &events[event_count];
	va_list args;

	*event = (struct event){ time, event_count++, cpu, thread, name, "" };
	va_start(args, format);
	vsnprintf(event->values, sizeof(event->values), format, args);
	va_end(args);
}

static int compare_events(const void *a, const void *b)
{
	const struct event *left = a, *right = b;

	if (left->time != right->time)
		return left->time < right->time ? -1 : 1;
	return left->order < right->order ? -1 : 1;
}

static void flush(struct datgen *gen)
{
	qsort(events, event_count, sizeof(*events), compare_events);
	for (const struct event *event = events; event < events + event_count; event++) {
		datgen_at(gen, event->time, event->cpu, (int)event->thread);
		if (event->thread == IDLE)
			datgen_flags(gen, IN_INTERRUPT);
		datgen_event(gen, event->name, "%s", event->values);
	}
	event_count = 0;
}

static void change(uint64_t time, enum thread from, int state, enum thread to)
{
	add(time, cpu_of(from ? from : to), from, "sched_switch", "%s|%d|120|%d|%s|%d|120",
	    name_of(from), from, state, name_of(to), to);
}

/* Returns when it runs. */
static uint64_t wake(uint64_t time, enum thread waker, enum thread thread)
{
	add(time, cpu_of(waker ? waker : thread), waker, "sched_waking", "%s|%d|120|%u",
	    name_of(thread), thread, cpu_of(thread));
	change(time + 30 * US, IDLE, 0, thread);
	return time + 30 * US;
}

static void begin(uint64_t time, enum thread thread, const char *zone)
{
	add(time, cpu_of(thread), thread, "print", "B|%d|%s", GAME, zone);
}

static uint64_t end(uint64_t time, enum thread thread)
{
	add(time, cpu_of(thread), thread, "print", "E");
	return time + 5 * US;
}

static uint64_t work(uint64_t time, enum thread thread, const char *zone, uint64_t length)
{
	begin(time, thread, zone);
	return end(time + about(length), thread);
}

static uint64_t load_mesh(uint64_t time)
{
	uint64_t other = wake(time + 300 * US, GAME, STREAMER);

	begin(time, GAME, mesh_zone);
	change(time + 400 * US, GAME, ASLEEP, IDLE);
	begin(other, STREAMER, "stream asset");
	other = work(other + 100 * US, STREAMER, "read header", 3 * MS);
	other = work(other, STREAMER, "inflate_chunk", 38 * MS);
	other = end(work(other, STREAMER, "upload", 4 * MS), STREAMER);
	change(other + 50 * US, STREAMER, ASLEEP, IDLE);
	return end(wake(other, STREAMER, GAME) + 600 * US, GAME);
}

static uint64_t update(uint64_t time, unsigned frame)
{
	begin(time, GAME, "update");
	time = work(time + 50 * US, GAME, "physics", frame % 170 == 60 ? 22 * MS : 3 * MS);
	if (frame % 290 == 140) {
		change(time + 500 * US, GAME, 0, INDEXER);
		change(time + 19 * MS, INDEXER, ASLEEP, GAME);
		begin(time, GAME, "ai");
		time = end(time + 21 * MS, GAME);
	} else {
		time = work(time, GAME, "ai", 2 * MS);
	}
	if (frame % 400 == 205)
		time = load_mesh(time);
	if (frame % 500 == 330) {
		begin(time, GAME, "poll_network");
		change(time + 100 * US, GAME, ASLEEP, IDLE);
		add(time + 20 * MS, 0, IDLE, "hrtimer_expire_entry", "1|1|1");
		add(time + 20 * MS + 10 * US, 0, IDLE, "hrtimer_expire_exit", "1");
		time = end(wake(time + 20 * MS + US, IDLE, GAME) + 100 * US, GAME);
	}
	return end(time + 200 * US, GAME);
}

/* Returns when the GPU is done. */
static uint64_t render(uint64_t time, unsigned frame)
{
	begin(time, GAME, "render");
	time = work(time + 20 * US, GAME, "cull", 900 * US);
	time = work(time, GAME, "draw", 1600 * US);
	add(time, 0, GAME, "amdgpu_cs_ioctl", "%u|gfx|7|%u|gfx|1", frame, frame + 1);
	add(time + 60 * US, 3, IDLE, "amdgpu_sched_run_job", "%u|gfx|7|%u|gfx|1", frame, frame + 1);
	end(time + 100 * US, GAME);
	change(time + 150 * US, GAME, ASLEEP, IDLE);
	time += about((4000 + 10 * (uint64_t)labs((long)(frame % 400) - 200)) * US);
	add(time, 3, IDLE, "dma_fence_signaled", "drm_sched|gfx|7|%u", frame + 1);
	return time;
}

static struct datgen *create(void)
{
	static const char job[] =
		"u64 sched_job_id,str timeline,u32 context,u32 seqno,str ring,u32 num_ibs";
	struct datgen *gen = datgen_create((struct datgen_shape){ .cpus = 4 });

	datgen_define(gen, "amdgpu", "amdgpu_cs_ioctl", job);
	datgen_define(gen, "amdgpu", "amdgpu_sched_run_job", job);
	datgen_define(gen, "dma_fence", "dma_fence_signaled",
		      "str driver,str timeline,u32 context,u32 seqno");
	datgen_define(gen, "drm", "drm_vblank_event", "s32 crtc,u32 seq");
	datgen_define(gen, "timer", "hrtimer_expire_entry", "ptr hrtimer,s64 now,ptr function");
	datgen_define(gen, "timer", "hrtimer_expire_exit", "ptr hrtimer");
	datgen_thread(gen, GAME, GAME, name_of(GAME));
	datgen_thread(gen, STREAMER, GAME, name_of(STREAMER));
	datgen_thread(gen, INDEXER, INDEXER, name_of(INDEXER));
	return gen;
}

int main(int argc, char **argv)
{
	uint64_t refresh = 60000, time = refresh * PERIOD;
	struct datgen *gen;
	unsigned long frames;

	if (argc != 3 && argc != 5)
		return 2;
	if (argc == 5) {
		mesh_zone = argv[3];
		streamer_name = argv[4];
	}
	gen = create();
	frames = strtoul(argv[1], NULL, 10);
	for (unsigned frame = 0; frame <= frames; frame++) {
		time = wake(time + 2 * US, IDLE, GAME) + about(2 * MS) - 1700 * US;
		add(time, 0, GAME, "print", "frame\t[tm f]");
		if (frame < frames)
			time = render(update(time + 10 * US, frame), frame);
		while (frame < frames && refresh * PERIOD < time) {
			refresh++;
			add(refresh * PERIOD, 0, IDLE, "drm_vblank_event", "0|%" PRIu64, refresh);
		}
		time = refresh * PERIOD;
		flush(gen);
	}
	datgen_save(gen, argv[2]);
	return 0;
}
