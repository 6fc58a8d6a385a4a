/* Reads ftrace text, and hands each line to the decoders that binary records go to. */
#include <inttypes.h>

#include "parser/text/fields.h"
#include "parser/text/line_ends.h"
#include "parser/text/scan.h"

#define MAX_EVENT_NAME 128
/* So many lines before the first event are a heading, and no cause for a warning. */
#define LONGEST_HEADING 200

/* A loss is printed where it ends. The survey notes where it began, to report it there. */
struct loss {
	uint64_t after_event; /* counted from 1; 0 is the trace's start */
	struct gap gap;
};

struct reader {
	const struct input *input;
	ARRAY(struct loss) losses;
	bool is_damaged;
};

struct binding {
	struct binding *next;
	struct decoder_match match;
	struct field_finder finder;
};

struct event_type {
	struct event_kind *kind;
	struct binding *bindings;
	bool is_marker;
};

struct cpu {
	uint64_t last_event;
	int64_t last_time;
	size_t open_loss; /* one more than its place */
};

struct pass {
	struct reader *reader;
	struct timeline *timeline;
	struct decoding decoding;
	struct names names;		/* of events */
	ARRAY(struct event_type) types; /* by those */
	ARRAY(struct cpu) cpus;
	struct arena arena;
	uint64_t events, lines, unreadable, first_unreadable, last_unreadable, overwritten;
	size_t losses_reported;
	bool in_marker; /* a line that is no event may be more of its text */
};

/* The kernel names a marker after the function that wrote it, and old ones after its address. */
static bool names_marker(struct text event)
{
	return text_equals(event, TEXT("tracing_mark_write")) ||
	       text_equals(event, TEXT("print")) || text_equals(event, TEXT("0"));
}

static struct text marker_text(const struct line *line)
{
	struct text text = line->payload, writer;
	const char *field;

	/* The options sym-offset and sym-addr add to the writer's name, which then opens the
	 * payload. */
	if (!text_equals(line->event, TEXT("print")) && text.data != line->event.data)
		return text;
	while (text.length && text.data[0] == ' ')
		text = text_skip(text, 1);
	/* trace-cmd prints "WRITER: TEXT", or with -R "ip=WRITER buf=TEXT". */
	if (text_starts_with(text, TEXT("ip=")) && (field = text_find(text, TEXT(" buf="))))
		return text_between(field + strlen(" buf="), text_end(text));
	if (text_take_until(&text, ':', &writer))
		text_take(&text, TEXT(" "));
	return text;
}

static void bind_type(struct pass *pass, struct event_type *type, struct text name)
{
	struct binding **last = &type->bindings;
	struct decoder_match match = { 0 };

	type->is_marker = names_marker(name);
	if (type->is_marker)
		name = TEXT("print");
	type->kind = catalog_kind(pass->timeline->catalog, TEXT(""), name);
	while (decoding_next_match(&pass->decoding, TEXT(""), name, &match, false) &&
	       (*last = arena_allocate(&pass->arena, sizeof(**last), pass->timeline->error))) {
		(*last)->match = match;
		field_finder_init(&(*last)->finder, match.decoder);
		last = &(*last)->next;
	}
}

static void describe(void *source, struct buffer *out)
{
	buffer_put(out, *(const struct text *)source);
}

static void decode(struct event_type *type, struct event event, struct text payload)
{
	const struct decoder_set *served = NULL;
	struct text values[EVENT_MAX_FIELDS + 1];

	event.printed = values;
	for (struct binding *binding = type->bindings; binding; binding = binding->next) {
		if (binding->match.set != served &&
		    field_finder_find(&binding->finder, payload, values)) {
			served = binding->match.set;
			binding->match.decoder->decode(binding->match.state, &event);
		}
	}
}

static void survey_line(struct pass *pass, const struct line *line, struct thread *thread)
{
	struct catalog *catalog = pass->timeline->catalog;
	struct cpu *cpu = array_at(&pass->cpus, line->cpu, catalog->error);

	/* The column holds the name at the time of printing, so an event's own fields know better.
	 */
	if (!thread->name)
		thread_set_name(catalog, thread, line->comm);
	if (line->pid > 0 && line->pid != thread->pid)
		thread_set_pid(catalog, thread, line->pid);
	if (cpu && cpu->open_loss)
		pass->reader->losses.items[cpu->open_loss - 1].gap.end = line->time;
	if (cpu)
		*cpu = (struct cpu){ pass->events, line->time, 0 };
}

