# One non-recursive build. Each folder lists its own files in its local.mk.

AUTOMAKE_OPTIONS = -Wno-portability
ARFLAGS = cr

STRICT_WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wcast-qual \
	-Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings $(WERROR)

AM_CPPFLAGS = -include config.h -I$(srcdir) $(DEPS_CFLAGS)
AM_CFLAGS = -std=c11 -pthread $(TUNING) $(STRICT_WARNINGS) $(SANITIZERS)
LDADD = libcore.a $(DEPS_LIBS) -lm

bin_PROGRAMS = tracemark
tracemark_SOURCES =
dist_pkgdata_SCRIPTS = scripts/tracing-group

# Everything but the command line, so that tests can link it. It is not installed.
noinst_LIBRARIES = libcore.a
libcore_a_SOURCES =

include_HEADERS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
CLEANFILES = $(EXTRA_PROGRAMS)
EXTRA_DIST = CHANGELOG.md LICENSE README.md docs scripts
EXTRA_DIST += .htmlvalidate.json .npmrc eslint.config.js package.json package-lock.json tsconfig.json

include common/local.mk
include format/local.mk
include libmarker/local.mk
include presents/local.mk
include symbols/local.mk
include recorder/local.mk
include parser/local.mk
include analysis/local.mk
include exporters/local.mk
include viewer/local.mk
include share/local.mk
include cli/local.mk
include man/local.mk
include packaging/local.mk
include tests/local.mk
include bench/local.mk
