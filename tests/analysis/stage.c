#include "tests/analysis/stage.h"

#define CPUS 5
#define HARD_INTERRUPT 0x08
#define SOFT_INTERRUPT 0x10

uint64_t stage_time;

static struct stage {
	struct datgen *gen;
	int running[CPUS];
	uint32_t vblanks;
} stage;

static const char *name_of(int tid)
{
	static const char *const names[] = { "game", "streamer", "inflater", "other",
					     "kworker/u8:1" };

	return tid ? names[tid - GAME] : "swapper";
}

static uint32_t cpu_of(int actor)
{
	return (uint32_t)(actor - GAME);
}

/* Each record takes a nanosecond, so that their order is the same in every reader. */
static void write_event(uint32_t cpu, uint8_t flags, const char *name, const char *values)
{
	datgen_at(stage.gen, stage_time++, cpu, stage.running[cpu]);
	datgen_flags(stage.gen, flags);
	datgen_event(stage.gen, name, "%s", values);
}

static void define_events(struct datgen *gen)
{
	static const char job[] =
		"u64 sched_job_id,str timeline,u32 context,u32 seqno,str ring,u32 num_ibs";
	static const char *const events[][3] = {
		{ "irq", "irq_handler_entry", "s32 irq,str name" },
		{ "irq", "irq_handler_exit", "s32 irq" },
		{ "irq", "softirq_entry", "u32 vec" },
		{ "irq", "softirq_exit", "u32 vec" },
		{ "timer", "hrtimer_expire_entry", "u64 now" },
		{ "timer", "hrtimer_expire_exit", "u64 now" },
		{ "block", "block_rq_complete", "u32 dev" },
		{ "net", "netif_rx", "u32 len" },
		{ "drm", "drm_vblank_event", "s32 crtc,u32 seq" },
		{ "drm", "drm_vblank_event_delivered", "s32 crtc,u32 seq" },
		{ "vmscan", "mm_vmscan_direct_reclaim_begin", "s32 order" },
		{ "vmscan", "mm_vmscan_direct_reclaim_end", "u64 nr_reclaimed" },
		{ "compaction", "mm_compaction_begin", "u64 zone_start" },
		{ "compaction", "mm_compaction_end", "u64 zone_start" },
		{ "amdgpu", "amdgpu_bo_move", "u32 old_placement,u32 new_placement" },
		{ "amdgpu", "amdgpu_cs_ioctl", job },
		{ "amdgpu", "amdgpu_sched_run_job", job },
		{ "dma_fence", "dma_fence_signaled",
		  "str driver,str timeline,u32 context,u32 seqno" },
	};

	for (size_t i = 0; i < sizeof(events) / sizeof(events[0]); i++)
		datgen_define(gen, events[i][0], events[i][1], events[i][2]);
}

struct datgen *stage_open(void)
{
	stage = (struct stage){ .gen = datgen_create((struct datgen_shape){ .cpus = CPUS }) };
	stage_time = 1000 * MS;
	define_events(stage.gen);
	for (int tid = GAME; tid <= KWORKER; tid++) {
		datgen_thread(stage.gen, tid, tid < OTHER ? GAME : tid, name_of(tid));
		stage_switch(cpu_of(tid), PREEMPTED, tid);
		if (tid != GAME)
			stage_sleep(tid, ASLEEP);
	}
	stage_frame();
	return stage.gen;
}

void stage_mark(const char *text)
{
	stage_event(GAME, "print", text);
}

void stage_frame(void)
{
	stage_mark("frame\t[tm f]");
}

void stage_usual_frames(int count)
{
	for (int i = 0; i < count; i++) {
		stage_work("physics", 5 * MS);
		stage_work("draw", 4 * MS);
		stage_wait(GAME, "pace", ASLEEP, 7 * MS, BY_TIMER);
		stage_frame();
	}
}

void stage_close(void)
{
	datgen_save(stage.gen, TRACE);
}

void stage_event(enum actor actor, const char *name, const char *values)
{
	write_event(cpu_of(actor), 0, name, values);
}

void stage_begin(enum actor actor, const char *zone)
{
	stage_event(actor, "print", format("%s\t(begin_ctx=4000000001) [tm z game.c:1]", zone));
}

