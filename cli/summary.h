/* The whole of a command that prints a document, as text or with --json. */
#pragma once

#include "cli/fail_if.h"

struct summary_command {
	const struct command *command;
	void (*write)(const struct export_request *request, bool as_json);
	bool ignores_zones;	   /* except in rules */
	bool shows_frames;	   /* so it gets them found */
	export_writer *write_html; /* or NULL */
};

/* What such a command's options fill. */
struct summary_run {
	struct reading reading;
	struct fail_if rules;
	const char *page; /* the argument of --html, or NULL */
	bool as_json, shows_all;
};

/* For rows of their tables. */
int summary_take_rule(const struct argument *argument);
int summary_refuse_html(const struct argument *argument);
/* Refuses a frame's number. With any other value, --frame is short for --frames. */
int summary_refuse_frame(const struct argument *argument);

int run_summary(const struct summary_command *summary, int argc, char **argv);
