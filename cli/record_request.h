/* The command line of the commands that record. */
#pragma once

#include "cli/cli.h"
#include "cli/default_events.h"
#include "cli/flight_request.h"
#include "recorder/environment.h"
#include "recorder/recorder.h"

#define DEFAULT_OUTPUT "trace.dat"

struct record_request {
	const struct command *command;
	struct record_options options;
	struct rule_list list; /* the defaults, then the user's */
	size_t default_count;
	bool skips_defaults, excludes, ignores_missing;
	bool streams;
	bool expects_no_presents; /* the user did not ask for them, so their absence is no news */
	char **launcher;	  /* the command, where --presents has added to it; or NULL */
	struct flight_request flight;
	struct file_path output;		  /* if it is not as the user gave it */
	struct environment environment;		  /* the command's, under sudo */
	struct environment demangler_environment; /* likewise, without what --presents adds */
	struct arena filters;
	struct error error;
	struct record_result result; /* from record_request_run() */
};

/* They fill a struct record_request. A command that records also includes flight_options. */
extern const struct option_row recording_options[];

/*
 * Returns GO_ON, or else the exit status, having said why. Finish the request either way.
 * Where the user can be asked for a privilege that is lacking, it starts us anew under sudo.
 */
int record_request_parse(struct record_request *request, const struct command *command, int argc,
			 char **argv);
/* Its steps before and after options_parse(), for a command that has defaults or options of its
 * own. */
int record_request_init(struct record_request *request, const struct command *command);
int record_request_complete(struct record_request *request, int argc, char **argv);
/* In cli/record.c. Calls `on_start`, if not NULL, once it records. Returns the exit status. */
int record_request_run(struct record_request *request, void (*on_start)(void));
void record_request_finish(struct record_request *request);
