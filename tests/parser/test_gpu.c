/* Every driver family, from files built to its kernels' field lists. */
#include "tests/support/scene.h"

#define TIMES "start_ns dur_ns queue seqno tid submit_ns run_ns status"

static struct datgen *with_fences(void)
{
	struct datgen *gen = plain_trace();

	datgen_define(gen, "dma_fence", "dma_fence_signaled",
		      "str driver,str timeline,u32 context,u32 seqno");
	return gen;
}

static struct datgen *with_old_scheduler(const char *name_type)
{
	const char *fields = format(
		"ptr entity,ptr fence,%s name,u64 id,u32 job_count,s32 hw_job_count", name_type);
	struct datgen *gen = with_fences();

	datgen_define(gen, "gpu_scheduler", "drm_sched_job", fields);
	datgen_define(gen, "gpu_scheduler", "drm_run_job", fields);
	datgen_define(gen, "gpu_scheduler", "drm_sched_process_job", "ptr fence");
	return gen;
}

static struct datgen *with_new_scheduler(void)
{
	const char *fields =
		"str name,u32 job_count,s32 hw_job_count,str dev,u64 fence_context,u64 fence_seqno,u64 client_id";
	struct datgen *gen = with_fences();

	datgen_define(gen, "gpu_scheduler", "drm_sched_job_queue", fields);
	datgen_define(gen, "gpu_scheduler", "drm_sched_job_run", fields);
	datgen_define(gen, "gpu_scheduler", "drm_sched_job_done",
		      "u64 fence_context,u64 fence_seqno");
	return gen;
}

static struct datgen *and_amdgpu(struct datgen *gen, const char *fields)
{
	datgen_define(gen, "amdgpu", "amdgpu_cs_ioctl", fields);
	datgen_define(gen, "amdgpu", "amdgpu_sched_run_job", fields);
	return gen;
}

#define AMDGPU_6_1 "u64 sched_job_id,str timeline,u32 context,u32 seqno,str ring,u32 num_ibs"

static void write_two_queued_jobs(void)
{
	struct datgen *gen = and_amdgpu(with_fences(), AMDGPU_6_1);

	datgen_thread(gen, 5, 4, "render");
	datgen_thread(gen, 4, 4, "game");
	datgen_thread(gen, 6, 6, "kwin");
	play(gen, "100 0 5 amdgpu_cs_ioctl 1|gfx|11|4294967295|gfx|1\n"
		  "110 0 9 amdgpu_sched_run_job 1|gfx|11|4294967295|gfx|1\n"
		  "112 0 9 dma_fence_signaled drm_sched|gfx|10|4294967295\n"
		  "120 1 6 amdgpu_cs_ioctl 2|gfx|21|0|gfx|1\n"
		  "150 0 9 amdgpu_sched_run_job 2|gfx|21|0|gfx|1\n"
		  "409 0 0 dma_fence_signaled amdgpu|gfx|1|700\n"
		  "410 0 0 dma_fence_signaled drm_sched|gfx|11|4294967295\n"
		  "510 0 0 dma_fence_signaled drm_sched|gfx|21|0\n"
		  "1100 0 5 amdgpu_cs_ioctl 3|gfx|11|0|gfx|1\n");
}

TEST(a_job_starts_when_the_one_before_it_ends)
{
	write_two_queued_jobs();
	assert_rows("gpu", TIMES " software_wait_ns ring_wait_ns process timing",
		    "110|300|gfx|4294967295|5|100|110|done|10|0|game|inferred\n"
		    "410|100|gfx|0|6|120|150|done|30|260|kwin|inferred\n"
		    "||gfx|0|5|1100||incomplete|||game|inferred\n");
	assert_same_as_text("gpu", TIMES);
}

TEST(the_report_gives_busy_share_owners_and_waits)
{
	json_t *report;

	write_two_queued_jobs();
	report = parse_json(output_of("tracemark report --json " TRACE));
	ck_assert_double_eq(json_real_value(json_at(report, "gpu_queues/0/busy_share")), 0.4);
	ck_assert_int_eq(json_int_at(report, "gpu_queues/0/incomplete"), 1);
	ck_assert_int_eq(json_int_at(report, "gpu_queues/0/mean_software_wait_ns"), 20);
	ck_assert_int_eq(json_int_at(report, "gpu_queues/0/max_ring_wait_ns"), 260);
	ck_assert_str_eq(json_string_at(report, "gpu_owners/0/owner"), "game");
	ck_assert_double_eq(json_real_value(json_at(report, "gpu_owners/1/share")), 0.25);
}

