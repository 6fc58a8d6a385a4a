/*
 * An anonymised copy of a time in a .dat file. It is built from nothing, out of what is known to be
 * harmless, and has the shape of one of our own recordings.
 */
#pragma once

#include "analysis/triggers/earlier_markers.h"
#include "analysis/triggers/earlier_zones.h"
#include "parser/dat/walk.h"
#include "share/addresses.h"
#include "share/event_plans.h"
#include "share/pages.h"
#include "share/stacks.h"

/* What the copy knows of one event id. */
struct copied_type {
	struct event_plan plan; /* has no name until the id appears */
	const struct format *format;
	uint32_t buffer; /* where it first appeared */
	bool is_written;
};

/* Set the first five members; the rest starts zeroed. It must not be moved. */
struct copy {
	struct dat_file *file;
	struct programs *programs;
	struct inventory *inventory; /* or NULL */
	int64_t from, to;

	struct scrubber *scrubber;
	struct error *error;
	struct dat_walker walker;
	struct layout layout;
	struct shared_pages pages;
	struct shared_stacks stacks;
	struct addresses addresses;
	ARRAY(struct copied_type) types; /* by id */
	uint16_t marker_id;
	uint8_t *record;    /* room for the longest */
	struct buffer text; /* a scrubbed marker */
	struct map listed;  /* by thread id: the first thread that had it in the copy */
	ARRAY(const struct thread *) threads; /* those, in order */
	struct map timelines; /* struct timeline_name, by the hash of the old text */
	struct map end_names; /* struct end_name, of zones with long names, by thread and id */

	ARRAY(struct copied_site) sites; /* by old index */
	struct buffer site_table;
	uint32_t site_count;
	struct map authors; /* of batches, by thread */

	/* What began before `from` and still holds. */
	struct earlier_zones earlier_zones;
	struct earlier_markers earlier_markers;
	struct map open_begins; /* the times of begins that pair by a key, by thread and time */
	struct buffer begins;	/* their parts */

	struct names names;
	struct arena arena;
};

/* Copies the records into scratch files. Call copy_finish() even if it fails. */
bool copy_records(struct copy *copy);
/* Writes the file, with `frames` among its private parts. Returns its size, or 0. */
uint64_t copy_write(struct copy *copy, struct text frames, int fd, const char *label);
void copy_finish(struct copy *copy);

/* For the copy's own files. */

/* Puts the thread and its process in the file's tables. */
void copy_list_thread(struct copy *copy, const struct thread *thread);
/* The time as a page holds it. */
uint64_t copy_page_time(const struct copy *copy, int64_t time);

/* fields.c: builds the new record in `record`, and returns its size; or 0 if it is too long. */
size_t copy_fields(struct copy *copy, const struct event_plan *plan,
		   const struct dat_record *record);

/* marker_records.c */
void copy_load_sites(struct copy *copy);
void copy_marker(struct copy *copy, enum event_fate fate, const struct dat_record *record);
/* Notes a zone that is open at `from`. */
void copy_open_zone(void *context, const struct zone *zone, struct zone_place place);

/* headers.c */
bool copy_invent_layout(struct copy *copy);

/* parts.c */
void copy_put_parts(struct copy *copy, struct buffer *out);
