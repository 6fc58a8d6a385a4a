/* Puts the zones that programs measured with timestamp queries on the trace's clock. */
#pragma once

#include "parser/timeline/gpu_clock.h"
#include "parser/timeline/timeline.h"

struct gpu_zones *gpu_zones_create(struct timeline *timeline);
/* Hands over every zone, each after its children, and frees the state. */
void gpu_zones_finish(struct gpu_zones *zones);

/* A queue is known by its name, within the thread's process. */
void gpu_zones_calibrate(struct gpu_zones *zones, const struct thread *thread,
			 const struct name *queue_name, struct gpu_reading reading,
			 struct gpu_counter counter);
/* `zone` has all but its times, queue, depth and self time. */
void gpu_zones_add(struct gpu_zones *zones, const struct gpu_zone *zone,
		   const struct name *queue_name, uint64_t first_ticks, uint64_t last_ticks);
/* The same for a job that `record --graphics` timed. `zone` has only its `reported` and `thread`.
 */
void gpu_zones_add_job(struct gpu_zones *zones, const struct gpu_zone *zone, int64_t submit,
		       const struct name *queue_name, uint64_t first_ticks, uint64_t last_ticks);
