/* What the tests of the header and the recorder share. */
#pragma once

#include "tests/support/test.h"

#define SCENARIO BUILD_DIR "/tests/recorder/programs/scenario"
#define BATCHED BUILD_DIR "/tests/recorder/programs/batched"
#define PLUGIN BUILD_DIR "/tests/recorder/programs/plugin.so"
#define GAME BUILD_DIR "/libmarker/examples/game"
#define INSTANCES "/sys/kernel/tracing/instances"

/* Commands run as root even under sudo, and no marker of the machine's other programs gets in. */
#define RECORD "env -u SUDO_UID tracemark record --no-top-markers"
/* For a test that runs twice: once in each mode. */
#define MARKER_MODE(round) ((round) % 2 ? "--markers batch" : "--markers text")
/* Shell words that wait for a file to appear. */
#define AWAIT(file) "timeout 60 sh -c 'until [ -e " file " ]; do sleep 0.01; done'"

/* The privilege to record, and trace-cmd to read the result. */
const char *needs_recording(void);

/* Marker lines with each nested zone's id replaced by "#" and its level from 1, and no places. */
char *simplified(const char *markers);
/* The simplified markers of trace.dat, as trace-cmd reads them. */
char *recorded_markers(void);
