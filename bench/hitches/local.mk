BENCHMARKS += bench-hitches
check_PROGRAMS += bench/hitches/plant
EXTRA_PROGRAMS += bench/hitches/loopback
EXTRA_DIST += bench/hitches/cost bench/hitches/run bench/hitches/score.awk
bench_hitches_plant_SOURCES = \
	bench/hitches/hitch_kinds.c \
	bench/hitches/plant.c \
	bench/hitches/plant.h
bench_hitches_plant_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -I$(srcdir)/libmarker
bench_hitches_plant_LDADD =
bench_hitches_loopback_SOURCES = bench/hitches/loopback.c
bench_hitches_loopback_LDADD =
bench-hitches: tracemark$(EXEEXT) bench/hitches/plant$(EXEEXT) bench/hitches/loopback$(EXEEXT)
	@$(srcdir)/bench/hitches/run .
	@$(srcdir)/bench/hitches/cost .

EXTRA_PROGRAMS += bench/hitches/generate
bench_hitches_generate_SOURCES = bench/hitches/generate.c $(DATGEN_FILES)
bench_hitches_generate_CFLAGS = $(TEST_CFLAGS)
bench_hitches_generate_SHORTNAME = h
bench-reading: bench/hitches/generate$(EXEEXT)
