tests_run_tests_SOURCES += \
	tests/recorder/live.c \
	tests/recorder/live.h \
	tests/recorder/test_attach.c \
	tests/recorder/test_batches.c \
	tests/recorder/test_end_to_end.c \
	tests/recorder/test_faults.c \
	tests/recorder/test_header.c \
	tests/recorder/test_late_attach.c \
	tests/recorder/test_record.c

# Programs that use the header, for the tests to run.
MARKED_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/libmarker

check_PROGRAMS += tests/recorder/programs/scenario tests/recorder/programs/plugin.so
tests_recorder_programs_scenario_SOURCES = \
	tests/recorder/programs/helper.c \
	tests/recorder/programs/helper.h \
	tests/recorder/programs/scenario.c
tests_recorder_programs_scenario_CPPFLAGS = $(MARKED_CPPFLAGS)
tests_recorder_programs_scenario_LDADD = -ldl

tests_recorder_programs_plugin_so_SOURCES = tests/recorder/programs/helper.c
tests_recorder_programs_plugin_so_CPPFLAGS = $(MARKED_CPPFLAGS)
tests_recorder_programs_plugin_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_recorder_programs_plugin_so_LDFLAGS = -shared
tests_recorder_programs_plugin_so_LDADD =

check_PROGRAMS += tests/recorder/programs/batched
tests_recorder_programs_batched_SOURCES = tests/recorder/programs/batched.c
tests_recorder_programs_batched_CPPFLAGS = $(MARKED_CPPFLAGS)
tests_recorder_programs_batched_LDADD =

EXTRA_DIST += tests/recorder/programs/every_macro.c

include tests/recorder/flight.mk
