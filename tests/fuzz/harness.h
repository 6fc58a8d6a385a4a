/* What the libFuzzer targets share. tests/fuzz/run builds, seeds and runs them. */
#pragma once

#include "parser/dat/rewrite.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Empties the file in memory that fuzz_read() reads, and returns its descriptor. */
int fuzz_new_file(void);
/* Exports it as JSON, which must be well formed, and as the other output that `choice` picks. */
void fuzz_read(size_t choice);
/* Both, for a file of these two parts. */
void fuzz_file(struct text prefix, const uint8_t *data, size_t size);

/* Adds an input to the folder that $FUZZ_SEEDS names, if it is set. */
void fuzz_seed(const void *data, size_t size);
/* The recording that $FUZZ_RECORDING names, for targets that replace one part of it. */
struct dat_rewrite *fuzz_recording(void);
