tests_run_tests_SOURCES += \
	tests/recorder/flight.h \
	tests/recorder/live.c \
	tests/recorder/live.h \
	tests/recorder/mishaps.h \
	tests/recorder/test_attach.c \
	tests/recorder/test_background.c \
	tests/recorder/test_batches.c \
	tests/recorder/test_crash_parts.c \
	tests/recorder/test_crash_stacks.c \
	tests/recorder/test_end_to_end.c \
	tests/recorder/test_faults.c \
	tests/recorder/test_flight.c \
	tests/recorder/test_late_attach.c \
	tests/recorder/test_live_verdicts.c \
	tests/recorder/test_machine_counters.c \
	tests/recorder/test_omissions.c \
	tests/recorder/test_privacy.c \
	tests/recorder/test_record.c \
	tests/recorder/test_why.c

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

check_PROGRAMS += tests/recorder/programs/hosts tests/recorder/programs/confine
tests_recorder_programs_hosts_SOURCES = \
	tests/recorder/programs/filters.h \
	tests/recorder/programs/hosts.c
tests_recorder_programs_hosts_CPPFLAGS = $(MARKED_CPPFLAGS)
tests_recorder_programs_hosts_LDADD = -ldl
tests_recorder_programs_confine_SOURCES = tests/recorder/programs/confine.c
tests_recorder_programs_confine_LDADD =

check_PROGRAMS += tests/recorder/programs/hitches
tests_recorder_programs_hitches_SOURCES = tests/recorder/programs/hitches.c
tests_recorder_programs_hitches_CPPFLAGS = $(MARKED_CPPFLAGS)
tests_recorder_programs_hitches_LDADD =

check_PROGRAMS += tests/recorder/programs/mishaps.so
tests_recorder_programs_mishaps_so_SOURCES = tests/recorder/programs/mishaps.c
tests_recorder_programs_mishaps_so_CPPFLAGS = -D_GNU_SOURCE
tests_recorder_programs_mishaps_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_recorder_programs_mishaps_so_LDFLAGS = -shared
tests_recorder_programs_mishaps_so_LDADD =

check_PROGRAMS += tests/recorder/programs/captures
tests_recorder_programs_captures_SOURCES = tests/recorder/programs/captures.c
tests_recorder_programs_captures_CPPFLAGS = $(MARKED_CPPFLAGS)
tests_recorder_programs_captures_LDADD =

EXTRA_DIST += tests/recorder/programs/every_macro.c

EXTRA_DIST += tests/recorder/programs/crasher.c
