/* Chrome's Trace Event JSON, in the form that Perfetto, speedscope and Tracy all accept. */
#include "exporters/chrome/json.h"

#include <inttypes.h>

#include "common/escape.h"
#include "exporters/document.h"
#include "exporters/exporter.h"

/* An event with one of these names makes speedscope take the file for a V8 profile. */
static bool diverts_speedscope(struct text name)
{
	return text_equals(name, TEXT("Profile")) || text_equals(name, TEXT("ProfileChunk")) ||
	       text_equals(name, TEXT("CpuProfile"));
}

static void escape_name(struct buffer *out, struct text name)
{
	escape_json(out, name);
	if (diverts_speedscope(name))
		buffer_put_char(out, ' ');
}

/* Tracy takes any instant with this word in its name for the boundary of a frame. */
static bool mentions_frame(struct text text)
{
	for (size_t i = 0; i + 5 <= text.length; i++)
		if ((text.data[i] | 0x20) == 'f' && strncasecmp(text.data + i, "frame", 5) == 0)
			return true;
	return false;
}

static void put_message(struct sink *sink, const struct message *message)
{
	struct json *json = json_of(sink);
	const struct json_thread *thread = json_thread(json, message->thread);
	const bool renamed = mentions_frame(message->text) || diverts_speedscope(message->text);

	if (!thread)
		return;
	json_open_event(json, 'i', thread->track.ids, json_time(json, message->time));
	buffer_put(json->out, TEXT(",\"s\":\"t\",\"name\":\""));
	escape_json(json->out, renamed ? TEXT("message") : message->text);
	if (renamed || message->has_color || message->stack.functions)
		json_put_noted_message_args(json, message);
	else
		buffer_put(json->out, TEXT("\"}"));
}

static int32_t counter_process(struct json *json, const struct counter *counter)
{
	const struct json_thread *writer =
		counter->thread ? json_thread(json, counter->thread) : NULL;

	if (counter->pid != NO_ID)
		return counter->pid;
	if (writer)
		return writer->overflow.pid;
	if (!json->machine_pid)
		json->machine_pid = json_add_process(json, TEXT("Machine"));
	return json->machine_pid;
}

static void put_counter(struct sink *sink, const struct counter *counter)
{
	struct json *json = json_of(sink);
	const struct text name = cells_name(&json->cells, counter->name);
	const uint32_t pid = (uint32_t)counter_process(json, counter);
	char ids[64], *end = print_u64(print_text(ids, TEXT("\"pid\":")), pid);

	end = print_u64(print_text(end, TEXT(",\"tid\":")), pid);
	json_open_event(json, 'C', text_between(ids, end), json_time(json, counter->time));
	/* Tracy names the plot after the key alone, and Perfetto after both the name and the key.
	 */
	buffer_put(json->out, TEXT(",\"name\":\"\",\"args\":{\""));
	buffer_put(json->out, name);
	if (counter->unit) {
		buffer_put(json->out, TEXT(" ("));
		buffer_put(json->out, cells_name(&json->cells, counter->unit));
		buffer_put_char(json->out, ')');
	}
	buffer_put(json->out, TEXT("\":"));
	put_counter_value(json->out, counter);
	buffer_put(json->out, TEXT("}}"));
}

static void put_gap(struct sink *sink, const struct gap *gap)
{
	struct json *json = json_of(sink);
	const struct track *track;
	struct span span;

	if (gap->end == NO_TIME)
		return;
	if (!json->gaps.pid)
		json->gaps = (struct lanes){ .pid = json_add_process(json, TEXT("Missing events")),
					     .label = TEXT("gaps") };
	span = (struct span){ json_time(json, gap->start), json_time(json, gap->end) };
	track = lanes_place(json, &json->gaps, &span, span.start);
	if (track) {
		json_open_slice(json, track, span);
		buffer_printf(json->out, "%s\",\"args\":{\"cpu\":%" PRId32 "}}", gap->reason,
			      gap->cpu);
	}
}

static void put_death(struct sink *sink, const struct death *death)
{
	struct json *json = json_of(sink);
	const struct json_thread *thread = json_thread(json, death->thread);

	if (thread) {
		json_open_event(json, 'i', thread->track.ids, json_time(json, death->time));
		buffer_printf(json->out, ",\"s\":\"%c\",\"name\":\"died of %s\"}",
			      death->knows_thread ? 't' : 'p', signal_name(death->signal).text);
	}
}

static void put_metadata(struct json *json, const struct trace_facts *facts)
{
	struct document document = document_create(json->error);

	document_set(&document, document.root, "exporter", json_string(PACKAGE_STRING));
	document_set(&document, document.root, "origin_ns", json_integer(json->origin));
	document_set(&document, document.root, "clock", document_name(facts->clock));
	document_set(&document, document.root, "lost_events",
		     json_integer((json_int_t)facts->lost_events));
	buffer_put(json->out, TEXT(",\n\"metadata\":"));
	document_put_json(&document, json->out, JSON_COMPACT);
	document_finish(&document);
}

static void finish(struct json *json)
{
	for (size_t i = 0; i < json->threads.count; i++) {
		free(json->threads.items[i].track.spans.items);
		lanes_finish(&json->threads.items[i].overflow);
	}
	free(json->threads.items);
	free(json->queues.rows.items);
	free(json->displays.rows.items);
	lanes_finish(&json->gaps);
	json_frames_finish(json);
	json_locks_finish(json);
	json_gpu_zones_finish(json);
	map_finish(&json->named_processes);
	spill_finish(&json->stretches);
	spill_finish(&json->wakeups);
	cells_finish(&json->cells);
}

static void write_json(const struct export_request *request)
{
	const struct trace_facts *facts = trace_facts(request->trace);
	struct json json = {
		.sink = {
			.zone = json_zone,
			.message = put_message,
			.counter = put_counter,
			.frame_mark = json_frame_mark,
			.lock_wait = json_lock_wait,
			.lock = json_lock,
			.gpu_zone = json_gpu_zone,
			.stretch = json_stretch,
			.wakeup = json_wakeup,
			.job = json_job,
			.vblank = json_vblank,
			.flip = json_flip,
			.death = put_death,
			.gap = put_gap,
			.prefetch = json_prefetch,
		},
		.out = request->out,
		.error = request->out->error,
		.filter = request->filter,
		.origin = facts->events ? facts->earliest : 0,
		.separator = ' ',
	};
	struct frames frames;

	cells_init(&json.cells, escape_name, json.error);
	spill_init(&json.stretches, json.error);
	spill_init(&json.wakeups, json.error);
	buffer_put(json.out, TEXT("{\"traceEvents\":["));
	trace_subscribe(request->trace, &json.sink, &request->filter);
	if (frames_find(&frames, request->trace, &request->filter, &request->frames, json.error)) {
		json_put_frames(&json, &frames);
		json_end_events(&json);
		buffer_put(json.out, TEXT(",\n\"displayTimeUnit\":\"ns\""));
		put_metadata(&json, facts);
		buffer_put(json.out, TEXT("}\n"));
	}
	frames_finish(&frames);
	finish(&json);
}

const struct exporter json_exporter = { "json", write_json };
