#include "cli/default_events.h"

/* Events that were renamed stand under each of their names; a kernel has only one. */
static const char *const names[] = {
	"sched:sched_switch",
	"sched:sched_waking",
	"sched:sched_wakeup_new",
	"sched:sched_process_fork",
	"sched:sched_process_exec",
	"sched:sched_process_exit",
	"task:task_newtask",
	"task:task_rename",

	"drm:drm_vblank_event",
	"drm:drm_vblank_event_queued",
	"drm:drm_vblank_event_delivered",

	"dma_fence:dma_fence_emit",
	"dma_fence:dma_fence_signaled",
	"dma_fence:dma_fence_wait_start",
	"dma_fence:dma_fence_wait_end",
	"fence:fence_emit",
	"fence:fence_signaled",
	"fence:fence_wait_start",
	"fence:fence_wait_end",

	"gpu_scheduler:drm_sched_job_queue",
	"gpu_scheduler:drm_sched_job_run",
	"gpu_scheduler:drm_sched_job_done",
	"gpu_scheduler:drm_sched_job_add_dep",
	"gpu_scheduler:drm_sched_job_unschedulable",
	"gpu_scheduler:drm_sched_job",
	"gpu_scheduler:drm_run_job",
	"gpu_scheduler:drm_sched_process_job",
	"gpu_scheduler:drm_sched_job_wait_dep",
	"gpu_sched:amd_sched_job",
	"gpu_sched:amd_sched_process_job",

	"amdgpu:amdgpu_cs_ioctl",
	"amdgpu:amdgpu_sched_run_job",
	"amdgpu:amdgpu_vm_flush",

	"i915:i915_request_queue",
	"i915:i915_request_add",
	"i915:i915_request_submit",
	"i915:i915_request_guc_submit",
	"i915:i915_request_execute",
	"i915:i915_request_in",
	"i915:i915_request_out",
	"i915:i915_request_retire",
	"i915:i915_request_wait_begin",
	"i915:i915_request_wait_end",
	"i915:i915_gem_request_*",
	"i915:i915_gem_ring_dispatch",
	"i915:intel_engine_notify",
	"i915:i915_flip_request",
	"i915:i915_flip_complete",
	"i915:intel_pipe_update_start",
	"i915:intel_pipe_update_vblank_evaded",
	"i915:intel_pipe_update_end",
	"i915:intel_plane_update_arm",
	"i915:intel_plane_async_flip",
	"i915:intel_crtc_flip_done",
};

bool add_default_events(struct rule_list *list, struct error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct event_rule *rule = array_push(&list->rules, error);

		if (!rule)
			return false;
		*rule = (struct event_rule){ .pattern = names[i], .is_optional = true };
	}
	return true;
}
