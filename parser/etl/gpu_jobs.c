/*
 * DxgKrnl's packets as GPU jobs, whether Windows or the hardware schedules them. Real files confirm
 * the packets and preemption. The other layouts agree with these readers:
 *
 *   27 to 32, 422 to 424           DxTimingCaptureLibrary's DxgkEtwEventStructs.h, and etl-parser
 *   250, 450, 451                  the former alone, with its GpuPacketEvents.h
 *   178, 180 of a hardware queue   PresentMon's GpuTrace.cpp
 *   436                            etl-parser
 *
 * None confirms that the fence of 178 is that of 450 and 451. If it is not, a job ends at its 180.
 */
#include <inttypes.h>

#include "parser/etl/dxgkrnl.h"
#include "parser/etl/fields.h"
#include "parser/timeline/jobs.h"

#define DMA_PREEMPTION_REQUEST 3
#define INTERRUPT_PREEMPTED 2
#define FAMILY JOB_FAMILY('d', 'x', 'g')

enum object_kind {
	OBJECT_DEVICE,
	OBJECT_CONTEXT, /* or a hardware queue, which packets name in a context's place */
};

/* Where an object's work goes. Each handle is 0 where unknown. */
struct binding {
	uint64_t adapter, device, parent;
	uint32_t node;
	bool has_node, is_hardware_queue;
};

/* Handles are used again, so each pass starts from the first that the survey learned of one. */
struct object {
	struct binding first, now;
	bool has_first;
	uint32_t queue_number; /* among the hardware queues, from 1 */
	bool has_completions;  /* events tell when the GPU finished its packets */
	struct queue *queue;   /* for `now`, in this pass; or NULL */
};

struct gpu {
	struct map objects;
	struct map node_names; /* by adapter and node */
	uint32_t hardware_queues;
	struct arena arena;
	struct object spare; /* for when memory runs out */
};

const struct name *dxgkrnl_adapter_name(struct etl_pass *pass, uint64_t adapter)
{
	struct catalog *catalog = pass->catalog;
	const struct name **name = map_get(pass->adapters, adapter, 0);

	if (name)
		return *name;
	name = arena_allocate(&catalog->arena, sizeof(const struct name *), catalog->error);
	if (!name)
		return catalog_name(catalog, TEXT(""));
	*name = name_printf(pass->timeline, "gpu%zu", pass->adapters->count);
	map_put(pass->adapters, adapter, 0, name, catalog->error);
	return *name;
}

static struct object *object_of(struct gpu *gpu, struct etl_pass *pass, enum object_kind kind,
				uint64_t handle)
{
	struct object *object = map_get(&gpu->objects, handle, kind);

	if (!object &&
	    (object = arena_allocate(&gpu->arena, sizeof(*object), pass->catalog->error)))
		map_put(&gpu->objects, handle, kind, object, pass->catalog->error);
	return object ? object : &gpu->spare;
}

static void bind(struct object *object, struct binding binding)
{
	if (!object->has_first)
		object->first = binding;
	object->has_first = true;
	object->now = binding;
	object->queue = NULL;
}

static void decode_device(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct cursor payload = cursor_at(etl_payload(record), record->pointer_size);
	const uint64_t adapter = etl_pointer(&payload, record);
	uint64_t device;

	cursor_skip(&payload, 4);
	device = etl_pointer(&payload, record);
	if (payload.overrun)
		return;
	dxgkrnl_adapter_name(pass, adapter);
	bind(object_of(state, pass, OBJECT_DEVICE, device), (struct binding){ .adapter = adapter });
}

static void decode_context(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct cursor payload = etl_payload(record);
	struct binding binding = { .has_node = true };
	uint64_t context;

	binding.device = etl_pointer(&payload, record);
	binding.node = cursor_u32(&payload);
	cursor_skip(&payload, 28);
	context = etl_pointer(&payload, record);
	if (!payload.overrun)
		bind(object_of(state, pass, OBJECT_CONTEXT, context), binding);
}

/* Without a rundown, this is all that ties a context to its node. */
static void decode_selection(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct cursor payload = etl_payload(record);
	const uint64_t adapter = etl_pointer(&payload, record),
		       context = etl_pointer(&payload, record);
	const uint32_t node = cursor_u32(&payload);
	struct object *object;

	if (payload.overrun || !context)
		return;
	dxgkrnl_adapter_name(pass, adapter);
	object = object_of(state, pass, OBJECT_CONTEXT, context);
	if (object->now.adapter != adapter || object->now.node != node)
		bind(object,
		     (struct binding){ .adapter = adapter, .node = node, .has_node = true });
}

