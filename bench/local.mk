# Each benchmark is a bench-NAME target that prints ratios from one run.
BENCHMARKS =

EXTRA_PROGRAMS += bench/generate
EXTRA_DIST += bench/reading
bench_generate_SOURCES = bench/generate.c $(DATGEN_FILES)
bench_generate_CFLAGS = $(TEST_CFLAGS)
bench_generate_SHORTNAME = b
BENCHMARKS += bench-reading
bench-reading: tracemark bench/generate
	@$(srcdir)/bench/reading .

.PHONY: bench $(BENCHMARKS)
bench:
	@for target in $(BENCHMARKS); do $(MAKE) -s $$target || exit; done
