#include <string.h>

#include "tests/parser/etl/etlgen.h"

void etlgen_process(struct etlgen *gen, uint8_t opcode, int pid, const char *image)
{
	etlgen_kernel(
		gen, HEADER_SYSTEM, 3, opcode, 4,
		"p=1|4=%d|4=4|4=1|4=0|p=2|4=0|p=3|p=0|x=010100000000000512000000|s=%s|w=%s -x|w=|w=",
		pid, image, image);
}

void etlgen_thread(struct etlgen *gen, uint8_t opcode, int pid, int tid, const char *name)
{
	etlgen_kernel(gen, HEADER_SYSTEM, 5, opcode, 3,
		      "4=%d|4=%d|p=1|p=2|p=3|p=4|p=5|p=6|p=7|4=0|x=08050200|w=%s", pid, tid, name);
}

/* The priority is that of datgen's threads. */
void etlgen_switch(struct etlgen *gen, int previous, int state, int reason, int next)
{
	etlgen_kernel(gen, HEADER_PERFINFO, 5, 36, 4, "4=%d|4=%d|1=120|1=120|2=0|1=%d|1=1|1=%d|z=9",
		      next, previous, reason, state);
}

void etlgen_ready(struct etlgen *gen, int tid, bool from_dpc)
{
	etlgen_kernel(gen, HEADER_PERFINFO, 5, 50, 2, "4=%d|1=1|1=2|1=%d|1=0", tid, from_dpc);
}

void etlgen_marker(struct etlgen *gen, const char *text)
{
	static const char traits[] = "\x0c\0tracemark", schema[] = "\x11\0\0Marker\0text\0\x82\x23";

	etlgen_write(gen, (struct etlgen_record){ .header = HEADER_EVENT,
						  .guid = ETLGEN_TRACEMARK,
						  .traits = { traits, sizeof(traits) },
						  .schema = { schema, sizeof(schema) - 1 },
						  .payload = { text, strlen(text) + 1 } });
}
