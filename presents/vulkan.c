/*
 * A Vulkan layer. Only a layer sees every present: vkGetDeviceProcAddr() hands out the driver's
 * own function, which neither the loader's symbols nor a probe on them would be part of.
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "presents/mark.h"
#include "presents/vulkan_graphics.h"

#define INTERFACE_VERSION 2

/* What the next layer offers for one instance or device. */
struct link {
	struct link *older;
	const void *key;
	VkInstance instance;
	struct instance_calls calls;
	PFN_vkGetInstanceProcAddr get_instance_address;
	PFN_vkDestroyInstance destroy_instance;
	PFN_vkGetDeviceProcAddr get_device_address;
	PFN_vkDestroyDevice destroy_device;
	PFN_vkCreateSwapchainKHR create_swapchain;
	PFN_vkDestroySwapchainKHR destroy_swapchain;
	PFN_vkQueuePresentKHR present;
};

/* A window keeps its surface when a resize replaces its swap chain, and so its frames go on. */
struct swapchain {
	struct swapchain *older;
	const void *key; /* of its device */
	VkSwapchainKHR handle;
	VkSurfaceKHR surface;
};

static struct link *newest;
static struct swapchain *newest_swapchain;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void add_link(struct link *link, const void *handle)
{
	link->key = key_of(handle);
	pthread_mutex_lock(&lock);
	link->older = newest;
	newest = link;
	pthread_mutex_unlock(&lock);
}

/* The loader passes only handles that were created through us. */
static struct link find_link(const void *handle, bool removes)
{
	struct link **place = &newest, *link, found;

	pthread_mutex_lock(&lock);
	while ((*place)->key != key_of(handle))
		place = &(*place)->older;
	link = *place;
	found = *link;
	if (removes) {
		*place = link->older;
		free(link);
	}
	pthread_mutex_unlock(&lock);
	return found;
}

/* What the loader adds, such as the list of the layers below us, which each shortens in place. */
static void *find_chain(const void *extensions, VkStructureType type, VkLayerFunction function)
{
	union {
		const VkLayerInstanceCreateInfo *info; /* a device's begins alike */
		void *writable;
	} chain = { extensions };

	while (chain.info && (chain.info->sType != type || chain.info->function != function))
		chain.info = chain.info->pNext;
	return chain.writable;
}

