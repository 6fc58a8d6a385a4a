#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/datgen_private.h"

void bytes_put(struct bytes *bytes, const void *data, size_t size)
{
	if (!bytes->data || bytes->size + size > bytes->capacity) {
		bytes->capacity = 2 * (bytes->size + size) + 64;
		bytes->data =
			realloc(bytes->data,
				bytes->capacity); /* NOLINT(bugprone-suspicious-realloc-usage) */
		assert(bytes->data);
	}
	if (data)
		memcpy(bytes->data + bytes->size, data, size);
	else
		memset(bytes->data + bytes->size, 0, size);
	bytes->size += size;
}

void bytes_patch(struct bytes *bytes, size_t offset, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		bytes->data[offset + (bytes->big_endian ? size - 1 - i : i)] =
			(uint8_t)(value >> 8 * i);
}

void bytes_uint(struct bytes *bytes, uint64_t value, size_t size)
{
	bytes_put(bytes, NULL, size);
	bytes_patch(bytes, bytes->size - size, value, size);
}

void bytes_printf(struct bytes *bytes, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	bytes_put(bytes, text, strlen(text));
}

struct datgen *datgen_create(struct datgen_shape shape)
{
	struct datgen *gen = calloc(1, sizeof(*gen));

	assert(gen);
	shape.version = shape.version ? shape.version : 6;
	shape.long_size = shape.long_size ? shape.long_size : 8;
	shape.page_size = shape.page_size ? shape.page_size : 4096;
	shape.cpus = shape.cpus ? shape.cpus : 2;
	gen->shape = shape;
	gen->options.big_endian = gen->record.big_endian = shape.big_endian;
	datgen_buffer(gen, "");
	datgen_define(gen, "ftrace", "print", "long ip,rest buf");
	datgen_define(
		gen, "sched", "sched_switch",
		"comm prev_comm,s32 prev_pid,s32 prev_prio,long prev_state,comm next_comm,s32 next_pid,s32 next_prio");
	datgen_define(gen, "sched", "sched_waking", "comm comm,s32 pid,s32 prio,s32 target_cpu");
	datgen_define(gen, "sched", "sched_process_fork",
		      "str parent_comm,s32 parent_pid,str child_comm,s32 child_pid");
	datgen_define(gen, "task", "task_newtask", "s32 pid,comm comm,long clone_flags");
	datgen_define(gen, "task", "task_rename", "s32 pid,comm oldcomm,comm newcomm");
	return gen;
}

static struct datgen_type *find_type(struct datgen *gen, const char *name)
{
	for (size_t i = 0; i < gen->type_count; i++)
		if (strcmp(gen->types[i].name, name) == 0)
			return &gen->types[i];
	return NULL;
}

static uint32_t size_of(const struct datgen *gen, const char *type)
{
	if (!strcmp(type, "long") || !strcmp(type, "ptr"))
		return gen->shape.long_size;
	if (!strcmp(type, "comm"))
		return 16;
	return !strcmp(type, "str") ? 4 : (uint32_t)strtoul(type + 1, NULL, 10) / 8;
}

void datgen_define(struct datgen *gen, const char *system, const char *name, const char *fields)
{
	struct datgen_type *type = find_type(gen, name);
	int used;

	assert(gen->type_count < DATGEN_MAX_EVENTS);
	type = type ? type : &gen->types[gen->type_count++];
	*type = (struct datgen_type){ .size = 8 };
	snprintf(type->system, sizeof(type->system), "%s", system);
	snprintf(type->name, sizeof(type->name), "%s", name);
	for (struct datgen_field *field = type->fields;
	     sscanf(fields, "%7s %31[^,]%n", field->type, field->name, &used) == 2; field++) {
		fields += used + (fields[used] == ',');
		field->size = size_of(gen, field->type);
		if (field->size && field->size <= 8)
			type->size = (type->size + field->size - 1) / field->size * field->size;
		field->offset = type->size;
		type->size += field->size;
		type->field_count++;
		assert(type->field_count < DATGEN_MAX_FIELDS);
	}
}

void datgen_thread(struct datgen *gen, int tid, int pid, const char *name)
{
	bytes_printf(&gen->cmdlines, "%d %s\n", tid, name);
	if (pid)
		bytes_printf(&gen->tgids, "%d %d\n", tid, pid);
}

void datgen_symbols(struct datgen *gen, const char *lines)
{
	bytes_printf(&gen->symbols, "%s", lines);
}

void datgen_option(struct datgen *gen, uint16_t id, const void *data, size_t size)
{
	bytes_uint(&gen->options, id, 2);
	bytes_uint(&gen->options, size, 4);
	bytes_put(&gen->options, data, size);
}

void datgen_buffer(struct datgen *gen, const char *name)
{
	for (gen->buffer = 0; gen->buffer < gen->buffer_count; gen->buffer++)
		if (strcmp(gen->buffers[gen->buffer].name, name) == 0)
			return;
	assert(gen->buffer < DATGEN_MAX_BUFFERS);
	gen->buffer_count++;
	gen->buffers[gen->buffer].name = name;
	gen->buffers[gen->buffer].cpus = calloc(gen->shape.cpus, sizeof(struct datgen_cpu));
}

void datgen_at(struct datgen *gen, uint64_t time, uint32_t cpu, int tid)
{
	assert(cpu < gen->shape.cpus);
	gen->time = time;
	gen->cpu = cpu;
	gen->tid = tid;
	gen->flags = 0;
}

void datgen_flags(struct datgen *gen, uint8_t flags)
{
	gen->flags = flags;
}

