#include "presents/vulkan_labels.h"

#include <stdlib.h>
#include <string.h>

#define BLOCK_QUERIES 128
#define BUCKETS 1024
/* Some engines label every draw. Past the first bound, only the outer labels get timestamps. */
#define MANY_STAMPS 256
#define MOST_STAMPS 768
#define OUTER_DEPTH 2

/* It is destroyed only with its device, since our own command buffers may still name it. */
struct query_block {
	struct query_block *next;
	VkQueryPool pool;
};

struct command_pool {
	struct command_pool *older;
	VkCommandPool handle;
	struct commands *newest;
};

enum pass_state {
	OUTSIDE_PASS,
	IN_PASS,
	/* These allow no timestamp. */
	IN_PASS_OF_SECONDARIES,
	MAYBE_SUSPENDED,
};

/* The program keeps two threads from using a command buffer, or its pool, at once. */
struct commands {
	struct commands *in_bucket;
	struct commands *older, **place; /* in its pool's list */
	VkCommandBuffer handle;
	bool is_secondary;

	struct label_edges edges;
	struct query_block *blocks, **block; /* the latter is the one in use, or their end */
	uint32_t used, stamps;		     /* queries of that block; timestamps in all */
	uint32_t depth;
	uint64_t unstamped; /* a bit for each depth */
	enum pass_state pass, after_pass;
	bool may_run_twice; /* at once, with no chance for us to reset its queries between */
};

/* Only command buffers whose labels can be timed are here. */
static struct bucket {
	pthread_mutex_t lock;
	struct commands *first;
} buckets[BUCKETS];

static struct bucket *lock_bucket(VkCommandBuffer handle)
{
	struct bucket *bucket =
		&buckets[((uintptr_t)handle * UINT64_C(0x9e3779b97f4a7c15) >> 40) % BUCKETS];

	pthread_mutex_lock(&bucket->lock);
	return bucket;
}

static struct commands *find_commands(VkCommandBuffer handle, bool removes)
{
	struct bucket *bucket = lock_bucket(handle);
	struct commands **place = &bucket->first, *commands;

	while (*place && (*place)->handle != handle)
		place = &(*place)->in_bucket;
	commands = *place;
	if (commands && removes)
		*place = commands->in_bucket;
	pthread_mutex_unlock(&bucket->lock);
	return commands;
}

bool label_edges_append(struct label_edges *edges, const struct label_edge *more, size_t count)
{
	if (edges->count + count > edges->capacity) {
		const size_t capacity = 2 * (edges->count + count);
		struct label_edge *items = realloc(edges->items, capacity * sizeof(*items));

		if (!items)
			return false;
		edges->items = items;
		edges->capacity = capacity;
	}
	for (size_t i = 0; i < count; i++)
		edges->items[edges->count++] = more[i];
	return true;
}

bool label_edges_append_recorded(struct label_edges *edges, VkCommandBuffer commands)
{
	const struct commands *recorded = find_commands(commands, false);

	return !recorded || label_edges_append(edges, recorded->edges.items, recorded->edges.count);
}

/* ---- The lives of pools and command buffers ---- */

static struct command_pool *find_pool(struct device *device, VkCommandPool handle, bool removes)
{
	struct command_pool **place = &device->command_pools, *pool;

	pthread_mutex_lock(&device->lock);
	while (*place && (*place)->handle != handle)
		place = &(*place)->older;
	pool = *place;
	if (pool && removes)
		*place = pool->older;
	pthread_mutex_unlock(&device->lock);
	return pool;
}

VKAPI_ATTR VkResult VKAPI_CALL hook_vkCreateCommandPool(VkDevice handle,
							const VkCommandPoolCreateInfo *info,
							const VkAllocationCallbacks *allocator,
							VkCommandPool *made)
{
	struct device *device = device_of(handle);
	const VkResult result = NEXT(device, vkCreateCommandPool)(handle, info, allocator, made);
	const uint32_t family = info->queueFamilyIndex;
	struct command_pool *pool;

	if (result != VK_SUCCESS || info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT ||
	    family >= MOST_FAMILIES || !device->families[family].timestampValidBits ||
	    !family_handles_queries(&device->families[family]) || !(pool = malloc(sizeof(*pool))))
		return result;
	pthread_mutex_lock(&device->lock);
	*pool = (struct command_pool){ device->command_pools, *made, NULL };
	device->command_pools = pool;
	pthread_mutex_unlock(&device->lock);
	return result;
}

