/* The columns of each table. They are a promise to users: add at the end, and remove nothing. */
#include <inttypes.h>

#include "exporters/tables/csv.h"

/* color, stack and lines. */
static void put_color_and_stack(struct csv *csv, bool has_color, uint32_t color,
				struct call_stack stack)
{
	csv_word(csv, has_color ? color_label(color).text : "");
	csv_name(csv, stack.functions);
	csv_name(csv, stack.lines);
}

static void put_zone_notes(struct csv *csv, const struct zone_notes *notes)
{
	if (!notes) {
		buffer_put(csv->row, TEXT(",,,,,"));
		return;
	}
	csv_text(csv, notes->text);
	csv_number_if(csv, notes->has_value, notes->value);
	put_color_and_stack(csv, notes->has_color, notes->color, notes->stack);
}

static void put_zone(struct sink *sink, const struct zone *zone)
{
	struct csv *csv = csv_of(sink);

	csv_span(csv, zone->start, zone->end);
	csv_number(csv, zone->self);
	csv_thread(csv, zone->thread);
	csv_name(csv, zone->name);
	csv_number(csv, zone->depth);
	csv_name(csv, zone->file);
	csv_number_if(csv, zone->file, zone->line);
	csv_number(csv, zone->complete);
	csv_process(csv, zone->thread);
	put_zone_notes(csv, zone->notes);
	csv_number_if(csv, zone->calls, zone->calls);
	csv_end_row(csv, zone->start, zone->depth);
}

static void put_message(struct sink *sink, const struct message *message)
{
	struct csv *csv = csv_of(sink);

	csv_time(csv, message->time);
	csv_thread(csv, message->thread);
	csv_text(csv, message->text);
	csv_process(csv, message->thread);
	put_color_and_stack(csv, message->has_color, message->color, message->stack);
	csv_end_row(csv, message->time, 0);
}

static void put_counter(struct sink *sink, const struct counter *counter)
{
	struct csv *csv = csv_of(sink);

	csv_time(csv, counter->time);
	csv_id(csv, counter->pid);
	csv_name(csv, counter->name);
	put_counter_value(csv->row, counter);
	buffer_put_char(csv->row, ',');
	csv_name(csv, counter->unit);
	csv_end_row(csv, counter->time, 0);
}

static void put_stay(struct sink *sink, const struct stay *stay)
{
	struct csv *csv = csv_of(sink);

	csv_span(csv, stay->start, stay->end);
	csv_number(csv, stay->cpu);
	csv_thread(csv, stay->thread);
	csv_number(csv, stay->priority);
	csv_word(csv, thread_state_name(stay->end_state));
	csv_number(csv, stay->complete);
	csv_process(csv, stay->thread);
	csv_end_row(csv, stay->start, 0);
}

static void put_stretch(struct sink *sink, const struct stretch *stretch)
{
	struct csv *csv = csv_of(sink);

	csv_span(csv, stretch->start, stretch->end);
	csv_thread(csv, stretch->thread);
	csv_word(csv, thread_state_name(stretch->state));
	csv_id(csv, stretch->waker ? stretch->waker->tid : NO_ID);
	csv_number(csv, stretch->flaw == FLAW_NONE);
	csv_process(csv, stretch->thread);
	csv_word(csv, wake_source_name(stretch->wake_source));
	csv_end_row(csv, stretch->start, 0);
}

static void put_job(struct sink *sink, const struct job *job)
{
	struct csv *csv = csv_of(sink);

	csv_span(csv, job->start, job->end);
	csv_name(csv, job->queue->device);
	csv_name(csv, job->queue->name);
	csv_unsigned_if(csv, job->has_context, job->context);
	csv_unsigned_if(csv, job->has_seqno, job->seqno);
	csv_thread(csv, job->owner);
	csv_time(csv, job->submit);
	csv_time(csv, job->run);
	csv_word(csv, job_timing_name(job->timing));
	csv_word(csv, job_status_name(job->status));
	csv_process(csv, job->owner);
	csv_time(csv, job_software_wait(job));
	csv_time(csv, job_ring_wait(job));
	csv_end_row(csv, job->start != NO_TIME ? job->start : MAX(job->submit, job->run), 0);
}

