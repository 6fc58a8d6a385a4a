/* The least that a reader built on libtracecmd can do: visit every record, and count them. */
#include <stdio.h>
#include <stdlib.h>
#include <trace-cmd.h>

static int count_record(struct tracecmd_input *input, struct tep_record *record, int cpu,
			void *count)
{
	(void)input, (void)record, (void)cpu;
	++*(unsigned long long *)count;
	return 0;
}

int main(int argc, char **argv)
{
	struct tracecmd_input *input =
		argc == 2 ? tracecmd_open(argv[1], TRACECMD_FL_LOAD_NO_PLUGINS) : NULL;
	unsigned long long count = 0;

	if (!input || tracecmd_iterate_events(input, NULL, 0, count_record, &count) != 0) {
		fputs("usage: tracecmd-loop FILE.dat\n", stderr);
		return EXIT_FAILURE;
	}
	tracecmd_close(input);
	printf("%llu\n", count);
	return EXIT_SUCCESS;
}
