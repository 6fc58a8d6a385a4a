/*
 * A Vulkan game without a window, whose picture is a buffer. It prints a hash of that.
 * Usage: vulkan_game hitches|reuse|copies|bench, beside small.spv and large.spv from work.comp.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <vulkan/vulkan.h>

#include "libmarker/tracemark.h"

#define CHECK(call) ((call) == VK_SUCCESS ? (void)0 : exit(__LINE__ % 200 + 10))
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define FIND(game, name) ((PFN_##name)vkGetInstanceProcAddr((game)->instance, #name))
#define PIXELS 4096
#define BUFFERS 12

struct game {
	VkInstance instance;
	VkDevice device;
	VkQueue queue;
	VkBuffer buffer;
	VkDeviceMemory memory;
	uint32_t *pixels;
	VkCommandPool pool;
	VkCommandBuffer commands[BUFFERS], secondary;
	VkFence fence;
	VkQueryPool queries;
	VkDescriptorSetLayout set_layout;
	VkDescriptorPool sets;
	VkDescriptorSet set;
	VkPipelineLayout layout;
	VkPipeline pipeline;
	PFN_vkCmdBeginDebugUtilsLabelEXT begin_label;
	PFN_vkCmdEndDebugUtilsLabelEXT end_label;
};

static void open_device(struct game *game)
{
	/* Being const, these lie in read-only memory. */
	static const VkPhysicalDeviceVulkan13Features newer = {
		TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES), .synchronization2 = VK_TRUE,
		.dynamicRendering = VK_TRUE, .maintenance4 = VK_TRUE
	};
	static const VkPhysicalDeviceVulkan12Features older = {
		TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), .pNext = (void *)&newer,
		.timelineSemaphore = VK_TRUE
	};
	static const VkPhysicalDeviceVulkan11Features oldest = {
		TYPE(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES), .pNext = (void *)&older,
		.multiview = VK_TRUE
	};
	const VkApplicationInfo application = { TYPE(APPLICATION_INFO),
						.apiVersion = VK_API_VERSION_1_3 };
	const char *extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
	const VkDeviceQueueCreateInfo queue = { TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1,
						.pQueuePriorities = &(float){ 1 } };
	VkPhysicalDevice gpu;

	CHECK(vkCreateInstance(&(VkInstanceCreateInfo){ TYPE(INSTANCE_CREATE_INFO),
							.pApplicationInfo = &application,
							.enabledExtensionCount = 1,
							.ppEnabledExtensionNames = &extension },
			       NULL, &game->instance));
	CHECK(vkEnumeratePhysicalDevices(game->instance, &(uint32_t){ 1 }, &gpu));
	CHECK(vkCreateDevice(gpu,
			     &(VkDeviceCreateInfo){ TYPE(DEVICE_CREATE_INFO), .pNext = &oldest,
						    .queueCreateInfoCount = 1,
						    .pQueueCreateInfos = &queue },
			     NULL, &game->device));
	vkGetDeviceQueue(game->device, 0, 0, &game->queue);
	game->begin_label = FIND(game, vkCmdBeginDebugUtilsLabelEXT);
	game->end_label = FIND(game, vkCmdEndDebugUtilsLabelEXT);
}

