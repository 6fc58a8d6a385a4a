/* A JIT's dump, and the names that it gives to a few stacks. */
#include <unistd.h>

#include "common/file.h"
#include "symbols/jit_history.h"
#include "tests/fuzz/harness.h"
#include "tests/symbols/jit_writer.h"

/* NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's prototype */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	char *bytes = NULL;
	size_t size = 0;
	FILE *seed = open_memstream(&bytes, &size);

	(void)argc, (void)argv;
	jit_write_header(seed, 0);
	jit_write_load(seed, 1, 1, 16, 20, "first");
	jit_write_move(seed, 2, 1, 16, 48, 20);
	jit_write_load(seed, 3, 2, 24, 40, "_ZN4game6secondEv");
	fclose(seed);
	fuzz_seed(bytes, size);
	free(bytes);
	return 0;
}

/* Returns a stack that goes through every 16th of the first addresses. */
static uint32_t add_stack(struct stacks *stacks, uint32_t module)
{
	struct stack_tables *tables = &stacks->tables;
	uint32_t stack = 0;

	for (uint32_t i = 0; i < 8 && array_extend(&tables->locations, tables->error); i++) {
		tables->locations.items[i] =
			(struct stack_location){ .module = module, .address_low = 16 * i };
		stack = stacks_node_for(stacks, stack, i);
	}
	return stack;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const int fd = fuzz_new_file();
	struct error error = { 0 };
	struct jit_history history;
	struct stacks stacks;
	struct binary *jit;
	uint32_t stack;

	if (!write_all(fd, data, size) || !stacks_init(&stacks, 0, &error))
		abort();
	jit = processes_add_binary(&stacks.processes, MODULE_JIT, "perf-1.map");
	jit->debug_fd = dup(fd);
	jit->module = stack_tables_add_module(&stacks.tables, MODULE_JIT, TEXT("[jit]"), TEXT(""));
	jit->has_module = true;
	stack = add_stack(&stacks, jit->module);
	if (jit_history_init(&history, &stacks))
		for (int64_t time = 0; time < 5; time++)
			if (jit_history_stack_at(&history, stack, time) > stacks.tables.nodes.count)
				abort();
	jit_history_finish(&history);
	stacks_finish(&stacks);
	return 0;
}