static void report_losses(struct pass *pass)
{
	const struct reader *reader = pass->reader;

	while (pass->losses_reported < reader->losses.count &&
	       reader->losses.items[pass->losses_reported].after_event <= pass->events)
		timeline_gap(pass->timeline, reader->losses.items[pass->losses_reported++].gap);
}

static void read_event(struct pass *pass, const struct line *line)
{
	struct timeline *timeline = pass->timeline;
	const struct text event_name = { line->event.data,
					 MIN(line->event.length, MAX_EVENT_NAME) };
	const struct name *name = names_intern(&pass->names, event_name, timeline->error);
	struct event_type *type = array_at(&pass->types, name->index, timeline->error);
	struct thread *thread = thread_of(timeline->catalog, line->tid);
	struct text payload;

	if (!type)
		return;
	if (!type->kind)
		bind_type(pass, type, event_name);
	if (!pass->events++ && pass->unreadable <= LONGEST_HEADING)
		pass->unreadable = 0;
	pass->in_marker = type->is_marker;
	payload = type->is_marker ? marker_text(line) : text_trim(line->payload);
	if (timeline->catalog->surveying)
		survey_line(pass, line, thread);
	if (timeline_lists_records(timeline))
		timeline_record(timeline, &(struct record){ .time = line->time,
							    .cpu = line->cpu,
							    .thread = thread,
							    .kind = type->kind,
							    .describe = describe,
							    .source = &payload });
	decode(type,
	       (struct event){ .timeline = timeline,
			       .time = line->time,
			       .cpu = line->cpu,
			       .thread = thread,
			       .context = line->context },
	       payload);
	if (!timeline->catalog->surveying)
		report_losses(pass);
}

static void note_loss(struct pass *pass, uint32_t number, uint64_t count)
{
	struct cpu *cpu = array_at(&pass->cpus, number, pass->timeline->error);
	struct loss *loss = cpu ? array_push(&pass->reader->losses, pass->timeline->error) : NULL;

	if (loss) {
		*loss = (struct loss){ cpu->last_event,
				       { .start = cpu->last_event ? cpu->last_time : NO_TIME,
					 .end = TIME_LIMIT,
					 .cpu = (int32_t)number,
					 .lost = count,
					 .reason = "overrun" } };
		cpu->open_loss = pass->reader->losses.count;
	}
}

static void note_unreadable(struct pass *pass, struct text text)
{
	uint64_t cpu;

	if (pass->unreadable++ == 0)
		pass->first_unreadable = pass->lines;
	pass->last_unreadable = pass->lines;
	pass->reader->is_damaged |= pass->events && !pass->in_marker;
	if (line_has_cpu_past_limit(text, &cpu))
		error_set(pass->timeline->error, "it has CPU %" PRIu64 ", and the limit is %d CPUs",
			  cpu, MAX_CPUS);
}

/* If any buffer has wrapped, the kernel prints this above each CPU's first line but the first. */
static bool is_late_start(const struct pass *pass, struct text text, uint32_t *cpu)
{
	uint64_t number;

	if (!text_take(&text, TEXT("##### CPU ")) || !text_take_u64(&text, &number) ||
	    !text_take(&text, TEXT(" buffer started")) || number >= MAX_CPUS)
		return false;
	*cpu = (uint32_t)number;
	return *cpu >= pass->cpus.count ||
	       (!pass->cpus.items[*cpu].last_event && !pass->cpus.items[*cpu].open_loss);
}

static void survey_other(struct pass *pass, struct text text)
{
	struct trace_facts *facts = &pass->timeline->catalog->facts;
	const char *processors = text_find(text, TEXT("#P:"));
	struct text rest = text;
	uint64_t number, written;
	uint32_t cpu;

	if (line_parse_loss(text, &cpu, &number))
		note_loss(pass, cpu, number);
	else if (is_late_start(pass, text, &cpu))
		note_loss(pass, cpu, 0);
	else if (!line_is_filler(text))
		note_unreadable(pass, text);

	if (text_take(&rest, TEXT("# entries-in-buffer/entries-written: ")) &&
	    text_take_u64(&rest, &number) && text_take(&rest, TEXT("/")) &&
	    text_take_u64(&rest, &written) && written > number)
		pass->overwritten = written - number;
	rest = processors ? text_between(processors + 3, text_end(text)) : text;
	if ((processors || text_take(&rest, TEXT("cpus="))) && text_take_u64(&rest, &number) &&
	    number <= MAX_CPUS)
		facts->cpus = (uint32_t)number;
}