static VKAPI_ATTR VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo *info,
						      const VkAllocationCallbacks *allocator,
						      VkInstance *instance)
{
	VkLayerInstanceCreateInfo *chain = find_chain(
		info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);
	struct link *link = chain ? calloc(1, sizeof(*link)) : NULL;
	PFN_vkGetInstanceProcAddr next;
	VkResult result;

	if (!link)
		return VK_ERROR_INITIALIZATION_FAILED;
	next = chain->u.pLayerInfo->pfnNextGetInstanceProcAddr;
	chain->u.pLayerInfo = chain->u.pLayerInfo->pNext;
	result = graphics_create_instance(next, info, allocator, instance, &link->calls);
	if (result != VK_SUCCESS) {
		free(link);
		return result;
	}
	link->instance = *instance;
	link->get_instance_address = next;
	link->destroy_instance = (PFN_vkDestroyInstance)next(*instance, "vkDestroyInstance");
	add_link(link, *instance);
	return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL create_device(VkPhysicalDevice gpu,
						    const VkDeviceCreateInfo *info,
						    const VkAllocationCallbacks *allocator,
						    VkDevice *device)
{
	const VkStructureType type = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO;
	VkLayerDeviceCreateInfo *chain = find_chain(info->pNext, type, VK_LAYER_LINK_INFO);
	const VkLayerDeviceCreateInfo *data =
		find_chain(info->pNext, type, VK_LOADER_DATA_CALLBACK);
	const struct link parent = find_link(gpu, false);
	struct link *link = chain ? calloc(1, sizeof(*link)) : NULL;
	PFN_vkGetDeviceProcAddr next;
	struct device_origin origin;
	VkResult result;

	if (!link)
		return VK_ERROR_INITIALIZATION_FAILED;
	next = chain->u.pLayerInfo->pfnNextGetDeviceProcAddr;
	origin = (struct device_origin){
		.gpu = gpu,
		.get_device_address = next,
		.set_loader_data = data ? data->u.pfnSetDeviceLoaderData : NULL,
		.calls = &parent.calls,
	};
	origin.create = (PFN_vkCreateDevice)chain->u.pLayerInfo->pfnNextGetInstanceProcAddr(
		parent.instance, "vkCreateDevice");
	chain->u.pLayerInfo = chain->u.pLayerInfo->pNext;
	result = graphics_create_device(&origin, info, allocator, device);
	if (result != VK_SUCCESS) {
		free(link);
		return result;
	}
	link->get_device_address = next;
	link->destroy_device = (PFN_vkDestroyDevice)next(*device, "vkDestroyDevice");
	link->create_swapchain = (PFN_vkCreateSwapchainKHR)next(*device, "vkCreateSwapchainKHR");
	link->destroy_swapchain = (PFN_vkDestroySwapchainKHR)next(*device, "vkDestroySwapchainKHR");
	link->present = (PFN_vkQueuePresentKHR)next(*device, "vkQueuePresentKHR");
	add_link(link, *device);
	return result;
}

static VKAPI_ATTR void VKAPI_CALL destroy_instance(VkInstance instance,
						   const VkAllocationCallbacks *allocator)
{
	if (instance)
		find_link(instance, true).destroy_instance(instance, allocator);
}

static VKAPI_ATTR void VKAPI_CALL destroy_device(VkDevice device,
						 const VkAllocationCallbacks *allocator)
{
	if (!device)
		return;
	graphics_destroy_device(device);
	find_link(device, true).destroy_device(device, allocator);
}

/* Call it with the lock. What it points to is NULL if there is none. */
static struct swapchain **find_swapchain(const void *key, VkSwapchainKHR handle)
{
	struct swapchain **place = &newest_swapchain;

	while (*place && ((*place)->key != key || (*place)->handle != handle))
		place = &(*place)->older;
	return place;
}

static VKAPI_ATTR VkResult VKAPI_CALL create_swapchain(VkDevice device,
						       const VkSwapchainCreateInfoKHR *info,
						       const VkAllocationCallbacks *allocator,
						       VkSwapchainKHR *handle)
{
	const VkResult result =
		find_link(device, false).create_swapchain(device, info, allocator, handle);
	struct swapchain *swapchain = result == VK_SUCCESS ? malloc(sizeof(*swapchain)) : NULL;

	if (swapchain) {
		pthread_mutex_lock(&lock);
		*swapchain = (struct swapchain){ newest_swapchain, key_of(device), *handle,
						 info->surface };
		newest_swapchain = swapchain;
		pthread_mutex_unlock(&lock);
	}
	return result;
}

static VKAPI_ATTR void VKAPI_CALL destroy_swapchain(VkDevice device, VkSwapchainKHR handle,
						    const VkAllocationCallbacks *allocator)
{
	struct swapchain **place, *swapchain;

	pthread_mutex_lock(&lock);
	place = find_swapchain(key_of(device), handle);
	swapchain = *place;
	if (swapchain)
		*place = swapchain->older;
	pthread_mutex_unlock(&lock);
	free(swapchain);
	find_link(device, false).destroy_swapchain(device, handle, allocator);
}

static uint64_t surface_of(VkQueue queue, VkSwapchainKHR handle)
{
	const struct swapchain *swapchain;
	uint64_t surface;

	pthread_mutex_lock(&lock);
	swapchain = *find_swapchain(key_of(queue), handle);
	surface = swapchain ? (uint64_t)swapchain->surface : (uint64_t)handle;
	pthread_mutex_unlock(&lock);
	return surface;
}

static VKAPI_ATTR VkResult VKAPI_CALL present(VkQueue queue, const VkPresentInfoKHR *given)
{
	struct present marks = { .call = "vkQueuePresentKHR" };
	VkResult results[MOST_SURFACES] = { VK_SUCCESS }, result;
	VkPresentInfoKHR info = *given;

	for (; marks.count < info.swapchainCount && marks.count < MOST_SURFACES; marks.count++)
		marks.surfaces[marks.count] = surface_of(queue, info.pSwapchains[marks.count]);
	if (!info.pResults && info.swapchainCount > 1 && info.swapchainCount <= MOST_SURFACES)
		info.pResults = results;

	present_begin(&marks, API_VULKAN);
	result = find_link(queue, false).present(queue, &info);
	for (uint32_t i = 0; result < VK_SUCCESS && i < marks.count; i++)
		if (marks.count == 1 || !info.pResults || info.pResults[i] < VK_SUCCESS)
			marks.failed |= UINT32_C(1) << i;
	present_end(&marks);
	graphics_collect(queue);
	return result;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_device_address(VkDevice device,
								   const char *name)
{
	const struct link link = find_link(device, false);

	if (strcmp(name, "vkGetDeviceProcAddr") == 0)
		return (PFN_vkVoidFunction)get_device_address;
	if (strcmp(name, "vkDestroyDevice") == 0)
		return (PFN_vkVoidFunction)destroy_device;
	if (strcmp(name, "vkCreateSwapchainKHR") == 0 && link.create_swapchain)
		return (PFN_vkVoidFunction)create_swapchain;
	if (strcmp(name, "vkDestroySwapchainKHR") == 0 && link.destroy_swapchain)
		return (PFN_vkVoidFunction)destroy_swapchain;
	if (strcmp(name, "vkQueuePresentKHR") == 0 && link.present)
		return (PFN_vkVoidFunction)present;
	return graphics_hook(device, name, link.get_device_address(device, name));
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_instance_address(VkInstance instance,
								     const char *name)
{
	static const struct {
		const char *name;
		PFN_vkVoidFunction function;
	} ours[] = {
		{ "vkGetInstanceProcAddr", (PFN_vkVoidFunction)get_instance_address },
		{ "vkGetDeviceProcAddr", (PFN_vkVoidFunction)get_device_address },
		{ "vkCreateInstance", (PFN_vkVoidFunction)create_instance },
		{ "vkDestroyInstance", (PFN_vkVoidFunction)destroy_instance },
		{ "vkCreateDevice", (PFN_vkVoidFunction)create_device },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ours); i++)
		if (strcmp(name, ours[i].name) == 0)
			return ours[i].function;
	if (!instance)
		return NULL;
	return graphics_hook(NULL, name,
			     find_link(instance, false).get_instance_address(instance, name));
}

/* The manifest names it. Under its usual name, being preloaded, it would stand in for others'. */
EXPORTED VKAPI_ATTR VkResult VKAPI_CALL tracemark_negotiate(VkNegotiateLayerInterface *interface);

VKAPI_ATTR VkResult VKAPI_CALL tracemark_negotiate(VkNegotiateLayerInterface *interface)
{
	if (interface->loaderLayerInterfaceVersion < INTERFACE_VERSION)
		return VK_ERROR_INITIALIZATION_FAILED;
	interface->loaderLayerInterfaceVersion = INTERFACE_VERSION;
	interface->pfnGetInstanceProcAddr = get_instance_address;
	interface->pfnGetDeviceProcAddr = get_device_address;
	interface->pfnGetPhysicalDeviceProcAddr = NULL;
	return VK_SUCCESS;
}
