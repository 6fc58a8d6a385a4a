/*
 * Writes a Perfetto file as Android's tracing service does: each CPU's bundles of compact
 * scheduling and atrace markers, in turn. Usage: generate-perfetto EVENTS FILE
 */
#include <inttypes.h>
#include <stdlib.h>

#include "bench/workload.h"
#include "tests/parser/perfetto/protogen.h"

#define EVENTS_IN_BUNDLE 600
#define NS_IN_BUNDLE (EVENTS_IN_BUNDLE * 20000)
#define THREADS (CPUS * THREADS_PER_CPU)

/* Each holds the notation for one field. */
enum list {
	SWITCH_TIMES,
	SWITCH_STATES,
	SWITCH_TIDS,
	SWITCH_PRIORITIES,
	SWITCH_COMMS,
	WAKING_TIMES,
	WAKING_TIDS,
	WAKING_CPUS,
	WAKING_PRIORITIES,
	WAKING_COMMS,
	MARKERS,
	LIST_COUNT,
};

struct bundle {
	char lists[LIST_COUNT][EVENTS_IN_BUNDLE * 96];
	int lengths[LIST_COUNT];
	uint64_t last_switch, last_waking;
};

static uint32_t running[CPUS], depths[THREADS];

static void add_number(struct bundle *bundle, enum list list, uint64_t number)
{
	bundle->lengths[list] +=
		sprintf(bundle->lists[list] + bundle->lengths[list], "%" PRIu64 " ", number);
}

/* Wakes another of the CPU's threads, and switches to it. */
static void add_switch(struct bundle *bundle, uint32_t cpu, uint64_t time)
{
	const uint32_t place = running[cpu] =
		(running[cpu] + 1 + next_random(THREADS_PER_CPU - 1)) % THREADS_PER_CPU;
	const uint64_t tid = FIRST_TID + cpu * THREADS_PER_CPU + place,
		       values[MARKERS] = { time + 900 - bundle->last_switch,
					   next_random(2),
					   tid,
					   120,
					   place,
					   time - bundle->last_waking,
					   tid,
					   cpu,
					   120,
					   place };

	for (enum list list = 0; list < MARKERS; list++)
		add_number(bundle, list, values[list]);
	bundle->last_waking = time;
	bundle->last_switch = time + 900;
}

static void add_marker(struct bundle *bundle, uint64_t time, uint32_t thread, const char *text)
{
	bundle->lengths[MARKERS] +=
		sprintf(bundle->lists[MARKERS] + bundle->lengths[MARKERS],
			"2{1:%" PRIu64 " 2:%u 3{2:'%s\n'}}", time, FIRST_TID + thread, text);
}

static void add_zone_edge(struct bundle *bundle, uint64_t time, uint32_t thread)
{
	char text[64];

	if (next_random(6) >= depths[thread]) {
		sprintf(text, "B|%d|Choreographer stage %u", FIRST_TID, next_random(200));
		depths[thread]++;
	} else {
		sprintf(text, "E|%d", FIRST_TID);
		depths[thread]--;
	}
	add_marker(bundle, time, thread, text);
}

/* Half its events are markers. One frame in 19 takes twice as long. */
static void write_bundle(FILE *file, uint32_t cpu, uint64_t round)
{
	static struct bundle bundle;
	static char packet[sizeof(bundle.lists) + 1024];
	uint64_t time = UINT64_C(5000000000000) + round * NS_IN_BUNDLE;
	char *at = packet + sprintf(packet, "1{10:2 1{1:%u 4{", cpu);

	bundle.last_switch = bundle.last_waking = 0;
	for (enum list list = 0; list < LIST_COUNT; list++)
		bundle.lists[list][bundle.lengths[list] = 0] = '\0';
	if (cpu == 0 && round % 20 != 19)
		add_marker(&bundle, time, running[0], "frame\t[tm f]");
	for (int events = 0; events < EVENTS_IN_BUNDLE; events++) {
		time += 1000 + next_random(19000);
		if (next_random(3)) {
			add_zone_edge(&bundle, time, cpu * THREADS_PER_CPU + running[cpu]);
		} else {
			add_switch(&bundle, cpu, time);
			events++;
		}
	}
	for (int place = 0; place < THREADS_PER_CPU; place++)
		at += sprintf(at, "5:'worker %d' ", place);
	sprintf(at, "1[%s] 2[%s] 3[%s] 4[%s] 6[%s] 7[%s] 8[%s] 9[%s] 10[%s] 11[%s]} %s}}",
		bundle.lists[0], bundle.lists[1], bundle.lists[2], bundle.lists[3], bundle.lists[4],
		bundle.lists[5], bundle.lists[6], bundle.lists[7], bundle.lists[8], bundle.lists[9],
		bundle.lists[MARKERS]);
	protogen_write(file, packet);
}

int main(int argc, char **argv)
{
	FILE *file = argc == 3 ? fopen(argv[2], "we") : NULL;
	uint64_t bundles;

	if (!file) {
		fputs("usage: generate-perfetto EVENTS FILE\n", stderr);
		return 2;
	}
	bundles = strtoull(argv[1], NULL, 10) / EVENTS_IN_BUNDLE;
	protogen_write(file, "1{10:1 6{2:6 1{1:6 2:1}}}");
	for (uint64_t i = 0; i < bundles; i++)
		write_bundle(file, i % CPUS, i / CPUS);
	return fclose(file) != 0;
}
