/* confine FILTER COMMAND...: runs the command under one of the seccomp filters of filters.h. */
#include "filters.h"

int main(int argc, char **argv)
{
	if (argc < 3 || !install_filter(argv[1]))
		return 2;
	execvp(argv[2], argv + 2);
	return 127;
}
