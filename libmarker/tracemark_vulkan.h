/*
 * tracemark_vulkan.h: GPU zones in Vulkan command buffers. It needs gcc or clang.
 * SPDX-License-Identifier: MIT
 *
 *	struct tracemark_vulkan *gpu = TRACEMARK_VULKAN_CREATE("graphics", vkGetInstanceProcAddr,
 *							       instance, physical, device, family);
 *	{
 *		TRACEMARK_VULKAN_ZONE(gpu, commands, "shadows");
 *		vkCmdDraw(commands, ...);
 *	}
 *	vkQueueSubmit(...);
 *	TRACEMARK_VULKAN_COLLECT(gpu);
 *
 * Create the device with the feature hostQueryReset, and with VK_KHR_calibrated_timestamps or its
 * EXT twin. Submit a command buffer that has zones exactly once. While nothing records, no
 * commands are added.
 */
#ifndef TRACEMARK_VULKAN_H
#define TRACEMARK_VULKAN_H

#include "tracemark_gpu.h"

#include <vulkan/vulkan.h>

/*
 * One for each queue. NULL if the device lacks what is needed, which every macro accepts.
 * Destroy it once the queue is idle; that collects the last zones.
 */
#define TRACEMARK_VULKAN_CREATE(name, get_instance_proc, instance, physical, device, family)       \
	TRACEMARK_VULKAN_MAKE(tracemark_vulkan_create(name, get_instance_proc, instance, physical, \
						      device, family))
#define TRACEMARK_VULKAN_DESTROY(gpu) TRACEMARK_IF(1, tracemark_vulkan_destroy(gpu))

/* A zone to the end of the scope, which must come before vkEndCommandBuffer(). From any thread. */
#define TRACEMARK_VULKAN_ZONE(gpu, commands, name) \
	TRACEMARK_VULKAN_SCOPE(TRACEMARK_VULKAN_BEGIN(gpu, commands, name))

/* BEGIN gives a struct tracemark_vulkan_zone *. END may put it in another command buffer. */
#define TRACEMARK_VULKAN_BEGIN(gpu, commands, name)                                       \
	TRACEMARK_EITHER(tracemark_vulkan_begin(gpu, commands, name, __FILE__, __LINE__), \
			 TRACEMARK_CAST(struct tracemark_vulkan_zone *, TRACEMARK_NULL))
#define TRACEMARK_VULKAN_END(zone, commands) TRACEMARK_IF(1, tracemark_vulkan_end(zone, commands))

/* Once a frame, from one thread at a time: reports the zones that have run. It never waits. */
#define TRACEMARK_VULKAN_COLLECT(gpu) TRACEMARK_IF(1, tracemark_vulkan_collect(gpu))

/* ---- That is the whole interface. ---- */

struct tracemark_vulkan;
struct tracemark_vulkan_zone;

TRACEMARK_API struct tracemark_vulkan *
tracemark_vulkan_create(const char *name, PFN_vkGetInstanceProcAddr get_instance_proc,
			VkInstance instance, VkPhysicalDevice physical, VkDevice device,
			uint32_t family);
TRACEMARK_API int tracemark_vulkan_destroy(struct tracemark_vulkan *gpu);
TRACEMARK_API struct tracemark_vulkan_zone *tracemark_vulkan_begin(struct tracemark_vulkan *gpu,
								   VkCommandBuffer commands,
								   const char *name,
								   const char *file, int line);

#ifdef TRACEMARK_DISABLE
#define TRACEMARK_VULKAN_MAKE(call) \
	((void)sizeof(call), TRACEMARK_CAST(struct tracemark_vulkan *, TRACEMARK_NULL))
#define TRACEMARK_VULKAN_SCOPE(call) TRACEMARK_SCOPE(call)
extern int tracemark_vulkan_end(struct tracemark_vulkan_zone *zone, VkCommandBuffer commands);
extern int tracemark_vulkan_collect(struct tracemark_vulkan *gpu);
#else
#define TRACEMARK_VULKAN_MAKE(call) call
#define TRACEMARK_VULKAN_SCOPE(call)                                                         \
	__attribute__((unused,                                                               \
		       cleanup(tracemark_vulkan_leave))) struct tracemark_vulkan_zone *const \
	TRACEMARK_UNIQUE(__COUNTER__) = call

#pragma GCC diagnostic push
#ifdef __cplusplus
#pragma GCC diagnostic ignored "-Wold-style-cast"
#pragma GCC diagnostic ignored "-Wzero-as-null-pointer-constant"
#endif