VKAPI_ATTR VkResult VKAPI_CALL hook_vkAllocateCommandBuffers(
	VkDevice handle, const VkCommandBufferAllocateInfo *info, VkCommandBuffer *made)
{
	struct device *device = device_of(handle);
	const VkResult result = NEXT(device, vkAllocateCommandBuffers)(handle, info, made);
	struct command_pool *pool =
		result == VK_SUCCESS ? find_pool(device, info->commandPool, false) : NULL;

	for (uint32_t i = 0; pool && i < info->commandBufferCount; i++) {
		struct commands *commands = malloc(sizeof(*commands));
		struct bucket *bucket;

		if (!commands)
			break;
		bucket = lock_bucket(made[i]);
		*commands = (struct commands){
			.in_bucket = bucket->first,
			.older = pool->newest,
			.place = &pool->newest,
			.handle = made[i],
			.is_secondary = info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY,
			.block = &commands->blocks,
		};
		bucket->first = commands;
		pthread_mutex_unlock(&bucket->lock);
		if (pool->newest)
			pool->newest->place = &commands->older;
		pool->newest = commands;
	}
	return result;
}

static void forget_commands(struct device *device, VkCommandBuffer handle)
{
	struct commands *commands = find_commands(handle, true);

	if (!commands)
		return;
	*commands->place = commands->older;
	if (commands->older)
		commands->older->place = commands->place;
	if (commands->blocks) {
		while (*commands->block)
			commands->block = &(*commands->block)->next;
		pthread_mutex_lock(&device->lock);
		*commands->block = device->spare_blocks;
		device->spare_blocks = commands->blocks;
		pthread_mutex_unlock(&device->lock);
	}
	free(commands->edges.items);
	free(commands);
}

static void forget_pool(struct device *device, VkCommandPool handle)
{
	struct command_pool *pool = find_pool(device, handle, true);

	while (pool && pool->newest)
		forget_commands(device, pool->newest->handle);
	free(pool);
}

VKAPI_ATTR void VKAPI_CALL hook_vkFreeCommandBuffers(VkDevice handle, VkCommandPool pool,
						     uint32_t count, const VkCommandBuffer *buffers)
{
	struct device *device = device_of(handle);

	for (uint32_t i = 0; i < count; i++)
		forget_commands(device, buffers[i]);
	NEXT(device, vkFreeCommandBuffers)(handle, pool, count, buffers);
}

VKAPI_ATTR void VKAPI_CALL hook_vkDestroyCommandPool(VkDevice handle, VkCommandPool pool,
						     const VkAllocationCallbacks *allocator)
{
	struct device *device = device_of(handle);

	forget_pool(device, pool);
	NEXT(device, vkDestroyCommandPool)(handle, pool, allocator);
}

void device_finish_labels(struct device *device)
{
	while (device->command_pools)
		forget_pool(device, device->command_pools->handle);
	for (struct query_block *block; (block = device->spare_blocks); free(block)) {
		device->spare_blocks = block->next;
		NEXT(device, vkDestroyQueryPool)(device->handle, block->pool, NULL);
	}
}

/* ---- Labels ---- */

static struct query_block *take_block(struct device *device)
{
	static const VkQueryPoolCreateInfo info = { VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
						    .queryType = VK_QUERY_TYPE_TIMESTAMP,
						    .queryCount = BLOCK_QUERIES };
	struct query_block *block;

	pthread_mutex_lock(&device->lock);
	block = device->spare_blocks;
	if (block)
		device->spare_blocks = block->next;
	pthread_mutex_unlock(&device->lock);
	if (!block && (block = malloc(sizeof(*block))) &&
	    NEXT(device, vkCreateQueryPool)(device->handle, &info, NULL, &block->pool) !=
		    VK_SUCCESS) {
		free(block);
		return NULL;
	}
	if (block)
		block->next = NULL;
	return block;
}

/* Returns whether it could. */
static bool write_timestamp(struct device *device, struct commands *commands,
			    struct label_edge *edge)
{
	const uint32_t width = commands->pass == IN_PASS ? LOAD(device->most_views) : 1;