static void put_vblank(struct sink *sink, const struct vblank *vblank)
{
	struct csv *csv = csv_of(sink);

	csv_time(csv, vblank->time);
	csv_name(csv, vblank->display->name);
	csv_number(csv, vblank->seq);
	csv_time(csv, vblank->period);
	csv_number(csv, vblank->from_hardware);
	csv_end_row(csv, vblank->time, 0);
}

static void put_flip(struct sink *sink, const struct flip *flip)
{
	struct csv *csv = csv_of(sink);

	csv_time(csv, flip->time);
	csv_name(csv, flip->display->name);
	csv_number_if(csv, flip->has_seq, flip->seq);
	csv_time(csv, flip->request);
	csv_thread(csv, flip->requester);
	csv_process(csv, flip->requester);
	csv_end_row(csv, flip->time, 0);
}

static void put_sample_stack(struct csv *csv, const struct name *stack)
{
	if (name_is_lent(stack))
		csv_text(csv, name_text(stack));
	else
		csv_name(csv, stack);
}

static void put_sample(struct sink *sink, const struct sample *sample)
{
	struct csv *csv = csv_of(sink);

	csv_time(csv, sample->time);
	csv_number(csv, sample->cpu);
	csv_thread(csv, sample->thread);
	csv_name(csv, sample->event);
	csv_number(csv, sample->weight);
	put_sample_stack(csv, sample->stack);
	csv_process(csv, sample->thread);
	csv_number(csv, sample->truncated);
	csv_name(csv, sample->module);
	put_sample_stack(csv, sample->lines);
	csv_end_row(csv, sample->time, 0);
}

static void put_death(struct sink *sink, const struct death *death)
{
	struct csv *csv = csv_of(sink);

	csv_time(csv, death->time);
	csv_id(csv, death->thread->pid);
	csv_id(csv, death->knows_thread ? death->thread->tid : NO_ID);
	csv_name(csv, death->knows_thread ? death->thread->name : NULL);
	csv_word(csv, signal_name(death->signal).text);
	csv_process(csv, death->thread);
	csv_end_row(csv, death->time, 0);
}

static void put_address(struct csv *csv, uint64_t address)
{
	buffer_printf(csv->row, "0x%" PRIx64 ",", address);
}

static void put_site(struct csv *csv, const struct site *site)
{
	csv_name(csv, site->zone);
	csv_name(csv, site->file);
	csv_number_if(csv, site->file, site->line);
}

static void put_lock(struct sink *sink, const struct acquisition *lock)
{
	struct csv *csv = csv_of(sink);

	csv_time(csv, lock->start);
	csv_time(csv, acquisition_wait(lock));
	csv_time(csv, acquisition_hold(lock));
	csv_thread(csv, lock->thread);
	csv_name(csv, lock->name);
	csv_number(csv, lock->shared);
	csv_id(csv, lock->holder ? lock->holder->tid : NO_ID);
	csv_process(csv, lock->thread);
	put_address(csv, lock->address);
	put_site(csv, &lock->site);
	csv_name(csv, lock->holder ? lock->holder->name : NULL);
	put_site(csv, &lock->holder_site);
	csv_number(csv, lock->complete);
	csv_end_row(csv, lock->start, 0);
}

static void put_allocation(struct sink *sink, const struct allocation *block)
{
	struct csv *csv = csv_of(sink);

	csv_span(csv, block->start, block->end);
	csv_id(csv, block->thread->pid);
	csv_id(csv, block->thread->tid);
	csv_name(csv, block->pool->name);
	put_address(csv, block->address);
	csv_number(csv, block->size);
	csv_name(csv, block->thread->name);
	csv_process(csv, block->thread);
	put_site(csv, &block->site);
	csv_id(csv, block->freer ? block->freer->tid : NO_ID);
	csv_number(csv, block->complete);
	csv_name(csv, block->stack.functions);
	csv_name(csv, block->stack.lines);
	csv_end_row(csv, block->start, 0);
}

static void put_gpu_zone(struct sink *sink, const struct gpu_zone *zone)
{
	struct csv *csv = csv_of(sink);
	const bool placed = zone->start != NO_TIME;

	csv_span(csv, zone->start, zone->end);
	csv_time(csv, zone->self);
	csv_thread(csv, zone->thread);
	csv_name(csv, zone->queue->name);
	csv_name(csv, zone->name);
	csv_number_if(csv, placed, zone->depth);
	csv_name(csv, zone->file);
	csv_number_if(csv, zone->file, zone->line);
	csv_number_if(csv, placed, zone->interpolated);
	csv_process(csv, zone->thread);
	csv_end_row(csv, placed ? zone->start : zone->reported, zone->depth);
}