static VkPipeline make_pipeline(const struct game *game, const char *path, const char *name)
{
	static uint32_t code[1 << 20];
	FILE *file = fopen(path, "rb");
	const size_t size = file ? fread(code, 1, sizeof(code), file) : 0;
	VkComputePipelineCreateInfo info = { TYPE(COMPUTE_PIPELINE_CREATE_INFO),
					     .stage = { TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO),
							.stage = VK_SHADER_STAGE_COMPUTE_BIT,
							.pName = "main" },
					     .layout = game->layout };
	VkPipeline pipeline;

	CHECK(size ? fclose(file) : 1);
	CHECK(vkCreateShaderModule(game->device,
				   &(VkShaderModuleCreateInfo){ TYPE(SHADER_MODULE_CREATE_INFO),
								.codeSize = size, .pCode = code },
				   NULL, &info.stage.module));
	CHECK(vkCreateComputePipelines(game->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
	CHECK(FIND(game, vkSetDebugUtilsObjectNameEXT)(
		game->device, &(VkDebugUtilsObjectNameInfoEXT){
				      TYPE(DEBUG_UTILS_OBJECT_NAME_INFO_EXT),
				      .objectType = VK_OBJECT_TYPE_PIPELINE,
				      .objectHandle = (uint64_t)pipeline, .pObjectName = name }));
	vkDestroyShaderModule(game->device, info.stage.module, NULL);
	return pipeline;
}

static void make_picture(struct game *game)
{
	const VkDeviceSize size = sizeof(*game->pixels) * 2 * PIXELS;
	const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
	const VkDescriptorSetLayoutBinding binding = { 0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT,
						       NULL };
	VkDevice device = game->device;

	CHECK(vkCreateBuffer(device,
			     &(VkBufferCreateInfo){ TYPE(BUFFER_CREATE_INFO), .size = size,
						    .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
							     VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
							     VK_BUFFER_USAGE_TRANSFER_DST_BIT },
			     NULL, &game->buffer));
	CHECK(vkAllocateMemory(
		device,
		&(VkMemoryAllocateInfo){ TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = size }, NULL,
		&game->memory));
	CHECK(vkBindBufferMemory(device, game->buffer, game->memory, 0));
	CHECK(vkMapMemory(device, game->memory, 0, size, 0, (void **)&game->pixels));
	for (uint32_t i = 0; i < 2 * PIXELS; i++)
		game->pixels[i] = i;
	CHECK(vkCreateDescriptorSetLayout(
		device,
		&(VkDescriptorSetLayoutCreateInfo){ TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO),
						    .bindingCount = 1, .pBindings = &binding },
		NULL, &game->set_layout));
	CHECK(vkCreateDescriptorPool(
		device,
		&(VkDescriptorPoolCreateInfo){ TYPE(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = 1,
					       .poolSizeCount = 1,
					       .pPoolSizes = &(VkDescriptorPoolSize){ type, 1 } },
		NULL, &game->sets));
	CHECK(vkAllocateDescriptorSets(
		device,
		&(VkDescriptorSetAllocateInfo){
			TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), .descriptorPool = game->sets,
			.descriptorSetCount = 1, .pSetLayouts = &game->set_layout },
		&game->set));
	vkUpdateDescriptorSets(
		device, 1,
		&(VkWriteDescriptorSet){
			TYPE(WRITE_DESCRIPTOR_SET), .dstSet = game->set, .descriptorCount = 1,
			.descriptorType = type,
			.pBufferInfo = &(VkDescriptorBufferInfo){ game->buffer, 0, size } },
		0, NULL);
}

static void start(struct game *game)
{
	VkCommandBufferAllocateInfo buffers = { TYPE(COMMAND_BUFFER_ALLOCATE_INFO),
						.commandBufferCount = BUFFERS };

	open_device(game);
	make_picture(game);
	CHECK(vkCreatePipelineLayout(
		game->device,
		&(VkPipelineLayoutCreateInfo){
			TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1,
			.pSetLayouts = &game->set_layout, .pushConstantRangeCount = 1,
			.pPushConstantRanges =
				&(VkPushConstantRange){ VK_SHADER_STAGE_COMPUTE_BIT, 0, 4 } },
		NULL, &game->layout));
	game->pipeline = make_pipeline(game, "small.spv", "ground");
	CHECK(vkCreateCommandPool(
		game->device,
		&(VkCommandPoolCreateInfo){
			TYPE(COMMAND_POOL_CREATE_INFO),
			.flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT },
		NULL, &game->pool));
	buffers.commandPool = game->pool;
	CHECK(vkAllocateCommandBuffers(game->device, &buffers, game->commands));
	buffers.level = VK_COMMAND_BUFFER_LEVEL_SECONDARY;
	buffers.commandBufferCount = 1;
	CHECK(vkAllocateCommandBuffers(game->device, &buffers, &game->secondary));
	CHECK(vkCreateFence(game->device, &(VkFenceCreateInfo){ TYPE(FENCE_CREATE_INFO) }, NULL,
			    &game->fence));
	CHECK(vkCreateQueryPool(game->device,
				&(VkQueryPoolCreateInfo){ TYPE(QUERY_POOL_CREATE_INFO),
							  .queryType = VK_QUERY_TYPE_TIMESTAMP,
							  .queryCount = 2 },
				NULL, &game->queries));
}

static void finish(struct game *game)
{
	VkDevice device = game->device;
	uint32_t hash = 0;

	CHECK(vkDeviceWaitIdle(device));
	for (size_t i = 0; i < PIXELS; i++)
		hash = hash * 31 + game->pixels[i];
	printf("picture %08" PRIx32 "\n", hash);
	vkDestroyQueryPool(device, game->queries, NULL);
	vkDestroyFence(device, game->fence, NULL);
	vkDestroyCommandPool(device, game->pool, NULL);
	vkDestroyPipeline(device, game->pipeline, NULL);
	vkDestroyPipelineLayout(device, game->layout, NULL);
	vkDestroyDescriptorPool(device, game->sets, NULL);
	vkDestroyDescriptorSetLayout(device, game->set_layout, NULL);
	vkDestroyBuffer(device, game->buffer, NULL);
	vkFreeMemory(device, game->memory, NULL);
	vkDestroyDevice(device, NULL);
	vkDestroyInstance(game->instance, NULL);
}