TEST(json_has_an_arrow_from_each_submit_to_its_job)
{
	json_t *export, *job, *start, *finish;

	write_two_queued_jobs();
	export = export_json(TRACE);
	assert_viewable(export);
	job = json_at(events_like(export, "X", "kwin"), "0");
	start = json_at(events_like(export, "s", NULL), "1");
	finish = json_at(events_like(export, "f", NULL), "1");
	ck_assert_int_eq(json_int_at(start, "id"), json_int_at(finish, "id"));
	ck_assert_int_ne(json_int_at(start, "id"),
			 json_int_at(events_like(export, "s", NULL), "0/id"));
	ck_assert_int_eq(json_int_at(start, "tid"), 6);
	ck_assert_int_eq(event_ns(start, "ts"),
			 event_ns(json_at(events_like(export, "X", "GPU submit"), "1"), "ts"));
	ck_assert_int_eq(json_int_at(finish, "tid"), json_int_at(job, "tid"));
	ck_assert_int_eq(event_ns(finish, "ts"), event_ns(job, "ts"));
	ck_assert_str_eq(json_string_at(finish, "bp"), "e");
}

TEST(the_end_of_an_unseen_job_delays_the_next)
{
	play(and_amdgpu(with_fences(), AMDGPU_6_1),
	     "100 0 9 amdgpu_sched_run_job 2|gfx|11|8|gfx|1\n"
	     "300 0 0 dma_fence_signaled drm_sched|gfx|11|7\n"
	     "350 0 0 dma_fence_signaled drm_sched|gfx|11|8\n");
	assert_rows("gpu", TIMES, "300|50|gfx|8|||100|done\n");
}

TEST(a_job_in_both_families_counts_once)
{
	play(and_amdgpu(with_old_scheduler("str"), AMDGPU_6_1),
	     "100 0 5 amdgpu_cs_ioctl 1|gfx|11|7|gfx|1\n"
	     "101 0 5 drm_sched_job 0|0xa0|gfx|1\n"
	     "110 0 9 drm_run_job 0|0xa0|gfx|1\n"
	     "111 0 9 amdgpu_sched_run_job 1|gfx|11|7|gfx|1\n"
	     "120 0 8 drm_sched_job 0|0xb0|gfx|2\n"
	     "130 0 9 drm_run_job 0|0xb0|gfx|2\n"
	     "131 0 9 amdgpu_sched_run_job 2|gfx|11|8|gfx|1\n"
	     "200 0 0 drm_sched_process_job 0xa0\n"
	     "201 0 0 dma_fence_signaled drm_sched|gfx|11|7\n"
	     "250 0 0 drm_sched_process_job 0xb0\n"
	     "251 0 0 dma_fence_signaled drm_sched|gfx|11|8\n");
	assert_rows("gpu", TIMES, "110|90|gfx|7|5|100|110|done\n200|50|gfx|8|8|120|130|done\n");
}

TEST(two_amd_gpus_are_told_apart_by_their_hardware_fences)
{
	play(and_amdgpu(with_old_scheduler("str"), AMDGPU_6_1),
	     "100 0 5 amdgpu_cs_ioctl 1|gfx|11|1|gfx|1\n101 0 5 drm_sched_job 0|0xa0|gfx|1\n"
	     "102 0 5 amdgpu_cs_ioctl 1|gfx|21|1|gfx|1\n103 0 5 drm_sched_job 0|0xb0|gfx|1\n"
	     "110 0 8 drm_run_job 0|0xa0|gfx|1\n111 0 8 amdgpu_sched_run_job 1|gfx|11|1|gfx|1\n"
	     "120 1 9 drm_run_job 0|0xb0|gfx|1\n121 1 9 amdgpu_sched_run_job 1|gfx|21|1|gfx|1\n"
	     "199 0 0 dma_fence_signaled amdgpu|gfx|1|5\n200 0 0 drm_sched_process_job 0xa0\n"
	     "209 1 0 dma_fence_signaled amdgpu|gfx|150|5\n210 1 0 drm_sched_process_job 0xb0\n");
	assert_rows("gpu", "start_ns dur_ns context device",
		    "110|90|11|\n120|90|21|fence context 150\n");
}

