# Each benchmark is a bench-NAME target that prints ratios from one run.
BENCHMARKS =

EXTRA_PROGRAMS += bench/generate
EXTRA_DIST += bench/measure.sh bench/reading
bench_generate_SOURCES = bench/generate.c bench/workload.c bench/workload.h $(DATGEN_FILES)
bench_generate_CFLAGS = $(TEST_CFLAGS)
bench_generate_SHORTNAME = b
BENCHMARKS += bench-reading
EXTRA_PROGRAMS += bench/busy_game
bench_busy_game_SOURCES = bench/busy_game.c
bench_busy_game_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/libmarker
bench_busy_game_LDADD =
bench-reading: tracemark bench/generate bench/busy_game
	@$(srcdir)/bench/reading . $(ONLY)

BENCHMARKS += bench-scale
EXTRA_DIST += bench/scale bench/tracecmd_loop.c
bench-scale: tracemark bench/generate
	@$(srcdir)/bench/scale . $(ONLY)

EXTRA_PROGRAMS += bench/generate-etl
EXTRA_DIST += bench/etl
bench_generate_etl_SOURCES = bench/generate_etl.c bench/workload.c $(ETLGEN_FILES)
bench_generate_etl_CFLAGS = $(TEST_CFLAGS)
bench_generate_etl_SHORTNAME = e
BENCHMARKS += bench-etl
bench-etl: tracemark bench/generate bench/generate-etl
	@$(srcdir)/bench/etl .

EXTRA_PROGRAMS += bench/generate-perfetto
EXTRA_DIST += bench/perfetto bench/protobuf_loop.c
bench_generate_perfetto_SOURCES = bench/generate_perfetto.c bench/workload.c $(PROTOGEN_FILES)
bench_generate_perfetto_CFLAGS = $(TEST_CFLAGS)
bench_generate_perfetto_SHORTNAME = p
BENCHMARKS += bench-perfetto
bench-perfetto: tracemark bench/generate bench/generate-perfetto
	@$(srcdir)/bench/perfetto .

BENCHMARKS += bench-recording
EXTRA_PROGRAMS += bench/markers
EXTRA_DIST += bench/recording
bench_markers_SOURCES = bench/markers.c
bench_markers_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/libmarker
bench_markers_LDADD =
bench-recording: tracemark$(EXEEXT) bench/markers$(EXEEXT)
	@$(srcdir)/bench/recording .

BENCHMARKS += bench-batching
EXTRA_PROGRAMS += bench/batches
EXTRA_DIST += bench/batching
bench_batches_SOURCES = bench/batches.c
bench_batches_CPPFLAGS = $(bench_markers_CPPFLAGS)
bench_batches_LDADD =
bench-batching: tracemark$(EXEEXT) bench/batches$(EXEEXT) bench/markers$(EXEEXT)
	@$(srcdir)/bench/batching .

BENCHMARKS += bench-tracy
EXTRA_DIST += bench/tracy bench/tracy_zones.cpp
bench-tracy: tracemark$(EXEEXT)
	@$(srcdir)/bench/tracy . $(TRACY)

BENCHMARKS += bench-sampling
EXTRA_DIST += bench/sampling
bench-sampling: tracemark$(EXEEXT)
	@$(srcdir)/bench/sampling .

BENCHMARKS += bench-regressions
EXTRA_DIST += bench/regressions
bench-regressions: tracemark$(EXEEXT) tests/analysis/programs/engine$(EXEEXT)
	@$(srcdir)/bench/regressions .

BENCHMARKS += bench-flight
EXTRA_PROGRAMS += bench/steady_game
EXTRA_DIST += bench/flight
bench_steady_game_SOURCES = bench/steady_game.c
bench_steady_game_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/libmarker
bench_steady_game_LDADD =
bench-flight: tracemark$(EXEEXT) bench/steady_game$(EXEEXT)
	@$(srcdir)/bench/flight .

BENCHMARKS += bench-live
EXTRA_DIST += bench/live
bench-live: all bench/steady_game$(EXEEXT)
	@$(srcdir)/bench/live .

BENCHMARKS += bench-why
EXTRA_PROGRAMS += bench/switching_game
EXTRA_DIST += bench/why
bench_switching_game_SOURCES = bench/switching_game.c
bench_switching_game_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/libmarker
bench_switching_game_LDADD =
bench-why: all bench/switching_game$(EXEEXT)
	@$(srcdir)/bench/why .

BENCHMARKS += bench-graphics
EXTRA_DIST += bench/graphics
bench-graphics: tracemark$(EXEEXT)
	@$(srcdir)/bench/graphics .

include bench/hitches/local.mk
include bench/programs/local.mk

BENCHMARKS += bench-page
EXTRA_DIST += bench/page
bench-page: tracemark$(EXEEXT) tests/viewer/programs/made_up_game$(EXEEXT)
	@$(srcdir)/bench/page .

BENCHMARKS += bench-view
EXTRA_DIST += bench/view
bench-view: tracemark$(EXEEXT) bench/generate$(EXEEXT)
	@$(srcdir)/bench/view .

.PHONY: bench $(BENCHMARKS)
bench:
	@for target in $(BENCHMARKS); do $(MAKE) -s $$target || exit; done