static VkCommandBuffer begin(VkCommandBuffer commands, VkCommandBufferUsageFlags flags)
{
	const VkCommandBufferInheritanceInfo nothing = { TYPE(COMMAND_BUFFER_INHERITANCE_INFO) };

	CHECK(vkBeginCommandBuffer(commands,
				   &(VkCommandBufferBeginInfo){ TYPE(COMMAND_BUFFER_BEGIN_INFO),
								.flags = flags,
								.pInheritanceInfo = &nothing }));
	return commands;
}

static void label(const struct game *game, VkCommandBuffer commands, const char *name)
{
	game->begin_label(commands, &(VkDebugUtilsLabelEXT){ TYPE(DEBUG_UTILS_LABEL_EXT),
							     .pLabelName = name });
}

static void barrier(VkCommandBuffer commands)
{
	const VkMemoryBarrier all = { TYPE(MEMORY_BARRIER),
				      .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
				      .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT |
						       VK_ACCESS_MEMORY_WRITE_BIT };

	vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
			     VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1, &all, 0, NULL, 0, NULL);
}

static void bind_work(const struct game *game, VkCommandBuffer commands, uint32_t rounds)
{
	vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, game->pipeline);
	vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, game->layout, 0, 1,
				&game->set, 0, NULL);
	vkCmdPushConstants(commands, game->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, 4, &rounds);
}

static void pass(const struct game *game, VkCommandBuffer commands, const char *name,
		 uint32_t rounds)
{
	label(game, commands, name);
	bind_work(game, commands, rounds);
	vkCmdDispatch(commands, PIXELS / 64, 1, 1);
	barrier(commands);
	game->end_label(commands);
}

static VkResult submit(const struct game *game, const VkCommandBuffer *commands, uint32_t count,
		       VkFence fence)
{
	return vkQueueSubmit(game->queue, 1,
			     &(VkSubmitInfo){ TYPE(SUBMIT_INFO), .commandBufferCount = count,
					      .pCommandBuffers = commands },
			     fence);
}

static void await_fence(const struct game *game)
{
	CHECK(vkWaitForFences(game->device, 1, &game->fence, VK_TRUE, UINT64_MAX));
	CHECK(vkResetFences(game->device, 1, &game->fence));
}

