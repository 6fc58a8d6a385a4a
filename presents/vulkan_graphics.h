/* What `--graphics` adds to the layer in vulkan.c. The library of `--presents` has none of it. */
#pragma once

#include <stdbool.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>

#define DEBUG_UTILS_CALLS 5

/* Of the next layer. Asked later than at the instance's creation, the loader gives the first's. */
struct instance_calls {
	PFN_vkEnumerateDeviceExtensionProperties list_extensions;
	PFN_vkGetPhysicalDeviceProperties get_properties;
	PFN_vkGetPhysicalDeviceMemoryProperties get_memory;
	PFN_vkGetPhysicalDeviceQueueFamilyProperties list_families;
	PFN_vkVoidFunction debug_utils[DEBUG_UTILS_CALLS]; /* in the order of enum call */
	bool has_debug_utils;
};

/* What a new device is made from. The functions are the next layer's. */
struct device_origin {
	VkPhysicalDevice gpu;
	PFN_vkGetDeviceProcAddr get_device_address;
	PFN_vkCreateDevice create;
	PFN_vkSetDeviceLoaderData set_loader_data; /* or NULL */
	const struct instance_calls *calls;
};

/* An instance shares this with its physical devices, and a device with its queues and buffers. */
static inline const void *key_of(const void *handle)
{
	return *(const void *const *)handle;
}

#ifdef PRESENTS_ONLY
#define graphics_create_instance(next, info, allocator, instance, calls) \
	((PFN_vkCreateInstance)(next)(NULL, "vkCreateInstance"))(info, allocator, instance)
#define graphics_create_device(origin, info, allocator, device) \
	(origin)->create((origin)->gpu, info, allocator, device)
#define graphics_destroy_device(device) (void)0
#define graphics_collect(queue) (void)0
#define graphics_hook(device, name, next) (next)
#else
/* These two also enable the extensions that timing needs. */
VkResult graphics_create_instance(PFN_vkGetInstanceProcAddr next, const VkInstanceCreateInfo *info,
				  const VkAllocationCallbacks *allocator, VkInstance *instance,
				  struct instance_calls *calls);
VkResult graphics_create_device(const struct device_origin *origin, const VkDeviceCreateInfo *info,
				const VkAllocationCallbacks *allocator, VkDevice *handle);
/* Call it before the next layer destroys the device. */
void graphics_destroy_device(VkDevice handle);
/* Reports the work that has ended on any queue of this one's device. It never waits. */
void graphics_collect(VkQueue queue);
/* Our function of that name, or else `next`. Without a device, it is the instance that is asked. */
PFN_vkVoidFunction graphics_hook(VkDevice handle, const char *name, PFN_vkVoidFunction next);
#endif
