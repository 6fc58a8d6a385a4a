/* The flight recorder's part of the command line, and its messages. */
#pragma once

#include "cli/cli.h"
#include "cli/watch.h"

#define DEFAULT_RECORDER_NAME "default"

enum {
	OPTION_RING = 512,
	OPTION_RING_SIZE,
	OPTION_TRIGGER,
	OPTION_TRIGGER_FRAMES,
	OPTION_BEFORE,
	OPTION_AFTER,
	OPTION_COOLDOWN,
	OPTION_MAX_SNAPSHOTS,
	OPTION_NAME,
};

/* clang-format off */
#define FLIGHT_OPTIONS \
	{ "ring", no_argument, NULL, OPTION_RING }, \
	{ "ring-size", required_argument, NULL, OPTION_RING_SIZE }, \
	{ "trigger", required_argument, NULL, OPTION_TRIGGER }, \
	{ "frames", required_argument, NULL, OPTION_TRIGGER_FRAMES }, \
	{ "before", required_argument, NULL, OPTION_BEFORE }, \
	{ "after", required_argument, NULL, OPTION_AFTER }, \
	{ "cooldown", required_argument, NULL, OPTION_COOLDOWN }, \
	{ "max-snapshots", required_argument, NULL, OPTION_MAX_SNAPSHOTS }, \
	{ "name", required_argument, NULL, OPTION_NAME }
/* clang-format on */

#define FLIGHT_HELP                                                                                \
	"      --trigger RULE       save on frame>TIME, zone:NAME>TIME, message:TEXT or\n"         \
	"                           event:SYSTEM:NAME; TRACEMARK_SNAPSHOT, SIGUSR1 and a\n"        \
	"                           crash of the command always save\n"                            \
	"      --frames SOURCE      what frame> takes for frames, as for 'tracemark frames'\n"     \
	"      --before TIME        how much to save from before a trigger (default: 5s)\n"        \
	"      --after TIME         and from after it (default: 500ms)\n"                          \
	"      --cooldown TIME      the least time between files; a trigger waits (default: 5s)\n" \
	"      --max-snapshots N    the most files that rules and programs get (default: 20)\n"    \
	"      --ring-size MB       the most memory for the ring (default: 256)\n"                 \
	"      --name NAME          answer to 'snapshot', 'stop' and 'status' under this name\n"

struct flight_request {
	bool is_wanted;
	const char *name; /* or NULL */
	struct flight_options options;
	struct trigger_rules rules;
	struct trigger_watch watch;
};

/* It must not be moved afterwards. */
void flight_request_init(struct flight_request *request);
/* Takes one of the options above. Returns false, having said why, if its value is wrong. */
bool flight_request_option(struct flight_request *request, const struct command *command,
			   int option);
/* Call it after the last option. */
void flight_request_complete(struct flight_request *request);
void flight_request_finish(struct flight_request *request);

/* Likewise returns false, having said why. */
bool check_recorder_name(const struct command *command, const char *name);
