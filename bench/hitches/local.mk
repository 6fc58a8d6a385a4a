BENCHMARKS += bench-hitches
check_PROGRAMS += bench/hitches/plant
EXTRA_DIST += bench/hitches/run bench/hitches/score.awk
bench_hitches_plant_SOURCES = \
	bench/hitches/hitch_kinds.c \
	bench/hitches/plant.c \
	bench/hitches/plant.h
bench_hitches_plant_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -I$(srcdir)/libmarker
bench_hitches_plant_LDADD =
bench-hitches: tracemark$(EXEEXT) bench/hitches/plant$(EXEEXT)
	@$(srcdir)/bench/hitches/run .

EXTRA_PROGRAMS += bench/hitches/generate
bench_hitches_generate_SOURCES = bench/hitches/generate.c $(DATGEN_FILES)
bench_hitches_generate_CFLAGS = $(TEST_CFLAGS)
bench_hitches_generate_SHORTNAME = h
bench-reading: bench/hitches/generate$(EXEEXT)
