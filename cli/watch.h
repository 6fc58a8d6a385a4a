/* Joins the recorder's pages to the parser's trigger rules, neither of which knows the other. */
#pragma once

#include "analysis/triggers/earlier_markers.h"
#include "analysis/triggers/earlier_zones.h"
#include "analysis/triggers/evaluator.h"
#include "recorder/flight/flight.h"

struct trigger_watch {
	struct page_observer observer;
	struct evaluator_client client;
	const struct trigger_rules *rules;
	struct flight *flight;
	struct error *error;
	struct buffer front;
	struct earlier_markers earlier;
	struct earlier_zones zones;
	bool has_presents;

	/*
	 * A evaluator's memory grows with the names and threads that it has seen. So a fresh one
	 * starts now and then, and takes over once it has seen enough to judge alike.
	 */
	struct evaluator *evaluator, *successor;
	int64_t handover;
};

/* Borrows the rules. */
void trigger_watch_init(struct trigger_watch *watch, const struct trigger_rules *rules);
/* Accepts a zeroed watch. */
void trigger_watch_finish(struct trigger_watch *watch);
