/* Vulkan's calls as zones. */
#include <stdlib.h>

#include "presents/vulkan_device.h"

/*
 * Calls of one shape have the same parameters in the ABI. So calls that are newer than the headers
 * can be marked too. An object's handle has 64 bits everywhere.
 */
#define POINTER_PARAMETERS (void *owner, void *a)
#define POINTER_ARGUMENTS (owner, a)
#define TWO_POINTERS_PARAMETERS (void *owner, void *a, void *b)
#define TWO_POINTERS_ARGUMENTS (owner, a, b)
#define LIST_PARAMETERS (void *owner, uint32_t count, void *items)
#define LIST_ARGUMENTS (owner, count, items)
#define CREATE_PARAMETERS (void *owner, void *info, void *allocator, void *made)
#define CREATE_ARGUMENTS (owner, info, allocator, made)
#define CREATE_MANY_PARAMETERS \
	(void *owner, uint32_t count, void *infos, void *allocator, void *made)
#define CREATE_MANY_ARGUMENTS (owner, count, infos, allocator, made)
#define CREATE_RAYS_PARAMETERS                                                         \
	(void *owner, uint64_t operation, uint64_t cache, uint32_t count, void *infos, \
	 void *allocator, void *made)
#define CREATE_RAYS_ARGUMENTS (owner, operation, cache, count, infos, allocator, made)
#define DESTROY_PARAMETERS (void *owner, uint64_t object, void *allocator)
#define DESTROY_ARGUMENTS (owner, object, allocator)
#define WAIT_PARAMETERS (void *owner, void *info, uint64_t timeout)
#define WAIT_ARGUMENTS (owner, info, timeout)
#define WAIT_FENCES_PARAMETERS \
	(void *owner, uint32_t count, void *fences, uint32_t for_all, uint64_t timeout)
#define WAIT_FENCES_ARGUMENTS (owner, count, fences, for_all, timeout)
#define WAIT_PRESENT_PARAMETERS (void *owner, uint64_t swapchain, uint64_t id, uint64_t timeout)
#define WAIT_PRESENT_ARGUMENTS (owner, swapchain, id, timeout)
#define ACQUIRE_PARAMETERS                                                                      \
	(void *owner, uint64_t swapchain, uint64_t timeout, uint64_t semaphore, uint64_t fence, \
	 void *index)
#define ACQUIRE_ARGUMENTS (owner, swapchain, timeout, semaphore, fence, index)
#define BIND_SPARSE_PARAMETERS (void *owner, uint32_t count, void *infos, uint64_t fence)
#define BIND_SPARSE_ARGUMENTS (owner, count, infos, fence)
#define BIND_PARAMETERS (void *owner, uint64_t object, uint64_t memory, uint64_t offset)
#define BIND_ARGUMENTS (owner, object, memory, offset)
#define MAP_PARAMETERS \
	(void *owner, uint64_t memory, uint64_t offset, uint64_t size, uint32_t flags, void *data)
#define MAP_ARGUMENTS (owner, memory, offset, size, flags, data)
#define UNMAP_PARAMETERS (void *owner, uint64_t memory)
#define UNMAP_ARGUMENTS (owner, memory)
#define READ_CACHE_PARAMETERS (void *owner, uint64_t cache, void *size, void *data)
#define READ_CACHE_ARGUMENTS (owner, cache, size, data)
#define READ_QUERIES_PARAMETERS                                                               \
	(void *owner, uint64_t pool, uint32_t first, uint32_t count, size_t size, void *data, \
	 uint64_t stride, uint32_t flags)
#define READ_QUERIES_ARGUMENTS (owner, pool, first, count, size, data, stride, flags)

#define ALWAYS(name) MARK_CALL(name)
#define IF_SLOW(name) MARK_CALL_IF_SLOW(name)
/* A program may poll thousands of times in a frame. */
#define UNLESS_POLLING(name) MARK_CALL(timeout ? (name) : NULL)

