/* Written as for gpuvis's own header, in C that is also C++. It prints what the calls return. */
#define GPUVIS_TRACE_IMPLEMENTATION
#include "gpuvis_trace_utils.h"

#include <stdio.h>

static void hot(void)
{
	GPUVIS_COUNT_HOT_FUNC_CALLS()
}

static GPUVIS_ATTR_PRINTF(2, 3) void with_lists(int which, const char *format, ...)
{
	struct GpuvisTraceBlockf block;
	va_list args;

	va_start(args, format);
	if (which == 0) {
		gpuvis_trace_vprintf(format, args);
	} else if (which == 1) {
		gpuvis_trace_duration_vprintf(0.001f, format, args);
	} else if (which == 2) {
		gpuvis_trace_begin_ctx_vprintf(8, format, args);
	} else if (which == 3) {
		gpuvis_trace_end_ctx_vprintf(8, format, args);
	} else {
		gpuvis_trace_blockf_vbegin(&block, format, args);
		gpuvis_trace_blockf_end(&block);
	}
	va_end(args);
}

static void blocks(void)
{
	struct GpuvisTraceBlockf formatted;
	struct GpuvisTraceBlock plain;

	GPUVIS_TRACE_BLOCK("100% block");
	GPUVIS_TRACE_BLOCKF("block %d", 2);
	gpuvis_trace_block_begin(&plain, "struct");
	gpuvis_trace_blockf_begin(&formatted, "struct %d", 2);
	gpuvis_trace_blockf_end(&formatted);
	gpuvis_trace_block_end(&plain);
}

static void copied_block(void)
{
#ifndef __cplusplus
	struct GpuvisTraceBlockf first, second;

	gpuvis_trace_blockf_begin(&first, "copied %" PRIu64, UINT64_C(1));
	second = first;
	gpuvis_trace_blockf_begin(&first, "reused %d", 1);
	gpuvis_trace_blockf_end(&first);
	gpuvis_trace_blockf_end(&second);
#endif
}

static void guards(void)
{
#ifdef __cplusplus
	GpuvisTraceBlock plain("guard");
	GpuvisTraceBlockf formatted("guard %d", 2);
#endif
}

int main(void)
{
	const uint64_t start = gpuvis_gettime_u64();
	char path[64], tiny[4];

	printf("init %d\n", gpuvis_trace_init() >= 0);
	printf("on %d\n", gpuvis_tracing_on());
	printf("printf %d\n", gpuvis_trace_printf("hello %s", "there"));
	gpuvis_trace_printf("own key (lduration=-%d)", 5000);
	gpuvis_trace_duration_printf(-1.5f, "duration %d", 1);
	printf("begin %d\n", gpuvis_trace_begin_ctx_printf(7, "ctx %d", 1));
	gpuvis_trace_end_ctx_printf(7, "done");
	printf("long %d\n", gpuvis_trace_duration_printf(-1, "%-2000s.", "long"));
	for (int i = 0; i < 5; i++)
		with_lists(i, "list %d", i);
	blocks();
	copied_block();
	guards();
	for (int i = 0; i < 1000; i++)
		hot();
	gpuvis_trace_shutdown();

#ifdef GPUVIS_TRACE_UTILS_DISABLE
	if (gpuvis_start_tracing(0) ||
	    gpuvis_trigger_capture_and_keep_tracing(path, sizeof(path)) || gpuvis_stop_tracing())
		return 1;
#endif
	printf("folder %s\n", gpuvis_get_tracefs_dir());
	if (gpuvis_get_tracefs_filename(path, sizeof(path), "trace"))
		printf("file %s\n", path);
	return gpuvis_gettime_u64() < start ||
	       gpuvis_get_tracefs_filename(tiny, sizeof(tiny), "trace");
}
