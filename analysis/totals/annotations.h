/* Totals of what programs attach to their markers: plots, values, colours and call stacks. */
#pragma once

#include "common/map.h"
#include "parser/trace.h"

enum annotation_kind {
	ANNOTATION_PLOT,
	ANNOTATION_ZONE_VALUE,
	ANNOTATION_MESSAGE_COLOR,
	ANNOTATION_STACK,
};

struct annotation {
	enum annotation_kind kind;
	int32_t pid;		   /* of a plot; else NO_ID */
	const struct name *name;   /* of the plot or zone; NULL for messages */
	const struct name *detail; /* a plot's unit, or the stack */
	uint32_t color;
	uint64_t count;
	double least, greatest, last;
	long double sum;
};

struct annotations {
	struct sink sink;
	ARRAY(struct annotation *) list; /* by kind, then the most frequent first */
	struct map by_key;
	struct arena arena;
	struct error *error;
};

/* Before and after a pass, as in statistics.h. */
void annotations_open(struct annotations *annotations, struct trace *trace,
		      const struct filter *filter, struct error *error);
void annotations_settle(struct annotations *annotations);
void annotations_finish(struct annotations *annotations);
