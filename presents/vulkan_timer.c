#include "presents/vulkan_timer.h"

#include <stdlib.h>

#define GROUP_SLOTS 16
#define MOST_GROUPS 128
#define SLOTS_TO_A_FENCE 24
#define BATCH_TICKS 2
#define MOST_TICKS 2048 /* of a batch with its labels */
#define UNWRITTEN UINT64_MAX

struct slot_group {
	struct slot_group *older;
	VkQueryPool pool;
	VkBuffer buffer;
	VkDeviceMemory memory;
	struct slot slots[GROUP_SLOTS];
};

static bool copies_results(const struct timer *timer)
{
	return family_handles_queries(&timer->device->families[timer->family]);
}

/* ---- Making slots ---- */

/* Every buffer can have some coherent memory. Cached memory is quicker to read. */
static uint32_t choose_memory(const struct device *device, uint32_t allowed)
{
	const VkMemoryPropertyFlags needed =
		VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
	uint32_t chosen = UINT32_MAX;

	for (uint32_t type = 0; type < device->memory.memoryTypeCount; type++) {
		const VkMemoryPropertyFlags flags = device->memory.memoryTypes[type].propertyFlags;

		if (!(allowed >> type & 1) || (flags & needed) != needed)
			continue;
		if (flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT)
			return type;
		if (chosen == UINT32_MAX)
			chosen = type;
	}
	return chosen;
}

static bool map_results(const struct device *device, struct slot_group *group)
{
	const size_t each = device->has_debug_utils ? MOST_TICKS : BATCH_TICKS;
	const VkBufferCreateInfo info = { VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
					  .size = GROUP_SLOTS * each * sizeof(uint64_t),
					  .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT };
	VkMemoryAllocateInfo memory = { .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO };
	VkMemoryRequirements needs;
	VkDevice handle = device->handle;
	void *mapped;

	if (NEXT(device, vkCreateBuffer)(handle, &info, NULL, &group->buffer))
		return false;
	NEXT(device, vkGetBufferMemoryRequirements)(handle, group->buffer, &needs);
	memory.allocationSize = needs.size;
	memory.memoryTypeIndex = choose_memory(device, needs.memoryTypeBits);
	if (NEXT(device, vkAllocateMemory)(handle, &memory, NULL, &group->memory) ||
	    NEXT(device, vkBindBufferMemory)(handle, group->buffer, group->memory, 0) ||
	    NEXT(device, vkMapMemory)(handle, group->memory, 0, VK_WHOLE_SIZE, 0, &mapped))
		return false;
	for (size_t i = 0; i < GROUP_SLOTS; i++) {
		group->slots[i].buffer = group->buffer;
		group->slots[i].offset = i * each * sizeof(uint64_t);
		group->slots[i].ticks = (uint64_t *)mapped + i * each;
	}
	return true;
}

static bool start(struct timer *timer)
{
	const struct device *device = timer->device;
	const VkCommandPoolCreateInfo pool = { VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
					       VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
					       timer->family };
	const VkFenceCreateInfo fence = { .sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO };

	return (timer->command_pool ||
		!NEXT(device, vkCreateCommandPool)(device->handle, &pool, NULL,
						   &timer->command_pool)) &&
	       (timer->fence ||
		!NEXT(device, vkCreateFence)(device->handle, &fence, NULL, &timer->fence));
}

/* What a failure leaves is freed with the timer. */
static void add_group(struct timer *timer)
{
	static const VkQueryPoolCreateInfo queries = { VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
						       .queryType = VK_QUERY_TYPE_TIMESTAMP,
						       .queryCount = BATCH_TICKS * GROUP_SLOTS };
	const struct device *device = timer->device;
	struct slot_group *group = start(timer) ? calloc(1, sizeof(*group)) : NULL;
	const VkCommandBufferAllocateInfo info = { VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
						   NULL, timer->command_pool,
						   VK_COMMAND_BUFFER_LEVEL_PRIMARY,
						   2 * GROUP_SLOTS };
	VkCommandBuffer buffers[2 * GROUP_SLOTS];

	timer->group_count++;
	if (!group)
		return;
	group->older = timer->groups;
	timer->groups = group;
	if (NEXT(device, vkCreateQueryPool)(device->handle, &queries, NULL, &group->pool) ||
	    (copies_results(timer) && !map_results(device, group)) ||
	    NEXT(device, vkAllocateCommandBuffers)(device->handle, &info, buffers))
		return;
	for (size_t i = 0; i < GROUP_SLOTS; i++) {
		struct slot *slot = &group->slots[i];

		slot->before = buffers[2 * i];
		slot->after = buffers[2 * i + 1];
		slot->pool = group->pool;
		slot->query = (uint32_t)(BATCH_TICKS * i);
		if (!device->set_loader_data(device->handle, slot->before) &&
		    !device->set_loader_data(device->handle, slot->after))
			timer_give_back(timer, slot);
	}
}

