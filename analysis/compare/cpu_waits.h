/* Takes out of each zone the time that its thread waited for a CPU, which is others' doing. */
#pragma once

#include "common/sorter.h"
#include "parser/model.h"

struct net_zone {
	int64_t end, length, self;
	uint32_t subject; /* any number but 0 */
	bool has_waited, is_recursive;
};

typedef void net_zone_visit(void *context, const struct net_zone *zone);

struct cpu_waits {
	struct sorter sorter;
	ARRAY(struct waiting_thread) threads;
	net_zone_visit *visit;
	void *context;
	struct error *error;
};

void cpu_waits_init(struct cpu_waits *waits, net_zone_visit *visit, void *context,
		    struct error *error);
/* These two take rows in any order. Zones need their nesting, and must not overlap. */
void cpu_waits_add_zone(struct cpu_waits *waits, const struct zone *zone, uint32_t subject);
void cpu_waits_add_stretch(struct cpu_waits *waits, const struct stretch *stretch);
/* Visits every zone. */
void cpu_waits_drain(struct cpu_waits *waits);
/* All that the thread waited, once drained. */
int64_t cpu_waits_of(const struct cpu_waits *waits, const struct thread *thread);
void cpu_waits_finish(struct cpu_waits *waits);
