/* What gives ETW's events their meaning. Each subject is one file, with one table of decoders. */
#pragma once

#include "parser/etl/file.h"
#include "parser/etl/record.h"

/* In place of an id, for the events of any provider. */
#define ETL_ANY_STRING 0x10000
#define ETL_ANY_TRACELOGGING 0x10001

/* The provider of the events with which a merge identifies images. It has no name. */
#define ETL_IMAGE_IDS "b3e675d7-2554-4f18-830b-2762732560de"

/* The passes that have a use for an event. */
enum etl_need {
	FOR_SURVEY = 1 << 0,
	FOR_MARKERS = 1 << 1,
	FOR_SCHEDULER = 1 << 2,
	FOR_JOBS = 1 << 3,
	FOR_DISPLAYS = 1 << 4,
	FOR_SAMPLES = 1 << 5,
	FOR_EVERY_PASS = 1 << 6,
};

struct etl_pass {
	struct timeline *timeline;
	struct catalog *catalog;
	const struct etl_file *file;
	struct map *adapters;  /* the names of DxgKrnl's; it lasts across passes */
	struct buffer scratch; /* for one record's text */
};

struct etl_decoder {
	const char *provider; /* its name in types.c; NULL for any */
	uint32_t id;	      /* the opcode, for the kernel */
	uint32_t needs;
	const char *name;
	const char *layout; /* for the events table; see fields.h */
	/* May be NULL. A record that is too short for its layout is left alone. */
	void (*decode)(void *state, struct etl_pass *pass, const struct etl_record *record);
	/* May be NULL. Whether the survey, which is not yet at this record, can do without it. */
	bool (*skim)(const struct catalog *catalog, const struct etl_record *record);
};

/* Every function may be NULL. */
struct etl_subject {
	const struct etl_decoder *decoders; /* up to one without a name */
	size_t state_size;		    /* it starts zeroed, and lasts across passes */
	void (*begin_pass)(void *state, struct etl_pass *pass);
	/* Hands over events of its own from before `time`. Returns the next one's, or INT64_MAX. */
	int64_t (*catch_up)(void *state, struct etl_pass *pass, int64_t time);
	void (*lose)(void *state, struct etl_pass *pass, uint32_t cpu);
	void (*end_pass)(void *state, struct etl_pass *pass);
	void (*finish)(void *state);
};

extern const struct etl_subject etl_tasks, etl_switches, etl_samples, etl_gpu_jobs, etl_displays,
	etl_markers, etl_activities;

/* One kind of record. */
struct etl_type {
	struct event_kind *kind;
	const struct etl_decoder *decoder; /* or NULL */
	void *state;
	uint32_t needs;
	struct etl_type *also; /* holds a second subject's decoder, or is NULL */
	const struct etl_provider *provider;
	/* TraceLogging's event name and field descriptions. */
	const struct name *name, *fields;
};

/* Whoever logged the record; the idle thread if it does not say. */
static inline struct thread *etl_thread(struct etl_pass *pass, const struct etl_record *record)
{
	return thread_of(pass->catalog, MAX(record->tid, 0));
}