static int compare_losses(const void *a, const void *b)
{
	const struct loss *left = a, *right = b;

	return (left->after_event > right->after_event) - (left->after_event < right->after_event);
}

static bool ends_its_last_line(const struct input *input)
{
	const uint8_t last = cursor_at(input->bytes, input->size - 1).at[0];

	return last == '\n' || last == '\r';
}

static void end_survey(struct pass *pass)
{
	struct reader *reader = pass->reader;
	const struct gap overwritten = { .start = NO_TIME,
					 .end = NO_TIME,
					 .cpu = NO_ID,
					 .lost = pass->overwritten,
					 .reason = "overrun" };

	if (pass->overwritten && array_extend(&reader->losses, pass->timeline->error))
		reader->losses.items[reader->losses.count - 1] = (struct loss){ 0, overwritten };
	report_losses(pass);
	array_sort(&reader->losses, compare_losses);
	/* The kernel and trace-cmd end every line. */
	reader->is_damaged |= pass->events && pass->last_unreadable == pass->lines &&
			      !ends_its_last_line(reader->input);
	if (pass->unreadable)
		catalog_warn(pass->timeline->catalog,
			     "%" PRIu64 " line%s could not be read; the first is line %" PRIu64,
			     pass->unreadable, pass->unreadable == 1 ? "" : "s",
			     pass->first_unreadable);
}

static void read_chunk(struct pass *pass, const struct chunk *chunk)
{
	size_t count;
	const struct scanned_line *lines = scanned_lines(chunk, &count);

	for (size_t i = 0; i < count && !pass->timeline->error->failed; i++) {
		pass->lines++;
		if (lines[i].is_event)
			read_event(pass, &lines[i].event);
		else if (pass->timeline->catalog->surveying)
			survey_other(pass, lines[i].other);
	}
}

static struct text head_of(struct cursor bytes)
{
	return cursor_text(&bytes, MIN(bytes.left, SCAN_TEXT_SIZE));
}

static void text_read(void *state, struct timeline *timeline)
{
	struct pass pass = { .reader = state, .timeline = timeline };
	struct scan scan = { .input = pass.reader->input };
	struct pipeline pipeline;

	decoding_init(&pass.decoding, timeline);
	report_losses(&pass);
	pipeline_start(&pipeline, scan_produce, &scan, true);
	for (const struct chunk *chunk;
	     !timeline->error->failed && (chunk = pipeline_next(&pipeline));)
		read_chunk(&pass, chunk);
	pipeline_finish(&pipeline);
	error_pass_on(&scan.error, timeline->error);
	if (timeline->catalog->surveying)
		end_survey(&pass);

	if (pass.reader->is_damaged && !pass.reader->input->is_damaged)
		timeline_gap(timeline, (struct gap){ NO_TIME, NO_TIME, NO_ID, 0, "damaged" });
	decoding_finish(&pass.decoding);
	names_finish(&pass.names);
	arena_finish(&pass.arena);
	free(pass.types.items);
	free(pass.cpus.items);
}

static bool text_recognise(struct cursor bytes)
{
	struct text head = head_of(bytes), text;
	struct line line;

	while (take_any_line(&head, &text))
		if (line_parse(text, &line) || text_starts_with(text, TEXT("# tracer:")) ||
		    text_starts_with(text, TEXT("cpus=")))
			return true;
	return false;
}

/* A note or a log that quotes a few events has more other lines. */
static bool is_doubtful(struct cursor bytes)
{
	struct text head = head_of(bytes), text;
	size_t events = 0, others = 0;
	struct line line;

	while (take_ended_line(&head, &text)) {
		if (line_parse(text, &line))
			events++;
		else if (!line_is_filler(text))
			others++;
	}
	return events < 2 * others + 16;
}

static void *text_open(const struct input *input, struct catalog *catalog)
{
	struct reader *reader = allocate(1, sizeof(*reader), catalog->error);

	if (reader)
		reader->input = input;
	return reader;
}

static void text_close(void *state)
{
	struct reader *reader = state;

	free(reader->losses.items);
	free(reader);
}

const struct input_format text_format = {
	.name = "text",
	.recognise = text_recognise,
	.open = text_open,
	.read = text_read,
	.close = text_close,
	.is_doubtful = is_doubtful,
};
