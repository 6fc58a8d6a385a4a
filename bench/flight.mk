BENCHMARKS += bench-flight
EXTRA_PROGRAMS += bench/steady_game
EXTRA_DIST += bench/flight
bench_steady_game_SOURCES = bench/steady_game.c
bench_steady_game_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/libmarker
bench_steady_game_LDADD =
bench-flight: tracemark$(EXEEXT) bench/steady_game$(EXEEXT)
	@$(srcdir)/bench/flight .
