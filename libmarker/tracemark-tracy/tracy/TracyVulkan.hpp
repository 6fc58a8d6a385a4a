/*
 * TracyVulkan.hpp: Tracy's macros for GPU zones in Vulkan. It needs gcc or clang.
 * SPDX-License-Identifier: MIT
 *
 * Unlike tracemark_vulkan.h, on which it builds, it needs no feature or extension of the device.
 */
#ifndef TRACEMARK_TRACY_VULKAN_HPP
#define TRACEMARK_TRACY_VULKAN_HPP
#ifdef __GNUC__
#pragma GCC system_header
#endif

#include "Tracy.hpp"

/* Each takes the arguments that Tracy's does, with or without TRACY_VK_USE_SYMBOL_TABLE. */
#define TracyVkContext(...) TRACEMARK_TRACY_OR(nullptr, ::tracy::CreateVkContext(__VA_ARGS__);)
#ifdef TRACY_VK_USE_SYMBOL_TABLE
#define TracyVkContextCalibrated(...) TracyVkContext(__VA_ARGS__, true)
#else
#define TracyVkContextCalibrated(...) TracyVkContext(__VA_ARGS__)
#endif
#define TracyVkContextHostCalibrated(...) TracyVkContext(__VA_ARGS__)
#define TracyVkDestroy(gpu) TRACEMARK_TRACY(::tracy::DestroyVkContext(gpu);)
#define TracyVkContextName(gpu, name, size) TRACEMARK_TRACY((gpu)->Name(name, size);)
#define TracyVkCollect(gpu, commands) TRACEMARK_TRACY((gpu)->Collect(commands);)
#define TracyVkCollectHost(gpu) TracyVkCollect(gpu, VK_NULL_HANDLE)

#define TracyVkNamedZone(gpu, zone, commands, name, on)                    \
	TRACEMARK_TRACY(TRACEMARK_TRACY_MAY_HIDE ::tracy::VkCtxScope zone( \
				gpu, commands, name, TracyFile, TracyLine, on);)
#define TracyVkNamedZoneC(gpu, zone, commands, name, color, on) \
	TracyVkNamedZone(gpu, zone, commands, name, on)
#define TracyVkNamedZoneS(gpu, zone, commands, name, depth, on) \
	TracyVkNamedZone(gpu, zone, commands, name, on)
#define TracyVkNamedZoneCS(gpu, zone, commands, name, color, depth, on) \
	TracyVkNamedZone(gpu, zone, commands, name, on)
#define TracyVkZoneTransient(gpu, zone, commands, name, on) \
	TracyVkNamedZone(gpu, zone, commands, name, on)
#define TracyVkZoneTransientS(gpu, zone, commands, name, depth, on) \
	TracyVkNamedZone(gpu, zone, commands, name, on)
#define TracyVkZone(gpu, commands, name) \
	TracyVkNamedZone(gpu, ___tracy_gpu_zone, commands, name, true)
#define TracyVkZoneC(gpu, commands, name, color) TracyVkZone(gpu, commands, name)
#define TracyVkZoneS(gpu, commands, name, depth) TracyVkZone(gpu, commands, name)
#define TracyVkZoneCS(gpu, commands, name, color, depth) TracyVkZone(gpu, commands, name)

#ifndef TRACEMARK_TRACY_ENABLED
namespace tracy
{
class VkCtxScope
{
};
} // namespace tracy
using TracyVkCtx = void *;
#else
#include "../../tracemark_vulkan.h"

namespace tracy
{
class VkCtx
{
      public:
	/* Where the context finds Vulkan's calls. */
	struct Loader {
		PFN_vkGetPhysicalDeviceProperties get_properties;
		PFN_vkGetPhysicalDeviceQueueFamilyProperties get_families;
		PFN_vkGetDeviceProcAddr get;
	};

