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
	FIGURES,
};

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
	uint64_t pending;	      /* values of the run being read */
	int64_t longest;	      /* of its complete zones in that run */
	ARRAY(struct course) courses; /* of a zone, in the runs where it fills all batches */

	/* From machine_pace_prepare(): */
	double shared_shift;
	struct estimate paced[SIDES][PACED_FIGURES];
};

struct side_facts {
	uint32_t runs;
	uint64_t frames;		  /* of the main sets */
	const struct name *run_with_gaps; /* the first, or NULL */
};

/* Starts zeroed. It outlives the traces. */
struct measures {
	ARRAY(struct subject *) subjects;
	struct side_facts sides[SIDES];
	bool has_discounted; /* some zone lost the time that it waited for a CPU */
	struct map subjects_by_name;
	struct names names;
	struct arena arena;
};

struct run_request {
	const char *label;
	struct trace *trace;
	const struct filter *filter;
	uint32_t kinds; /* the KIND_BITs worth reading */
	bool discounts_cpu_waits;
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
void measures_finish(struct measures *measures);

/* "frames", "zone" or "gpu". */
const char *subject_kind_name(enum subject_kind kind);