void timer_give_back(struct timer *timer, struct slot *slot)
{
	slot->next = timer->spare;
	timer->spare = slot;
}

static void reuse_fenced_slots(struct timer *timer)
{
	const struct device *device = timer->device;

	if (!timer->fenced || NEXT(device, vkGetFenceStatus)(device->handle, timer->fence) ||
	    NEXT(device, vkResetFences)(device->handle, 1, &timer->fence))
		return;
	timer_collect(timer);
	while (timer->fenced) {
		struct slot *slot = timer->oldest;

		timer->oldest = slot->next;
		if (slot == timer->unreported) /* the driver gave it no results */
			timer->unreported = slot->next;
		if (slot == timer->fenced)
			timer->fenced = NULL;
		timer_give_back(timer, slot);
	}
}

struct slot *timer_take_slot(struct timer *timer)
{
	struct slot *slot;

	if (!timer->spare)
		reuse_fenced_slots(timer);
	if (!timer->spare && timer->group_count < MOST_GROUPS)
		add_group(timer);
	slot = timer->spare;
	if (slot) {
		timer->spare = slot->next;
		slot->edges.count = 0;
	}
	return slot;
}

/* ---- Recording them ---- */

/* Queries that lie side by side, and so take one command. */
struct query_run {
	VkQueryPool pool;
	uint32_t first, count;
};

static bool extend_run(struct query_run *run, const struct label_edge *edge, uint32_t count)
{
	if (!edge || edge->pool != run->pool || edge->query != run->first + run->count)
		return false;
	run->count += count;
	return true;
}

static void record_resets(const struct device *device, const struct slot *slot)
{
	struct query_run run = { slot->pool, slot->query, BATCH_TICKS };

	for (size_t i = 0; i <= slot->edges.count; i++) {
		const struct label_edge *edge =
			i < slot->edges.count ? &slot->edges.items[i] : NULL;

		if (edge &&
		    (!edge->pool || edge->resets_itself || extend_run(&run, edge, edge->width)))
			continue;
		NEXT(device, vkCmdResetQueryPool)(slot->before, run.pool, run.first, run.count);
		if (edge)
			run = (struct query_run){ edge->pool, edge->query, edge->width };
	}
}

/* Of a command buffer that is in the batch twice, only the later timestamps remain. */
static bool is_overwritten(const struct label_edges *edges, const struct label_edge *edge)
{
	for (const struct label_edge *later = edge + 1;
	     edge->resets_itself && later < edges->items + edges->count; later++)
		if (later->pool == edge->pool && later->query == edge->query)
			return true;
	return false;
}