TEST(amdgpu_4_9_knows_only_addresses)
{
	struct datgen *gen = and_amdgpu(
		plain_trace(), "ptr adev,ptr sched_job,ptr ib,ptr fence,ptr ring_name,u32 num_ibs");

	datgen_define(gen, "gpu_sched", "amd_sched_job",
		      "ptr entity,ptr sched_job,ptr fence,ptr name");
	datgen_define(gen, "gpu_sched", "amd_sched_process_job", "ptr fence");
	play(gen,
	     "100 0 5 amdgpu_cs_ioctl 0|0|0|0xa0|0xffff01\n101 0 5 amd_sched_job 0|0|0xa0|0xffff01\n"
	     "110 0 9 amdgpu_sched_run_job 0|0|0|0xa0|0xffff01\n200 0 0 amd_sched_process_job 0xa0\n"
	     "300 0 7 amd_sched_job 0|0|0xa0|0xffff01\n"
	     "310 0 9 amdgpu_sched_run_job 0|0|0|0xa0|0xffff01\n330 0 0 amd_sched_process_job 0xa0\n");
	assert_rows("gpu", TIMES,
		    "110|90|ring 0xffff01||5|100|110|done\n310|20|ring 0xffff01||7|300|310|done\n");
}

TEST(linux_4_19_has_no_ring_name_and_no_run_in_the_scheduler)
{
	play(and_amdgpu(with_old_scheduler("ptr"), AMDGPU_6_1),
	     "100 0 7 drm_sched_job 0|0xa0|0xffff01|4\n"
	     "110 0 9 amdgpu_sched_run_job 4|sdma0|11|7|sdma0|1\n"
	     "200 0 0 drm_sched_process_job 0xa0\n");
	assert_rows("gpu", TIMES, "110|90|sdma0|7|7|100|110|done\n");
}

TEST(a_lost_completion_costs_one_job)
{
	play(with_old_scheduler("str"),
	     "100 0 5 drm_sched_job 0|0xa0|ring|1\n110 0 9 drm_run_job 0|0xa0|ring|1\n"
	     "300 0 5 drm_sched_job 0|0xb0|ring|2\n310 0 9 drm_run_job 0|0xb0|ring|2\n330 0 0 drm_sched_process_job 0xb0\n"
	     "400 0 6 drm_sched_job 0|0xa0|ring|3\n410 0 9 drm_run_job 0|0xa0|ring|3\n"
	     "510 0 9 drm_run_job 0|0xa0|ring|4\n550 0 0 drm_sched_process_job 0xa0\n"
	     "600 0 6 drm_sched_job 0|0xc0|ring|5\n650 0 0 drm_sched_process_job 0xc0\n");
	assert_rows(
		"gpu", TIMES,
		"||ring|1|5|100|110|incomplete\n310|20|ring|2|5|300|310|done\n||ring|3|6|400|410|incomplete\n"
		"510|40|ring|4|||510|done\n||ring|5|6|600||incomplete\n");
	assert_same_as_text("gpu", TIMES);
}

TEST(linux_6_17_names_devices_and_has_64_bit_keys)
{
	play(and_amdgpu(with_new_scheduler(),
			"str timeline,u64 context,u64 seqno,str ring,u32 num_ibs"),
	     "100 0 5 amdgpu_cs_ioctl gfx|0x100000007|1|gfx|1\n"
	     "101 0 5 drm_sched_job_queue gfx|0|0|card0|0x100000007|1|1\n"
	     "102 0 6 drm_sched_job_queue gfx|0|0|card1|0x200000007|1|1\n"
	     "110 0 9 drm_sched_job_run gfx|0|0|card0|0x100000007|1|1\n"
	     "111 0 9 amdgpu_sched_run_job gfx|0x100000007|1|gfx|1\n"
	     "120 0 8 drm_sched_job_run gfx|0|0|card1|0x200000007|1|1\n"
	     "200 0 0 drm_sched_job_done 0x200000007|1\n"
	     "300 0 0 drm_sched_job_done 0x100000007|1\n"
	     "301 0 0 dma_fence_signaled drm_sched|gfx|7|1\n");
	assert_rows("gpu", "start_ns dur_ns device context tid",
		    "110|190|card0|4294967303|5\n120|80|card1|8589934599|6\n");
}

static struct datgen *with_i915(const char *prefix, const char *fields)
{
	static const char *const stages[] = { "queue",	"add",	      "in",
					      "retire", "wait_begin", "wait_end" };
	struct datgen *gen = with_fences();

	for (size_t i = 0; i < sizeof(stages) / sizeof(stages[0]); i++)
		datgen_define(gen, "i915", format("%s%s", prefix, stages[i]), fields);
	datgen_define(gen, "i915", format("%sout", prefix), format("%s,u32 completed", fields));
	return gen;
}

