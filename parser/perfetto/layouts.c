#include "parser/perfetto/layouts.h"

#include <inttypes.h>
#include <stdio.h>

#include "format/limits.h"

#define LONGEST_NAME 128

enum key_kind {
	BY_ID,
	BY_GENERIC_NAME,
	BY_DESCRIPTION,
};

/*
 * The events that have messages of their own in Perfetto's protos, if a decoder knows them or
 * most traces have them. The fields stand in the order of their numbers, and "-" skips a number.
 * The types are s for a string, i and u for 32 bits, and I and U for 64.
 */
#define FENCE "context:u driver:s seqno:u timeline:s"
#define WAKEUP "comm:s pid:i prio:i success:i target_cpu:i"
#define OLD_JOB "entity:U fence:U hw_job_count:i id:U job_count:u name:s"
#define JOB "name:s job_count:u hw_job_count:i dev:s fence_context:U fence_seqno:U client_id:U"
#define COMMAND "ctx_id:u dev:i fence_id:U flags:u name:s num_free:u seqno:u type:u vq:u"
#define COMPACTION "zone_start:U migrate_pfn:U free_pfn:U zone_end:U sync:u"

static const struct {
	uint32_t id;
	const char *name, *fields;
} known[] = {
	{ 3, "ftrace:print", "- buf:s" },
	{ FTRACE_SCHED_SWITCH, "sched:sched_switch",
	  "prev_comm:s prev_pid:i prev_prio:i prev_state:I next_comm:s next_pid:i next_prio:i" },
	{ 11, "power:cpu_frequency", "state:u cpu_id:u" },
	{ 12, "power:cpu_frequency_limits", "min_freq:u max_freq:u cpu_id:u" },
	{ 13, "power:cpu_idle", "state:u cpu_id:u" },
	{ 16, "power:clock_set_rate", "name:s state:U cpu_id:U" },
	{ 17, "sched:sched_wakeup", WAKEUP },
	{ 18, "sched:sched_blocked_reason", "pid:i caller:U io_wait:u" },
	{ FTRACE_SCHED_WAKING, "sched:sched_waking", WAKEUP },
	{ 24, "irq:softirq_entry", "vec:u" },
	{ 25, "irq:softirq_exit", "vec:u" },
	{ 26, "irq:softirq_raise", "vec:u" },
	{ 36, "irq:irq_handler_entry", "irq:i name:s" },
	{ 37, "irq:irq_handler_exit", "irq:i ret:i" },
	{ 45, "block:block_rq_issue", "dev:U sector:U nr_sector:u bytes:u rwbs:s comm:s" },
	{ 46, "vmscan:mm_vmscan_direct_reclaim_begin", "order:i may_writepage:i gfp_flags:u" },
	{ 47, "vmscan:mm_vmscan_direct_reclaim_end", "nr_reclaimed:U" },
	{ 50, "binder:binder_transaction",
	  "debug_id:i target_node:i to_proc:i to_thread:i reply:i code:u flags:u" },
	{ 51, "binder:binder_transaction_received", "debug_id:i" },
	{ 57, "workqueue:workqueue_execute_end", "work:U function:U" },
	{ 58, "workqueue:workqueue_execute_start", "work:U function:U" },
	{ 99, "compaction:mm_compaction_begin", COMPACTION },
	{ 103, "compaction:mm_compaction_end", COMPACTION " status:i" },
	{ 113, "power:suspend_resume", "action:s val:i start:u" },
	{ 114, "sched:sched_wakeup_new", WAKEUP },
	{ 125, "block:block_rq_complete", "dev:U sector:U nr_sector:u errors:i rwbs:s - error:i" },
	{ 235, "task:task_newtask", "pid:i comm:s clone_flags:U oom_score_adj:i" },
	{ 236, "task:task_rename", "pid:i oldcomm:s newcomm:s oom_score_adj:i" },
	{ 237, "sched:sched_process_exec", "filename:s pid:i old_pid:i" },
	{ 238, "sched:sched_process_exit", "comm:s pid:i tgid:i prio:i" },
	{ 239, "sched:sched_process_fork", "parent_comm:s parent_pid:i child_comm:s child_pid:i" },
	{ 240, "sched:sched_process_free", "comm:s pid:i prio:i" },
	{ 313, "kmem:rss_stat", "member:i size:I curr:u mm_id:u" },
	{ 319, "fence:fence_signaled", FENCE },
	{ 324, "signal:signal_deliver", "code:i sa_flags:U sig:i" },
	{ 325, "signal:signal_generate", "code:i comm:s group:i pid:i result:i sig:i" },
	{ 326, "oom:oom_score_adj_update", "comm:s oom_score_adj:i pid:i" },
	{ 329, "raw_syscalls:sys_enter", "id:I" },
	{ 330, "raw_syscalls:sys_exit", "id:I ret:I" },
	{ 332, "power:gpu_frequency", "gpu_id:u state:u" },
	{ 340, "gpu_mem:gpu_mem_total", "gpu_id:u pid:u size:U" },
	{ 409, "drm:drm_vblank_event", "crtc:i high_prec:u seq:u time:I" },
	{ 410, "drm:drm_vblank_event_delivered", "crtc:i file:U seq:u" },
	{ 411, "gpu_scheduler:drm_sched_job", OLD_JOB },
	{ 412, "gpu_scheduler:drm_run_job", OLD_JOB },
	{ 413, "gpu_scheduler:drm_sched_process_job", "fence:U" },
	{ 414, "dma_fence:dma_fence_init", FENCE },
	{ 415, "dma_fence:dma_fence_emit", FENCE },
	{ 416, "dma_fence:dma_fence_signaled", FENCE },
	{ 417, "dma_fence:dma_fence_wait_start", FENCE },
	{ 418, "dma_fence:dma_fence_wait_end", FENCE },
	{ 468, "virtio_gpu:virtio_gpu_cmd_queue", COMMAND },
	{ 469, "virtio_gpu:virtio_gpu_cmd_response", COMMAND },
	{ 491, "sched:sched_migrate_task", "comm:s pid:i prio:i orig_cpu:i dest_cpu:i" },
	{ 553, "timer:hrtimer_expire_entry", "hrtimer:U now:I function:U" },
	{ 554, "timer:hrtimer_expire_exit", "hrtimer:U" },
	{ 557, "timer:timer_expire_entry", "timer:U now:U function:U baseclk:U" },
	{ 558, "timer:timer_expire_exit", "timer:U" },
	{ 592, "gpu_scheduler:drm_sched_job_done", "fence_context:U fence_seqno:U" },
	{ 593, "gpu_scheduler:drm_sched_job_queue", JOB },
	{ 594, "gpu_scheduler:drm_sched_job_run", JOB },
	{ 607, "vmscan:mm_vmscan_memcg_reclaim_begin", "order:i may_writepage:i gfp_flags:U" },
	{ 608, "vmscan:mm_vmscan_memcg_reclaim_end", "nr_reclaimed:U" },
};