/* Edges that it leaves out lose their timestamps. */
static void record_copies(const struct device *device, struct slot *slot)
{
	static const VkMemoryBarrier to_host = { VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
						 VK_ACCESS_TRANSFER_WRITE_BIT,
						 VK_ACCESS_HOST_READ_BIT };
	struct query_run run = { slot->pool, slot->query, BATCH_TICKS };

	slot->tick_count = 0;
	for (size_t i = 0; i <= slot->edges.count; i++) {
		struct label_edge *edge = i < slot->edges.count ? &slot->edges.items[i] : NULL;

		if (edge && (slot->tick_count + run.count == MOST_TICKS ||
			     is_overwritten(&slot->edges, edge)))
			edge->pool = VK_NULL_HANDLE;
		if (edge && (!edge->pool || extend_run(&run, edge, 1)))
			continue;
		NEXT(device, vkCmdCopyQueryPoolResults)
		(slot->after, run.pool, run.first, run.count, slot->buffer,
		 slot->offset + slot->tick_count * sizeof(uint64_t), sizeof(uint64_t),
		 VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
		slot->tick_count += run.count;
		if (edge)
			run = (struct query_run){ edge->pool, edge->query, 1 };
	}
	NEXT(device, vkCmdPipelineBarrier)
	(slot->after, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0,
	 NULL, 0, NULL);
}

/* At the top of the pipe, the start would come before the batch's semaphores and earlier work. */
static bool record(const struct device *device, struct slot *slot)
{
	static const VkCommandBufferBeginInfo info = {
		.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO
	};
	const VkPipelineStageFlagBits stage = VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT;

	if (NEXT(device, vkBeginCommandBuffer)(slot->before, &info))
		return false;
	if (slot->ticks)
		record_resets(device, slot);
	NEXT(device, vkCmdWriteTimestamp)(slot->before, stage, slot->pool, slot->query);
	if (NEXT(device, vkEndCommandBuffer)(slot->before) ||
	    NEXT(device, vkBeginCommandBuffer)(slot->after, &info))
		return false;
	NEXT(device, vkCmdWriteTimestamp)(slot->after, stage, slot->pool, slot->query + 1);
	if (slot->ticks)
		record_copies(device, slot);
	return !NEXT(device, vkEndCommandBuffer)(slot->after);
}

bool timer_prepare(struct timer *timer, struct slot *slot)
{
	const struct device *device = timer->device;
	const PFN_vkResetQueryPoolEXT reset = NEXT(device, vkResetQueryPoolEXT);

	if (!slot->is_plain || slot->edges.count) {
		slot->is_plain = false;
		if (!record(device, slot))
			return false;
		slot->is_plain = !slot->edges.count;
	}
	if (!slot->ticks)
		reset(device->handle, slot->pool, slot->query, BATCH_TICKS);
	for (uint32_t i = 0; slot->ticks && i < slot->tick_count; i++)
		slot->ticks[i] = UNWRITTEN;
	return true;
}

void timer_submitted(struct timer *timer, struct slot *slot, struct submission submission)
{
	slot->submission = submission;
	slot->next = NULL;
	*(timer->oldest ? &timer->newest->next : &timer->oldest) = slot;
	timer->newest = slot;
	if (!timer->unreported)
		timer->unreported = slot;
	timer->unfenced++;
}

VkFence timer_due_fence(const struct timer *timer)
{
	return !timer->fenced && timer->unfenced >= SLOTS_TO_A_FENCE ? timer->fence
								     : VK_NULL_HANDLE;
}

void timer_fence_submitted(struct timer *timer)
{
	timer->fenced = timer->newest;
	timer->unfenced = 0;
}

/* ---- Reading them ---- */

/* Returns false until all of the slot's timestamps are there. */
static bool read_batch(const struct device *device, const struct slot *slot,
		       uint64_t ticks[static BATCH_TICKS])
{
	if (!slot->ticks)
		return NEXT(device, vkGetQueryPoolResults)(
			       device->handle, slot->pool, slot->query, BATCH_TICKS,
			       BATCH_TICKS * sizeof(*ticks), ticks, sizeof(*ticks),
			       VK_QUERY_RESULT_64_BIT) == VK_SUCCESS;
	for (uint32_t i = slot->tick_count; i-- > 0;)
		if (((const volatile uint64_t *)slot->ticks)[i] == UNWRITTEN)
			return false;
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	ticks[0] = slot->ticks[0];
	ticks[1] = slot->ticks[1];
	return true;
}

static bool read_counter(void *context, uint64_t *ticks)
{
	static const VkCalibratedTimestampInfoEXT domain = {
		VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, NULL, VK_TIME_DOMAIN_DEVICE_EXT
	};
	const struct device *device = context;
	uint64_t deviation;

	return !NEXT(device, vkGetCalibratedTimestampsEXT)(device->handle, 1, &domain, ticks,
							   &deviation);
}

static void report_labels(struct timer *timer, const struct slot *slot, uint64_t start,
			  uint64_t end)
{
	const uint64_t mask = UINT64_MAX >> (64 - timer->track.bits);
	size_t next = BATCH_TICKS;

	for (size_t i = 0; i < slot->edges.count; i++) {
		const struct label_edge *edge = &slot->edges.items[i];
		struct label_stack *stack =
			edge->is_of_queue ? &timer->queue_labels : &timer->labels;
		uint64_t ticks = edge->pool ? slot->ticks[next++] : NO_TICKS;

		/* The same command buffer has run on another queue meanwhile. */
		if (edge->resets_itself && ((ticks - start) & mask) > ((end - start) & mask))
			ticks = NO_TICKS;
		if (edge->is_of_queue)
			ticks = edge->begins ? start : timer->last_end;
		if (edge->begins)
			label_begin(stack, edge->name, ticks);
		else
			label_end(stack, &timer->track, ticks);
	}
	timer->last_end = end;
}

void timer_collect(struct timer *timer)
{
	uint64_t ticks[BATCH_TICKS];

	while (timer->unreported && read_batch(timer->device, timer->unreported, ticks)) {
		const struct slot *slot = timer->unreported;

		track_calibrate(&timer->track, read_counter, timer->device);
		mark_job(&timer->track, ticks[0], ticks[1], slot->submission);
		report_labels(timer, slot, ticks[0], ticks[1]);
		timer->unreported = slot->next;
	}
}

void timer_finish(struct timer *timer)
{
	const struct device *device = timer->device;

	timer_collect(timer);
	NEXT(device, vkDestroyCommandPool)(device->handle, timer->command_pool, NULL);
	NEXT(device, vkDestroyFence)(device->handle, timer->fence, NULL);
	for (struct slot_group *group; (group = timer->groups); free(group)) {
		timer->groups = group->older;
		NEXT(device, vkDestroyQueryPool)(device->handle, group->pool, NULL);
		NEXT(device, vkDestroyBuffer)(device->handle, group->buffer, NULL);
		NEXT(device, vkFreeMemory)(device->handle, group->memory, NULL);
		for (size_t i = 0; i < GROUP_SLOTS; i++)
			free(group->slots[i].edges.items);
	}
}