#define TRACEMARK_VULKAN_ZONES 2048u /* between their recording and their collection */
#define TRACEMARK_VULKAN_VIEWS 4u    /* with multiview, a timestamp takes a query for each view */
#define TRACEMARK_VULKAN_QUERIES (2 * TRACEMARK_VULKAN_VIEWS)
#define TRACEMARK_VULKAN_POOL_SIZE (TRACEMARK_VULKAN_ZONES * TRACEMARK_VULKAN_QUERIES)

enum tracemark_vulkan_state {
	TRACEMARK_VULKAN_FREE,
	TRACEMARK_VULKAN_BEGUN,
	TRACEMARK_VULKAN_ENDED,
	TRACEMARK_VULKAN_RESETTING /* by a command that may not have run yet */
};

struct tracemark_vulkan_zone {
	struct tracemark_vulkan *gpu;
	VkCommandBuffer commands;
	const char *file;
	int line, state;
	char name[96];
};

struct tracemark_vulkan {
	VkDevice device;
	VkQueryPool pool;
	PFN_vkCmdWriteTimestamp write_timestamp;
	PFN_vkGetQueryPoolResults get_results;
	PFN_vkResetQueryPool reset;
	PFN_vkDestroyQueryPool destroy_pool;
	PFN_vkGetCalibratedTimestampsEXT read_counter;
	uint64_t first_ticks, first_time; /* one reading, which must do where that call is NULL */
	double period;
	uint32_t bits;
	uint32_t next, in_use, dropped; /* atomic */
	char name[96];
	struct tracemark_vulkan_zone zones[TRACEMARK_VULKAN_ZONES];
};

#define TRACEMARK_VULKAN_FIND(get, handle, name) ((PFN_##name)get(handle, #name))

static inline uint32_t tracemark_vulkan_valid_bits(PFN_vkGetInstanceProcAddr get,
						   VkInstance instance, VkPhysicalDevice physical,
						   uint32_t family)
{
	VkQueueFamilyProperties families[64];
	uint32_t count = 64;

	TRACEMARK_VULKAN_FIND(get, instance, vkGetPhysicalDeviceQueueFamilyProperties)
	(physical, &count, families);
	return family < count ? families[family].timestampValidBits : 0;
}

static inline PFN_vkGetCalibratedTimestampsEXT
tracemark_vulkan_find_counter(VkDevice device, PFN_vkGetDeviceProcAddr get)
{
	const PFN_vkVoidFunction older = get(device, "vkGetCalibratedTimestampsEXT");

	return (PFN_vkGetCalibratedTimestampsEXT)(older ? older
							: get(device,
							      "vkGetCalibratedTimestampsKHR"));
}

/* Returns whether the device has them all. */
static inline int tracemark_vulkan_find_calls(struct tracemark_vulkan *gpu,
					      PFN_vkGetDeviceProcAddr get)
{
	gpu->write_timestamp = TRACEMARK_VULKAN_FIND(get, gpu->device, vkCmdWriteTimestamp);
	gpu->get_results = TRACEMARK_VULKAN_FIND(get, gpu->device, vkGetQueryPoolResults);
	gpu->destroy_pool = TRACEMARK_VULKAN_FIND(get, gpu->device, vkDestroyQueryPool);
	gpu->reset = TRACEMARK_VULKAN_FIND(get, gpu->device, vkResetQueryPoolEXT);
	if (!gpu->reset)
		gpu->reset = TRACEMARK_VULKAN_FIND(get, gpu->device, vkResetQueryPool);
	gpu->read_counter = tracemark_vulkan_find_counter(gpu->device, get);
	return gpu->reset && gpu->read_counter;
}

static inline int tracemark_vulkan_make_pool(struct tracemark_vulkan *gpu,
					     PFN_vkGetDeviceProcAddr get)
{
	const VkQueryPoolCreateInfo info = { VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
					     NULL,
					     0,
					     VK_QUERY_TYPE_TIMESTAMP,
					     TRACEMARK_VULKAN_POOL_SIZE,
					     0 };

	return TRACEMARK_VULKAN_FIND(get, gpu->device, vkCreateQueryPool)(gpu->device, &info, NULL,
									  &gpu->pool) == VK_SUCCESS;
}

