tests_run_tests_SOURCES += \
	tests/recorder/flight.h \
	tests/recorder/test_background.c \
	tests/recorder/test_flight.c \
	tests/recorder/test_live_verdicts.c

check_PROGRAMS += tests/recorder/programs/hitches
tests_recorder_programs_hitches_SOURCES = tests/recorder/programs/hitches.c
tests_recorder_programs_hitches_CPPFLAGS = $(MARKED_CPPFLAGS)
tests_recorder_programs_hitches_LDADD =

check_PROGRAMS += tests/recorder/programs/captures
tests_recorder_programs_captures_SOURCES = tests/recorder/programs/captures.c
tests_recorder_programs_captures_CPPFLAGS = $(MARKED_CPPFLAGS)
tests_recorder_programs_captures_LDADD =