static void decode_queue(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct cursor payload = etl_payload(record);
	const uint64_t context = etl_pointer(&payload, record);
	uint64_t queue;

	cursor_skip(&payload, record->pointer_size);
	queue = etl_pointer(&payload, record);
	if (!payload.overrun)
		bind(object_of(state, pass, OBJECT_CONTEXT, queue),
		     (struct binding){ .parent = context, .is_hardware_queue = true });
}

static void decode_node(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	static const char *const engines[] = {
		"",
		"3D",
		"video decode",
		"video encode",
		"video processing",
		"scene assembly",
		"copy",
		"overlay",
		"crypto",
	};
	struct gpu *gpu = state;
	struct cursor payload = etl_payload(record);
	const uint64_t adapter = etl_pointer(&payload, record);
	const uint32_t node = cursor_u32(&payload), engine = cursor_u32(&payload);
	const struct name **name;

	if (payload.overrun || map_get(&gpu->node_names, adapter, node))
		return;
	buffer_clear(&pass->scratch);
	put_utf16(&pass->scratch, &payload);
	if (buffer_text(&pass->scratch).length == 0 && engine < ARRAY_SIZE(engines))
		buffer_put(&pass->scratch, text_of(engines[engine]));
	name = arena_allocate(&gpu->arena, sizeof(const struct name *), pass->catalog->error);
	if (name && buffer_text(&pass->scratch).length) {
		*name = catalog_name(pass->catalog, buffer_text(&pass->scratch));
		map_put(&gpu->node_names, adapter, node, name, pass->catalog->error);
	}
}

static struct queue *make_queue(struct gpu *gpu, struct etl_pass *pass, struct object *object,
				uint64_t handle)
{
	struct binding place = object->now;
	const struct name *device = NULL, *const * engine;
	struct buffer *name = &pass->scratch;
	struct queue *queue;

	if (place.parent)
		place = object_of(gpu, pass, OBJECT_CONTEXT, place.parent)->now;
	if (!place.adapter && place.device)
		place.adapter = object_of(gpu, pass, OBJECT_DEVICE, place.device)->now.adapter;
	if (place.adapter)
		device = dxgkrnl_adapter_name(pass, place.adapter);
	engine = map_get(&gpu->node_names, place.adapter, place.node);

	buffer_clear(name);
	if (place.has_node)
		buffer_printf(name, "node %" PRIu32, place.node);
	else
		buffer_printf(name, "context 0x%" PRIx64, handle);
	if (place.has_node && engine)
		buffer_printf(name, " (%s)", (*engine)->data);
	if (place.has_node && object->now.is_hardware_queue) {
		if (!object->queue_number)
			object->queue_number = ++gpu->hardware_queues;
		buffer_printf(name, " queue %" PRIu32, object->queue_number);
	}
	queue = jobs_queue(pass->timeline->jobs, device,
			   catalog_name(pass->catalog, buffer_text(name)));
	queue->public.is_software = !place.has_node || object->now.is_hardware_queue;
	return queue;
}

static struct queue *queue_of(struct gpu *gpu, struct etl_pass *pass, uint64_t context)
{
	struct object *object = object_of(gpu, pass, OBJECT_CONTEXT, context);

	if (!object->queue)
		object->queue = make_queue(gpu, pass, object, context);
	return object->queue;
}

static struct job_key packet_key(uint64_t context, uint32_t sequence)
{
	return (struct job_key){ SLOT_DRIVER, FAMILY, context, sequence };
}

/* `id` is a submission's on a node, or a progress fence on a hardware queue. */
static struct job_key run_key(uint64_t context, uint64_t id)
{
	return (struct job_key){ SLOT_RING_ID, FAMILY, context, id };
}

static struct open_job *open_job(struct gpu *gpu, struct etl_pass *pass, uint64_t context,
				 uint32_t sequence)
{
	struct open_job *job = job_open(pass->timeline->jobs, packet_key(context, sequence),
					queue_of(gpu, pass, context));

	if (job) {
		job->row.context = context;
		job->row.seqno = sequence;
		job->row.has_context = job->row.has_seqno = true;
	}
	return job;
}

static bool is_work(uint32_t type)
{
	return type <= PACKET_SYSTEM || type == PACKET_PAGING;
}

