/* One TrackEvent, with what it interned looked up. */
#pragma once

#include "parser/perfetto/reader.h"

/* It lasts as long as its packet. */
struct track_event {
	const struct packet *packet;
	int64_t time;
	uint64_t type;
	uint64_t track; /* 0 for none */
	/* The first is NULL unless the name is interned. */
	const struct name *name;
	struct text name_text;
	const struct name *file; /* or NULL */
	uint32_t line;
	uint64_t category_iid;
	struct text category; /* if it is not interned */
	bool has_annotations;
	struct wire_field value; /* of a counter */
	struct cursor legacy;
	int32_t tid, pid; /* of its writer, or NO_ID */
};

struct annotation {
	struct text key;
	struct wire_field value; /* its number is 0 if it is a structure */
	struct text text;	 /* of a string, interned or not */
};

/* Steps through the annotations in what is left of an event's message. */
bool annotation_next(const struct sequence *sequence, struct cursor *message,
		     struct annotation *annotation);

static inline const struct name *track_event_name(struct reader *reader,
						  const struct track_event *event)
{
	return event->name ? event->name : catalog_name(reader->catalog, event->name_text);
}

/* slices.c. For SLICE_WHOLE, `number` is the length; for the asynchronous phases, their id. */
void add_slice(struct reader *reader, const struct track_event *event, enum slice_phase phase,
	       uint64_t number);

/* counters.c */
void add_counter(struct reader *reader, const struct track_event *event, uint64_t uuid,
		 uint64_t value, bool is_double);
void add_extra_counters(struct reader *reader, const struct track_event *event);
/* Each number among the event's annotations is a counter of its process. */
void add_legacy_counters(struct reader *reader, const struct track_event *event);

/* own_scan.c. False for what is an ordinary slice or instant even in our own export. */
bool add_own_row(struct reader *reader, const struct track_event *event);