TRACEMARK_API struct tracemark_vulkan *
tracemark_vulkan_create(const char *name, PFN_vkGetInstanceProcAddr get_instance_proc,
			VkInstance instance, VkPhysicalDevice physical, VkDevice device,
			uint32_t family)
{
	const PFN_vkGetDeviceProcAddr get =
		TRACEMARK_VULKAN_FIND(get_instance_proc, instance, vkGetDeviceProcAddr);
	struct tracemark_vulkan *gpu = (struct tracemark_vulkan *)calloc(1, sizeof(*gpu));
	VkPhysicalDeviceProperties properties;

	if (!gpu)
		return NULL;
	TRACEMARK_VULKAN_FIND(get_instance_proc, instance, vkGetPhysicalDeviceProperties)
	(physical, &properties);
	snprintf(gpu->name, sizeof(gpu->name), "%s", name);
	gpu->device = device;
	gpu->period = (double)properties.limits.timestampPeriod;
	gpu->bits = tracemark_vulkan_valid_bits(get_instance_proc, instance, physical, family);
	if (!gpu->bits || !tracemark_vulkan_find_calls(gpu, get) ||
	    !tracemark_vulkan_make_pool(gpu, get)) {
		TRACEMARK_PRINTF("no GPU zones on '%s': it needs timestamps, hostQueryReset and "
				 "calibrated timestamps",
				 name);
		free(gpu);
		return NULL;
	}
	gpu->reset(device, gpu->pool, 0, TRACEMARK_VULKAN_POOL_SIZE);
	return gpu;
}

static inline uint32_t tracemark_vulkan_query(const struct tracemark_vulkan_zone *zone)
{
	return (uint32_t)(zone - zone->gpu->zones) * TRACEMARK_VULKAN_QUERIES;
}

static inline struct tracemark_vulkan_zone *tracemark_vulkan_claim(struct tracemark_vulkan *gpu)
{
	if (__atomic_fetch_add(&gpu->in_use, 1, __ATOMIC_ACQUIRE) >= TRACEMARK_VULKAN_ZONES) {
		__atomic_fetch_sub(&gpu->in_use, 1, __ATOMIC_RELAXED);
		__atomic_fetch_add(&gpu->dropped, 1, __ATOMIC_RELAXED);
		return NULL;
	}
	for (;;) { /* one is free, as the count has shown */
		const uint32_t index = __atomic_fetch_add(&gpu->next, 1, __ATOMIC_RELAXED);
		struct tracemark_vulkan_zone *zone = &gpu->zones[index % TRACEMARK_VULKAN_ZONES];
		int state = TRACEMARK_VULKAN_FREE;

		if (__atomic_compare_exchange_n(&zone->state, &state, TRACEMARK_VULKAN_BEGUN, 0,
						__ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			return zone;
	}
}

/* Both ends wait for all earlier work. A beginning at the top of the pipe would take that in. */
TRACEMARK_API struct tracemark_vulkan_zone *tracemark_vulkan_begin(struct tracemark_vulkan *gpu,
								   VkCommandBuffer commands,
								   const char *name,
								   const char *file, int line)
{
	struct tracemark_vulkan_zone *zone = gpu ? tracemark_vulkan_claim(gpu) : NULL;

	if (!zone)
		return NULL;
	zone->gpu = gpu;
	zone->commands = commands;
	zone->file = file;
	zone->line = line;
	snprintf(zone->name, sizeof(zone->name), "%s", name ? name : "(null)");
	gpu->write_timestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, gpu->pool,
			     tracemark_vulkan_query(zone));
	return zone;
}

static inline void tracemark_vulkan_end(struct tracemark_vulkan_zone *zone,
					VkCommandBuffer commands)
{
	if (!zone)
		return;
	zone->gpu->write_timestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, zone->gpu->pool,
				   tracemark_vulkan_query(zone) + TRACEMARK_VULKAN_VIEWS);
	__atomic_store_n(&zone->state, TRACEMARK_VULKAN_ENDED, __ATOMIC_RELEASE);
}

static inline void tracemark_vulkan_leave(struct tracemark_vulkan_zone *const *zone)
{
	if (*zone)
		tracemark_vulkan_end(*zone, (*zone)->commands);
}

/* What the counter shows by now, if it has kept to its stated rate since the first reading. */
static inline void tracemark_vulkan_extrapolate(const struct tracemark_vulkan *gpu)
{
	const uint64_t now = tracemark_time_ns();
	const uint64_t ticks = (uint64_t)((double)(now - gpu->first_time) / gpu->period);

	TRACEMARK_GPU_CALIBRATE_AT(gpu->name, gpu->first_ticks + ticks, now, gpu->period,
				   gpu->bits);
}

/* Of a few readings, the quickest says best when it was taken. */
static inline void tracemark_vulkan_calibrate(const struct tracemark_vulkan *gpu)
{
	const VkCalibratedTimestampInfoEXT domain = {
		VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, NULL, VK_TIME_DOMAIN_DEVICE_EXT
	};
	uint64_t shortest = UINT64_MAX, best_ticks = 0, best_time = 0;

	for (int i = 0; i < 3; i++) {
		uint64_t ticks, deviation, took;
		const uint64_t before = tracemark_time_ns();

		if (gpu->read_counter(gpu->device, 1, &domain, &ticks, &deviation) != VK_SUCCESS)
			return;
		took = tracemark_time_ns() - before;
		if (took < shortest) {
			shortest = took;
			best_ticks = ticks;
			best_time = before + took / 2;
		}
	}
	TRACEMARK_GPU_CALIBRATE_AT(gpu->name, best_ticks, best_time, gpu->period, gpu->bits);
}