static void decode_submit(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct cursor payload = etl_payload(record);
	struct queue_packet packet;
	struct open_job *job;
	uint64_t fence;

	if (!dxgkrnl_read_packet(&packet, &payload, record) || !is_work(packet.type) ||
	    !(job = open_job(state, pass, packet.context, packet.sequence)))
		return;
	job_submit(job, record->time, record->tid > 0 ? etl_thread(pass, record) : NULL);
	if (!object_of(state, pass, OBJECT_CONTEXT, packet.context)->now.is_hardware_queue)
		return;
	job_estimate_run(job, record->time);
	cursor_skip(&payload, 20 + 2u * record->pointer_size);
	fence = cursor_u64(&payload);
	if (fence)
		job_add_key(pass->timeline->jobs, job, run_key(packet.context, fence));
}

/* Some drivers end a wait early, while packets before it still run. */
static void end_wait(struct queue *queue, uint32_t sequence, int64_t time)
{
	if (!queue->oldest || seqno_after((uint32_t)queue->oldest->row.seqno, sequence))
		queue_unseen_end(queue, time);
}

static void decode_retire(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct jobs *jobs = pass->timeline->jobs;
	struct cursor payload = etl_payload(record);
	const struct object *object;
	struct queue_packet packet;
	struct open_job *job;

	if (!dxgkrnl_read_packet(&packet, &payload, record))
		return;
	object = object_of(state, pass, OBJECT_CONTEXT, packet.context);
	job = job_find(jobs, packet_key(packet.context, packet.sequence));
	if (!object->now.is_hardware_queue) {
		const bool preempted = cursor_u32(&payload);

		if (job && job->ready == NO_TIME && !preempted)
			job_abandon(jobs, job);
	} else if (job) {
		job_done(jobs, job, record->time);
	} else if (packet.type == PACKET_WAIT ||
		   (is_work(packet.type) && !object->has_completions)) {
		end_wait(queue_of(state, pass, packet.context), packet.sequence, record->time);
	}
}

static void decode_dma_start(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct jobs *jobs = pass->timeline->jobs;
	struct cursor payload = etl_payload(record);
	const uint64_t context = etl_pointer(&payload, record);
	uint32_t type, sequence;
	struct open_job *job;
	uint64_t submission;

	cursor_skip(&payload, record->pointer_size);
	type = cursor_u32(&payload);
	submission = cursor_u64(&payload);
	sequence = cursor_u32(&payload);
	if (payload.overrun || type == DMA_PREEMPTION_REQUEST)
		return;
	job = job_find(jobs, packet_key(context, sequence));
	if (!job && !(job = open_job(state, pass, context, sequence)))
		return;
	job_move(job, queue_of(state, pass, context));
	job_add_key(jobs, job, run_key(context, submission));
	job_run(job, record->time);
}

static void decode_interrupt(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct jobs *jobs = pass->timeline->jobs;
	struct cursor payload = etl_payload(record);
	const uint64_t context = etl_pointer(&payload, record);
	const uint32_t type = cursor_u32(&payload);
	struct open_job *job = job_find(jobs, run_key(context, cursor_u64(&payload)));
	uint32_t interrupt;

	cursor_skip(&payload, 4);
	interrupt = cursor_u32(&payload);
	if (payload.overrun || type == DMA_PREEMPTION_REQUEST)
		return;
	if (!job) {
		queue_unseen_end(queue_of(state, pass, context), record->time);
	} else if (interrupt == INTERRUPT_PREEMPTED) {
		job_drop_key(jobs, job, SLOT_RING_ID);
		job_preempt(jobs, job, record->time);
	} else {
		job_done(jobs, job, record->time);
	}
}

/* In the survey, it marks the queue as the hardware's even where there was no rundown. */
static struct open_job *fenced_job(struct gpu *gpu, struct etl_pass *pass,
				   const struct etl_record *record, bool completes)
{
	struct cursor payload = etl_payload(record);
	const uint64_t queue = etl_pointer(&payload, record), fence = cursor_u64(&payload);
	struct object *object;

	if (payload.overrun)
		return NULL;
	if (pass->timeline->jobs)
		return job_find(pass->timeline->jobs, run_key(queue, fence));
	object = object_of(gpu, pass, OBJECT_CONTEXT, queue);
	object->has_completions |= completes;
	if (!object->has_first)
		object->first.is_hardware_queue = true;
	return NULL;
}

