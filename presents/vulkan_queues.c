/* Submissions: their zones, and the command buffers that a timer puts around each batch. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "presents/vulkan_timer.h"

/* Labels of a queue that gets no work must not pile up. */
#define MOST_WAITING_EDGES 1024

struct queue {
	struct queue *older;
	VkQueue handle;
	pthread_mutex_t lock; /* since any thread that presents collects from all queues */
	struct timer timer;
	const char *obstacle;	  /* why it cannot be timed, or NULL */
	const char *told;	  /* the latest reason that was reported */
	struct label_edges edges; /* of its own labels, since the last batch */
	void *scratch;		  /* for one submission */
	size_t scratch_size;
};

/* One call of either version. */
struct submit {
	enum call call;
	const char *name;
	uint32_t count;
	const VkSubmitInfo *batches; /* one of these is NULL */
	const VkSubmitInfo2 *batches2;
	struct slot **slots; /* for each batch, or NULL if none is timed */
};

static struct queue *find_queue(struct device *device, VkQueue handle)
{
	struct queue *queue = LOAD(device->queues);

	while (queue && queue->handle != handle)
		queue = queue->older;
	return queue;
}

static const char *kind_of(VkQueueFlags flags)
{
	if (flags & VK_QUEUE_GRAPHICS_BIT)
		return "graphics";
	if (flags & VK_QUEUE_COMPUTE_BIT)
		return "compute";
	return flags & VK_QUEUE_TRANSFER_BIT ? "transfer" : "other";
}

static void add_queue(struct device *device, VkQueue handle, uint32_t family, uint32_t index)
{
	struct queue *queue;

	pthread_mutex_lock(&device->lock);
	if (handle && family < MOST_FAMILIES && !find_queue(device, handle) &&
	    (queue = calloc(1, sizeof(*queue)))) {
		const VkQueueFamilyProperties *properties = &device->families[family];
		struct gpu_track *track = &queue->timer.track;

		queue->older = device->queues;
		queue->handle = handle;
		pthread_mutex_init(&queue->lock, NULL);
		queue->timer.device = device;
		queue->timer.family = family;
		snprintf(track->name, sizeof(track->name), "%s: %s %u.%u", device->name,
			 kind_of(properties->queueFlags), family, index);
		track->period = device->period;
		track->bits = properties->timestampValidBits;
		if (!track->bits)
			queue->obstacle = "it has no timestamps";
		else if (!family_handles_queries(properties) && !device->has_host_reset)
			queue->obstacle = "it needs the feature hostQueryReset";
		STORE(device->queues, queue);
	}
	pthread_mutex_unlock(&device->lock);
}

VKAPI_ATTR void VKAPI_CALL hook_vkGetDeviceQueue(VkDevice handle, uint32_t family, uint32_t index,
						 VkQueue *queue)
{
	struct device *device = device_of(handle);

	NEXT(device, vkGetDeviceQueue)(handle, family, index, queue);
	add_queue(device, *queue, family, index);
}

VKAPI_ATTR void VKAPI_CALL hook_vkGetDeviceQueue2(VkDevice handle, const VkDeviceQueueInfo2 *info,
						  VkQueue *queue)
{
	struct device *device = device_of(handle);

	NEXT(device, vkGetDeviceQueue2)(handle, info, queue);
	add_queue(device, *queue, info->queueFamilyIndex, info->queueIndex);
}

static void tell(struct queue *queue, const char *reason)
{
	if (reason != queue->told)
		mark_untimed(queue->timer.track.name, reason);
	queue->told = reason;
}

/* ---- Submitting ---- */

static uint32_t buffers_in(const struct submit *submit, uint32_t batch)
{
	return submit->batches ? submit->batches[batch].commandBufferCount
			       : submit->batches2[batch].commandBufferInfoCount;
}

/* Why the batch can take no command buffers of ours, or NULL. */
static const char *obstacle_of(const struct submit *submit, uint32_t batch)
{
	const void *chain = submit->batches ? submit->batches[batch].pNext : NULL;
	const VkProtectedSubmitInfo *protection =
		find_in_chain(chain, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);

	if (submit->batches ? protection && protection->protectedSubmit
			    : submit->batches2[batch].flags & VK_SUBMIT_PROTECTED_BIT)
		return "its work is protected";
	if (find_in_chain(chain, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO))
		return "its work is for a group of GPUs";
	return NULL;
}

static struct slot *prepare_batch(struct queue *queue, const struct submit *submit, uint32_t batch)
{
	const uint32_t count = buffers_in(submit, batch);
	const char *obstacle = obstacle_of(submit, batch);
	struct slot *slot = count && !obstacle ? timer_take_slot(&queue->timer) : NULL;
	bool is_ready =
		slot && label_edges_append(&slot->edges, queue->edges.items, queue->edges.count);

