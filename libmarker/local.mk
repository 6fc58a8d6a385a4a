include_HEADERS += libmarker/tracemark.h libmarker/tracemark_windows.h

# Built as a user would: with the header alone.
noinst_PROGRAMS += libmarker/examples/game
libmarker_examples_game_SOURCES = libmarker/examples/game.c
libmarker_examples_game_CPPFLAGS = -I$(srcdir)/libmarker
libmarker_examples_game_LDADD =

EXTRA_DIST += libmarker/examples/game.dat
include libmarker/optional.mk