#define I915_6_1 "u32 dev,u64 ctx,u16 class,u16 instance,u32 seqno"

TEST(i915_keeps_every_stay_of_a_preempted_request)
{
	play(with_i915("i915_request_", I915_6_1),
	     "100 0 5 i915_request_queue 0|7|2|65534|1\n110 0 5 i915_request_in 0|7|2|0|1\n"
	     "150 0 6 i915_request_queue 0|8|2|0|1\n"
	     "160 0 0 i915_request_out 0|7|2|0|1|0\n161 0 0 i915_request_in 0|8|2|0|1\n"
	     "170 0 0 i915_request_in 0|7|2|1|1\n"
	     "200 0 0 i915_request_out 0|8|2|0|1|1\n"
	     "250 0 0 dma_fence_signaled 0000:00:02.0|signaled|7|1\n260 0 0 i915_request_out 0|7|2|1|1|1\n"
	     "900 0 0 i915_request_retire 0|7|2|1|1\n");
	assert_rows(
		"gpu", TIMES " timing",
		"110|50|vcs0|1|5|100|110|preempted|inferred\n161|39|vcs0|1|6|150|161|done|inferred\n"
		"170|80|vcs1|1|5|100|170|done|inferred\n");
}

TEST(i915_requests_that_share_an_out_are_estimated)
{
	play(with_i915("i915_request_", I915_6_1),
	     "100 0 5 i915_request_queue 0|7|0|0|4294967295\n110 0 5 i915_request_in 0|7|0|0|4294967295\n"
	     "120 0 5 i915_request_queue 0|7|0|0|0\n130 0 5 i915_request_in 0|7|0|0|0\n"
	     "200 0 0 i915_request_out 0|7|0|0|0|1\n");
	assert_rows("gpu", "start_ns dur_ns seqno timing status",
		    "110|90|4294967295|estimated|done\n200|0|0|estimated|done\n");
}

TEST_LOOP(a_lost_i915_out_takes_no_time_from_later_requests, 2)
{
	/* The loss comes to light at the retirement, or at the context's next request. */
	play(with_i915("i915_request_", I915_6_1),
	     format("100 0 5 i915_request_in 0|7|0|0|1\n"
		    "200 0 5 i915_request_in 0|8|0|0|1\n300 0 0 i915_request_out 0|8|0|0|1|1\n"
		    "400 0 5 i915_request_in 0|7|0|0|2\n%s500 0 0 i915_request_out 0|7|0|0|2|1\n",
		    _i ? "480 0 0 i915_request_retire 0|7|0|0|1\n" : ""));
	assert_rows("gpu", "start_ns dur_ns context status timing",
		    "||7|incomplete|inferred\n200|100|8|done|inferred\n400|100|7|done|inferred\n");
}

TEST(i915_on_a_stock_kernel)
{
	play(with_i915("i915_request_", I915_6_1),
	     "100 0 5 i915_request_queue 0|7|0|0|1\n105 0 5 i915_request_add 0|7|0|0|1\n"
	     "110 0 6 i915_request_queue 0|8|0|0|1\n115 0 6 i915_request_add 0|8|0|0|1\n"
	     "120 0 5 i915_request_wait_begin 0|7|0|0|1\n121 1 6 i915_request_wait_begin 0|8|0|0|1\n"
	     "200 0 0 dma_fence_signaled 0000:00:02.0|signaled|7|1\n205 0 5 i915_request_wait_end 0|7|0|0|1\n"
	     "260 1 6 i915_request_wait_end 0|8|0|0|1\n900 0 0 i915_request_retire 0|8|0|0|1\n");
	assert_rows("gpu", TIMES " timing",
		    "105|95|rcs0|1|5|100||done|estimated\n200|60|rcs0|1|6|110||done|estimated\n");
	assert_rows("zones", "tid name dur_ns", "5|i915 wait: rcs0|85\n6|i915 wait: rcs0|139\n");
	assert_contains(output_of("tracemark report " TRACE),
			"CONFIG_DRM_I915_LOW_LEVEL_TRACEPOINTS");
}

