/*
 * tracemark_gpu.h: a program's own GPU zones, from the timestamp queries of any graphics API.
 * SPDX-License-Identifier: MIT
 *
 * With OpenGL, once a frame, for each pair of GL_TIMESTAMP queries that has its results:
 *
 *	glGetInteger64v(GL_TIMESTAMP, &now);
 *	TRACEMARK_GPU_CALIBRATE("gl", now, 1.0, 64);
 *	TRACEMARK_GPU_ZONE("gl", begin, end, "shadows");
 *
 * A queue is known by its name. tracemark_vulkan.h does all of this for Vulkan.
 */
#ifndef TRACEMARK_GPU_H
#define TRACEMARK_GPU_H

#include "tracemark_support.h"

/*
 * The queue's counter shows `ticks` now, or showed it at `cpu_ns` of tracemark_time_ns(). It wraps
 * at 2^bits. Repeat this, best in every frame: that cancels drift, and serves a recorder that is
 * late.
 */
#define TRACEMARK_GPU_CALIBRATE(queue, ticks, ns_per_tick, bits) \
	TRACEMARK_GPU_CALIBRATE_AT(queue, ticks, 0, ns_per_tick, bits)
#define TRACEMARK_GPU_CALIBRATE_AT(queue, ticks, cpu_ns, ns_per_tick, bits)                        \
	TRACEMARK_DO(tracemark_gpu_calibrate(queue, TRACEMARK_WIDE(ticks), TRACEMARK_WIDE(cpu_ns), \
					     TRACEMARK_CAST(double, ns_per_tick),                  \
					     TRACEMARK_CAST(unsigned, bits)))

/* Work that ran between two values of the counter. From any thread, in any order. */
#define TRACEMARK_GPU_ZONE(queue, begin_ticks, end_ticks, name) \
	TRACEMARK_GPU_ZONE_AT(queue, begin_ticks, end_ticks, name, __FILE__, __LINE__)
#define TRACEMARK_GPU_ZONE_AT(queue, begin_ticks, end_ticks, name, file, line)                   \
	TRACEMARK_VERB(TRACEMARK_TAG_GPU, TRACEMARK_VERB_GPU_ZONE, name, "%llx %llx %s\t %d %s", \
		       TRACEMARK_WIDE(begin_ticks), TRACEMARK_WIDE(end_ticks), queue, line, file)

/* ---- That is the whole interface. ---- */

static inline int tracemark_gpu_calibrate(const char *queue, unsigned long long ticks,
					  unsigned long long cpu_ns, double ns_per_tick,
					  unsigned bits)
{
	const unsigned long long now = tracemark_time_ns();
	const double attoseconds = ns_per_tick > 0 && ns_per_tick < 1e10 ? ns_per_tick * 1e9 : 0;

	TRACEMARK_VERB(TRACEMARK_TAG_GPU, TRACEMARK_VERB_CALIBRATE, queue, "%llx %llu %u %llu %llu",
		       ticks, TRACEMARK_WIDE(attoseconds), bits, cpu_ns ? cpu_ns : now, now);
	return 0;
}

#endif /* TRACEMARK_GPU_H */
