tests_run_tests_SOURCES += \
	tests/analysis/stage.c \
	tests/analysis/stage.h \
	tests/analysis/stage_parts.c \
	tests/analysis/stage_parts.h \
	tests/analysis/test_causes.c \
	tests/analysis/test_balance.c \
	tests/analysis/test_diff.c \
	tests/analysis/test_fiber_verdicts.c \
	tests/analysis/test_frame_sets.c \
	tests/analysis/test_frames.c \
	tests/analysis/test_functions.c \
	tests/analysis/test_hangs.c \
	tests/analysis/test_idle.c \
	tests/analysis/test_machine.c \
	tests/analysis/test_triggers.c \
	tests/analysis/test_unrecorded.c \
	tests/analysis/test_verdicts.c \
	tests/analysis/test_window.c \
	tests/analysis/test_wineserver.c

check_PROGRAMS += tests/analysis/programs/engine
tests_analysis_programs_engine_CPPFLAGS = $(MARKED_CPPFLAGS)
tests_analysis_programs_engine_CFLAGS = -std=c11 $(STRICT_WARNINGS)
tests_analysis_programs_engine_LDADD =