	for (uint32_t i = 0; is_ready && queue->timer.device->has_debug_utils && i < count; i++)
		is_ready = label_edges_append_recorded(
			&slot->edges,
			submit->batches
				? submit->batches[batch].pCommandBuffers[i]
				: submit->batches2[batch].pCommandBufferInfos[i].commandBuffer);
	if (is_ready && timer_prepare(&queue->timer, slot)) {
		queue->edges.count = 0;
		return slot;
	}
	if (slot)
		timer_give_back(&queue->timer, slot);
	if (count)
		tell(queue, obstacle ? obstacle : "there was no room for more queries");
	return NULL;
}

/* Each returns the end of the list of command buffers that it wrote at `room`. */
static void *enclose(VkSubmitInfo *batch, const struct slot *slot, void *room)
{
	VkCommandBuffer *list = room, *end = list;

	*end++ = slot->before;
	for (uint32_t i = 0; i < batch->commandBufferCount; i++)
		*end++ = batch->pCommandBuffers[i];
	*end++ = slot->after;
	batch->pCommandBuffers = list;
	batch->commandBufferCount += 2;
	return end;
}

static void *enclose2(VkSubmitInfo2 *batch, const struct slot *slot, void *room)
{
	const VkStructureType type = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO;
	VkCommandBufferSubmitInfo *list = room, *end = list;

	*end++ = (VkCommandBufferSubmitInfo){ type, NULL, slot->before, 0 };
	for (uint32_t i = 0; i < batch->commandBufferInfoCount; i++)
		*end++ = batch->pCommandBufferInfos[i];
	*end++ = (VkCommandBufferSubmitInfo){ type, NULL, slot->after, 0 };
	batch->pCommandBufferInfos = list;
	batch->commandBufferInfoCount += 2;
	return end;
}

/* Replaces the batches with copies that hold our command buffers too. */
static void enclose_batches(struct queue *queue, struct submit *submit)
{
	const size_t batch_size = submit->batches ? sizeof(VkSubmitInfo) : sizeof(VkSubmitInfo2);
	size_t size = submit->count * (batch_size + sizeof(void *));
	void *copies, *room;

	for (uint32_t i = 0; i < submit->count; i++)
		size += (buffers_in(submit, i) + (size_t)2) * sizeof(VkCommandBufferSubmitInfo);
	if (size > queue->scratch_size) {
		free(queue->scratch);
		queue->scratch = malloc(size);
		queue->scratch_size = queue->scratch ? size : 0;
	}
	if (!queue->scratch)
		return;
	submit->slots = queue->scratch;
	copies = submit->slots + submit->count;
	room = mempcpy(copies, submit->batches ? (const void *)submit->batches : submit->batches2,
		       submit->count * batch_size);
	for (uint32_t i = 0; i < submit->count; i++) {
		const struct slot *slot = submit->slots[i] = prepare_batch(queue, submit, i);

		if (slot)
			room = submit->batches ? enclose((VkSubmitInfo *)copies + i, slot, room)
					       : enclose2((VkSubmitInfo2 *)copies + i, slot, room);
	}
	if (submit->batches)
		submit->batches = copies;
	else
		submit->batches2 = copies;
}

static VkResult pass_on(const struct device *device, VkQueue handle, const struct submit *submit,
			VkFence fence)
{
	if (submit->call == CALL_vkQueueSubmit)
		return NEXT(device, vkQueueSubmit)(handle, submit->count, submit->batches, fence);
	return ((PFN_vkQueueSubmit2)device->next[submit->call])(handle, submit->count,
								submit->batches2, fence);
}

static VkResult submit_timed(struct queue *queue, struct submit *submit, VkFence given,
			     struct submission submission)
{
	struct timer *timer = &queue->timer;
	VkFence ours = timer_due_fence(timer);
	VkResult result;

	enclose_batches(queue, submit);
	result = pass_on(timer->device, queue->handle, submit, given ? given : ours);
	for (uint32_t i = 0; submit->slots && i < submit->count; i++) {
		if (submit->slots[i] && result == VK_SUCCESS)
			timer_submitted(timer, submit->slots[i], submission);
		else if (submit->slots[i])
			timer_give_back(timer, submit->slots[i]);
	}
	if (ours && result == VK_SUCCESS &&
	    (!given || !NEXT(timer->device, vkQueueSubmit)(queue->handle, 0, NULL, ours)))
		timer_fence_submitted(timer);
	return result;
}