TEST(i915_4_14_ends_requests_by_their_global_number)
{
	struct datgen *gen = with_i915("i915_gem_request_",
				       "u32 dev,u32 ring,u32 ctx,u32 seqno,u32 global_seqno");

	datgen_define(gen, "i915", "intel_engine_notify", "u32 dev,u32 ring,u32 seqno,u8 waiters");
	play(gen,
	     "100 0 5 i915_gem_request_queue 0|0|7|1\n101 0 5 i915_gem_request_queue 0|1|7|1\n"
	     "110 0 5 i915_gem_request_in 0|0|7|1|900\n111 0 5 i915_gem_request_in 0|1|7|1|30\n"
	     "150 0 0 intel_engine_notify 0|0|899|0\n200 0 0 intel_engine_notify 0|0|900|1\n"
	     "210 0 0 i915_gem_request_out 0|0|7|1|900|1\n220 0 0 i915_gem_request_out 0|1|7|1|30|1\n");
	assert_rows("gpu", "queue start_ns dur_ns", "rcs0|110|90\nbcs0|111|109\n");
}

TEST(i915_4_9_has_one_counter_for_each_ring)
{
	struct datgen *gen = with_i915("i915_gem_request_", "u32 dev,u32 ring,u32 seqno");

	datgen_define(gen, "i915", "i915_gem_request_notify", "u32 dev,u32 ring,u32 seqno");
	play(gen,
	     "100 0 5 i915_gem_request_add 0|0|41\n120 0 6 i915_gem_request_add 0|0|42\n"
	     "200 0 0 i915_gem_request_notify 0|0|41\n230 0 0 i915_gem_request_notify 0|0|42\n");
	assert_rows("gpu", TIMES,
		    "100|100|rcs0|41|5|100|100|done\n200|30|rcs0|42|6|120|120|done\n");
}

static struct datgen *and_xe(struct datgen *gen)
{
	const char *fields = "str dev,u32 seqno,u32 lrc_seqno,u16 guc_id,ptr fence";

	datgen_define(gen, "xe", "xe_sched_job_exec", fields);
	datgen_define(gen, "xe", "xe_sched_job_run", fields);
	datgen_define(gen, "xe", "xe_hw_fence_signal", "str dev,u64 ctx,u32 seqno,ptr fence");
	return gen;
}

TEST(xe_s_queues_are_software_and_never_called_busy)
{
	const char *report;

	play(and_xe(with_old_scheduler("str")),
	     "100 0 5 xe_sched_job_exec gpu0|-127|-127|12|0xf0\n101 0 5 drm_sched_job 0|0xa0|rcs12|1\n"
	     "102 0 6 xe_sched_job_exec gpu1|-127|-127|12|0xf1\n103 0 6 drm_sched_job 0|0xb0|rcs12|1\n"
	     "110 0 9 drm_run_job 0|0xa0|rcs12|1\n111 0 9 xe_sched_job_run gpu0|-127|-127|12|0xf0\n"
	     "120 0 9 drm_run_job 0|0xb0|rcs12|1\n121 0 9 xe_sched_job_run gpu1|-127|-127|12|0xf1\n"
	     "130 0 7 drm_sched_job 0|0xc0|ccs3|1\n140 0 9 drm_run_job 0|0xc0|ccs3|1\n"
	     "200 0 0 drm_sched_process_job 0xa0\n201 0 0 xe_hw_fence_signal gpu0|1|-127|0xf0\n"
	     "210 0 0 drm_sched_process_job 0xb0\n220 0 0 drm_sched_process_job 0xc0\n");
	assert_rows(
		"gpu", "start_ns dur_ns device queue tid timing",
		"110|90|gpu0|rcs12|5|estimated\n120|90|gpu1|rcs12|6|estimated\n140|80||ccs3|7|estimated\n");
	report = output_of("tracemark report " TRACE "; tracemark report --json " TRACE);
	assert_contains(report, "Software queues");
	assert_lacks(report, "busy");
}

TEST(xe_without_the_scheduler_s_events)
{
	play(and_xe(plain_trace()),
	     "100 0 5 xe_sched_job_exec gpu0|1|1|12|0xf0\n110 0 9 xe_sched_job_run gpu0|1|1|12|0xf0\n"
	     "200 0 0 xe_hw_fence_signal gpu0|1|1|0xf0\n");
	assert_rows("gpu", TIMES " timing", "110|90|queue 12|1|5|100|110|done|estimated\n");
}

