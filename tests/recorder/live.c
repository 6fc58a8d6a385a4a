#include "tests/recorder/live.h"

#include <stdlib.h>
#include <string.h>

const char *needs_recording(void)
{
	static int status = -1;

	if (status == -1)
		status = system("tracemark doctor >/dev/null 2>&1"); /* NOLINT(cert-env33-c) */
	return status ? "recording needs root and tracefs" : needs_trace_cmd();
}

char *simplified(const char *markers)
{
	write_file("markers", markers, strlen(markers));
	return output_of("LC_ALL=C sed -E 's/_ctx=4[0-9]{4}0*([1-9][0-9]*)\\)/_ctx=#\\1)/; "
			 "s/(\\[tm [zxd]) .*\\]$/\\1]/' markers");
}

char *recorded_markers(void)
{
	return simplified(output_of("trace-cmd report trace.dat | "
				    "LC_ALL=C sed -n 's/^.* print: *tracing_mark_write: //p'"));
}
