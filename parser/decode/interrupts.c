/* Linux's interrupts, timers and completions, which say what a wakeup was for. */
#include "parser/timeline/interrupts.h"
#include "parser/decode/decoders.h"

enum soft_interrupt {
	SOFT_TIMER = 1,
	SOFT_NETWORK_RECEIVE = 3,
	SOFT_BLOCK = 4,
	SOFT_PRECISE_TIMER = 8,
};

static struct cpu_moment moment_of(const struct event *event, enum wake_source context)
{
	return (struct cpu_moment){ event->time, event->cpu, context, event->thread };
}

static bool is_disk_handler(struct text name)
{
	static const char *const parts[] = { "nvme", "ahci", "ata_", "mmc", "ufshcd", "-req." };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (text_find(name, text_of(parts[i])))
			return true;
	return false;
}

static void decode_hard_entry(void *state, const struct event *event)
{
	(void)state;
	interrupt_enter(event->timeline->interrupts, moment_of(event, WAKE_HARD_INTERRUPT),
			is_disk_handler(event_text(event, 0)) ? REASON_DISK : REASON_DEVICE);
}

static void decode_soft_entry(void *state, const struct event *event)
{
	static const uint8_t reasons[] = {
		[SOFT_TIMER] = REASON_TIMER,
		[SOFT_NETWORK_RECEIVE] = REASON_NETWORK,
		[SOFT_BLOCK] = REASON_DISK,
		[SOFT_PRECISE_TIMER] = REASON_TIMER,
	};
	const uint32_t vector = event_u32(event, 0);

	(void)state;
	interrupt_enter(event->timeline->interrupts, moment_of(event, WAKE_SOFT_INTERRUPT),
			vector < ARRAY_SIZE(reasons) ? reasons[vector] : REASON_NONE);
}

static void decode_timer_entry(void *state, const struct event *event)
{
	(void)state;
	interrupt_enter(event->timeline->interrupts, moment_of(event, event->context),
			REASON_TIMER);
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
	.title = "interrupts",
	.remedy = "boot a kernel with CONFIG_EVENT_TRACING=y",
};
