/* Linux's interrupts, timers and completions, which say what a wakeup was for. */
#include "parser/timeline/interrupts.h"
#include "parser/decode/decoders.h"

static const struct {
	const char *name;
	enum wake_reason reason;
} soft_interrupts[] = {
	{ "HI", REASON_NONE },	      { "TIMER", REASON_TIMER },  { "NET_TX", REASON_NONE },
	{ "NET_RX", REASON_NETWORK }, { "BLOCK", REASON_DISK },	  { "IRQ_POLL", REASON_NONE },
	{ "TASKLET", REASON_NONE },   { "SCHED", REASON_NONE },	  { "HRTIMER", REASON_TIMER },
	{ "RCU", REASON_NONE },	      { "unknown", REASON_NONE },
};

struct handlers {
	ARRAY(uint8_t) reasons; /* by name; REASON_NONE until it is looked up */
	const struct name *soft_names[ARRAY_SIZE(soft_interrupts)], *timer_name;
};

static struct cpu_moment moment_of(const struct event *event, enum wake_source context)
{
	return (struct cpu_moment){ event->time, event->cpu, context, event->thread };
}

static enum wake_reason reason_of_handler(struct text name)
{
	static const char *const disks[] = { "nvme", "ahci", "ata_", "mmc", "ufshcd", "-req." };

	for (size_t i = 0; i < ARRAY_SIZE(disks); i++)
		if (text_find(name, text_of(disks[i])))
			return REASON_DISK;
	if (is_gpu_interrupt(name))
		return REASON_GPU;
	/* Arm's, RISC-V's and older PCs' clock interrupts have handlers like any device's. */
	if (text_find(name, TEXT("timer")) || text_equals(name, TEXT("twd")) ||
	    text_starts_with(name, TEXT("hpet")))
		return REASON_TIMER;
	return REASON_DEVICE;
}

static void decode_hard_entry(void *state, const struct event *event)
{
	struct handlers *handlers = state;
	const struct name *name = catalog_name(event->timeline->catalog, event_text(event, 0));
	uint8_t *reason = array_at(&handlers->reasons, name->index, event->timeline->error);

	if (!reason)
		return;
	if (*reason == REASON_NONE)
		*reason = (uint8_t)reason_of_handler(name_text(name));
	interrupt_enter(event->timeline->interrupts, moment_of(event, WAKE_HARD_INTERRUPT), *reason,
			name);
}

static void decode_soft_entry(void *state, const struct event *event)
{
	const size_t vector = MIN(event_u32(event, 0), ARRAY_SIZE(soft_interrupts) - 1);
	const struct name **name = &((struct handlers *)state)->soft_names[vector];

	if (!*name)
		*name = catalog_name(event->timeline->catalog,
				     text_of(soft_interrupts[vector].name));
	interrupt_enter(event->timeline->interrupts, moment_of(event, WAKE_SOFT_INTERRUPT),
			soft_interrupts[vector].reason, *name);
}

static void decode_timer_entry(void *state, const struct event *event)
{
	struct handlers *handlers = state;

	if (!handlers->timer_name)
		handlers->timer_name = catalog_name(event->timeline->catalog, TEXT("timer"));
	interrupt_enter(event->timeline->interrupts, moment_of(event, event->context), REASON_TIMER,
			handlers->timer_name);
}

static void decode_exit(void *state, const struct event *event)
{
	(void)state;
	interrupt_leave(event->timeline->interrupts, moment_of(event, event->context));
}

static void note(const struct event *event, enum wake_reason reason)
{
	interrupts_note(event->timeline->interrupts, moment_of(event, event->context), reason);
}

static void decode_disk(void *state, const struct event *event)
{
	(void)state;
	note(event, REASON_DISK);
}

static void decode_fence(void *state, const struct event *event)
{
	(void)state;
	note(event, REASON_FENCE);
}

static void decode_display(void *state, const struct event *event)
{
	(void)state;
	note(event, REASON_DISPLAY);
}

/* Network cards hand their packets over another way; this is loopback, veth and tun. */
static void decode_local_packet(void *state, const struct event *event)
{
	(void)state;
	interrupts_note_local_packet(event->timeline->interrupts, moment_of(event, event->context));
}

static bool wanted(const struct timeline *timeline)
{
	return timeline->interrupts;
}

static void finish(void *state)
{
	free(((struct handlers *)state)->reasons.items);
}

static const struct event_decoder decoders[] = {
	{ "irq", "irq_handler_entry", .fields = { "name?" }, .decode = decode_hard_entry },
	{ "irq", "irq_handler_exit", .decode = decode_exit },
	{ "irq", "softirq_entry", .fields = { "vec" }, .decode = decode_soft_entry },
	{ "irq", "softirq_exit", .decode = decode_exit },
	{ "timer", "hrtimer_expire_entry", .decode = decode_timer_entry },
	{ "timer", "hrtimer_expire_exit", .decode = decode_exit },
	/* Their soft interrupt says as much. */
	{ "timer", "timer_expire_entry", .decode = decode_timer_entry, .not_recorded = true },
	{ "timer", "timer_expire_exit", .decode = decode_exit, .not_recorded = true },
	{ "block", "block_rq_complete", .decode = decode_disk },
	{ "net", "netif_rx", .decode = decode_local_packet },
	FENCE_EVENT("signaled", .decode = decode_fence),
	{ "drm", "drm_vblank_event", .decode = decode_display },
	{ "drm", "drm_vblank_event_delivered", .decode = decode_display },
	{ 0 },
};

const struct decoder_set interrupt_decoders = {
	.decoders = decoders,
	.wanted = wanted,
	.state_size = sizeof(struct handlers),
	.finish = finish,
	.title = "interrupts",
	.remedy = "boot a kernel with CONFIG_EVENT_TRACING=y",
};