void layouts_finish(struct layouts *layouts)
{
	for (size_t i = 0; i < layouts->all.count; i++)
		free(layouts->all.items[i]);
	free(layouts->all.items);
	map_finish(&layouts->by_key);
}

static const struct name *short_name(struct layouts *layouts, struct text text)
{
	return catalog_name(layouts->catalog,
			    (struct text){ text.data, MIN(text.length, LONGEST_NAME) });
}

static struct layout *add_layout(struct layouts *layouts, enum key_kind key_kind, uint64_t key,
				 struct text system, struct text name)
{
	struct error *error = layouts->catalog->error;
	struct layout *layout;

	if (layouts->all.count == MAX_PERFETTO_EVENT_KINDS) {
		error_set(error, "it has more than %d kinds of kernel event, which is the limit",
			  MAX_PERFETTO_EVENT_KINDS);
		return NULL;
	}
	if (!array_reserve(&layouts->all, layouts->all.count + 1, error) ||
	    !(layout = allocate(1, sizeof(*layout), error)))
		return NULL;
	layout->index = (uint16_t)layouts->all.count;
	layouts->all.items[layouts->all.count++] = layout;
	layout->system = name_text(short_name(layouts, system));
	layout->name = name_text(short_name(layouts, name));
	layout->kind = catalog_kind(layouts->catalog, layout->system, layout->name);
	layout->fixed_size = RECORD_FIELDS_OFFSET;
	map_put(&layouts->by_key, key_kind, key, layout, error);
	return layout;
}

static void add_field(struct layouts *layouts, struct layout *layout, uint64_t number,
		      struct text name, int type)
{
	const struct field field = {
		.kind = type == 's'		     ? FIELD_DATA_LOC
			: type == 'i' || type == 'I' ? FIELD_SIGNED
						     : FIELD_UNSIGNED,
		.offset = layout->fixed_size,
		.size = type == 'I' || type == 'U' ? 8 : 4,
	};

