/* Captures itself through gpuvis's functions, and prints what they give. */
#include <signal.h>

#include <compat/gpuvis_trace_utils.h>

static void capture(const char *marker)
{
	char name[4096];
	int status;

	gpuvis_trace_printf("%s", marker);
	status = gpuvis_trigger_capture_and_keep_tracing(name, sizeof(name));
	printf("capture %d %s\n", status, name);
}

int main(void)
{
	signal(SIGCHLD, SIG_IGN);
	printf("start %d\n", gpuvis_start_tracing(512));
	capture("first");
	if (chdir("/") != 0)
		return 1;
	capture("second");
	printf("stop %d\n", gpuvis_stop_tracing());
	printf("stop %d\n", gpuvis_stop_tracing());
	return 0;
}
