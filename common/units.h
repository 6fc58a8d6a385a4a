/* Times and sizes as people write and read them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

/* Returned by value, so that it can be an argument of printf. */
struct label {
	char text[32];
};

/* "16.7ms", "250us", "2s"; also ns, m and h. Only zero may go without a unit. */
bool parse_duration(const char *string, int64_t *ns);
/* Three significant digits: "16.7 ms". */
struct label duration_label(int64_t ns);
/* "#rrggbb" */
struct label color_label(uint32_t rgb);
/* "1.20 MB", in powers of 1000. */
struct label size_label(uint64_t bytes);