	/* Without a queue it resets queries from the host. `read_counter` may be nullptr with one.
	 */
	VkCtx(const Loader &loader, VkPhysicalDevice physical, VkDevice device, VkQueue queue,
	      VkCommandBuffer commands, PFN_vkGetCalibratedTimestampsEXT read_counter)
	    : gpu_()
	{
		static std::atomic<unsigned> count{ 0 };
		VkPhysicalDeviceProperties properties;

		loader.get_properties(physical, &properties);
		snprintf(gpu_.name, sizeof(gpu_.name), "Vulkan %u", count++);
		gpu_.device = device;
		gpu_.period = properties.limits.timestampPeriod;
		gpu_.bits = fewest_bits(loader, physical);
		tracemark_vulkan_find_calls(&gpu_, loader.get);
		gpu_.read_counter = read_counter;
		is_usable_ = gpu_.bits && (queue || (gpu_.reset && read_counter)) &&
			     tracemark_vulkan_make_pool(&gpu_, loader.get);
		if (is_usable_ && queue)
			is_usable_ = start_on(loader.get, queue, commands);
		else if (is_usable_)
			gpu_.reset(device, gpu_.pool, 0, TRACEMARK_VULKAN_POOL_SIZE);
	}

	VkCtx(const VkCtx &) = delete;
	VkCtx &operator=(const VkCtx &) = delete;

	~VkCtx()
	{
		if (is_usable_)
			tracemark_vulkan_collect_into(&gpu_, VK_NULL_HANDLE, skip_reset);
		if (gpu_.pool)
			gpu_.destroy_pool(gpu_.device, gpu_.pool, nullptr);
	}

	void Name(const char *name, size_t size)
	{
		tracemark_tracy_copy(gpu_.name, sizeof(gpu_.name), name, size);
	}

	/* `commands`, unless it is null, is being recorded, outside any render pass. */
	void Collect(VkCommandBuffer commands)
	{
		if (is_usable_)
			tracemark_vulkan_collect_into(&gpu_, commands, commands ? reset_ : nullptr);
	}

	tracemark_vulkan_zone *Begin(VkCommandBuffer commands, const char *name, const char *file,
				     uint32_t line)
	{
		return is_usable_ && tracemark_active()
			       ? tracemark_vulkan_begin(&gpu_, commands, name, file, (int)line)
			       : nullptr;
	}

      private:
	static VKAPI_ATTR void VKAPI_CALL skip_reset(VkCommandBuffer, VkQueryPool, uint32_t,
						     uint32_t)
	{
	}

	/* The queue's family is not known, and every counter is right in the bits that all have. */
	static uint32_t fewest_bits(const Loader &loader, VkPhysicalDevice physical)
	{
		VkQueueFamilyProperties families[64];
		uint32_t count = 64, fewest = 0;

		loader.get_families(physical, &count, families);
		for (uint32_t i = 0; i < count; i++)
			if (families[i].timestampValidBits &&
			    (!fewest || families[i].timestampValidBits < fewest))
				fewest = families[i].timestampValidBits;
		return fewest;
	}

	/* Resets the queries, and notes what the counter shows. `commands` is left ready to begin.
	 */
	bool start_on(PFN_vkGetDeviceProcAddr get, VkQueue queue, VkCommandBuffer commands)
	{
		reset_ = TRACEMARK_VULKAN_FIND(get, gpu_.device, vkCmdResetQueryPool);
		/* The first run is slow, and would blur the time of the second. */
		return run(get, queue, commands, TRACEMARK_VULKAN_POOL_SIZE, false) &&
		       run(get, queue, commands, 1, true) &&
		       tracemark_vulkan_result(&gpu_, 0, &gpu_.first_ticks) &&
		       run(get, queue, commands, 1, false);
	}

	bool run(PFN_vkGetDeviceProcAddr get, VkQueue queue, VkCommandBuffer commands,
		 uint32_t resets, bool is_timed)
	{
		VkCommandBufferBeginInfo begin = {};
		VkSubmitInfo submit = {};

		begin.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO;
		begin.flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
		submit.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO;
		submit.commandBufferCount = 1;
		submit.pCommandBuffers = &commands;
		if (TRACEMARK_VULKAN_FIND(get, gpu_.device,
					  vkBeginCommandBuffer)(commands, &begin) != VK_SUCCESS)
			return false;
		reset_(commands, gpu_.pool, 0, resets);
		if (is_timed)
			gpu_.write_timestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
					     gpu_.pool, 0);
		if (TRACEMARK_VULKAN_FIND(get, gpu_.device, vkEndCommandBuffer)(commands) !=
			    VK_SUCCESS ||
		    TRACEMARK_VULKAN_FIND(get, gpu_.device, vkQueueSubmit)(
			    queue, 1, &submit, VK_NULL_HANDLE) != VK_SUCCESS ||
		    TRACEMARK_VULKAN_FIND(get, gpu_.device, vkQueueWaitIdle)(queue) != VK_SUCCESS)
			return false;
		if (is_timed)
			gpu_.first_time = tracemark_time_ns();
		return true;
	}