static void put_gap(struct sink *sink, const struct gap *gap)
{
	struct csv *csv = csv_of(sink);

	csv_span(csv, gap->start, gap->end);
	csv_id(csv, gap->cpu);
	csv_unsigned_if(csv, gap->lost, gap->lost);
	csv_word(csv, gap->reason);
	csv_end_row(csv, gap->start, 0);
}

static void put_record(struct sink *sink, const struct record *record)
{
	struct csv *csv = csv_of(sink);

	buffer_clear(&csv->scratch);
	record->describe(record->source, &csv->scratch);
	csv_time(csv, record->time);
	csv_id(csv, (int32_t)record->cpu);
	csv_thread(csv, record->thread);
	csv_name(csv, record->kind->name);
	csv_text(csv, buffer_text(&csv->scratch));
	csv_process(csv, record->thread);
	csv_end_row(csv, record->time, 0);
}

const struct csv_table csv_tables[] = {
	{ "zones",
	  "start_ns,dur_ns,self_ns,pid,tid,thread,name,depth,file,line,complete,process,text,value,"
	  "color,stack,lines,calls",
	  .sink = { .zone = put_zone, .needs_nesting = true, .needs_lines = true } },
	{ "messages", "ts_ns,pid,tid,thread,text,process,color,stack,lines",
	  .sink = { .message = put_message, .needs_lines = true } },
	{ "counters", "ts_ns,pid,name,value,unit", .sink = { .counter = put_counter } },
	{ "sched", "start_ns,dur_ns,cpu,pid,tid,thread,prio,end_state,complete,process",
	  .sink = { .stay = put_stay } },
	{ "states", "start_ns,dur_ns,pid,tid,thread,state,waker_tid,complete,process,woken_by",
	  .sink = { .stretch = put_stretch } },
	{ "gpu",
	  "start_ns,dur_ns,device,queue,context,seqno,pid,tid,thread,submit_ns,run_ns,timing,status,"
	  "process,software_wait_ns,ring_wait_ns",
	  .sink = { .job = put_job } },
	{ "vblanks", "ts_ns,display,seq,period_ns,hardware_time",
	  .sink = { .vblank = put_vblank } },
	{ "flips", "ts_ns,display,seq,request_ns,pid,tid,thread,process",
	  .sink = { .flip = put_flip } },
	{ "samples", "ts_ns,cpu,pid,tid,thread,event,weight,stack,process,truncated,module,lines",
	  .sink = { .sample = put_sample, .needs_lines = true, .borrows_stacks = true } },
	{ "crashes", "ts_ns,pid,tid,thread,signal,process", .sink = { .death = put_death } },
	{ "frames",
	  "start_ns,dur_ns,pid,tid,thread,set,index,late,running_ns,runnable_ns,blocked_ns,sleep_ns,"
	  "io_ns,gpu_ns,unknown_ns,cause,culprit,process,budget_ns,complete,zone,function,lock,verdict,"
	  "surface,caller,function_share,activity,gpu_busy_ns,bound",
	  .read = csv_read_frames },
	{ "locks",
	  "start_ns,wait_ns,hold_ns,pid,tid,thread,name,shared,holder_tid,process,address,zone,file,"
	  "line,holder_thread,holder_zone,holder_file,holder_line,complete",
	  .sink = { .lock = put_lock } },
	{ "allocations",
	  "start_ns,dur_ns,pid,tid,pool,address,size,thread,process,zone,file,line,free_tid,complete,"
	  "stack,lines",
	  .sink = { .allocation = put_allocation, .needs_lines = true } },
	{ "gpu_zones",
	  "start_ns,dur_ns,self_ns,pid,tid,thread,queue,name,depth,file,line,interpolated,process",
	  .sink = { .gpu_zone = put_gpu_zone } },
	{ "gaps", "start_ns,dur_ns,cpu,lost,reason", .sink = { .gap = put_gap } },
	{ "events", "ts_ns,cpu,pid,tid,thread,event,fields,process",
	  .sink = { .record = put_record } },
	{ 0 },
};
