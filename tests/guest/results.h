/* The files that tests/guest/record left in the folder $GUEST_RESULTS. */
#pragma once

#include "tests/support/table.h"

/* The path of a file there, quoted for the shell. */
const char *guest_file(const char *name);
/* How a command that the guest kept under this name ended. */
struct result guest_command(const char *name);
/* A table of the recording NAME.dat, sorted. */
struct table guest_table(const char *recording, const char *table);
json_t *guest_info(const char *recording);
/* The rows of one kind that the workload printed during that recording. */
struct table guest_facts(const char *recording, const char *kind);

/* The workload on vkms, as recorded by us and by trace-cmd. */
#define VKMS_RECORDINGS 3
extern const char *const vkms_recordings[VKMS_RECORDINGS];

int64_t row_end(struct table table, size_t row);
/* The rows are sorted, and each has a start and a length. */
void assert_no_overlap(struct table table);
