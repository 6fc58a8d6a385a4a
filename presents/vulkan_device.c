/* Makes instances and devices with the extensions that timing needs, and hands out our functions.
 */
#include "presents/vulkan_device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_ADDED_EXTENSIONS 3
#define MOST_COPIED_FEATURES 8
#define CALIBRATION_KHR "VK_KHR_calibrated_timestamps"

#define FIND(name) ((PFN_##name)next(instance, #name))

#define NAME_CALL(name) [CALL_##name] = #name,
#define NAME_MARKED_CALL(name, ...) NAME_CALL(name)
#define POINT_TO_HOOK(name) [CALL_##name] = (PFN_vkVoidFunction)hook_##name,

static const char *const call_names[CALL_COUNT] = { FOR_EACH_MARKED_CALL(
	NAME_MARKED_CALL) FOR_EACH_HOOKED_CALL(NAME_CALL) FOR_EACH_OWN_CALL(NAME_CALL) };
static const PFN_vkVoidFunction hooks[CALL_COUNT] = { FOR_EACH_HOOKED_CALL(POINT_TO_HOOK) };

/* Entries are never freed, so that readers need no lock. */
static struct device *newest;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The program's request for a device, with our additions. */
struct request {
	VkDeviceCreateInfo info;
	const char **extensions;
	VkExtensionProperties *offered;
	uint32_t offered_count;
	union feature {
		VkBaseOutStructure base;
		VkLayerDeviceCreateInfo loader;
		VkPhysicalDeviceFeatures2 core;
		VkPhysicalDeviceVulkan11Features core11;
		VkPhysicalDeviceVulkan12Features core12;
		VkPhysicalDeviceVulkan13Features core13;
		VkPhysicalDeviceHostQueryResetFeatures reset;
	} features[MOST_COPIED_FEATURES];
};

struct device *device_of(const void *handle)
{
	struct device *device = LOAD(newest);

	while (LOAD(device->key) != key_of(handle))
		device = device->older;
	return device;
}

const void *find_in_chain(const void *chain, VkStructureType type)
{
	const VkBaseInStructure *link = chain;

	while (link && link->sType != type)
		link = link->pNext;
	return link;
}

static bool is_listed(const char *const *names, uint32_t count, const char *name)
{
	while (count && (!names[count - 1] || strcmp(names[count - 1], name) != 0))
		count--;
	return count;
}

/* With room for more; or NULL. */
static const char **copy_names(const char *const *names, uint32_t count)
{
	const char **copy = calloc((size_t)count + MOST_ADDED_EXTENSIONS, sizeof(*copy));

	for (uint32_t i = 0; copy && i < count; i++)
		copy[i] = names[i];
	return copy;
}

static bool is_of_debug_utils(const char *name)
{
	return strstr(name, "DebugUtils");
}

static void find_instance_calls(struct instance_calls *calls, PFN_vkGetInstanceProcAddr next,
				VkInstance instance)
{
	calls->list_extensions = FIND(vkEnumerateDeviceExtensionProperties);
	calls->get_properties = FIND(vkGetPhysicalDeviceProperties);
	calls->get_memory = FIND(vkGetPhysicalDeviceMemoryProperties);
	calls->list_families = FIND(vkGetPhysicalDeviceQueueFamilyProperties);
	for (size_t call = 0, found = 0; call < CALL_COUNT && found < DEBUG_UTILS_CALLS; call++)
		if (is_of_debug_utils(call_names[call]))
			calls->debug_utils[found++] = next(instance, call_names[call]);
}

/* Under Vulkan 1.0, the device's extensions depend on one of the instance. The loader has it. */
VkResult graphics_create_instance(PFN_vkGetInstanceProcAddr next, const VkInstanceCreateInfo *info,
				  const VkAllocationCallbacks *allocator, VkInstance *instance,
				  struct instance_calls *calls)
{
	const char *const needed = VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME;
	const uint32_t count = info->enabledExtensionCount;
	const char **names = copy_names(info->ppEnabledExtensionNames, count);
	VkInstanceCreateInfo extended = *info;
	VkResult result;

