# These link only in a build that tests/fuzz/run has configured for libFuzzer.
FUZZERS = tests/fuzz/files tests/fuzz/markers tests/fuzz/xpress tests/fuzz/option tests/fuzz/batches
FUZZERS += tests/fuzz/perfetto tests/fuzz/pe tests/fuzz/jit_dump
FUZZ_HARNESS = tests/fuzz/harness.c tests/fuzz/harness.h
FUZZ_LINK_FLAGS = -fsanitize=fuzzer

EXTRA_PROGRAMS += $(FUZZERS)
EXTRA_DIST += tests/fuzz/run

tests_fuzz_files_SOURCES = tests/fuzz/fuzz_files.c $(FUZZ_HARNESS)
tests_fuzz_files_LDFLAGS = $(FUZZ_LINK_FLAGS)
tests_fuzz_markers_SOURCES = tests/fuzz/fuzz_markers.c $(FUZZ_HARNESS)
tests_fuzz_markers_LDFLAGS = $(FUZZ_LINK_FLAGS)
tests_fuzz_xpress_SOURCES = tests/fuzz/fuzz_xpress.c tests/parser/etl/etlgen_xpress.c $(FUZZ_HARNESS)
tests_fuzz_xpress_LDFLAGS = $(FUZZ_LINK_FLAGS)
tests_fuzz_option_SOURCES = tests/fuzz/fuzz_option.c $(FUZZ_HARNESS)
tests_fuzz_option_LDFLAGS = $(FUZZ_LINK_FLAGS)
tests_fuzz_batches_SOURCES = tests/fuzz/fuzz_batches.c $(FUZZ_HARNESS)
tests_fuzz_batches_LDFLAGS = $(FUZZ_LINK_FLAGS)
tests_fuzz_jit_dump_SOURCES = tests/fuzz/fuzz_jit_dump.c $(FUZZ_HARNESS)
tests_fuzz_jit_dump_LDFLAGS = $(FUZZ_LINK_FLAGS)
tests_fuzz_perfetto_SOURCES = tests/fuzz/fuzz_perfetto.c $(FUZZ_HARNESS)
tests_fuzz_perfetto_LDFLAGS = $(FUZZ_LINK_FLAGS)
tests_fuzz_pe_SOURCES = tests/fuzz/fuzz_pe.c $(FUZZ_HARNESS)
tests_fuzz_pe_LDFLAGS = $(FUZZ_LINK_FLAGS)

.PHONY: fuzzers
fuzzers: $(FUZZERS)
