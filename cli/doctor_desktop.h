/* The part of `doctor` about programs that write to the top-level trace_marker by themselves. */
#pragma once

/* `enable_group` is the command that sets the tracing group up. */
void check_desktop(const char *enable_group);
