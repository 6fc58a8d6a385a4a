/* The whole of a command that prints a document, as text or with --json. */
#pragma once

#include "cli/fail_if.h"

struct summary_command {
	const struct command *command;
	void (*write)(const struct export_request *request, bool as_json);
	bool ignores_zones;	   /* except in rules */
	bool takes_frame;	   /* --frame */
	bool takes_rules;	   /* --fail-if */
	export_writer *write_html; /* or NULL */
};

int run_summary(const struct summary_command *summary, int argc, char **argv);
