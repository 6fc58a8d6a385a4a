/* The flight recorder's part of the command line, and its messages. */
#pragma once

#include "cli/options.h"
#include "recorder/flight/flight.h"

#define DEFAULT_RECORDER_NAME "default"

struct flight_request {
	bool is_wanted;
	const char *name; /* or NULL */
	struct flight_options options;
	struct trigger_rules rules;
};

/* They fill a struct flight_request, and each implies --ring. */
extern const struct option_row flight_options[];

/* It must not be moved afterwards. */
void flight_request_init(struct flight_request *request);

/* For a row whose field is a string. */
int take_recorder_name(const struct argument *argument);
