#include "tests/analysis/stage_parts.h"

#include <stdlib.h>

#include "common/memory.h"
#include "format/stack_tables.h"

#define PRIVATE_OPTION 0x746d
#define APPEND(rows, ...)                                                                       \
	(array_extend(&(rows), &error) ? (void)((rows).items[(rows).count - 1] = (__VA_ARGS__)) \
				       : abort())

enum {
	CPU_SAMPLE,
	WAIT_SAMPLE,
};

static struct datgen *gen;
static struct error error;
static struct stack_tables tables;
static struct buffer option;

static uint32_t string(const char *text)
{
	return stack_tables_string(&tables, text_of(text));
}

struct datgen *stage_open_with_parts(void)
{
	gen = stage_open();
	datgen_define(gen, "tracemark", "sample", "u64 weight,u32 stack,u16 event,u16 truncated");
	buffer_init(&option, &error);
	private_option_begin(&option);
	stack_tables_init(&tables, &error);
	APPEND(tables.events, (struct stack_event){ string("cpu-clock"), UNIT_NS });
	APPEND(tables.events, (struct stack_event){ string("wait"), UNIT_WAIT_NS });
	return gen;
}

void stage_close_with_parts(void)
{
	stack_tables_put_parts(&tables, &option);
	ck_assert(!error.failed);
	datgen_option(gen, PRIVATE_OPTION, buffer_text(&option).data, buffer_text(&option).length);
	stage_close();
	stack_tables_finish(&tables);
	buffer_finish(&option);
}

static uint32_t add_location(char *call)
{
	const char *function = strsep(&call, "@"), *path = call ? call : "/opt/game/game";
	char *line = strrchr(function, ':');
	const bool has_line = line && line[-1] != ':';
	struct stack_location location = {
		.module = stack_tables_add_module(
			&tables, strcmp(path, "kernel") == 0 ? MODULE_KERNEL : MODULE_ELF,
			text_of(path), TEXT("")),
		.first_frame = (uint32_t)tables.frames.count,
	};
	uint32_t offset = 0;

	if (has_line)
		*line = '\0';
	if (strncmp(function, "0x", 2) == 0) {
		offset = (uint32_t)strtoul(strchr(function, '+'), NULL, 10);
		location.address_low = (uint32_t)strtoul(function, NULL, 16) + offset;
	} else {
		location.frame_count = 1;
		APPEND(tables.frames,
		       (struct stack_frame){ string(function), has_line ? string("src/game.c") : 0,
					     has_line ? (uint32_t)strtoul(line + 1, NULL, 10)
						      : 0 });
	}
	APPEND(tables.locations, location);
	APPEND(tables.offsets, offset);
	return (uint32_t)tables.locations.count - 1;
}

static uint32_t add_stack(const char *stack)
{
	uint32_t caller = 0;

	for (char *rest = format("%s", stack); rest; caller = (uint32_t)tables.nodes.count) {
		const uint32_t location = add_location(strsep(&rest, ";"));

		APPEND(tables.nodes, (struct stack_node){ caller, location });
	}
	return caller;
}

static void write_sample(enum actor actor, uint64_t weight, uint32_t stack, int event)
{
	datgen_buffer(gen, "samples");
	datgen_at(gen, stage_time, (uint32_t)(actor - GAME), (int)actor);
	datgen_event(gen, "sample", "%llu|%u|%d|0", (unsigned long long)weight, stack, event);
	datgen_buffer(gen, "");
}

void stage_run(enum actor actor, const char *stack, int milliseconds)
{
	const uint32_t id = add_stack(stack);

	for (int i = 0; i < milliseconds; i++) {
		stage_time += MS / 2;
		write_sample(actor, MS, id, CPU_SAMPLE);
		stage_time += MS / 2;
	}
}

void stage_waited_in(enum actor actor, const char *stack, uint64_t length)
{
	write_sample(actor, length, add_stack(stack), WAIT_SAMPLE);
}

void stage_counter(enum machine_counter_kind kind, uint32_t number, const char *subject,
		   const struct machine_reading *readings, size_t count)
{
	const struct machine_counter_head head = { kind, number };

	part_begin(&option, PART_MACHINE_COUNTER,
		   sizeof(head) + strlen(subject) + 1 + count * sizeof(*readings));
	buffer_put_bytes(&option, &head, sizeof(head));
	buffer_put_bytes(&option, subject, strlen(subject) + 1);
	buffer_put_bytes(&option, readings, count * sizeof(*readings));
}