static inline int tracemark_vulkan_result(const struct tracemark_vulkan *gpu, uint32_t query,
					  uint64_t *ticks)
{
	return gpu->get_results(gpu->device, gpu->pool, query, 1, sizeof(*ticks), ticks,
				sizeof(*ticks), VK_QUERY_RESULT_64_BIT) == VK_SUCCESS;
}

static inline void tracemark_vulkan_release(struct tracemark_vulkan_zone *zone)
{
	struct tracemark_vulkan *gpu = zone->gpu;

	__atomic_store_n(&zone->state, TRACEMARK_VULKAN_FREE, __ATOMIC_RELEASE);
	__atomic_fetch_sub(&gpu->in_use, 1, __ATOMIC_RELEASE);
}

static inline void tracemark_vulkan_report(struct tracemark_vulkan *gpu,
					   struct tracemark_vulkan_zone *zone,
					   VkCommandBuffer commands, PFN_vkCmdResetQueryPool reset)
{
	const uint32_t query = tracemark_vulkan_query(zone);
	uint64_t begin, end;

	if (!tracemark_vulkan_result(gpu, query + TRACEMARK_VULKAN_VIEWS, &end) ||
	    !tracemark_vulkan_result(gpu, query, &begin))
		return;
	TRACEMARK_GPU_ZONE_AT(gpu->name, begin, end, zone->name, zone->file, zone->line);
	if (reset) {
		reset(commands, gpu->pool, query, TRACEMARK_VULKAN_QUERIES);
		__atomic_store_n(&zone->state, TRACEMARK_VULKAN_RESETTING, __ATOMIC_RELAXED);
	} else {
		gpu->reset(gpu->device, gpu->pool, query, TRACEMARK_VULKAN_QUERIES);
		tracemark_vulkan_release(zone);
	}
}

/* Resets the queries in `commands` or, if `reset` is NULL, from the host. */
static inline void tracemark_vulkan_collect_into(struct tracemark_vulkan *gpu,
						 VkCommandBuffer commands,
						 PFN_vkCmdResetQueryPool reset)
{
	uint32_t oldest, dropped;
	uint64_t stale;

	if (!gpu || (!tracemark_active() && !__atomic_load_n(&gpu->in_use, __ATOMIC_RELAXED)))
		return;
	TRACEMARK_DO(gpu->read_counter ? tracemark_vulkan_calibrate(gpu)
				       : tracemark_vulkan_extrapolate(gpu));
	oldest = __atomic_load_n(&gpu->next, __ATOMIC_RELAXED);
	for (uint32_t i = 0; i < TRACEMARK_VULKAN_ZONES; i++) {
		struct tracemark_vulkan_zone *zone =
			&gpu->zones[(oldest + i) % TRACEMARK_VULKAN_ZONES];
		const int state = __atomic_load_n(&zone->state, __ATOMIC_ACQUIRE);

		if (state == TRACEMARK_VULKAN_ENDED)
			tracemark_vulkan_report(gpu, zone, commands, reset);
		else if (state == TRACEMARK_VULKAN_RESETTING &&
			 !tracemark_vulkan_result(
				 gpu, tracemark_vulkan_query(zone) + TRACEMARK_VULKAN_VIEWS,
				 &stale))
			tracemark_vulkan_release(zone);
	}
	dropped = __atomic_exchange_n(&gpu->dropped, 0, __ATOMIC_RELAXED);
	if (dropped)
		TRACEMARK_PRINTF("%u GPU zones on '%s' were dropped: %u others had not run yet",
				 dropped, gpu->name, TRACEMARK_VULKAN_ZONES);
}

static inline void tracemark_vulkan_collect(struct tracemark_vulkan *gpu)
{
	tracemark_vulkan_collect_into(gpu, VK_NULL_HANDLE, NULL);
}

TRACEMARK_API int tracemark_vulkan_destroy(struct tracemark_vulkan *gpu)
{
	tracemark_vulkan_collect(gpu);
	if (gpu)
		gpu->destroy_pool(gpu->device, gpu->pool, NULL);
	free(gpu);
	return 0;
}

#pragma GCC diagnostic pop
#endif /* !TRACEMARK_DISABLE */
#endif /* TRACEMARK_VULKAN_H */