static VkResult submit_batches(VkQueue handle, struct submit *submit, VkFence fence)
{
	struct device *device = device_of(handle);
	struct queue *queue = find_queue(device, handle);
	const char *obstacle = queue && queue->obstacle ? queue->obstacle : LOAD(device->obstacle);
	struct submission submission;
	VkResult result;

	/* Labels that were recorded while the recorder ran need their queries reset for ever. */
	if (!queue || !submit->count || (!mark_is_active() && !device->has_debug_utils))
		return pass_on(device, handle, submit, fence);
	submission = submission_now();
	pthread_mutex_lock(&queue->lock);
	result = obstacle ? pass_on(device, handle, submit, fence)
			  : submit_timed(queue, submit, fence, submission);
	mark_call_since(submit->name, submission.time);
	if (result == VK_ERROR_DEVICE_LOST)
		STORE(device->obstacle, obstacle = "the device was lost");
	if (obstacle)
		tell(queue, obstacle);
	else
		timer_collect(&queue->timer);
	pthread_mutex_unlock(&queue->lock);
	return result;
}

#define DEFINE_SUBMIT_HOOK(function, type, member)                                             \
	VKAPI_ATTR VkResult VKAPI_CALL hook_##function(VkQueue handle, uint32_t count,         \
						       const type *given, VkFence fence)       \
	{                                                                                      \
		struct submit submit = { CALL_##function, #function, count, .member = given }; \
                                                                                               \
		return submit_batches(handle, &submit, fence);                                 \
	}

DEFINE_SUBMIT_HOOK(vkQueueSubmit, VkSubmitInfo, batches)
DEFINE_SUBMIT_HOOK(vkQueueSubmit2, VkSubmitInfo2, batches2)
DEFINE_SUBMIT_HOOK(vkQueueSubmit2KHR, VkSubmitInfo2, batches2)

/* ---- Labels of a queue, which enclose whole batches ---- */

static void add_edge(struct device *device, VkQueue handle, const char *name)
{
	struct queue *queue = find_queue(device, handle);
	struct label_edge edge = { .begins = name, .is_of_queue = true };

	if (!queue)
		return;
	copy_label(edge.name, name ? name : "", SIZE_MAX);
	pthread_mutex_lock(&queue->lock);
	if (!name && queue->edges.count && queue->edges.items[queue->edges.count - 1].begins)
		queue->edges.count--; /* it holds no work */
	else if (queue->edges.count < MOST_WAITING_EDGES)
		label_edges_append(&queue->edges, &edge, 1);
	pthread_mutex_unlock(&queue->lock);
}

VKAPI_ATTR void VKAPI_CALL hook_vkQueueBeginDebugUtilsLabelEXT(VkQueue handle,
							       const VkDebugUtilsLabelEXT *label)
{
	struct device *device = device_of(handle);

	add_edge(device, handle, label->pLabelName ? label->pLabelName : "");
	NEXT(device, vkQueueBeginDebugUtilsLabelEXT)(handle, label);
}

VKAPI_ATTR void VKAPI_CALL hook_vkQueueEndDebugUtilsLabelEXT(VkQueue handle)
{
	struct device *device = device_of(handle);

	add_edge(device, handle, NULL);
	NEXT(device, vkQueueEndDebugUtilsLabelEXT)(handle);
}

/* ---- Collecting ---- */

/* A queue that another thread is submitting to is collected by that thread. */
static void collect(struct device *device)
{
	for (struct queue *queue = LOAD(device->queues); queue; queue = queue->older) {
		if (pthread_mutex_trylock(&queue->lock) != 0)
			continue;
		timer_collect(&queue->timer);
		pthread_mutex_unlock(&queue->lock);
	}
}

void graphics_collect(VkQueue queue)
{
	collect(device_of(queue));
}

#define DEFINE_IDLE_HOOK(name, type)                                \
	VKAPI_ATTR VkResult VKAPI_CALL hook_##name(type handle)     \
	{                                                           \
		struct device *device = device_of(handle);          \
		const uint64_t zone = mark_call_begin(#name);       \
		const VkResult result = NEXT(device, name)(handle); \
                                                                    \
		mark_call_end(&zone);                               \
		collect(device);                                    \
		return result;                                      \
	}

DEFINE_IDLE_HOOK(vkQueueWaitIdle, VkQueue)
DEFINE_IDLE_HOOK(vkDeviceWaitIdle, VkDevice)

/* The program has waited for its own work, but not for a fence of ours that came after it. */
void device_finish_queues(struct device *device)
{
	for (struct queue *queue; (queue = device->queues); free(queue)) {
		device->queues = queue->older;
		if (queue->timer.fenced)
			NEXT(device, vkQueueWaitIdle)(queue->handle);
		if (queue->edges.count && !queue->edges.items[0].begins) {
			timer_collect(&queue->timer);
			label_end(&queue->timer.queue_labels, &queue->timer.track,
				  queue->timer.last_end);
		}
		timer_finish(&queue->timer);
		pthread_mutex_destroy(&queue->lock);
		free(queue->edges.items);
		free(queue->scratch);
	}
}