	/* Inside a render pass, no query can be reset. */
	if (commands->pass > (commands->may_run_twice ? OUTSIDE_PASS : IN_PASS) ||
	    LOAD(device->obstacle) || !mark_is_active())
		return false;
	if (commands->used + width > BLOCK_QUERIES) {
		commands->block = &(*commands->block)->next;
		commands->used = 0;
	}
	if (!*commands->block && !(*commands->block = take_block(device)))
		return false;
	edge->pool = (*commands->block)->pool;
	edge->query = (uint16_t)commands->used;
	edge->width = (uint8_t)width;
	edge->resets_itself = commands->may_run_twice;
	if (edge->resets_itself)
		NEXT(device, vkCmdResetQueryPool)(commands->handle, edge->pool, edge->query, width);
	NEXT(device, vkCmdWriteTimestamp)
	(commands->handle, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, edge->pool, edge->query);
	commands->used += width;
	commands->stamps++;
	return true;
}

/* Without a name, it is an end. A label may end in a later command buffer than it began in. */
static void add_edge(struct device *device, VkCommandBuffer handle, const char *name)
{
	struct commands *commands = find_commands(handle, false);
	struct label_edge *edge;

	if (!commands ||
	    !label_edges_append(&commands->edges, &(struct label_edge){ .begins = name }, 1))
		return;
	edge = &commands->edges.items[commands->edges.count - 1];
	if (name) {
		const uint32_t most = commands->depth < OUTER_DEPTH ? MOST_STAMPS : MANY_STAMPS;
		const uint64_t bit = UINT64_C(1) << commands->depth++ % 64;

		copy_label(edge->name, name, SIZE_MAX);
		commands->unstamped |= bit;
		if (commands->stamps < most && write_timestamp(device, commands, edge))
			commands->unstamped &= ~bit;
	} else if (!commands->depth || !(commands->unstamped >> --commands->depth % 64 & 1)) {
		write_timestamp(device, commands, edge);
	}
}

VKAPI_ATTR void VKAPI_CALL hook_vkCmdBeginDebugUtilsLabelEXT(VkCommandBuffer handle,
							     const VkDebugUtilsLabelEXT *label)
{
	struct device *device = device_of(handle);

	NEXT(device, vkCmdBeginDebugUtilsLabelEXT)(handle, label);
	add_edge(device, handle, label->pLabelName ? label->pLabelName : "");
}

VKAPI_ATTR void VKAPI_CALL hook_vkCmdEndDebugUtilsLabelEXT(VkCommandBuffer handle)
{
	struct device *device = device_of(handle);

	add_edge(device, handle, NULL);
	NEXT(device, vkCmdEndDebugUtilsLabelEXT)(handle);
}

VKAPI_ATTR void VKAPI_CALL hook_vkCmdExecuteCommands(VkCommandBuffer handle, uint32_t count,
						     const VkCommandBuffer *secondaries)
{
	struct commands *commands = find_commands(handle, false);

	for (uint32_t i = 0; commands && i < count; i++)
		label_edges_append_recorded(&commands->edges, secondaries[i]);
	NEXT(device_of(handle), vkCmdExecuteCommands)(handle, count, secondaries);
}

/* ---- Render passes, which decide whether a timestamp is allowed and how many queries it takes
 * ---- */