/* A call that has no result leaves the register as it likes, and nobody reads it. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists of parameters */
#define DEFINE_MARKED_CALL(name, shape, when)                                        \
	static VKAPI_ATTR VkResult VKAPI_CALL marked_##name shape##_PARAMETERS       \
	{                                                                            \
		const PFN_vkVoidFunction next = device_of(owner)->next[CALL_##name]; \
		when(#name);                                                         \
                                                                                     \
		return ((__typeof__(&marked_##name))next)shape##_ARGUMENTS;          \
	}
/* NOLINTEND(bugprone-macro-parentheses) */
#define POINT_TO_MARKED_CALL(name, ...) (PFN_vkVoidFunction) marked_##name,

FOR_EACH_MARKED_CALL(DEFINE_MARKED_CALL)
const PFN_vkVoidFunction marked_calls[] = { FOR_EACH_MARKED_CALL(POINT_TO_MARKED_CALL) };

/* ---- Pipelines, whose zones say whether the cache had them ---- */

#define MOST_STAGES 8

struct feedback {
	VkPipelineCreationFeedbackCreateInfo request;
	VkPipelineCreationFeedback whole, stages[MOST_STAGES];
	const VkPipelineCreationFeedback *answer; /* ours or the program's own; or NULL */
};

/* Returns the chain to create the pipeline with. */
static const void *ask_for_feedback(struct feedback *feedback, const void *chain, uint32_t stages)
{
	const VkStructureType type = VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO;
	const VkPipelineCreationFeedbackCreateInfo *given = find_in_chain(chain, type);

	if (given)
		feedback->answer = given->pPipelineCreationFeedback;
	if (given || stages > MOST_STAGES)
		return chain;
	feedback->request = (VkPipelineCreationFeedbackCreateInfo){ type, chain, &feedback->whole,
								    stages, feedback->stages };
	feedback->answer = &feedback->whole;
	return &feedback->request;
}

/* Of several pipelines, the slowest gives the zone its name. `feedback` may be NULL. */
static void note_pipelines(const VkPipeline *pipelines, uint32_t count,
			   const struct feedback *feedback)
{
	uint32_t answers = 0, hits = 0, slowest = 0;
	uint64_t longest = 0;

	for (uint32_t i = 0; feedback && i < count; i++) {
		const VkPipelineCreationFeedback *answer = feedback[i].answer;

		if (!answer || !(answer->flags & VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT))
			continue;
		answers++;
		if (answer->flags &
		    VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT)
			hits++;
		if (answer->duration > longest) {
			longest = answer->duration;
			slowest = i;
		}
	}
	mark_pipelines((uint64_t)pipelines[slowest], count, hits, answers - hits);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */
#define DEFINE_PIPELINE_HOOK(name, info_type, stages)                                            \
	VKAPI_ATTR VkResult VKAPI_CALL hook_##name(                                              \
		VkDevice handle, VkPipelineCache cache, uint32_t count, const info_type *given,  \
		const VkAllocationCallbacks *allocator, VkPipeline *pipelines)                   \
	{                                                                                        \
		const struct device *device = device_of(handle);                                 \
		info_type *infos = device->has_feedback ? calloc(count, sizeof(*infos)) : NULL;  \
		struct feedback *feedback = infos ? calloc(count, sizeof(*feedback)) : NULL;     \
		VkResult result;                                                                 \
		MARK_CALL(#name);                                                                \
                                                                                                 \
		for (uint32_t i = 0; feedback && i < count; i++) {                               \
			infos[i] = given[i];                                                     \
			infos[i].pNext = ask_for_feedback(&feedback[i], given[i].pNext, stages); \
		}                                                                                \
		result = NEXT(device, name)(handle, cache, count, feedback ? infos : given,      \
					    allocator, pipelines);                               \
		if (result == VK_SUCCESS && count)                                               \
			note_pipelines(pipelines, count, feedback);                              \
		free(feedback);                                                                  \
		free(infos);                                                                     \
		return result;                                                                   \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_PIPELINE_HOOK(vkCreateGraphicsPipelines, VkGraphicsPipelineCreateInfo, given[i].stageCount)
DEFINE_PIPELINE_HOOK(vkCreateComputePipelines, VkComputePipelineCreateInfo, 1)

VKAPI_ATTR VkResult VKAPI_CALL
hook_vkSetDebugUtilsObjectNameEXT(VkDevice handle, const VkDebugUtilsObjectNameInfoEXT *info)
{
	if (info->objectType == VK_OBJECT_TYPE_PIPELINE && info->pObjectName)
		mark_pipeline_name(info->objectHandle, info->pObjectName);
	return NEXT(device_of(handle), vkSetDebugUtilsObjectNameEXT)(handle, info);
}
