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

BENCHMARKS += bench-recording
EXTRA_PROGRAMS += bench/markers
EXTRA_DIST += bench/recording
bench_markers_SOURCES = bench/markers.c
bench_markers_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/libmarker
bench_markers_LDADD =
bench-recording: tracemark$(EXEEXT) bench/markers$(EXEEXT)
	@$(srcdir)/bench/recording .

BENCHMARKS += bench-sampling
EXTRA_DIST += bench/sampling
bench-sampling: tracemark$(EXEEXT)
	@$(srcdir)/bench/sampling .

.PHONY: bench $(BENCHMARKS)
bench:
	@for target in $(BENCHMARKS); do $(MAKE) -s $$target || exit; done