static void note_views(struct device *device, uint32_t mask)
{
	const uint32_t views = (uint32_t)__builtin_popcount(mask);

	for (uint32_t most = LOAD(device->most_views); views > most;)
		if (__atomic_compare_exchange_n(&device->most_views, &most, views, false,
						__ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
			break;
}

VKAPI_ATTR VkResult VKAPI_CALL hook_vkBeginCommandBuffer(VkCommandBuffer handle,
							 const VkCommandBufferBeginInfo *info)
{
	struct device *device = device_of(handle);
	struct commands *commands = find_commands(handle, false);

	if (commands) {
		commands->edges.count = commands->used = commands->stamps = commands->depth = 0;
		commands->block = &commands->blocks;
		commands->may_run_twice =
			info->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
		commands->pass = LOAD(device->suspends_passes) ? MAYBE_SUSPENDED : OUTSIDE_PASS;
	}
	if (commands && commands->is_secondary &&
	    info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT) {
		const VkCommandBufferInheritanceRenderingInfo *rendering =
			find_in_chain(info->pInheritanceInfo->pNext,
				      VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO);

		note_views(device, rendering ? rendering->viewMask : 0);
		commands->pass = IN_PASS;
	}
	return NEXT(device, vkBeginCommandBuffer)(handle, info);
}

VKAPI_ATTR VkResult VKAPI_CALL hook_vkCreateRenderPass(VkDevice handle,
						       const VkRenderPassCreateInfo *info,
						       const VkAllocationCallbacks *allocator,
						       VkRenderPass *made)
{
	const VkRenderPassMultiviewCreateInfo *views =
		find_in_chain(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
	struct device *device = device_of(handle);

	for (uint32_t i = 0; views && i < views->subpassCount; i++)
		note_views(device, views->pViewMasks[i]);
	return NEXT(device, vkCreateRenderPass)(handle, info, allocator, made);
}

static void enter_subpass(VkCommandBuffer handle, bool is_inline, enum pass_state after)
{
	struct commands *commands = find_commands(handle, false);

	if (commands) {
		commands->pass = is_inline ? IN_PASS : IN_PASS_OF_SECONDARIES;
		commands->after_pass = after;
	}
}

static void leave_pass(VkCommandBuffer handle)
{
	struct commands *commands = find_commands(handle, false);

	if (commands)
		commands->pass = commands->after_pass;
}

static void begin_rendering(VkCommandBuffer handle, const VkRenderingInfo *info)
{
	struct device *device = device_of(handle);

	if (info->flags & (VK_RENDERING_SUSPENDING_BIT | VK_RENDERING_RESUMING_BIT))
		STORE(device->suspends_passes, true);
	note_views(device, info->viewMask);
	enter_subpass(handle, !(info->flags & VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT),
		      info->flags & VK_RENDERING_SUSPENDING_BIT ? MAYBE_SUSPENDED : OUTSIDE_PASS);
}

#define ENTER(contents) \
	enter_subpass(handle, (contents) == VK_SUBPASS_CONTENTS_INLINE, OUTSIDE_PASS)

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists of parameters */
#define DEFINE_PASS_HOOK(name, action, arguments, ...)      \
	VKAPI_ATTR void VKAPI_CALL hook_##name(__VA_ARGS__) \
	{                                                   \
		action;                                     \
		NEXT(device_of(handle), name) arguments;    \
	}

/* These calls have a second name, from the extension that they came in. */
#define DEFINE_NEWER_HOOKS(suffix)                                                                \
	DEFINE_PASS_HOOK(vkCmdBeginRenderPass2##suffix, ENTER(begin->contents),                   \
			 (handle, info, begin), VkCommandBuffer handle,                           \
			 const VkRenderPassBeginInfo *info, const VkSubpassBeginInfo *begin)      \
	DEFINE_PASS_HOOK(vkCmdNextSubpass2##suffix, ENTER(begin->contents), (handle, begin, end), \
			 VkCommandBuffer handle, const VkSubpassBeginInfo *begin,                 \
			 const VkSubpassEndInfo *end)                                             \
	DEFINE_PASS_HOOK(vkCmdEndRenderPass2##suffix, leave_pass(handle), (handle, end),          \
			 VkCommandBuffer handle, const VkSubpassEndInfo *end)                     \
	DEFINE_PASS_HOOK(vkCmdBeginRendering##suffix, begin_rendering(handle, info),              \
			 (handle, info), VkCommandBuffer handle, const VkRenderingInfo *info)     \
	DEFINE_PASS_HOOK(vkCmdEndRendering##suffix, leave_pass(handle), (handle),                 \
			 VkCommandBuffer handle)                                                  \
	VKAPI_ATTR VkResult VKAPI_CALL hook_vkCreateRenderPass2##suffix(                          \
		VkDevice handle, const VkRenderPassCreateInfo2 *info,                             \
		const VkAllocationCallbacks *allocator, VkRenderPass *made)                       \
	{                                                                                         \
		struct device *device = device_of(handle);                                        \
                                                                                                  \
		for (uint32_t i = 0; i < info->subpassCount; i++)                                 \
			note_views(device, info->pSubpasses[i].viewMask);                         \
		return NEXT(device, vkCreateRenderPass2##suffix)(handle, info, allocator, made);  \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_PASS_HOOK(vkCmdBeginRenderPass, ENTER(contents), (handle, info, contents),
		 VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
		 VkSubpassContents contents)
DEFINE_PASS_HOOK(vkCmdNextSubpass, ENTER(contents), (handle, contents), VkCommandBuffer handle,
		 VkSubpassContents contents)
DEFINE_PASS_HOOK(vkCmdEndRenderPass, leave_pass(handle), (handle), VkCommandBuffer handle)
DEFINE_NEWER_HOOKS()
DEFINE_NEWER_HOOKS(KHR)
