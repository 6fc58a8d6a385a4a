/* Every macro of TracyVulkan.hpp. The argument is "plain", "calibrated" or "host". */
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#include <tracy/TracyVulkan.hpp>

#define FIND(name) reinterpret_cast<PFN_##name>(vkGetInstanceProcAddr(instance, #name))

static VkInstance instance;
static VkPhysicalDevice physical;
static VkDevice device;
static VkQueue queue;
static VkCommandPool pool;
static VkCommandBuffer commands;

static void check(VkResult result)
{
	if (result < 0)
		exit(1);
}

static void open_device(bool has_extras)
{
	const char *const extension = VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME;
	const float priority = 1;
	VkApplicationInfo application = { VK_STRUCTURE_TYPE_APPLICATION_INFO };
	VkInstanceCreateInfo instance_info = { VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO };
	VkDeviceQueueCreateInfo queue_info = { VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO };
	VkPhysicalDeviceHostQueryResetFeatures reset = {
		VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES, nullptr, has_extras
	};
	VkDeviceCreateInfo device_info = { VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &reset };
	VkCommandPoolCreateInfo pool_info = { VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
					      VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT };
	VkCommandBufferAllocateInfo commands_info = {
		VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO
	};
	uint32_t count = 1;

	application.apiVersion = VK_API_VERSION_1_2;
	instance_info.pApplicationInfo = &application;
	check(vkCreateInstance(&instance_info, nullptr, &instance));
	check(vkEnumeratePhysicalDevices(instance, &count, &physical));
	queue_info.queueCount = 1;
	queue_info.pQueuePriorities = &priority;
	device_info.queueCreateInfoCount = 1;
	device_info.pQueueCreateInfos = &queue_info;
	device_info.enabledExtensionCount = has_extras;
	device_info.ppEnabledExtensionNames = &extension;
	check(vkCreateDevice(physical, &device_info, nullptr, &device));
	vkGetDeviceQueue(device, 0, 0, &queue);
	check(vkCreateCommandPool(device, &pool_info, nullptr, &pool));
	commands_info.commandPool = pool;
	commands_info.commandBufferCount = 1;
	check(vkAllocateCommandBuffers(device, &commands_info, &commands));
}

static TracyVkCtx create_context(const char *kind)
{
	if (!strcmp(kind, "plain"))
		return TracyVkContext(physical, device, queue, commands);
	if (!strcmp(kind, "calibrated"))
		return TracyVkContextCalibrated(
			physical, device, queue, commands,
			FIND(vkGetPhysicalDeviceCalibrateableTimeDomainsEXT),
			FIND(vkGetCalibratedTimestampsEXT));
	return TracyVkContextHostCalibrated(physical, device, FIND(vkResetQueryPool),
					    FIND(vkGetPhysicalDeviceCalibrateableTimeDomainsEXT),
					    FIND(vkGetCalibratedTimestampsEXT));
}

static void add_zones(TracyVkCtx gpu)
{
	TracyVkZone(gpu, commands, "outer");
	TracyVkNamedZone(gpu, off, commands, "off", false);
	{
		TracyVkZoneC(gpu, commands, "inner", 0x111111);
	}
	{
		TracyVkZoneS(gpu, commands, "inner", 8);
	}
	{
		TracyVkZoneCS(gpu, commands, "inner", 0x111111, 8);
	}
	TracyVkNamedZoneC(gpu, a, commands, "inner", 0x111111, true);
	TracyVkNamedZoneS(gpu, b, commands, "inner", 8, true);
	TracyVkNamedZoneCS(gpu, c, commands, "inner", 0x111111, 8, true);
	TracyVkZoneTransient(gpu, d, commands, "inner", true);
	TracyVkZoneTransientS(gpu, e, commands, "inner", 8, true);
}

int main(int, char **argv)
{
	const VkCommandBufferBeginInfo begin = { VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO };
	VkSubmitInfo submit = { VK_STRUCTURE_TYPE_SUBMIT_INFO };

	open_device(strcmp(argv[1], "plain") != 0);
	const TracyVkCtx gpu = create_context(argv[1]);
	TracyVkContextName(gpu, "graphics", 8);
	submit.commandBufferCount = 1;
	submit.pCommandBuffers = &commands;
	/* More zones than there are queries, so that each is used again. */
	for (int frame = 0; frame < 30; frame++) {
		ZoneScopedN("frame");
		check(vkBeginCommandBuffer(commands, &begin));
		for (int i = 0; i < 10; i++)
			add_zones(gpu);
		if (!strcmp(argv[1], "host")) {
			TracyVkCollectHost(gpu);
		} else {
			TracyVkCollect(gpu, commands);
		}
		check(vkEndCommandBuffer(commands));
		check(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
		check(vkQueueWaitIdle(queue));
	}
	TracyVkDestroy(gpu);
	vkDestroyCommandPool(device, pool, nullptr);
	vkDestroyDevice(device, nullptr);
	vkDestroyInstance(instance, nullptr);
}
