tests_run_tests_SOURCES += tests/regressions/test_diff.c

check_PROGRAMS += tests/regressions/programs/engine
tests_regressions_programs_engine_CPPFLAGS = $(MARKED_CPPFLAGS)
tests_regressions_programs_engine_CFLAGS = -std=c11 $(STRICT_WARNINGS)
tests_regressions_programs_engine_LDADD =