TEST(msm_measures_its_jobs)
{
	struct datgen *gen = with_old_scheduler("str");

	datgen_define(gen, "drm_msm_gpu", "msm_gpu_submit",
		      "s32 pid,u32 id,u32 ringid,u32 nr_cmds,u32 nr_bos");
	datgen_define(gen, "drm_msm_gpu", "msm_gpu_submit_flush",
		      "s32 pid,u32 id,u32 ringid,u32 seqno,u64 ticks");
	datgen_define(
		gen, "drm_msm_gpu", "msm_gpu_submit_retired",
		"s32 pid,u32 id,u32 ringid,u32 seqno,u64 elapsed,u64 clock,u64 start_ticks,u64 end_ticks");
	datgen_define(gen, "drm_msm_gpu", "msm_gpu_freq_change", "u32 freq");
	play(gen,
	     "1000 0 5 msm_gpu_submit 5|3|0\n1001 0 5 drm_sched_job 0|0xa0|ring0|1\n"
	     "1990 0 9 drm_run_job 0|0xa0|ring0|1\n2000 0 9 msm_gpu_submit_flush 5|3|0|77|5000\n"
	     "30000 0 0 drm_sched_process_job 0xa0\n"
	     "90000 0 8 msm_gpu_submit_retired 5|3|0|77|10000|800|5096|5288\n"
	     "91000 0 8 msm_gpu_freq_change 800\n");
	assert_rows("gpu", TIMES " timing", "7000|10000|ring0|77|5|1000|1990|done|measured\n");
	assert_rows("counters", "pid name value", "|GPU frequency (MHz)|800\n");
}

TEST(an_msm_job_never_ends_after_it_was_retired)
{
	output_of("for id in 1 2 3 4 5; do echo \" k-6 [0] 1.0: msm_gpu_submit_flush: id=$id pid=5 "
		  "ring=0:$id ticks=1\"; done >" TRACE "; for id in 1 2 3 4 5; do echo \" k-6 [0] "
		  "2000000001.0: msm_gpu_submit_retired: id=$id pid=5 ring=0:$id "
		  "elapsed=2000000000000000000 ns mhz=1 start=1 end=2\"; done >>" TRACE);
	assert_rows("gpu", "dur_ns", "2000000000000000000\n0\n0\n0\n0\n");
}

TEST(v3d_takes_its_owner_from_the_scheduler)
{
	struct datgen *gen = with_old_scheduler("str");

	datgen_define(gen, "v3d", "v3d_submit_cl", "u32 dev,u8 is_render,u64 seqno");
	datgen_define(gen, "v3d", "v3d_bcl_irq", "u32 dev,u64 seqno");
	datgen_define(gen, "v3d", "v3d_rcl_irq", "u32 dev,u64 seqno");
	play(gen,
	     "100 0 5 drm_sched_job 0|0xa0|v3d_bin|1\n101 0 5 drm_sched_job 0|0xb0|v3d_render|1\n"
	     "110 0 8 drm_run_job 0|0xa0|v3d_bin|1\n115 0 8 v3d_submit_cl 0|0|9\n"
	     "150 0 0 v3d_bcl_irq 0|9\n151 0 0 drm_sched_process_job 0xa0\n"
	     "160 0 9 drm_run_job 0|0xb0|v3d_render|1\n165 0 9 v3d_submit_cl 0|1|9\n"
	     "300 0 0 v3d_rcl_irq 0|9\n301 0 0 drm_sched_process_job 0xb0\n");
	assert_rows(
		"gpu", TIMES " timing",
		"115|35|v3d_bin|9|5|100|110|done|measured\n165|135|v3d_render|9|5|101|160|done|measured\n");
}

TEST(virtio_6_1_pairs_by_fence_or_in_turn)
{
	const char *fields = "s32 dev,u32 vq,ptr name,u32 type,u32 flags,u64 fence_id,u32 ctx_id";
	struct datgen *gen = plain_trace();

	datgen_define(gen, "virtio_gpu", "virtio_gpu_cmd_queue", fields);
	datgen_define(gen, "virtio_gpu", "virtio_gpu_cmd_response", fields);
	play(gen,
	     "90 0 0 virtio_gpu_cmd_response 1|0|0|0|0|0|0\n"
	     "100 0 5 virtio_gpu_cmd_queue 1|0|0|0|0|0|0\n101 0 6 virtio_gpu_cmd_queue 1|0|0|0|0|0|0\n"
	     "102 0 7 virtio_gpu_cmd_queue 1|0|0|0|1|44|0\n103 0 8 virtio_gpu_cmd_queue 1|0|0|0|0|0|0\n"
	     "150 0 0 virtio_gpu_cmd_response 1|0|0|0|0|0|0\n"
	     "200 0 0 virtio_gpu_cmd_response 1|0|0|0|1|44|0\n"
	     "230 0 0 virtio_gpu_cmd_response 1|0|0|0|0|0|0\n");
	assert_rows(
		"gpu", "tid start_ns dur_ns queue timing status",
		"5|100|50|control|estimated|done\n6|||control|estimated|incomplete\n7|150|50|control|estimated|done\n8|200|30|control|estimated|done\n");
}

