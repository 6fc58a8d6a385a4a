include_HEADERS += \
	libmarker/compat/gpuvis_trace_utils.h \
	libmarker/tracemark.h \
	libmarker/tracemark_calls.h \
	libmarker/tracemark_gpu.h \
	libmarker/tracemark_images.h \
	libmarker/tracemark_locks.h \
	libmarker/tracemark_memory.h \
	libmarker/tracemark_stacks.h \
	libmarker/tracemark_support.h \
	libmarker/tracemark_vulkan.h \
	libmarker/tracemark_windows.h

# Laid out as the folder `public` of Tracy's source is.
tracydir = $(includedir)/tracemark-tracy
tracy_clientdir = $(tracydir)/client
tracy_commondir = $(tracydir)/common
tracy_macrosdir = $(tracydir)/tracy
dist_tracy_DATA = \
	libmarker/tracemark-tracy/CMakeLists.txt \
	libmarker/tracemark-tracy/TracyClient.cpp \
	libmarker/tracemark-tracy/TracyConfig.cmake
tracy_client_HEADERS = \
	libmarker/tracemark-tracy/client/TracyLock.hpp \
	libmarker/tracemark-tracy/client/TracyProfiler.hpp \
	libmarker/tracemark-tracy/client/TracyScoped.hpp \
	libmarker/tracemark-tracy/client/tracemark_tracy_calls.h
tracy_common_HEADERS = \
	libmarker/tracemark-tracy/common/TracyColor.hpp \
	libmarker/tracemark-tracy/common/TracySystem.hpp \
	libmarker/tracemark-tracy/common/tracemark_tracy.h \
	libmarker/tracemark-tracy/common/tracemark_tracy_ring.h
tracy_macros_HEADERS = \
	libmarker/tracemark-tracy/tracy/Tracy.hpp \
	libmarker/tracemark-tracy/tracy/TracyC.h \
	libmarker/tracemark-tracy/tracy/TracyOpenGL.hpp \
	libmarker/tracemark-tracy/tracy/TracyVulkan.hpp

# Built as a user would: with the header alone.
noinst_PROGRAMS += libmarker/examples/game
libmarker_examples_game_SOURCES = libmarker/examples/game.c
libmarker_examples_game_CPPFLAGS = -I$(srcdir)/libmarker
libmarker_examples_game_LDADD =

EXTRA_DIST += libmarker/examples/game.dat

# The tests build this one, so that the command needs no Vulkan.
EXTRA_DIST += libmarker/examples/vulkan.c

# For other languages. It runs inside their interpreters, so it takes no sanitizers. It stays loaded,
# since it keeps the names of their files.
sharedlibdir = $(libdir)
sharedlib_DATA = lib/libtracemark.so
CLEANFILES += lib/libtracemark.so
EXTRA_DIST += libmarker/libtracemark.c $(LANGUAGE_EXAMPLES)
LANGUAGE_EXAMPLES = libmarker/examples/zones.lua libmarker/examples/zones.py libmarker/examples/zones.rs

lib/libtracemark.so: libmarker/libtracemark.c libmarker/tracemark.h
	$(AM_V_CCLD)$(MKDIR_P) lib && \
	$(CC) $(CPPFLAGS) -std=c11 -O2 -g -pthread -fPIC -fvisibility=hidden $(STRICT_WARNINGS) \
		-Wno-missing-prototypes $(LDFLAGS) -shared -Wl,-soname,libtracemark.so -Wl,-z,nodelete \
		-o $@ $(srcdir)/libmarker/libtracemark.c
