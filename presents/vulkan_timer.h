/*
 * Times the batches of one queue. Each goes between two command buffers of ours, which write
 * timestamps, and copy those and its labels' to mapped memory. So the results can be read without
 * a call that might wait, as lavapipe's vkGetQueryPoolResults() does, and a command buffer that is
 * submitted again cannot overwrite them. The caller keeps two threads from using a timer at once.
 */
#pragma once

#include "presents/vulkan_labels.h"

/* One timed batch. */
struct slot {
	struct slot *next;
	VkCommandBuffer before, after;
	struct label_edges edges; /* its taker fills these */

	VkQueryPool pool;
	uint32_t query; /* and the one after it */
	VkBuffer buffer;
	VkDeviceSize offset;
	uint64_t *ticks; /* the start, the end and the labels' edges; NULL if they are not copied */
	uint32_t tick_count;
	bool is_plain; /* its command buffers are recorded, and serve any batch without labels */
	struct submission submission;
};

/* Starts zeroed, but for the first three members. */
struct timer {
	struct device *device;
	uint32_t family;
	struct gpu_track track;

	VkCommandPool command_pool;
	struct slot_group *groups;
	uint32_t group_count;
	struct slot *spare;
	struct slot *oldest, *unreported, *newest; /* those that were submitted */
	/* A slot may be used again only after a fence. One serves many. */
	VkFence fence;
	const struct slot *fenced; /* the last before the fence, while that is pending */
	uint32_t unfenced;

	struct label_stack labels, queue_labels;
	uint64_t last_end;
};

/* NULL if the driver has no room for another. */
struct slot *timer_take_slot(struct timer *timer);
/* Records its command buffers, once its edges are there. */
bool timer_prepare(struct timer *timer, struct slot *slot);
/* Each slot that was taken goes to one of these, in the order of submission. */
void timer_give_back(struct timer *timer, struct slot *slot);
void timer_submitted(struct timer *timer, struct slot *slot, struct submission submission);

/* A fence to submit after the slots so far, or VK_NULL_HANDLE if none is due. */
VkFence timer_due_fence(const struct timer *timer);
void timer_fence_submitted(struct timer *timer);

/* Reports the batches that have ended. It never waits. */
void timer_collect(struct timer *timer);
/* The queue must be idle. */
void timer_finish(struct timer *timer);