static void decode_release(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct open_job *job = fenced_job(state, pass, record, false);
	const struct cursor payload = etl_payload(record);
	const bool failed = cursor_peek(&payload, 8 + 2u * record->pointer_size, 4) >> 31;

	if (job && failed)
		job_abandon(pass->timeline->jobs, job);
	else if (job)
		job_run(job, record->time);
}

static void decode_completion(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct open_job *job = fenced_job(state, pass, record, true);

	if (job)
		job_done(pass->timeline->jobs, job, record->time);
}

static void begin_pass(void *state, struct etl_pass *pass)
{
	struct gpu *gpu = state;
	struct object *object;

	(void)pass;
	for (size_t at = 0; (object = map_next(&gpu->objects, &at));) {
		object->now = object->first;
		object->queue = NULL;
	}
}

static void finish(void *state)
{
	struct gpu *gpu = state;

	map_finish(&gpu->objects);
	map_finish(&gpu->node_names);
	arena_finish(&gpu->arena);
}

#define BOTH (FOR_SURVEY | FOR_JOBS)
#define DEVICE "pid:p adapter:p client_type:4 device:p"
#define CONTEXT "device:p node:4 affinity:4 :8 :8 :4 flags:4 context:p"
#define SELECTION "adapter:p context:p node:4"
#define QUEUE "context:p driver_queue:p queue:p"
#define PACKET "context:p type:4 sequence:4"
#define SYNC "context:p sequence:4 flags:4"
#define DMA "type:4 submission:8 sequence:4"

static const struct etl_decoder decoders[] = {
	{ "DxgKrnl", 23, BOTH, "SelectContext", SELECTION, decode_selection, NULL },
	{ "DxgKrnl", 27, BOTH, "DeviceStart", DEVICE, decode_device, NULL },
	{ "DxgKrnl", 28, BOTH, "DeviceStop", DEVICE, decode_device, NULL },
	{ "DxgKrnl", 29, BOTH, "DeviceDCStart", DEVICE, decode_device, NULL },
	{ "DxgKrnl", 30, BOTH, "ContextStart", CONTEXT, decode_context, NULL },
	{ "DxgKrnl", 31, BOTH, "ContextStop", CONTEXT, decode_context, NULL },
	{ "DxgKrnl", 32, BOTH, "ContextDCStart", CONTEXT, decode_context, NULL },
	{ "DxgKrnl", 175, FOR_JOBS, "DmaPacketStart", "context:p :p " DMA, decode_dma_start, NULL },
	{ "DxgKrnl", 176, 0, "DmaPacketStop", "context:p " DMA " preempted:4", NULL, NULL },
	{ "DxgKrnl", 177, FOR_JOBS, "DmaPacketInfo", "context:p " DMA " interrupt:4",
	  decode_interrupt, NULL },
	{ "DxgKrnl", 178, FOR_JOBS, "QueuePacketStart", PACKET " size:8 :8 present:4",
	  decode_submit, NULL },
	{ "DxgKrnl", 179, 0, "QueuePacketInfo", PACKET, NULL, NULL },
	{ "DxgKrnl", 180, FOR_JOBS, "QueuePacketStop", PACKET " preempted:4 timed_out:4",
	  decode_retire, NULL },
	{ "DxgKrnl", 244, 0, "QueuePacketWait", SYNC " object:p fence:8", NULL, NULL },
	{ "DxgKrnl", 245, 0, "QueuePacketSignal", SYNC " objects:4", NULL, NULL },
	{ "DxgKrnl", 250, FOR_SURVEY, "NodeMetadata", "adapter:p node:4 engine:4 name:w",
	  decode_node, NULL },
	{ "DxgKrnl", 422, BOTH, "HwQueueStart", QUEUE, decode_queue, NULL },
	{ "DxgKrnl", 423, BOTH, "HwQueueStop", QUEUE, decode_queue, NULL },
	{ "DxgKrnl", 424, BOTH, "HwQueueDCStart", QUEUE, decode_queue, NULL },
	{ "DxgKrnl", 436, BOTH, "SelectContext2", SELECTION, decode_selection, NULL },
	{ "DxgKrnl", 450, BOTH, "DmaReleaseToGpu", "queue:p fence:8", decode_release, NULL },
	{ "DxgKrnl", 451, BOTH, "DmaCompleteByGpu", "queue:p fence:8", decode_completion, NULL },
	{ 0 },
};

const struct etl_subject etl_gpu_jobs = { .decoders = decoders,
					  .state_size = sizeof(struct gpu),
					  .begin_pass = begin_pass,
					  .finish = finish };
