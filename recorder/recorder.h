/* One recording, from the instance's creation to the finished file. */
#pragma once

#include "recorder/flight/flight.h"
#include "recorder/omissions.h"
#include "recorder/page_tap.h"
#include "recorder/saving/assemble.h"

/* What the user should hear of while the recorder works. None may be NULL. */
struct record_listener {
	void (*found_recording)(const char *path); /* that a killed recorder left */
	void (*found_instances)(size_t count);	   /* likewise, of recordings in other folders */
	void (*misses_top_markers)(const struct error *why);
	void (*misses_kernel)(const struct error *why); /* batches alone are recorded */
	void (*misses_samples)(const struct error *why, const struct sample_options *left);
	void (*cannot_batch)(void); /* in a PID namespace; markers come as text */
	omission_listener *misses_process;
	/* The command has ended, and the recording goes on for this descendant. */
	void (*follows)(pid_t pid);
	void (*before_symbols)(void); /* they may take a while */
};

struct record_options {
	const char *output;
	int stream_fd; /* unless 0, gets the file; `output` then only places the spool */
	const struct event_rule *rules;
	size_t rule_count;
	uint64_t buffer_kb;   /* for each CPU; 0 for the default */
	int64_t duration_ns;  /* 0 for no limit */
	char *const *command; /* to run and wait for, or NULL */
	char **environment;   /* the command's; NULL for our own */
	bool keeps_arguments; /* of the command, in the file */
	pid_t pid;	      /* to wait for, or 0 */
	struct user owner;    /* of the file */
	struct user runner;   /* of the command */
	struct sample_options sampling;
	bool settles_for_fewer_samples; /* where the system refuses some */
	struct demangler demangler;
	bool skips_top_markers;
	bool reads_machine;		     /* its load, clocks and quotas */
	const struct flight_options *flight; /* to save snapshots, and not one file; or NULL */
	const char *name;		     /* that a flight recorder answers to; or NULL */
	struct page_observer *observer;	     /* or NULL; not for a flight recorder */
	bool batches;
	bool insists_on_text; /* even for a program that prefers batches */
	bool marks_presents;  /* the command's environment does; see presents.h */
	bool marks_graphics;  /* likewise; it implies the other */
	const struct record_listener *listener;
};

struct record_result {
	struct assembly file; /* there may be one after a failure too */
	bool left_spool;      /* there is none, but `recover` can try again */
	struct flight_status flight;
	struct sample_summary sampling;
	uint64_t buffer_kb;
	size_t omissions;
	struct omission first_omission;
	pid_t unmarked_pid; /* of a descendant that outlived the recording without a marker, or 0 */
	int command_status; /* as a shell gives it; 0 if the time limit ended it */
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
