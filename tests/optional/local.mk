tests_run_tests_SOURCES += \
	tests/optional/test_optional_headers.c \
	tests/optional/test_optional_live.c \
	tests/optional/test_optional_rows.c

check_PROGRAMS += tests/optional/programs/workload
tests_optional_programs_workload_SOURCES = tests/optional/programs/workload.c
tests_optional_programs_workload_CPPFLAGS = $(MARKED_CPPFLAGS)
tests_optional_programs_workload_LDADD = -ldl

EXTRA_DIST += \
	tests/optional/programs/every_macro.c \
	tests/optional/programs/gpuvis_user.c \
	tests/optional/programs/lockables.cpp
