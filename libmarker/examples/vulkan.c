/* Thirty frames of buffer work on the first Vulkan device, with GPU zones. It needs no window. */
#define _GNU_SOURCE 1

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <tracemark_vulkan.h>

#define FRAMES 30
#define MEGABYTE (UINT64_C(1) << 20)
#define HALF (8 * MEGABYTE) /* of the buffer */
#define CHECK(call) check(call, #call)

struct renderer {
	VkInstance instance;
	VkPhysicalDevice physical;
	VkDevice device;
	VkQueue queue; /* of family 0 */
	VkBuffer buffer;
	VkDeviceMemory memory;
	VkCommandPool pool;
	VkCommandBuffer commands;
	struct tracemark_vulkan *gpu;
};

static void check(VkResult result, const char *call)
{
	if (result < 0) {
		fprintf(stderr, "%s failed with %d\n", call, result);
		exit(1);
	}
}

static void open_device(struct renderer *r)
{
	const VkApplicationInfo application = { .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
						.apiVersion = VK_API_VERSION_1_2 };
	const VkInstanceCreateInfo instance = { .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
						.pApplicationInfo = &application };
	const float priority = 1;
	const VkDeviceQueueCreateInfo queue = { .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
						.queueCount = 1,
						.pQueuePriorities = &priority };
	/* tracemark_vulkan.h needs this feature and this extension. */
	const VkPhysicalDeviceHostQueryResetFeatures reset = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES,
		.hostQueryReset = VK_TRUE,
	};
	const char *extension = VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME;
	const VkDeviceCreateInfo device = { .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
					    .pNext = &reset,
					    .queueCreateInfoCount = 1,
					    .pQueueCreateInfos = &queue,
					    .enabledExtensionCount = 1,
					    .ppEnabledExtensionNames = &extension };
	uint32_t count = 1;

	CHECK(vkCreateInstance(&instance, NULL, &r->instance));
	CHECK(vkEnumeratePhysicalDevices(r->instance, &count, &r->physical));
	check(count ? VK_SUCCESS : VK_ERROR_INITIALIZATION_FAILED, "finding a device");
	CHECK(vkCreateDevice(r->physical, &device, NULL, &r->device));
	vkGetDeviceQueue(r->device, 0, 0, &r->queue);
	r->gpu = TRACEMARK_VULKAN_CREATE("graphics", vkGetInstanceProcAddr, r->instance,
					 r->physical, r->device, 0);
}

static void create_buffer(struct renderer *r)
{
	const VkBufferCreateInfo buffer = { .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
					    .size = 2 * HALF,
					    .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
						     VK_BUFFER_USAGE_TRANSFER_DST_BIT };
	VkMemoryAllocateInfo memory = { .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO };
	VkMemoryRequirements needs;

	CHECK(vkCreateBuffer(r->device, &buffer, NULL, &r->buffer));
	vkGetBufferMemoryRequirements(r->device, r->buffer, &needs);
	memory.allocationSize = needs.size;
	memory.memoryTypeIndex = (uint32_t)__builtin_ctz(needs.memoryTypeBits);
	CHECK(vkAllocateMemory(r->device, &memory, NULL, &r->memory));
	CHECK(vkBindBufferMemory(r->device, r->buffer, r->memory, 0));
}

static void create_commands(struct renderer *r)
{
	const VkCommandPoolCreateInfo pool = { .sType =
						       VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO };
	VkCommandBufferAllocateInfo commands = {
		.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
		.commandBufferCount = 1,
	};

	CHECK(vkCreateCommandPool(r->device, &pool, NULL, &r->pool));
	commands.commandPool = r->pool;
	CHECK(vkAllocateCommandBuffers(r->device, &commands, &r->commands));
}

static void record_passes(const struct renderer *r, uint32_t frame)
{
	const VkMemoryBarrier filled = { .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
					 .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
					 .dstAccessMask = VK_ACCESS_TRANSFER_READ_BIT };
	struct tracemark_vulkan_zone *copy;

	TRACEMARK_VULKAN_ZONE(r->gpu, r->commands, "passes");
	{
		TRACEMARK_VULKAN_ZONE(r->gpu, r->commands, "fill");
		vkCmdFillBuffer(r->commands, r->buffer, 0, HALF, frame);
	}
	vkCmdPipelineBarrier(r->commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
			     VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 1, &filled, 0, NULL, 0, NULL);

	copy = TRACEMARK_VULKAN_BEGIN(r->gpu, r->commands, "copy");
	vkCmdCopyBuffer(r->commands, r->buffer, r->buffer, 1, &(VkBufferCopy){ 0, HALF, HALF });
	TRACEMARK_VULKAN_END(copy, r->commands);
}

static void draw(const struct renderer *r, uint32_t frame)
{
	const VkCommandBufferBeginInfo begin = {
		.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
		.flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
	};
	const VkSubmitInfo submit = { .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
				      .commandBufferCount = 1,
				      .pCommandBuffers = &r->commands };

	CHECK(vkResetCommandPool(r->device, r->pool, 0));
	CHECK(vkBeginCommandBuffer(r->commands, &begin));
	record_passes(r, frame);
	CHECK(vkEndCommandBuffer(r->commands));

	TRACEMARK_BEGIN("submit and wait");
	CHECK(vkQueueSubmit(r->queue, 1, &submit, VK_NULL_HANDLE));
	TRACEMARK_VULKAN_COLLECT(r->gpu); /* what has not run yet stays for the next time */
	CHECK(vkQueueWaitIdle(r->queue));
	TRACEMARK_END();
}

int main(void)
{
	struct renderer r = { 0 };

	open_device(&r);
	create_buffer(&r);
	create_commands(&r);
	for (uint32_t frame = 0; frame < FRAMES; frame++) {
		draw(&r, frame);
		usleep(5000);
		TRACEMARK_FRAME();
	}

	TRACEMARK_VULKAN_DESTROY(r.gpu);
	vkDestroyCommandPool(r.device, r.pool, NULL);
	vkDestroyBuffer(r.device, r.buffer, NULL);
	vkFreeMemory(r.device, r.memory, NULL);
	vkDestroyDevice(r.device, NULL);
	vkDestroyInstance(r.instance, NULL);
	return 0;
}
