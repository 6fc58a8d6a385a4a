/* Measures what a marker costs on this machine, for the recording to state. */
#pragma once

#include "recorder/kernel/instance.h"

/*
 * The median time of a zone's write, in ns; 0 if it cannot be measured. The instance must be off
 * and have no events enabled, and is left so, and empty.
 */
int64_t measure_text_marker(struct instance *instance);