	if (!names)
		return VK_ERROR_OUT_OF_HOST_MEMORY;
	calls->has_debug_utils = is_listed(names, count, VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
	if (!is_listed(names, count, needed))
		names[extended.enabledExtensionCount++] = needed;
	extended.ppEnabledExtensionNames = names;
	result = ((PFN_vkCreateInstance)next(NULL, "vkCreateInstance"))(&extended, allocator,
									instance);
	if (result == VK_SUCCESS)
		find_instance_calls(calls, next, *instance);
	free(names);
	return result;
}

static void list_offered(struct request *request, const struct device_origin *origin)
{
	const PFN_vkEnumerateDeviceExtensionProperties list = origin->calls->list_extensions;
	uint32_t count = 0;

	if (list(origin->gpu, NULL, &count, NULL) == VK_SUCCESS &&
	    (request->offered = calloc((size_t)count + 1, sizeof(*request->offered))) &&
	    list(origin->gpu, NULL, &count, request->offered) >= VK_SUCCESS)
		request->offered_count = count;
}

static bool is_offered(const struct request *request, const char *name)
{
	for (uint32_t i = 0; i < request->offered_count; i++)
		if (strcmp(request->offered[i].extensionName, name) == 0)
			return true;
	return false;
}

/* Returns whether the device will have it. */
static bool enable(struct request *request, const char *name)
{
	if (is_listed(request->extensions, request->info.enabledExtensionCount, name))
		return true;
	if (!is_offered(request, name))
		return false;
	request->extensions[request->info.enabledExtensionCount++] = name;
	return true;
}

/* 0 for one that we do not know. */
static size_t size_of_feature(VkStructureType type)
{
	static const struct {
		VkStructureType type;
		size_t size;
	} sizes[] = {
#define FEATURE(type, name) \
	{ VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type, sizeof(VkPhysicalDevice##name) }
		{ VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, sizeof(VkLayerDeviceCreateInfo) },
		FEATURE(FEATURES_2, Features2),
		FEATURE(VULKAN_1_1_FEATURES, Vulkan11Features),
		FEATURE(VULKAN_1_2_FEATURES, Vulkan12Features),
		FEATURE(VULKAN_1_3_FEATURES, Vulkan13Features),
		FEATURE(HOST_QUERY_RESET_FEATURES, HostQueryResetFeatures),
	};

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		if (sizes[i].type == type)
			return sizes[i].size;
	return 0;
}

/* The program's chain may be read-only, so a change takes a copy of it up to `last`. Or NULL. */
static union feature *copy_chain_to(struct request *request, const void *last)
{
	const VkBaseInStructure *link = request->info.pNext;

	for (size_t i = 0; i < MOST_COPIED_FEATURES && size_of_feature(link->sType); i++) {
		union feature *copy =
			memcpy(&request->features[i], link, size_of_feature(link->sType));

		if (i)
			copy[-1].base.pNext = &copy->base;
		if (link == last) {
			request->info.pNext = request->features;
			return copy;
		}
		link = link->pNext;
	}
	return NULL;
}

/* Returns whether the device will have the feature. */
static bool enable_host_reset(struct request *request)
{
	const VkStructureType type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES;
	const VkPhysicalDeviceVulkan12Features *core12 = find_in_chain(
		request->info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
	const VkPhysicalDeviceHostQueryResetFeatures *reset =
		find_in_chain(request->info.pNext, type);
	union feature *copy = request->features;

	if (!enable(request, VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME))
		return false;
	if ((core12 && core12->hostQueryReset) || (reset && reset->hostQueryReset))
		return true;
	if (core12 || reset) {
		copy = copy_chain_to(request, core12 ? (const void *)core12 : reset);
	} else {
		copy->reset.sType = type;
		memcpy(&copy->reset.pNext, &request->info.pNext, sizeof(copy->reset.pNext));
		request->info.pNext = copy;
	}
	if (copy)
		*(core12 ? &copy->core12.hostQueryReset : &copy->reset.hostQueryReset) = VK_TRUE;
	return copy;
}

static bool needs_host_reset(const struct device *device, const VkDeviceCreateInfo *info)
{
	for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
		const uint32_t family = info->pQueueCreateInfos[i].queueFamilyIndex;

		if (family < MOST_FAMILIES && device->families[family].timestampValidBits &&
		    !family_handles_queries(&device->families[family]))
			return true;
	}
	return false;
}

static void describe(struct device *device, const struct device_origin *origin)
{
	VkPhysicalDeviceProperties properties;
	uint32_t count = MOST_FAMILIES;

	origin->calls->get_properties(origin->gpu, &properties);
	origin->calls->get_memory(origin->gpu, &device->memory);
	origin->calls->list_families(origin->gpu, &count, device->families);
	name_device(device->name, sizeof(device->name), properties.deviceName);
	device->period = (double)properties.limits.timestampPeriod;
	device->set_loader_data = origin->set_loader_data;
	device->has_debug_utils = origin->calls->has_debug_utils;
	device->most_views = 1;
}

static void extend(struct request *request, struct device *device)
{
	const VkDeviceGroupDeviceCreateInfo *group = find_in_chain(
		request->info.pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);

	device->has_feedback = enable(request, VK_EXT_PIPELINE_CREATION_FEEDBACK_EXTENSION_NAME);
	if (group && group->physicalDeviceCount > 1)
		device->obstacle = "it is a group of several GPUs";
	else if (!device->set_loader_data)
		device->obstacle = "the Vulkan loader is too old";
	else if (!enable(request, VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME) &&
		 !enable(request, CALIBRATION_KHR))
		device->obstacle = "its driver lacks " CALIBRATION_KHR;
	else if (needs_host_reset(device, &request->info))
		device->has_host_reset = enable_host_reset(request);
}

static void find_calls(struct device *device, const struct device_origin *origin)
{
	PFN_vkVoidFunction *calibrate = &device->next[CALL_vkGetCalibratedTimestampsEXT];

	for (size_t call = 0, found = 0; call < CALL_COUNT; call++) {
		const PFN_vkVoidFunction of_instance = is_of_debug_utils(call_names[call])
							       ? origin->calls->debug_utils[found++]
							       : NULL;

		device->next[call] = origin->get_device_address(device->handle, call_names[call]);
		if (!device->next[call])
			device->next[call] = of_instance;
	}
	if (!*calibrate)
		*calibrate =
			origin->get_device_address(device->handle, "vkGetCalibratedTimestampsKHR");
	if (!*calibrate && !device->obstacle)
		device->obstacle = "its driver lacks " CALIBRATION_KHR;
}

/* Takes `made`, or copies it to the place of a destroyed device. */
static void publish(struct device *made)
{
	const size_t start = offsetof(struct device, handle);
	struct device *device;

	pthread_mutex_lock(&lock);
	for (device = newest; device && LOAD(device->key);)
		device = device->older;
	if (device) {
		memcpy((char *)device + start, (char *)made + start, sizeof(*made) - start);
		free(made);
	} else {
		device = made;
		device->older = newest;
	}
	pthread_mutex_init(&device->lock, NULL);
	STORE(device->key, key_of(device->handle));
	if (device->older == newest)
		STORE(newest, device);
	pthread_mutex_unlock(&lock);
}

VkResult graphics_create_device(const struct device_origin *origin, const VkDeviceCreateInfo *info,
				const VkAllocationCallbacks *allocator, VkDevice *handle)
{
	struct request request = {
		.info = *info,
		.extensions =
			copy_names(info->ppEnabledExtensionNames, info->enabledExtensionCount),
	};
	struct device *device = calloc(1, sizeof(*device));
	VkResult result = VK_ERROR_OUT_OF_HOST_MEMORY;

	if (device && request.extensions) {
		request.info.ppEnabledExtensionNames = request.extensions;
		describe(device, origin);
		list_offered(&request, origin);
		extend(&request, device);
		result = origin->create(origin->gpu, &request.info, allocator, handle);
	}
	free(request.extensions);
	free(request.offered);
	if (result != VK_SUCCESS) {
		free(device);
		return result;
	}
	device->handle = *handle;
	find_calls(device, origin);
	publish(device);
	return result;
}

void graphics_destroy_device(VkDevice handle)
{
	struct device *device = device_of(handle);

	device_finish_queues(device);
	device_finish_labels(device);
	pthread_mutex_destroy(&device->lock);
	STORE(device->key, NULL);
}

/* The loader asks the instance for the functions of VK_EXT_debug_utils, even those of a device. */
PFN_vkVoidFunction graphics_hook(VkDevice handle, const char *name, PFN_vkVoidFunction next)
{
	size_t call = 0;

	if (!next || (!handle && !is_of_debug_utils(name)))
		return next;
	while (call < FIRST_OWN_CALL && strcmp(call_names[call], name) != 0)
		call++;
	if (call < FIRST_HOOKED_CALL)
		return marked_calls[call];
	if (handle && call >= FIRST_RECORDING_CALL && !device_of(handle)->has_debug_utils)
		return next;
	return hooks[call] ? hooks[call] : next;
}
