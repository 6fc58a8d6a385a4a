/* What the layer of `--graphics` keeps for each device. */
#pragma once

#include <pthread.h>

#include "presents/gpu_marks.h"
#include "presents/vulkan_graphics.h"

/* The calls that vulkan_calls.c only marks: the name, the shape of its parameters, and when. */
#define FOR_EACH_MARKED_CALL(X)                                \
	X(vkCreateShaderModule, CREATE, ALWAYS)                \
	X(vkCreateShadersEXT, CREATE_MANY, ALWAYS)             \
	X(vkCreateRayTracingPipelinesKHR, CREATE_RAYS, ALWAYS) \
	X(vkWaitForFences, WAIT_FENCES, UNLESS_POLLING)        \
	X(vkWaitSemaphores, WAIT, UNLESS_POLLING)              \
	X(vkWaitSemaphoresKHR, WAIT, UNLESS_POLLING)           \
	X(vkWaitForPresentKHR, WAIT_PRESENT, UNLESS_POLLING)   \
	X(vkAcquireNextImageKHR, ACQUIRE, ALWAYS)              \
	X(vkAcquireNextImage2KHR, TWO_POINTERS, ALWAYS)        \
	X(vkQueueBindSparse, BIND_SPARSE, ALWAYS)              \
	X(vkAllocateMemory, CREATE, IF_SLOW)                   \
	X(vkFreeMemory, DESTROY, IF_SLOW)                      \
	X(vkMapMemory, MAP, IF_SLOW)                           \
	X(vkMapMemory2, TWO_POINTERS, IF_SLOW)                 \
	X(vkMapMemory2KHR, TWO_POINTERS, IF_SLOW)              \
	X(vkUnmapMemory, UNMAP, IF_SLOW)                       \
	X(vkFlushMappedMemoryRanges, LIST, IF_SLOW)            \
	X(vkInvalidateMappedMemoryRanges, LIST, IF_SLOW)       \
	X(vkCopyMemoryToImage, POINTER, IF_SLOW)               \
	X(vkCopyMemoryToImageEXT, POINTER, IF_SLOW)            \
	X(vkCreateBuffer, CREATE, IF_SLOW)                     \
	X(vkCreateImage, CREATE, IF_SLOW)                      \
	X(vkDestroyBuffer, DESTROY, IF_SLOW)                   \
	X(vkDestroyImage, DESTROY, IF_SLOW)                    \
	X(vkDestroyPipeline, DESTROY, IF_SLOW)                 \
	X(vkBindBufferMemory, BIND, IF_SLOW)                   \
	X(vkBindImageMemory, BIND, IF_SLOW)                    \
	X(vkBindBufferMemory2, LIST, IF_SLOW)                  \
	X(vkBindImageMemory2, LIST, IF_SLOW)                   \
	X(vkCreateDescriptorPool, CREATE, IF_SLOW)             \
	X(vkCreatePipelineCache, CREATE, IF_SLOW)              \
	X(vkGetPipelineCacheData, READ_CACHE, IF_SLOW)         \
	X(vkGetQueryPoolResults, READ_QUERIES, IF_SLOW)

/* Those that have a function of their own, named as the call with `hook_` before it. */
#define FOR_EACH_PIPELINE_CALL(X) \
	X(vkCreateGraphicsPipelines) X(vkCreateComputePipelines) X(vkSetDebugUtilsObjectNameEXT)
#define FOR_EACH_QUEUE_CALL(X)            \
	X(vkGetDeviceQueue)               \
	X(vkGetDeviceQueue2)              \
	X(vkQueueSubmit)                  \
	X(vkQueueSubmit2)                 \
	X(vkQueueSubmit2KHR)              \
	X(vkQueueWaitIdle)                \
	X(vkDeviceWaitIdle)               \
	X(vkQueueBeginDebugUtilsLabelEXT) \
	X(vkQueueEndDebugUtilsLabelEXT)
