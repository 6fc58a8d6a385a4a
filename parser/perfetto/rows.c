/* Exports stay readable, so keys and words may be added here but never changed. */
#include "parser/perfetto/rows.h"

#define AT(member) offsetof(struct row, member)
/* clang-format off */
#define VALUE(key, type, member) { key, VALUE_##type, AT(member), 0, NULL }
#define OPTIONAL(key, type, member, flag) { key, VALUE_##type, AT(member), AT(flag), NULL }
#define WORD(key, member, words) { key, VALUE_WORD, AT(member), 0, words }
#define SOURCE(file, line) { "", VALUE_SOURCE, AT(file), AT(line), NULL }
/* clang-format on */

_Static_assert(sizeof(enum job_status) == sizeof(uint32_t), "VALUE_WORD takes 32 bits");

static const char *const edges[] = { [FRAME_BOUNDARY] = "boundary",
				     [FRAME_BEGIN] = "begin",
				     [FRAME_END] = "end",
				     [FRAME_PRESENT] = "present",
				     NULL };
static const char *const statuses[] = {
	[JOB_DONE] = "done", [JOB_PREEMPTED] = "preempted", [JOB_INCOMPLETE] = "incomplete", NULL
};
static const char *const timings[] = { [TIMING_INFERRED] = "inferred",
				       [TIMING_MEASURED] = "measured",
				       [TIMING_ESTIMATED] = "estimated",
				       NULL };
static const char *const stalls[] = { [STALL_RECLAIM] = "reclaim",
				      [STALL_COMPACTION] = "compaction",
				      [STALL_BUFFER_MOVE] = "buffer-move",
				      NULL };

#define COLOR_AND_STACK                                         \
	OPTIONAL("color", COLOR, notes.color, notes.has_color), \
		VALUE("stack", NAME, notes.stack.functions),    \
		VALUE("lines", NAME, notes.stack.lines)

#define ZONE_VALUES                                                                             \
	VALUE("", TIME, zone.start), VALUE("", TITLE, zone.name), SOURCE(zone.file, zone.line), \
		VALUE("text", TEXT, notes.text),                                                \
		OPTIONAL("value", I64, notes.value, notes.has_value), COLOR_AND_STACK,          \
		VALUE("complete", USUAL_FLAG, zone.complete),                                   \
		VALUE("unfinished", FLAG, zone.is_unfinished),                                  \
		VALUE("gpu_wait", FLAG, zone.is_gpu_wait)

#define LOCK_VALUES                                                                            \
	SOURCE(lock.site.file, lock.site.line), VALUE("tid", THREAD, lock.thread),             \
		VALUE("lock", NAME, lock.name), VALUE("address", ADDRESS, lock.address),       \
		VALUE("zone", NAME, lock.site.zone), VALUE("holder_tid", THREAD, lock.holder), \
		VALUE("holder_zone", NAME, lock.holder_site.zone),                             \
		VALUE("holder_file", NAME, lock.holder_site.file),                             \
		VALUE("holder_line", U32, lock.holder_site.line),                              \
		VALUE("shared", FLAG, lock.shared), VALUE("contended", FLAG, lock.contended),  \
		VALUE("stuck", FLAG, lock.stuck), VALUE("recursive", FLAG, lock.recursive),    \
		VALUE("hides_wait", FLAG, lock.hides_wait),                                    \
		VALUE("complete", USUAL_FLAG, lock.complete)