/* Each line is an event's name and its printed fields. They come 1 µs apart, from 1 µs on. */
static void write_printed(const char *lines)
{
	const char *text = "";
	int time = 0;

	for (char *rest = keep(strdup(lines)), *line; (line = strsep(&rest, "\n")) && *line;)
		text = format("%s game-5 [000] 0.%06d: %s\n", text, ++time, line);
	write_file(TRACE, text, strlen(text));
}

TEST(amdgpu_prints_its_fence_as_one_field_from_6_17)
{
	write_printed(
		"amdgpu_cs_ioctl: timeline=gfx_0.0.0, fence=41:7, ring_name=gfx_0.0.0, num_ibs=1\n"
		"amdgpu_sched_run_job: timeline=gfx_0.0.0, fence=41:7, ring_name=gfx_0.0.0, num_ibs=1\n"
		"dma_fence_signaled: driver=drm_sched timeline=gfx_0.0.0 context=41 seqno=7\n");
	assert_rows("gpu", TIMES " context", "2000|1000|gfx_0.0.0|7|5|1000|2000|done|41\n");
}

TEST_LOOP(addresses_may_be_printed_in_any_notation, 5)
{
	static const char *const pairs[][2] = {
		{ "18446612682194607168", "18446612682194607552" }, { "3221225472", "3221225856" },
		{ "0000000012345678", "0000000012345679" },	    { "c1234560", "c1234570" },
		{ "0xffff888000000040", "0xffff888000000080" },
	};
	const char *first = pairs[_i][0], *second = pairs[_i][1];

	write_printed(
		format("drm_run_job: fence=%s id=1 name=gfx\ndrm_run_job: fence=%s id=2 name=gfx\n"
		       "drm_sched_process_job: fence=%s\ndrm_sched_process_job: fence=%s\n",
		       first, second, first, second));
	assert_rows("gpu", "start_ns dur_ns seqno", "1000|2000|1\n3000|1000|2\n");
}

static const char *const rings_of_clients[] = { "nouveau_sched", "panthor-queue", "pvr-queue",
						"asahi_sched",	 "msm-vm-bind",	  "panthor-vm-bind",
						"ccs2" };

TEST_LOOP(each_client_s_scheduler_is_a_software_queue,
	  2 * sizeof(rings_of_clients) / sizeof(rings_of_clients[0]))
{
	const char *ring = rings_of_clients[_i / 2];
	json_t *report;

	if (_i % 2)
		play(with_new_scheduler(),
		     format("100 0 9 drm_sched_job_run %s|0|0|card0|41|1|1\n110 0 9 drm_sched_job_run %s|0|0|card0|43|1|2\n"
			    "200 0 0 drm_sched_job_done 43|1\n300 0 0 drm_sched_job_done 41|1\n",
			    ring, ring));
	else
		play(with_old_scheduler("str"),
		     format("100 0 9 drm_run_job 0xe1|0xa0|%s|1\n110 0 9 drm_run_job 0xe2|0xb0|%s|1\n"
			    "200 0 0 drm_sched_process_job 0xb0\n300 0 0 drm_sched_process_job 0xa0\n",
			    ring, ring));
	assert_rows("gpu", "start_ns dur_ns queue timing",
		    format("100|200|%s|estimated\n110|90|%s #2|estimated\n", ring, ring));
	assert_same_as_text("gpu", TIMES);
	report = parse_json(output_of("tracemark report --json " TRACE));
	ck_assert_uint_eq(json_array_size(json_at(report, "gpu_queues")), 0);
	ck_assert_uint_eq(json_array_size(json_at(report, "software_queues")), 2);
}

TEST_LOOP(xe_s_two_gts_may_use_one_guc_id, 2)
{
	struct datgen *gen = and_xe(plain_trace());

	/* The field is printed under a shorter name. */
	datgen_define(
		gen, "xe", "xe_sched_job_run",
		format("str dev,u32 lrc_seqno,u8 %s,u16 guc_id,ptr fence", _i ? "gt" : "gt_id"));
	play(gen,
	     "100 0 9 xe_sched_job_run gpu0|1|0|2|0xf0\n110 0 9 xe_sched_job_run gpu0|1|1|2|0xf1\n"
	     "200 0 0 xe_hw_fence_signal gpu0|1|1|0xf1\n300 0 0 xe_hw_fence_signal gpu0|1|1|0xf0\n");
	assert_rows("gpu", "start_ns dur_ns queue", "100|200|queue 2\n110|90|GT 1 queue 2\n");
	assert_same_as_text("gpu", TIMES);
}