/* A program that cannot label anything calls these directly. */
#define FOR_EACH_RECORDING_CALL(X)      \
	X(vkCmdBeginDebugUtilsLabelEXT) \
	X(vkCmdEndDebugUtilsLabelEXT)   \
	X(vkCreateCommandPool)          \
	X(vkDestroyCommandPool)         \
	X(vkAllocateCommandBuffers)     \
	X(vkFreeCommandBuffers)         \
	X(vkBeginCommandBuffer)         \
	X(vkCmdExecuteCommands)         \
	X(vkCreateRenderPass)           \
	X(vkCreateRenderPass2)          \
	X(vkCreateRenderPass2KHR)       \
	X(vkCmdBeginRenderPass)         \
	X(vkCmdBeginRenderPass2)        \
	X(vkCmdBeginRenderPass2KHR)     \
	X(vkCmdNextSubpass)             \
	X(vkCmdNextSubpass2)            \
	X(vkCmdNextSubpass2KHR)         \
	X(vkCmdEndRenderPass)           \
	X(vkCmdEndRenderPass2)          \
	X(vkCmdEndRenderPass2KHR)       \
	X(vkCmdBeginRendering)          \
	X(vkCmdBeginRenderingKHR)       \
	X(vkCmdEndRendering)            \
	X(vkCmdEndRenderingKHR)
/* Those that only we call. */
#define FOR_EACH_OWN_CALL(X)             \
	X(vkCreateQueryPool)             \
	X(vkDestroyQueryPool)            \
	X(vkResetQueryPoolEXT)           \
	X(vkCmdResetQueryPool)           \
	X(vkCmdWriteTimestamp)           \
	X(vkCmdCopyQueryPoolResults)     \
	X(vkCmdPipelineBarrier)          \
	X(vkEndCommandBuffer)            \
	X(vkGetBufferMemoryRequirements) \
	X(vkCreateFence)                 \
	X(vkDestroyFence)                \
	X(vkResetFences)                 \
	X(vkGetFenceStatus)              \
	X(vkGetCalibratedTimestampsEXT)
#define FOR_EACH_HOOKED_CALL(X) \
	FOR_EACH_PIPELINE_CALL(X) FOR_EACH_QUEUE_CALL(X) FOR_EACH_RECORDING_CALL(X)

#define LIST_CALL(name) CALL_##name,
#define LIST_MARKED_CALL(name, ...) CALL_##name,
enum call {
	FOR_EACH_MARKED_CALL(LIST_MARKED_CALL)
	FOR_EACH_HOOKED_CALL(LIST_CALL) FOR_EACH_OWN_CALL(LIST_CALL) CALL_COUNT,
	FIRST_HOOKED_CALL = CALL_vkCreateGraphicsPipelines,
	FIRST_RECORDING_CALL = CALL_vkCmdBeginDebugUtilsLabelEXT,
	FIRST_OWN_CALL = CALL_vkCreateQueryPool,
};

#define DECLARE_HOOK(name) __typeof__(*(PFN_##name)NULL) hook_##name;
FOR_EACH_HOOKED_CALL(DECLARE_HOOK)
/* From vulkan_calls.c, by enum call. */
extern const PFN_vkVoidFunction marked_calls[];

/* The next layer's function. */
#define NEXT(device, name) ((PFN_##name)(device)->next[CALL_##name])

#define MOST_FAMILIES 32

struct device {
	struct device *older;
	const void *key; /* NULL once it is destroyed, after which another may take its place */
	VkDevice handle;
	PFN_vkVoidFunction next[CALL_COUNT];
	PFN_vkSetDeviceLoaderData set_loader_data;
	char name[64];
	double period; /* of its timestamps, in ns */
	VkPhysicalDeviceMemoryProperties memory;
	VkQueueFamilyProperties families[MOST_FAMILIES];
	bool has_debug_utils, has_feedback, has_host_reset;
	const char *obstacle; /* why nothing on it can be timed, or NULL; atomic */

	pthread_mutex_t lock; /* for additions to these lists */
	struct queue *queues; /* atomic */
	struct command_pool *command_pools;
	struct query_block *spare_blocks;

	/* What the program has used so far; atomic. */
	uint32_t most_views;
	bool suspends_passes;
};

/* Of a device, a queue or a command buffer. It takes no lock. */
struct device *device_of(const void *handle);

/* The first structure of that type in a chain, or NULL. */
const void *find_in_chain(const void *chain, VkStructureType type);

/* Only such a queue can reset queries and copy their results. */
static inline bool family_handles_queries(const VkQueueFamilyProperties *family)
{
	return family->queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT);
}

/* In vulkan_queues.c and vulkan_labels.c. */
void device_finish_queues(struct device *device);
void device_finish_labels(struct device *device);
