/* What `--graphics` adds to the layer in vulkan.c. The library of `--presents` has none of it. */
#pragma once

#include <stdbool.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>

/* What a new device is made from. The functions are the next layer's. */
struct device_origin {
	VkInstance instance;
	VkPhysicalDevice gpu;
	PFN_vkGetInstanceProcAddr get_instance_address;
	PFN_vkGetDeviceProcAddr get_device_address;
	PFN_vkCreateDevice create;
	PFN_vkSetDeviceLoaderData set_loader_data; /* or NULL */
	bool has_debug_utils;
};

/* An instance shares this with its physical devices, and a device with its queues and buffers. */
static inline const void *key_of(const void *handle)
{
	return *(const void *const *)handle;
}

#ifdef PRESENTS_ONLY
#define graphics_create_instance(create, info, allocator, instance, has_debug_utils) \
	(create)(info, allocator, instance)
#define graphics_create_device(origin, info, allocator, device) \
	(origin)->create((origin)->gpu, info, allocator, device)
#define graphics_destroy_device(device) (void)0
#define graphics_collect(queue) (void)0
#define graphics_hook(device, name, next) (next)
#else
/* These two also enable the extensions that timing needs. */
VkResult graphics_create_instance(PFN_vkCreateInstance create, const VkInstanceCreateInfo *info,
				  const VkAllocationCallbacks *allocator, VkInstance *instance,
				  bool *has_debug_utils);
VkResult graphics_create_device(const struct device_origin *origin, const VkDeviceCreateInfo *info,
				const VkAllocationCallbacks *allocator, VkDevice *handle);
/* Call it before the next layer destroys the device. */
void graphics_destroy_device(VkDevice handle);
/* Reports the work that has ended on any queue of this one's device. It never waits. */
void graphics_collect(VkQueue queue);
/* Our function of that name, or else `next`. Without a device, it is the instance that is asked. */
PFN_vkVoidFunction graphics_hook(VkDevice handle, const char *name, PFN_vkVoidFunction next);
#endif