void datgen_close_page(const struct datgen *gen, struct datgen_cpu *cpu)
{
	const size_t long_size = gen->shape.long_size;
	uint64_t commit = cpu->pages.size - cpu->page_start - 8 - long_size;

	if (!cpu->page_open)
		return;
	if (cpu->page_follows_loss)
		commit |= ~UINT64_C(0) << 31; /* sign-extended, as the kernel leaves it */
	if (cpu->page_follows_loss && cpu->lost) {
		commit |= 1u << 30;
		bytes_uint(&cpu->pages, cpu->lost, long_size);
	}
	bytes_patch(&cpu->pages, cpu->page_start + 8, commit, long_size);
	bytes_put(&cpu->pages, NULL, cpu->page_start + gen->shape.page_size - cpu->pages.size);
	cpu->page_open = false;
}

static void put_header(struct bytes *pages, uint32_t kind, uint64_t delta)
{
	delta &= (1u << 27) - 1;
	bytes_uint(pages, pages->big_endian ? (uint64_t)kind << 27 | delta : delta << 5 | kind, 4);
}

/* Makes room for a record of `size` bytes, and writes its first word. */
static struct bytes *begin_record(struct datgen *gen, uint32_t kind, size_t size)
{
	struct datgen_cpu *cpu = &gen->buffers[gen->buffer].cpus[gen->cpu];
	uint64_t delta;

	assert(gen->time >= cpu->time && size + 48 <= gen->shape.page_size);
	if (cpu->pages.size + size + 24 > cpu->page_start + gen->shape.page_size)
		datgen_close_page(gen, cpu);
	if (!cpu->page_open) {
		cpu->pages.big_endian = gen->shape.big_endian;
		cpu->page_start = cpu->pages.size;
		cpu->page_open = true;
		cpu->page_follows_loss = cpu->loss_pending;
		cpu->loss_pending = false;
		cpu->time = gen->time;
		bytes_uint(&cpu->pages, gen->time, 8);
		bytes_uint(&cpu->pages, 0, gen->shape.long_size);
	}
	delta = gen->time - cpu->time;
	if (delta >> 27) {
		const uint64_t value = gen->shape.absolute_times ? gen->time : delta;

		put_header(&cpu->pages, gen->shape.absolute_times ? 31 : 30, value);
		bytes_uint(&cpu->pages, value >> 27, 4);
		delta = 0;
	}
	/* Padding with no delta would end the page. */
	cpu->time = gen->time + (kind == 29 && delta == 0);
	put_header(&cpu->pages, kind, delta + (cpu->time - gen->time));
	return &cpu->pages;
}

static void set_field(struct bytes *record, const struct datgen_field *field, const char *value)
{
	if (!strcmp(field->type, "comm")) {
		memcpy(record->data + field->offset, value, strnlen(value, 15));
	} else if (!strcmp(field->type, "str")) {
		bytes_patch(record, field->offset, (strlen(value) + 1) << 16 | record->size, 4);
		bytes_put(record, value, strlen(value) + 1);
	} else if (!strcmp(field->type, "rest")) {
		bytes_put(record, value, strlen(value));
		bytes_put(record, "\n", 2);
	} else {
		bytes_patch(record, field->offset, strtoull(value, NULL, 0), field->size);
	}
}

void datgen_event(struct datgen *gen, const char *name, const char *values, ...)
{
	const struct datgen_type *type = find_type(gen, name);
	struct bytes *record = &gen->record, *pages;
	char text[8192], *rest = text;
	va_list args;

	assert(type);
	va_start(args, values);
	vsnprintf(text, sizeof(text), values, args);
	va_end(args);

	record->size = 0;
	bytes_uint(record, DATGEN_FIRST_ID + (uint64_t)(type - gen->types), 2);
	bytes_uint(record, gen->flags, 1);
	bytes_uint(record, 0, 1);
	bytes_uint(record, (uint64_t)gen->tid, 4);
	bytes_put(record, NULL, type->size - 8);
	for (size_t i = type == gen->types; i < type->field_count && rest; i++)
		set_field(record, &type->fields[i],
			  i + 1 < type->field_count ? strsep(&rest, "|") : rest);
	bytes_put(record, NULL, (4 - record->size % 4) % 4);

	pages = begin_record(gen, record->size <= 112 ? (uint32_t)record->size / 4 : 0,
			     record->size);
	if (record->size > 112)
		bytes_uint(pages, record->size + 4, 4);
	bytes_put(pages, record->data, record->size);
}

void datgen_lose(struct datgen *gen, uint32_t cpu, uint64_t count)
{
	struct datgen_cpu *state = &gen->buffers[gen->buffer].cpus[cpu];

	datgen_close_page(gen, state);
	state->loss_pending = true;
	state->lost = count;
}

void datgen_discarded(struct datgen *gen)
{
	struct bytes *pages = begin_record(gen, 29, 16);

	bytes_uint(pages, 16, 4);
	bytes_put(pages, NULL, 12);
}

void datgen_switch(struct datgen *gen, uint64_t time, uint32_t cpu, int previous, int state,
		   int next)
{
	datgen_at(gen, time, cpu, previous);
	datgen_event(gen, "sched_switch", "t%d|%d|120|%d|t%d|%d|120", previous, previous, state,
		     next, next);
}

void datgen_wakeup(struct datgen *gen, uint64_t time, uint32_t cpu, int waker, int woken,
		   uint8_t flags)
{
	datgen_at(gen, time, cpu, waker);
	datgen_flags(gen, flags);
	datgen_event(gen, "sched_waking", "t%d|%d|120|%u", woken, woken, cpu);
}