const struct row_format row_formats[ROW_KIND_COUNT] = {
	[ROW_NESTED_ZONE] = { NULL, { ZONE_VALUES } },
	[ROW_MESSAGE] = { NULL, { COLOR_AND_STACK } },
	[ROW_ZONE] = { "zone",
		       {
			       ZONE_VALUES,
			       VALUE("dur_ns", AFTER, zone.end),
			       VALUE("tid", THREAD, zone.thread),
			       VALUE("calls", U32, zone.calls),
			       VALUE("overlaps", FLAG, zone.overlaps),
			       VALUE("states_length", FLAG, zone.states_length),
			       VALUE("start_order", U16, zone.start_order),
			       VALUE("end_order", U16, zone.end_order),
		       } },
	[ROW_FRAME_MARK] = { "frame_mark",
			     {
				     VALUE("", TIME, mark.time),
				     VALUE("", TITLE, mark.set),
				     VALUE("tid", THREAD, mark.thread),
				     WORD("edge", mark.edge, edges),
				     VALUE("surface", U32, mark.surface),
				     VALUE("deadline_ns", I64, mark.deadline),
			     } },
	[ROW_JOB] = { "gpu_job",
		      {
			      VALUE("", START, job.start),
			      VALUE("dur_ns", AFTER, job.end),
			      VALUE("since_submit_ns", BEFORE, job.submit),
			      VALUE("since_run_ns", BEFORE, job.run),
			      VALUE("since_estimated_run_ns", BEFORE, job.ready),
			      VALUE("device", NAME, device),
			      VALUE("queue", NAME, label),
			      VALUE("software_queue", FLAG, is_software),
			      VALUE("tid", THREAD, job.owner),
			      OPTIONAL("context", U64, job.context, job.has_context),
			      OPTIONAL("seqno", U64, job.seqno, job.has_seqno),
			      VALUE("resumed", FLAG, job.resumed),
			      WORD("status", job.status, statuses),
			      WORD("timing", job.timing, timings),
		      } },
	[ROW_GPU_ZONE] = { "gpu_zone",
			   {
				   VALUE("", START, gpu_zone.start),
				   VALUE("", TITLE, gpu_zone.name),
				   SOURCE(gpu_zone.file, gpu_zone.line),
				   VALUE("dur_ns", AFTER, gpu_zone.end),
				   VALUE("self_ns", LENGTH, gpu_zone.self),
				   VALUE("until_report_ns", AFTER, gpu_zone.reported),
				   VALUE("tid", THREAD, gpu_zone.thread),
				   VALUE("queue", NAME, label),
				   VALUE("depth", U32, gpu_zone.depth),
				   VALUE("interpolated", FLAG, gpu_zone.interpolated),
				   VALUE("recursive", FLAG, gpu_zone.is_recursive),
			   } },
	[ROW_VBLANK] = { "vblank",
			 {
				 VALUE("", TIME, vblank.time),
				 VALUE("display", NAME, label),
				 VALUE("seq", U32, vblank.seq),
				 VALUE("period_ns", LENGTH, vblank.period),
				 VALUE("refreshes", U32, vblank.refreshes),
				 VALUE("hardware_time", FLAG, vblank.from_hardware),
			 } },
	[ROW_FLIP] = { "flip",
		       {
			       VALUE("", TIME, flip.time),
			       VALUE("display", NAME, label),
			       OPTIONAL("seq", U32, flip.seq, flip.has_seq),
			       VALUE("since_request_ns", BEFORE, flip.request),
			       VALUE("tid", THREAD, flip.requester),
			       VALUE("pending", FLAG, is_pending),
		       } },
	[ROW_LOCK_WAIT] = { "lock_wait",
			    {
				    VALUE("", TIME, lock.start),
				    VALUE("until_acquired_ns", AFTER, lock.acquired),
				    VALUE("until_end_ns", AFTER, lock.end),
				    LOCK_VALUES,
			    } },
	[ROW_LOCK] = { "lock",
		       {
			       VALUE("", START, lock.acquired),
			       VALUE("wait_ns", BEFORE, lock.start),
			       VALUE("dur_ns", AFTER, lock.end),
			       LOCK_VALUES,
		       } },
	[ROW_ALLOCATION] = { "allocation",
			     {
				     VALUE("", TIME, block.start),
				     SOURCE(block.site.file, block.site.line),
				     VALUE("lifetime_ns", AFTER, block.end),
				     VALUE("pool", NAME, label),
				     VALUE("tid", THREAD, block.thread),
				     VALUE("free_tid", THREAD, block.freer),
				     VALUE("address", ADDRESS, block.address),
				     VALUE("size", I64, block.size),
				     VALUE("zone", NAME, block.site.zone),
				     VALUE("stack", NAME, block.stack.functions),
				     VALUE("lines", NAME, block.stack.lines),
				     VALUE("complete", USUAL_FLAG, block.complete),
			     } },
	[ROW_POOL] = { "memory_pool",
		       {
			       VALUE("pool", NAME, label),
			       VALUE("tid", THREAD, pool.thread),
			       VALUE("peak", I64, pool.peak),
			       VALUE("since_peak_ns", BEFORE, pool.peak_time),
			       VALUE("unmatched_frees", U64, pool.unmatched_frees),
		       } },
	[ROW_STALL] = { "stall",
			{
				VALUE("", TIME, stall.start),
				VALUE("dur_ns", AFTER, stall.end),
				VALUE("tid", THREAD, stall.thread),
				WORD("kind", stall.kind, stalls),
			} },
	[ROW_DEATH] = { "crash",
			{
				VALUE("", TIME, death.time),
				VALUE("tid", THREAD, death.thread),
				VALUE("signal", U32, death.signal),
				VALUE("knows_thread", FLAG, death.knows_thread),
				VALUE("recorded_command", FLAG, death.is_command),
			} },
	[ROW_GAP] = { "gap",
		      {
			      VALUE("", START, gap.start),
			      VALUE("", TITLE, label),
			      VALUE("dur_ns", AFTER, gap.end),
			      VALUE("cpu", ID, gap.cpu),
			      VALUE("lost", U64, gap.lost),
		      } },
	[ROW_FACT] = { "fact",
		       {
			       VALUE("", TITLE, fact.key),
			       VALUE("value", NAME, fact.value),
			       VALUE("tid", THREAD, fact.thread),
		       } },
};