	if (number - 1 >= MAX_LAYOUT_FIELDS || !name.length ||
	    layout->fields[number - 1].name.length)
		return;
	layout->fields[number - 1] =
		(struct layout_field){ name_text(short_name(layouts, name)), field };
	layout->field_count = MAX(layout->field_count, (size_t)number);
	layout->fixed_size += field.size;
}

static struct layout *add_known(struct layouts *layouts, size_t row)
{
	struct text name = text_of(known[row].name), fields = text_of(known[row].fields),
		    part = TEXT("");
	struct layout *layout;

	text_take_until(&name, ':', &part);
	layout = add_layout(layouts, BY_ID, known[row].id, part, name);
	for (uint64_t number = 1; layout && fields.length; number++) {
		if (!text_take(&fields, TEXT("-")) && text_take_until(&fields, ':', &part)) {
			add_field(layouts, layout, number, part, fields.data[0]);
			fields = text_skip(fields, 1);
		}
		text_take(&fields, TEXT(" "));
	}
	return layout;
}

const struct layout *layout_of_id(struct layouts *layouts, uint32_t id)
{
	const struct layout *layout = map_get(&layouts->by_key, BY_ID, id);
	char name[32];

	if (layout)
		return layout;
	for (size_t row = 0; row < ARRAY_SIZE(known); row++)
		if (known[row].id == id)
			return add_known(layouts, row);
	snprintf(name, sizeof(name), "unknown_%" PRIu32, id);
	return add_layout(layouts, BY_ID, id, TEXT(""), text_of(name));
}

/* Each event of one name has the same fields, in the same order. */
const struct layout *layout_of_generic(struct layouts *layouts, struct cursor event)
{
	const struct name *name = short_name(layouts, wire_text(wire_find(event, GENERIC_NAME)));
	struct layout *layout = map_get(&layouts->by_key, BY_GENERIC_NAME, name->index);
	struct wire_field field, parts[GENERIC_UNSIGNED + 1];

	if (layout)
		return layout;
	layout = add_layout(layouts, BY_GENERIC_NAME, name->index, TEXT(""), name_text(name));
	for (uint64_t number = 1; layout && wire_next_of(&event, GENERIC_FIELD, &field); number++) {
		WIRE_SORT(field.bytes, parts);
		add_field(layouts, layout, number, wire_text(parts[GENERIC_NAME]),
			  parts[GENERIC_SIGNED].number	   ? 'I'
			  : parts[GENERIC_UNSIGNED].number ? 'U'
							   : 's');
	}
	return layout;
}

/* By FieldDescriptorProto's Type. */
static int type_letter(uint64_t type)
{
	static const unsigned char letters[] = {
		[3] = 'I', [5] = 'i', [9] = 's', [12] = 's', [13] = 'u'
	};

	return type < sizeof(letters) && letters[type] ? letters[type] : 'U';
}

/* Descriptions are repeated, and another writer may use an id for another event. */
void layouts_describe(struct layouts *layouts, struct cursor description)
{
	const uint32_t key = catalog_name(layouts->catalog,
					  wire_text((struct wire_field){ .bytes = description }))
				     ->index;
	struct layout *layout = map_get(&layouts->by_key, BY_DESCRIPTION, key);
	struct cursor message = wire_find(description, DESCRIBED_MESSAGE).bytes;
	const uint32_t id = (uint32_t)wire_find(description, DESCRIBED_FIELD_ID).value;
	struct wire_field field, parts[DESCRIPTOR_FIELD_TYPE + 1];

	/* Compact scheduling is replayed through these two, so they must stay as they are. */
	if (id == FTRACE_SCHED_SWITCH || id == FTRACE_SCHED_WAKING)
		return;
	if (!layout) {
		layout = add_layout(layouts, BY_DESCRIPTION, key,
				    wire_text(wire_find(description, DESCRIBED_GROUP)),
				    wire_text(wire_find(message, DESCRIPTOR_NAME)));
		while (layout && wire_next_of(&message, DESCRIPTOR_FIELD, &field)) {
			WIRE_SORT(field.bytes, parts);
			add_field(layouts, layout, parts[DESCRIPTOR_FIELD_NUMBER].value,
				  wire_text(parts[DESCRIPTOR_NAME]),
				  type_letter(parts[DESCRIPTOR_FIELD_TYPE].value));
		}
	}
	if (layout)
		map_put(&layouts->by_key, BY_ID, id, layout, layouts->catalog->error);
}
