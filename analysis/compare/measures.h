/* Figures for frames, zones and GPU queues over any number of runs, each with its uncertainty. */
#pragma once

#include "analysis/frames/frames.h"

enum subject_kind {
	SUBJECT_FRAMES,
	SUBJECT_ZONE,
	SUBJECT_GPU,
	SUBJECT_KIND_COUNT,
};

#define KIND_BIT(kind) (1u << (kind))
#define ALL_KINDS (KIND_BIT(SUBJECT_KIND_COUNT) - 1)

/* Besides those that have a figure of their own. */
#define MAX_CHOSEN_PERCENTILES 8

enum figure {
	FIGURE_MEAN,
	FIGURE_MEDIAN,
	FIGURE_P90,
	FIGURE_P95,
	FIGURE_P99,
	FIGURE_MAX,
	FIGURE_TOTAL,
	FIGURE_COUNT,
	FIGURE_SELF, /* the mean of it */
	FIGURE_PER_FRAME,
	FIGURE_BUSY,
	FIGURE_FPS,
	FIGURE_LOW, /* the 1% low */
	FIGURE_LATE,
	FIGURE_LATE_SHARE,
	FIGURE_CHOSEN, /* the first of a run's `percentiles` */
	FIGURES = FIGURE_CHOSEN + MAX_CHOSEN_PERCENTILES,
};

#define FIGURE_BIT(figure) (1u << (figure))
#define ALL_FIGURES (FIGURE_BIT(FIGURES) - 1)

enum figure_unit {
	UNIT_TIME,
	UNIT_NUMBER,
	UNIT_SHARE,
};

struct figure_facts {
	const char *name;
	enum figure_unit unit;
	uint32_t kinds; /* that have it */
	/* The share by which two single runs of one program are taken to differ anyway. */
	double drift;
};

extern const struct figure_facts figure_facts[FIGURES];

enum side {
	SIDE_OLD,
	SIDE_NEW,
	SIDES,
};

/* One figure over the runs of a side that have it. */
struct estimate {
	uint32_t runs;
	uint32_t batches; /* in the latest run */
	double mean;
	double squares;	 /* of the runs' deviations from `mean`, summed */
	double variance; /* of each run's figure, as its own batches show it, summed */
};

void estimate_add(struct estimate *estimate, double value, double variance, uint32_t batches);

#define MAX_BATCHES 10

/* The figures by which a zone is also judged against the others; see machine_pace.h. */
enum paced_figure {
	PACED_MEAN,
	PACED_MEDIAN,
	PACED_SELF,
	PACED_FIGURES,
};

extern const enum figure paced_figures[PACED_FIGURES];

/* Those figures in each batch of one run. */
struct course {
	enum side side;
	double levels[PACED_FIGURES][MAX_BATCHES];
};

/* A set of frames, a zone name or a GPU queue. */
struct subject {
	enum subject_kind kind;
	const struct name *name;
	const struct name *device;  /* or NULL; for frames, tells sets of one name apart */
	const struct name *process; /* of a set of frames, or NULL */
	bool is_main;		    /* a main set of frames, in the latest run that has any */
	bool has_finished[SIDES], has_unfinished[SIDES]; /* the second gives lower bounds */
	struct estimate estimates[SIDES][FIGURES];
	double cpu_wait[SIDES];	      /* in a mean frame of the main set, summed over the runs */
	ARRAY(struct course) courses; /* of a zone, in the runs where it fills all batches */

	/* From machine_pace_prepare(): */
	double shared_shift;
	struct estimate paced[SIDES][PACED_FIGURES];
};

/*
 * A program that numbers its zones has a million names, each with a value or two. A subject would
 * be far larger than those values, so they are kept instead, until there are more.
 */
struct subject_entry {
	const struct name *name;
	union {
		struct subject *subject; /* if `is_whole` */
		struct kept_value *kept; /* else the latest, or NULL */
	};
	uint8_t kind;
	bool is_whole;
	bool has_values[SIDES], has_finished[SIDES], has_unfinished[SIDES];
};

struct run_extent {
	int64_t span;
	uint64_t frames;
	const uint32_t *percentiles; /* as in the request */
	enum side side;
};

struct side_facts {
	uint32_t runs;
	uint64_t frames;		  /* of the main sets */
	const struct name *run_with_gaps; /* the first, or NULL */
};

/* Starts zeroed. It outlives the traces. */
struct measures {
	ARRAY(struct subject_entry) subjects;
	ARRAY(struct run_extent) runs;
	double shared_shift; /* from machine_pace_prepare() */
	struct side_facts sides[SIDES];
	bool is_filtered;
	bool has_discounted;	       /* some zone lost the time that it waited for a CPU */
	ARRAY(uint32_t) zones_by_name; /* one more than a place in `subjects` */
	struct map others_by_name;     /* to a place there */
	struct names names;
	struct arena arena;
};

struct run_request {
	const char *label;
	struct trace *trace;
	const struct filter *filter;
	uint32_t kinds; /* the KIND_BITs worth reading */
	bool discounts_cpu_waits;
	const uint32_t *percentiles; /* in millionths, for each chosen figure; 0 where unused */
};

struct run;

/* Subscribes to the trace's next pass. The request's members must last. NULL on failure. */
struct run *measures_open_run(struct measures *measures, enum side side,
			      const struct run_request *request, struct error *error);
/*
 * After that pass, adds the run's figures and frees it. `frames` have been found, if the run's
 * kinds include them. Accepts a NULL run.
 */
void measures_close_run(struct run *run, struct frames *frames);
/* Fills in one of `subjects`. It has at least those figures, of those that its runs have. */
void measures_subject(const struct measures *measures, size_t index, uint32_t figures,
		      struct subject *subject, struct error *error);
void measures_finish(struct measures *measures);

/* "frames", "zone" or "gpu". */
const char *subject_kind_name(enum subject_kind kind);
