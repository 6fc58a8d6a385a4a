/* What a trace may hold. Past any of these it is refused. docs/limits.md states them for users. */
#pragma once

#include <stdint.h>

#define MAX_CPUS 8192
#define MAX_THREADS 2000000
/* On all threads together, which also bounds their depth. */
#define MAX_OPEN_ZONES 1000000
/* Of a marker, and so of any name in one. */
#define MAX_MARKER_BYTES 65536

/* In a Perfetto file. A larger packet is skipped; so is what a compressed one holds beyond this. */
#define MAX_PERFETTO_PACKET (32 * 1024 * 1024)
#define MAX_PERFETTO_TRACKS 2000000
#define MAX_PERFETTO_EVENT_KINDS 8192

/* An archive may unpack to this many times its size and the allowance, up to the greatest. */
#define MAX_UNPACKED_RATIO 500
#define UNPACKED_ALLOWANCE (UINT64_C(256) << 20)
#define MAX_UNPACKED_SIZE (UINT64_C(256) << 30)
#define MAX_WRAPPINGS 6
