/* Joins the recorder's pages to the parser's trigger rules, neither of which knows the other. */
#pragma once

#include "parser/flight/lasting_markers.h"
#include "parser/flight/lasting_zones.h"
#include "parser/flight/lookout.h"
#include "recorder/flight.h"

struct trigger_watch {
	struct watcher watcher;
	struct lookout_client client;
	const struct trigger_rules *rules;
	struct flight *flight;
	struct error *error;
	struct buffer front;
	struct lasting_markers lasting;
	struct lasting_zones zones;
	bool has_presents;

	/*
	 * A lookout's memory grows with the names and threads that it has seen. So a fresh one
	 * starts now and then, and takes over once it has seen enough to judge alike.
	 */
	struct lookout *lookout, *successor;
	int64_t handover;
};

/* Borrows the rules. */
void trigger_watch_init(struct trigger_watch *watch, const struct trigger_rules *rules);
/* Accepts a zeroed watch. */
void trigger_watch_finish(struct trigger_watch *watch);
