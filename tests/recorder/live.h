/* What the tests of the header and the recorder share. */
#pragma once

#include "tests/support/table.h"

#define SCENARIO BUILD_DIR "/tests/recorder/programs/scenario"
#define BATCHED BUILD_DIR "/tests/recorder/programs/batched"
#define HOSTS BUILD_DIR "/tests/recorder/programs/hosts"
#define CONFINE BUILD_DIR "/tests/recorder/programs/confine"
#define PLUGIN BUILD_DIR "/tests/recorder/programs/plugin.so"
#define GAME BUILD_DIR "/libmarker/examples/game"
#define INSTANCES "/sys/kernel/tracing/instances"

/* Commands run as root even under sudo, and no marker of the machine's other programs gets in. */
#define RECORD "env -u SUDO_UID tracemark record --no-top-markers"
#define RECORD_SMALL RECORD " -b 4096 --no-default-events"
/* For a test that runs twice: once in each mode. */
#define MARKER_MODE(round) ((round) % 2 ? "--markers batch" : "--markers text")
/* Shell words that wait until a command, which has no single quotes, succeeds. */
#define UNTIL(command) "timeout 60 sh -c 'until " command "; do sleep 0.01; done'"
#define AWAIT(file) UNTIL("[ -e " file " ]")
#define AWAIT_TRACING(file) \
	UNTIL("grep -qs 1 " INSTANCES "/$(cat " file ".spool-*/instance 2>&-)/tracing_on")

/* The privilege to record, and trace-cmd to read the result. */
const char *needs_recording(void);
/* That, and no sanitizer, which makes system calls of its own. */
const char *needs_plain_programs(void);

/* Prefixes for a command, each of which keeps it from the recorder's socket. */
extern const char *const confinements[3];

/* Marker lines with each nested zone's id replaced by "#" and its level from 1, no places,
 * and no names in ends. */
char *simplified(const char *markers);
/* The simplified markers of trace.dat, as trace-cmd reads them. */
char *recorded_markers(void);
/* Lines of "COUNT NAME COMPLETE" for the zones of trace.dat. */
char *zone_counts(void);
/* The counters table without the machine's rows, which have no process. */
struct table programs_counters(const char *file);
/* The lost events of all gaps that have a count. */
int64_t count_lost(const char *file);
