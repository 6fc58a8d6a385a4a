/* One recording, from the instance's creation to the finished file. */
#pragma once

#include "recorder/events.h"
#include "recorder/save.h"
#include "recorder/workload.h"

struct record_options {
	const char *output;
	const struct event_rule *rules;
	size_t rule_count;
	uint64_t buffer_kb;   /* for each CPU; 0 for the default */
	int64_t duration_ns;  /* 0 for no limit */
	char *const *command; /* to run and wait for, or NULL */
	pid_t pid;	      /* to wait for, or 0 */
	struct user owner;    /* of the file */
	struct user runner;   /* of the command */
	struct sample_options sampling;
	void (*before_symbols)(void); /* they may take a while; or NULL */
};

struct record_result {
	struct recording_totals totals;
	struct sample_summary sampling;
	uint64_t buffer_kb;
	int command_status;  /* as a shell gives it; 0 if the time limit ended it */
	pid_t surviving_pid; /* of a command that ignored the request to end, or 0 */
};

struct recorder;

/*
 * Turns tracing on. From here on the signals that end a recording are blocked, and they stay
 * so, lest a second Ctrl-C cut the saving short. Borrows the options, and the error, which
 * recorder_run() must get too.
 */
struct recorder *recorder_create(const struct record_options *options, struct error *error);
/* Runs the command, records until an end that the options give or a signal, and saves. */
bool recorder_run(struct recorder *recorder, struct record_result *result, struct error *error);
/* Leaves the kernel and the output's folder clean. */
void recorder_destroy(struct recorder *recorder);
