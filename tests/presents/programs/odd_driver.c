/*
 * A Vulkan layer that makes lavapipe look like another driver. $ODDITY says how: "transfer" (its
 * queue can only copy), "bits" (its counter has 36 bits), "none" (it has no timestamps) or
 * "lost" (the device is, at the eleventh submit). With "quick" it drops dispatches, whose cost
 * in lavapipe varies by more than the benchmark has to measure.
 */
#include <stdlib.h>
#include <string.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>

/* With one driver below, these are the same for every instance and device. */
static VkInstance instance;
static PFN_vkGetInstanceProcAddr next_of_instance;
static PFN_vkGetDeviceProcAddr next_of_device;
static PFN_vkGetPhysicalDeviceQueueFamilyProperties next_list;
static PFN_vkQueueSubmit next_submit;

#define NEXT(name) ((PFN_##name)next_of_instance(instance, #name))

static int is_odd(const char *how)
{
	const char *oddity = getenv("ODDITY");

	return oddity && strcmp(oddity, how) == 0;
}

static void *find_link(const void *chain, VkStructureType type)
{
	const VkLayerInstanceCreateInfo *link = chain;

	while (link->sType != type || link->function != VK_LAYER_LINK_INFO)
		link = link->pNext;
	return (void *)link;
}

static VkResult create_instance(const VkInstanceCreateInfo *info,
				const VkAllocationCallbacks *allocator, VkInstance *made)
{
	VkLayerInstanceCreateInfo *link =
		find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
	VkResult result;

	next_of_instance = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	instance = NULL;
	result = NEXT(vkCreateInstance)(info, allocator, made);
	instance = *made;
	next_list = NEXT(vkGetPhysicalDeviceQueueFamilyProperties);
	return result;
}

static VkResult create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo *info,
			      const VkAllocationCallbacks *allocator, VkDevice *made)
{
	VkLayerDeviceCreateInfo *link =
		find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
	VkResult result;

	next_of_device = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	result = NEXT(vkCreateDevice)(gpu, info, allocator, made);
	next_submit = (PFN_vkQueueSubmit)next_of_device(*made, "vkQueueSubmit");
	return result;
}

static void alter(VkQueueFamilyProperties *family)
{
	if (is_odd("transfer"))
		family->queueFlags = VK_QUEUE_TRANSFER_BIT;
	family->timestampValidBits = is_odd("none") ? 0 : is_odd("bits") ? 36 : 64;
}

static void list_families(VkPhysicalDevice gpu, uint32_t *count, VkQueueFamilyProperties *families)
{
	next_list(gpu, count, families);
	if (families)
		alter(families);
}

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches, VkFence fence)
{
	static int submits;

	return is_odd("lost") && ++submits > 10 ? VK_ERROR_DEVICE_LOST
						: next_submit(queue, count, batches, fence);
}

static void drop_dispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z)
{
	(void)commands, (void)x, (void)y, (void)z;
}

PFN_vkVoidFunction odd_device_address(VkDevice device, const char *name);
PFN_vkVoidFunction odd_instance_address(VkInstance asked, const char *name);

PFN_vkVoidFunction odd_device_address(VkDevice device, const char *name)
{
	if (strcmp(name, "vkGetDeviceProcAddr") == 0)
		return (PFN_vkVoidFunction)odd_device_address;
	if (strcmp(name, "vkCmdDispatch") == 0 && is_odd("quick"))
		return (PFN_vkVoidFunction)drop_dispatch;
	return strcmp(name, "vkQueueSubmit") == 0 ? (PFN_vkVoidFunction)submit
						  : next_of_device(device, name);
}

PFN_vkVoidFunction odd_instance_address(VkInstance asked, const char *name)
{
	if (strcmp(name, "vkGetInstanceProcAddr") == 0)
		return (PFN_vkVoidFunction)odd_instance_address;
	if (strcmp(name, "vkCreateInstance") == 0)
		return (PFN_vkVoidFunction)create_instance;
	if (strcmp(name, "vkCreateDevice") == 0)
		return (PFN_vkVoidFunction)create_device;
	if (strcmp(name, "vkGetPhysicalDeviceQueueFamilyProperties") == 0)
		return (PFN_vkVoidFunction)list_families;
	return next_of_instance ? next_of_instance(asked, name) : NULL;
}
