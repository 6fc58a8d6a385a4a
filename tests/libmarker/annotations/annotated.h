/* What the tests of annotations share. */
#pragma once

#include "tests/recorder/live.h"
#include "tests/support/scene.h"

#define ANNOTATED BUILD_DIR "/tests/libmarker/annotations/programs/annotated"

static inline json_t *summary_of(const char *command)
{
	return parse_json(output_of("tracemark %s --json " TRACE, command));
}
