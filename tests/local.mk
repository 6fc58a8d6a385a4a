TEST_CPPFLAGS = $(AM_CPPFLAGS) -DSOURCE_DIR='"$(abs_srcdir)"' -DBUILD_DIR='"$(abs_builddir)"'
TEST_CFLAGS = -std=c11 -pthread -Wall $(SANITIZERS)

# Programs that use the header, for the tests to run.
MARKED_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/libmarker

.PHONY: check-core
if HAVE_CHECK
check_PROGRAMS += tests/run-tests
TESTS = tests/run-tests

check-core: tracemark$(EXEEXT) tests/run-tests$(EXEEXT) tests/analysis/programs/engine$(EXEEXT) \
	    tests/parser/programs/fail_allocation.so$(EXEEXT)
	tests/run-tests core
else
check-local check-core:
	@echo "The tests need the check library: install it and run configure again." >&2; exit 1
endif

DATGEN_FILES = \
	tests/support/datgen.c \
	tests/support/datgen.h \
	tests/support/datgen_file.c \
	tests/support/datgen_private.h

tests_run_tests_CPPFLAGS = $(TEST_CPPFLAGS) $(CHECK_CFLAGS)
tests_run_tests_CFLAGS = $(TEST_CFLAGS)
tests_run_tests_LDADD = $(LDADD) $(CHECK_LIBS)
tests_run_tests_SHORTNAME = t
tests_run_tests_SOURCES = \
	tests/common/test_common.c \
	$(DATGEN_FILES) \
	tests/support/main.c \
	tests/support/scene.c \
	tests/support/scene.h \
	tests/support/table.c \
	tests/support/table.h \
	tests/support/test.c \
	tests/support/test.h

include tests/analysis/local.mk
include tests/docs/local.mk
include tests/exporters/local.mk
include tests/fuzz/local.mk
include tests/guest/local.mk
include tests/install/local.mk
include tests/interface/local.mk
include tests/libmarker/local.mk
include tests/parser/local.mk
include tests/presents/local.mk
include tests/recorder/local.mk
include tests/share/local.mk
include tests/symbols/local.mk
include tests/viewer/local.mk
