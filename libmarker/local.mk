include_HEADERS += \
	libmarker/compat/gpuvis_trace_utils.h \
	libmarker/tracemark.h \
	libmarker/tracemark_calls.h \
	libmarker/tracemark_gpu.h \
	libmarker/tracemark_locks.h \
	libmarker/tracemark_memory.h \
	libmarker/tracemark_stacks.h \
	libmarker/tracemark_support.h \
	libmarker/tracemark_vulkan.h \
	libmarker/tracemark_windows.h

# Built as a user would: with the header alone.
noinst_PROGRAMS += libmarker/examples/game
libmarker_examples_game_SOURCES = libmarker/examples/game.c
libmarker_examples_game_CPPFLAGS = -I$(srcdir)/libmarker
libmarker_examples_game_LDADD =

EXTRA_DIST += libmarker/examples/game.dat

# The tests build this one, so that the command needs no Vulkan.
EXTRA_DIST += libmarker/examples/vulkan.c