void stage_end(enum actor actor)
{
	stage_event(actor, "print", "(end_ctx=4000000001)");
}

void stage_work(const char *zone, uint64_t length)
{
	stage_begin(GAME, zone);
	stage_time += length;
	stage_end(GAME);
}

void stage_switch(uint32_t cpu, enum sleep_kind kind, int next)
{
	const int previous = stage.running[cpu];

	write_event(cpu, 0, "sched_switch",
		    format("%s|%d|120|%d|%s|%d|120", name_of(previous), previous, kind,
			   name_of(next), next));
	stage.running[cpu] = next;
}

void stage_sleep(enum actor actor, enum sleep_kind kind)
{
	stage_switch(cpu_of(actor), kind, 0);
}

void stage_vblank(void)
{
	write_event(0, HARD_INTERRUPT, "drm_vblank_event", format("0|%u", ++stage.vblanks));
}

static void wake_by_interrupt(const char *wakeup, enum waker waker)
{
	const bool is_soft = waker == BY_SOCKET_TIMEOUT || waker == BY_NETWORK;
	const uint8_t flags = is_soft ? SOFT_INTERRUPT : HARD_INTERRUPT;
	const char *handler = is_soft		  ? "softirq"
			      : waker == BY_TIMER ? "hrtimer_expire"
						  : "irq_handler";

	if (waker != BY_BARE_INTERRUPT)
		write_event(0, flags, format("%s_entry", handler),
			    waker == BY_NETWORK		   ? "3"
			    : is_soft || waker == BY_TIMER ? "1"
							   : "1|device");
	if (waker == BY_DISK)
		write_event(0, flags, "block_rq_complete", "1");
	if (waker == BY_FLIP || waker == BY_FENCE_AFTER_VBLANK)
		stage_vblank();
	if (waker == BY_FENCE_AFTER_VBLANK) {
		write_event(0, flags, "irq_handler_exit", "1");
		write_event(0, flags, "irq_handler_entry", "2|device");
	}
	if (waker == BY_FENCE || waker == BY_FLIP || waker == BY_FENCE_AFTER_VBLANK)
		write_event(0, flags, "dma_fence_signaled", "amdgpu|gfx|0|1");
	if (waker == BY_VBLANK) {
		stage_vblank();
		write_event(0, flags, "drm_vblank_event_delivered", format("0|%u", stage.vblanks));
	}
	write_event(0, flags, "sched_waking", wakeup);
	if (waker != BY_BARE_INTERRUPT)
		write_event(0, flags, format("%s_exit", handler), "1");
}

void stage_make_ready(enum actor actor, int waker)
{
	const char *wakeup = format("%s|%d|120|%u", name_of(actor), actor, cpu_of(actor));

	if (waker > 0)
		stage_event(waker, "sched_waking", wakeup);
	else
		wake_by_interrupt(wakeup, waker);
}

void stage_wake(enum actor actor, int waker)
{
	stage_make_ready(actor, waker);
	stage_switch(cpu_of(actor), PREEMPTED, actor);
}

void stage_wake_by_device(enum actor actor, const char *handler)
{
	write_event(0, HARD_INTERRUPT, "irq_handler_entry", format("9|%s", handler));
	write_event(0, HARD_INTERRUPT, "sched_waking",
		    format("%s|%d|120|%u", name_of(actor), actor, cpu_of(actor)));
	write_event(0, HARD_INTERRUPT, "irq_handler_exit", "9");
	stage_switch(cpu_of(actor), PREEMPTED, actor);
}

void stage_wait(enum actor actor, const char *zone, enum sleep_kind kind, uint64_t length,
		int waker)
{
	stage_begin(actor, zone);
	stage_sleep(actor, kind);
	stage_time += length;
	stage_wake(actor, waker);
	stage_end(actor);
}

void stage_submit(enum actor actor, int job)
{
	const char *values = format("%d|gfx|101|%d|gfx|1", job, job);

	stage_event(actor, "amdgpu_cs_ioctl", values);
	stage_event(actor, "amdgpu_sched_run_job", values);
}

void stage_finish_job(int job)
{
	write_event(0, HARD_INTERRUPT, "dma_fence_signaled", format("drm_sched|gfx|101|%d", job));
}