	tracemark_vulkan gpu_;
	PFN_vkCmdResetQueryPool reset_ = nullptr;
	bool is_usable_;
};

class VkCtxScope
{
      public:
	VkCtxScope(VkCtx *gpu, VkCommandBuffer commands, const char *name, const char *file,
		   uint32_t line, bool on)
	    : zone_(on && gpu ? gpu->Begin(commands, name, file, line) : nullptr)
	{
	}

	VkCtxScope(VkCtx *gpu, const SourceLocationData *site, VkCommandBuffer commands, bool on)
	    : VkCtxScope(gpu, commands, tracemark_tracy_either(site->name, site->function),
			 site->file, site->line, on)
	{
	}

	VkCtxScope(VkCtx *gpu, const SourceLocationData *site, VkCommandBuffer commands, int32_t,
		   bool on)
	    : VkCtxScope(gpu, site, commands, on)
	{
	}

	/* The file's name may be gone before the zone is reported, so this one has no place. */
	VkCtxScope(VkCtx *gpu, uint32_t, const char *, size_t, const char *function,
		   size_t function_size, const char *name, size_t name_size,
		   VkCommandBuffer commands, bool on)
	{
		char copy[TRACEMARK_TRACY_NAME_SIZE];

		tracemark_tracy_copy(copy, sizeof(copy), name_size ? name : function,
				     name_size ? name_size : function_size);
		zone_ = on && gpu ? gpu->Begin(commands, copy, "", 0) : nullptr;
	}

	VkCtxScope(const VkCtxScope &) = delete;
	VkCtxScope &operator=(const VkCtxScope &) = delete;

	~VkCtxScope()
	{
		tracemark_vulkan_leave(&zone_);
	}

      private:
	tracemark_vulkan_zone *zone_;
};

#ifdef TRACY_VK_USE_SYMBOL_TABLE
inline VkCtx *CreateVkContext(VkInstance instance, VkPhysicalDevice physical, VkDevice device,
			      VkQueue queue, VkCommandBuffer commands,
			      PFN_vkGetInstanceProcAddr get_of_instance,
			      PFN_vkGetDeviceProcAddr get, bool is_calibrated = false)
{
	const VkCtx::Loader loader = {
		TRACEMARK_VULKAN_FIND(get_of_instance, instance, vkGetPhysicalDeviceProperties),
		TRACEMARK_VULKAN_FIND(get_of_instance, instance,
				      vkGetPhysicalDeviceQueueFamilyProperties),
		get
	};

	return new VkCtx(loader, physical, device, queue, commands,
			 is_calibrated ? tracemark_vulkan_find_counter(device, get) : nullptr);
}

inline VkCtx *CreateVkContext(VkInstance instance, VkPhysicalDevice physical, VkDevice device,
			      PFN_vkGetInstanceProcAddr get_of_instance,
			      PFN_vkGetDeviceProcAddr get)
{
	return CreateVkContext(instance, physical, device, VK_NULL_HANDLE, VK_NULL_HANDLE,
			       get_of_instance, get, true);
}
#else
inline VkCtx *CreateVkContext(VkPhysicalDevice physical, VkDevice device, VkQueue queue,
			      VkCommandBuffer commands,
			      PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT = nullptr,
			      PFN_vkGetCalibratedTimestampsEXT read_counter = nullptr)
{
	const VkCtx::Loader loader = { vkGetPhysicalDeviceProperties,
				       vkGetPhysicalDeviceQueueFamilyProperties,
				       vkGetDeviceProcAddr };

	return new VkCtx(loader, physical, device, queue, commands, read_counter);
}

inline VkCtx *CreateVkContext(VkPhysicalDevice physical, VkDevice device, PFN_vkResetQueryPool,
			      PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT,
			      PFN_vkGetCalibratedTimestampsEXT read_counter)
{
	return CreateVkContext(physical, device, VK_NULL_HANDLE, VK_NULL_HANDLE, nullptr,
			       read_counter);
}
#endif

inline void DestroyVkContext(VkCtx *gpu)
{
	delete gpu;
}
} // namespace tracy

using TracyVkCtx = tracy::VkCtx *;
#endif
#endif /* TRACEMARK_TRACY_VULKAN_HPP */