/* Frame 10 compiles a pipeline, and frame 20 has a long pass. It prints its own GPU times. */
static void play_hitches(struct game *game)
{
	const VkPipelineStageFlagBits stage = VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT;

	for (int frame = -1; frame < 30; frame++) {
		VkCommandBuffer commands = begin(game->commands[0], 0);
		uint64_t ticks[2];

		if (frame == 10)
			vkDestroyPipeline(game->device, make_pipeline(game, "large.spv", "water"),
					  NULL);
		vkCmdResetQueryPool(commands, game->queries, 0, 2);
		vkCmdWriteTimestamp(commands, stage, game->queries, 0);
		label(game, commands, "scene");
		pass(game, commands, "shadows", frame == 20 ? 6000 : 50);
		pass(game, commands, "lighting", 250);
		game->end_label(commands);
		vkCmdWriteTimestamp(commands, stage, game->queries, 1);
		CHECK(vkEndCommandBuffer(commands));
		CHECK(submit(game, &commands, 1, game->fence));
		await_fence(game);
		CHECK(vkGetQueryPoolResults(game->device, game->queries, 0, 2, sizeof(ticks), ticks,
					    sizeof(*ticks),
					    VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
		if (frame >= 0)
			printf("gpu %" PRIu64 "\n", ticks[1] - ticks[0]);
		TRACEMARK_FRAME();
	}
}

static void record_odd_labels(const struct game *game)
{
	const VkRenderingInfo views = { TYPE(RENDERING_INFO), .renderArea.extent = { 8, 8 },
					.viewMask = 7 };
	VkCommandBuffer first = begin(game->commands[0], 0), second = begin(game->commands[1], 0),
			twice = begin(game->commands[2],
				      VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);

	pass(game, begin(game->secondary, 0), "secondary", 1);
	CHECK(vkEndCommandBuffer(game->secondary));
	label(game, first, "across");
	vkCmdExecuteCommands(first, 1, &game->secondary);
	vkCmdBeginRendering(second, &views);
	label(game, second, "views");
	game->end_label(second);
	vkCmdEndRendering(second);
	game->end_label(second);
	pass(game, twice, "twice", 1);
	for (size_t i = 0; i < 3; i++)
		CHECK(vkEndCommandBuffer(game->commands[i]));
}

/* Each of 40 frames has four batches, which all wait until the last has been submitted. */
static void play_reuse(struct game *game)
{
	const VkSemaphoreTypeCreateInfo type = { TYPE(SEMAPHORE_TYPE_CREATE_INFO),
						 .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE };
	const VkCommandBuffer twice[] = { game->commands[2], game->commands[2] };
	VkSemaphore gate;

	CHECK(vkCreateSemaphore(
		game->device,
		&(VkSemaphoreCreateInfo){ TYPE(SEMAPHORE_CREATE_INFO), .pNext = &type }, NULL,
		&gate));
	record_odd_labels(game);
	for (uint64_t frame = 1; frame <= 40; frame++) {
		const VkSemaphoreSubmitInfo wait = { TYPE(SEMAPHORE_SUBMIT_INFO), .semaphore = gate,
						     .value = frame,
						     .stageMask =
							     VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT };
		VkCommandBufferSubmitInfo buffers[2];
		VkSubmitInfo2 batches[2];

		for (size_t i = 0; i < 2; i++) {
			buffers[i] =
				(VkCommandBufferSubmitInfo){ TYPE(COMMAND_BUFFER_SUBMIT_INFO),
							     .commandBuffer = game->commands[i] };
			batches[i] =
				(VkSubmitInfo2){ TYPE(SUBMIT_INFO_2), .waitSemaphoreInfoCount = 1,
						 .pWaitSemaphoreInfos = &wait,
						 .commandBufferInfoCount = 1,
						 .pCommandBufferInfos = &buffers[i] };
		}
		TRACEMARK_FRAME();
		FIND(game, vkQueueBeginDebugUtilsLabelEXT)
		(game->queue,
		 &(VkDebugUtilsLabelEXT){ TYPE(DEBUG_UTILS_LABEL_EXT), .pLabelName = "queue" });
		CHECK(vkQueueSubmit2(game->queue, 2, batches, VK_NULL_HANDLE));
		CHECK(submit(game, twice, 2, VK_NULL_HANDLE));
		CHECK(submit(game, twice, 1, game->fence));
		FIND(game, vkQueueEndDebugUtilsLabelEXT)(game->queue);
		CHECK(vkSignalSemaphore(game->device, &(VkSemaphoreSignalInfo){
							      TYPE(SEMAPHORE_SIGNAL_INFO),
							      .semaphore = gate, .value = frame }));
		await_fence(game);
	}
	vkDestroySemaphore(game->device, gate, NULL);
}

/* Any queue can run these 60 submissions, which take turns between two devices. */
static void play_copies(struct game *game)
{
	struct game other, *games[] = { game, &other };

	start(&other);
	for (size_t i = 0; i < 2; i++) {
		vkCmdCopyBuffer(begin(games[i]->commands[0], 0), games[i]->buffer, games[i]->buffer,
				1, &(VkBufferCopy){ sizeof(uint32_t) * PIXELS, 0, 64 });
		CHECK(vkEndCommandBuffer(games[i]->commands[0]));
	}
	for (size_t i = 0; i < 60; i++) {
		const VkResult result =
			submit(games[i % 2], games[i % 2]->commands, 1, games[i % 2]->fence);

		if (result == VK_ERROR_DEVICE_LOST) {
			puts("lost");
			break;
		}
		CHECK(result);
		await_fence(games[i % 2]);
	}
	finish(&other);
}

static double cpu_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* Prints the thread's CPU time for each frame of ten submits and 2,000 empty dispatches. */
static void play_bench(struct game *game)
{
	for (int frame = 0; frame < 300; frame++) {
		const double before = cpu_us();

		for (size_t i = 0; i < 10; i++) {
			bind_work(game, begin(game->commands[i], 0), 0);
			for (int draw = 0; draw < 200; draw++)
				vkCmdDispatch(game->commands[i], 0, 0, 0);
			CHECK(vkEndCommandBuffer(game->commands[i]));
			CHECK(submit(game, &game->commands[i], 1,
				     i == 9 ? game->fence : VK_NULL_HANDLE));
		}
		await_fence(game);
		printf("cpu %.1f\n", cpu_us() - before);
	}
}

int main(int argc, char **argv)
{
	struct game game;

	if (argc != 2)
		return 2;
	start(&game);
	if (strcmp(argv[1], "hitches") == 0)
		play_hitches(&game);
	else if (strcmp(argv[1], "reuse") == 0)
		play_reuse(&game);
	else if (strcmp(argv[1], "copies") == 0)
		play_copies(&game);
	else
		play_bench(&game);
	finish(&game);
	return 0;
}