/* In each, a job is handed over at 100 and done at 350, behind one that shows only its end at 300.
 */
static const char *const unseen_jobs[] = {
	/* Its seqno lies between two that were seen. */
	"10 0 9 amdgpu_sched_run_job 1|gfx|11|6|gfx|1\n20 0 0 dma_fence_signaled drm_sched|gfx|11|6\n"
	"100 0 9 amdgpu_sched_run_job 3|gfx|11|8|gfx|1\n300 0 0 dma_fence_signaled drm_sched|gfx|11|7\n"
	"350 0 0 dma_fence_signaled drm_sched|gfx|11|8\n",
	/* Its context is another one, but the ring's own fence tells it from a job's start. */
	"100 0 9 amdgpu_sched_run_job 3|gfx|11|8|gfx|1\n"
	"299 0 0 dma_fence_signaled amdgpu|gfx|1|70\n300 0 0 dma_fence_signaled drm_sched|gfx|21|3\n"
	"320 0 9 dma_fence_signaled drm_sched|gfx|30|1\n350 0 0 dma_fence_signaled drm_sched|gfx|11|8\n",
	/* The scheduler's event names no ring, but the fence after it does. */
	"100 0 9 drm_run_job 0|0xa0|js0|2\n"
	"300 0 0 drm_sched_process_job 0xb0\n301 0 0 dma_fence_signaled drm_sched|js0|21|3\n"
	"320 0 0 drm_sched_process_job 0xc0\n321 0 0 dma_fence_signaled drm_sched|js1|23|3\n"
	"350 0 0 drm_sched_process_job 0xa0\n",
	"100 0 9 drm_sched_job_run js0|0|0|card0|11|8|1\n"
	"300 0 0 drm_sched_job_done 21|3\n301 0 0 dma_fence_signaled drm_sched|js0|21|3\n"
	"350 0 0 drm_sched_job_done 11|8\n",
	/* The scheduler does not know the later job either, but the driver does. */
	"1 0 9 drm_run_job 0|0xa0|gfx|1\n2 0 0 drm_sched_process_job 0xa0\n"
	"100 1 8 amdgpu_sched_run_job 3|gfx|11|8|gfx|1\n"
	"300 0 0 drm_sched_process_job 0xb0\n300 0 0 dma_fence_signaled drm_sched|gfx|21|3\n"
	"349 0 0 drm_sched_process_job 0xc0\n350 0 0 dma_fence_signaled drm_sched|gfx|11|8\n",
	"100 0 5 i915_request_in 0|7|0|0|1\n300 0 0 i915_request_out 0|8|0|0|4|1\n"
	"350 0 0 i915_request_out 0|7|0|0|1|1\n",
	"100 0 5 i915_request_add 0|7|0|0|2\n300 0 0 dma_fence_signaled card0|signaled|7|1\n"
	"350 0 0 dma_fence_signaled card0|signaled|7|2\n",
};

TEST_LOOP(any_sign_of_an_unseen_job_s_end_frees_its_ring,
	  sizeof(unseen_jobs) / sizeof(unseen_jobs[0]))
{
	const char *script = unseen_jobs[_i];
	struct table jobs;

	play(strstr(script, "i915") ? with_i915("i915_request_", I915_6_1)
	     : strstr(script, "drm_sched_job_run")
		     ? with_new_scheduler()
		     : and_amdgpu(with_old_scheduler("str"), AMDGPU_6_1),
	     script);
	jobs = export_table(TRACE, "gpu");
	ck_assert_int_eq(number(jobs, jobs.rows - 1, "start_ns"), 300);
	ck_assert_int_eq(number(jobs, jobs.rows - 1, "dur_ns"), 50);
}

TEST(an_incomplete_job_is_on_the_gpu_that_ran_its_context)
{
	play(and_amdgpu(with_fences(), AMDGPU_6_1),
	     "10 0 0 dma_fence_signaled amdgpu|gfx|1|5\n100 0 9 amdgpu_sched_run_job 1|gfx|21|1|gfx|1\n"
	     "199 0 0 dma_fence_signaled amdgpu|gfx|150|5\n200 0 0 dma_fence_signaled drm_sched|gfx|21|1\n"
	     "300 0 9 amdgpu_sched_run_job 2|gfx|21|2|gfx|1\n");
	assert_rows("gpu", "status device",
		    "done|fence context 150\nincomplete|fence context 150\n");
}
